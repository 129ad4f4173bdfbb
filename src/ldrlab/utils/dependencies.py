"""Record what a user's code imports and reads while it runs, as a compiler lists its headers.

A dependency is a file, a folder's listing or an installed package, with a fingerprint of it. An
audit hook sees every file that Python opens, but a module is opened only at its first import. So a
worker forgets the user's own modules after each job, and takes packages from their source.
"""

import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from ldrlab.layout import PACKAGE
from ldrlab.utils.code_digest import LIBRARIES, code_digest, digest, imported_names
from ldrlab.utils.storage import checksum

Fingerprints = dict[str, str | None]  # None for a file that was looked for, and is not there
INSTALLED = "package "  # before a distribution's name, where any other name is a path
LISTINGS = ("os.listdir", "os.scandir")
OPENED_ELSEWHERE = ("sqlite3.connect", "ctypes.dlopen", "subprocess.Popen")
SITES = tuple(f"{folder}/" for folder in (*site.getsitepackages(), site.getusersitepackages()))
NOT_THE_USERS = (f"{PACKAGE}/", f"{sysconfig.get_path('stdlib')}/", "/proc/", "/sys/", "/dev/")


@cache
def _package_fingerprint(name: str) -> str | None:
    """Digest its version and its files' hashes, since one can be installed again with an edit."""
    try:
        package = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return None
    record = (package.read_text("RECORD") or "").splitlines()
    files = (line for line in record if "sha256=" in line and not re.search(r"^\.\.|-info/", line))
    return digest(package.version, sorted(files))


def fingerprint(name: str) -> str | None:
    if name.startswith(INSTALLED):
        return _package_fingerprint(name.removeprefix(INSTALLED))
    if (path := Path(name)).is_dir():
        return digest(sorted(x.name for x in path.iterdir() if not x.name.startswith((".", "__"))))
    if path.suffix == ".py" and path.is_file():  # which may call ldrlab's own code
        return digest(checksum(path), code_digest(path.resolve()))
    return checksum(path)


def changed(dependencies: Mapping[str, str | None]) -> list[str]:
    return [name for name, recorded in dependencies.items() if fingerprint(name) != recorded]


_providers = cache(metadata.packages_distributions)  # slow, so it is asked last


@cache
def _packages_behind(module: str) -> set[str]:
    """Return the distributions that provide a top-level module, and all that they require."""
    if module in sys.stdlib_module_names or module == "ldrlab":
        return set()
    names = [LIBRARIES[module]] if module in LIBRARIES else [*_providers().get(module, [])]
    for name in names:
        with suppress(metadata.PackageNotFoundError):
            needs = (need for need in metadata.requires(name) or () if "extra ==" not in need)
            names += {re.split(r"[^\w.-]", need)[0] for need in needs} - {*names, "ldrlab"}
    return {*names}


class Recorder:
    """The dependencies of the job that this process is running."""

    def __init__(self) -> None:
        self.is_wanted = self._is_hooked = self._is_in_users_code = False
        self._read: Fingerprints = {}
        self._written, self._modules = set[str](), set[str]()

    @contextmanager
    def users_code(self, is_inside: bool = True) -> Iterator[None]:
        if self.is_wanted and not self._is_hooked:  # a hook slows all that follows
            self._is_hooked = True
            sys.addaudithook(self._audit)
        was_inside, self._is_in_users_code = self._is_in_users_code, is_inside
        try:
            yield
        finally:
            self._is_in_users_code = was_inside

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._is_in_users_code:
            return
        if event == "open":
            self.note(arguments[0], is_written=bool(arguments[2] & (os.O_WRONLY | os.O_CREAT)))
        elif event == "import":  # a compiled module has its file here
            self.note(arguments[1])
        elif event in LISTINGS and arguments[0] not in sys.path:  # as an import lists those
            if "importlib" not in sys._getframe(1).f_code.co_filename:
                self.note(arguments[0] or ".")
        elif event in OPENED_ELSEWHERE:
            for word in arguments[1] if event == "subprocess.Popen" else arguments:
                with suppress(OSError, TypeError, ValueError):
                    self.note(word if Path(word).is_file() else None)

    def note(self, file: object, is_written: bool = False) -> None:
        if not isinstance(file, str | bytes | os.PathLike) or not self.is_wanted:
            return
        name = os.path.normpath(os.fsdecode(file))
        if name.endswith(".pyc") and "__pycache__" in name:
            name = source_from_cache(name)
        if folder := next(filter(name.startswith, SITES), None):
            self._modules.add(re.split("[/.]", name.removeprefix(folder))[0])
        elif not name.startswith(NOT_THE_USERS):
            name = name.removeprefix(f"{Path.cwd()}/")  # so that the study's folder may move
            if is_written:
                self._written.add(name)
            elif name not in self._read:
                with self.users_code(False), suppress(OSError, ValueError):
                    self._read[name] = fingerprint(name)

    def inherit(self, dependencies: Fingerprints) -> None:
        """Add those of earlier work, whose results this job takes over."""
        self._read = dependencies | self._read

    def dependencies(self) -> Fingerprints:
        """Return them, less the files that the code wrote or removed, such as its own logs."""
        found = {
            name: recorded
            for name, recorded in self._read.items()
            if name not in self._written
            and (name.startswith(INSTALLED) or not recorded or Path(name).exists())
        }
        sources = (Path(name).resolve() for name in found if name.endswith(".py") and found[name])
        imported = {name.partition(".")[0] for file in sources for name in imported_names(file)}
        packages = {
            INSTALLED + x for top in imported | self._modules for x in _packages_behind(top)
        }
        return dict(sorted(({name: fingerprint(name) for name in packages} | found).items()))

    def forget(self) -> bool:
        """Forget the job and its own modules. Say whether they can be imported again."""
        files = {str(Path(name).absolute()) for name in self._read}
        for name, module in [*sys.modules.items()] if files else ():
            if getattr(module, "__dict__", {}).get("__file__") in files:
                del sys.modules[name]
        self._read, self._written, self._modules = {}, set(), set()
        return not any(file.endswith(tuple(EXTENSION_SUFFIXES)) for file in files)


RECORDER = Recorder()
