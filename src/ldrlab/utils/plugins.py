"""The extension points. Each is a folder of one-file modules, and a user's file may stand in."""

import importlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from ldrlab.layout import PACKAGE
from ldrlab.utils.dependencies import RECORDER
from ldrlab.utils.errors import InputError, suggestion
from ldrlab.utils.r_bridge import load_r_file

SUFFIXES = (".py", ".R", ".r")  # of a user's files
Declaration = TypeVar("Declaration", bound=Any)
_FOLDERS: list[str] = []  # of the user's files that were loaded, which they may import from


@contextmanager
def blaming(file: Path) -> Iterator[None]:
    """Run a plugin's code. Record what a user's reads, and turn any error into one message."""
    try:
        with RECORDER.users_code(not str(file).startswith(f"{PACKAGE}/")):
            yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if Path(frame.filename) == file]
        where = f"{file.name}{lines[-1] if lines else ''}"
        raise InputError(f"{type(error).__name__} in {where}: {error}") from error


def _allow_neighbours(folder: Path) -> None:
    """Let a file import from its folder and from the study's, once no installed package matches."""
    is_new = _FOLDERS[:1] != [str(folder)]
    others = {*_FOLDERS} - {str(folder)}  # whose modules must not stand in for namesakes here
    for name, module in [*sys.modules.items()] if is_new and others else ():
        file, top = getattr(module, "__dict__", {}).get("__file__"), name.partition(".")[0]
        is_anothers = any(str(file).startswith(f"{other}/{top}") for other in others)
        if is_anothers and ((folder / top).is_dir() or (folder / f"{top}.py").exists()):
            del sys.modules[name]
    sys.path[:] = [entry for entry in sys.path if entry not in _FOLDERS]
    ordered = dict.fromkeys([str(folder), str(Path.cwd()), *_FOLDERS])
    _FOLDERS[:] = [entry for entry in ordered if entry not in sys.path]
    sys.path += _FOLDERS


def load_file(file: Path, source: bytes | None = None) -> ModuleType:
    """Run a user's file. It is not imported, since cached bytecode can miss a quick edit."""
    if file.suffix != ".py":
        return load_r_file(file)
    _allow_neighbours(file.parent)
    module = sys.modules[f"ldrlab_user_{file.stem}"] = ModuleType(f"ldrlab_user_{file.stem}")
    module.__file__ = str(file)
    with blaming(file):
        exec(compile(file.read_bytes() if source is None else source, file, "exec"), vars(module))
    return module


def declared(protocol: type[Declaration], module: ModuleType) -> Declaration:
    """Read a plugin's file into a dataclass, whose fields are all the names that it may define."""
    names = {field.name for field in fields(protocol)}
    return protocol(**{name: value for name, value in vars(module).items() if name in names})


@dataclass(frozen=True)
class Folder:
    """An entry is the name of a module in the folder, or the path of a user's Python or R file."""

    name: str  # its path in the package
    noun: str

    @cached_property
    def built_in(self) -> list[str]:
        return sorted(file.stem for file in (PACKAGE / self.name).glob("[a-z]*.py"))

    def file(self, entry: str) -> Path:
        if entry in self.built_in:
            return PACKAGE / self.name / f"{entry}.py"
        if not entry.endswith(SUFFIXES):
            nearby = [*Path().glob("*.py"), *Path(Path(self.name).name).glob("*.py")]
            known = [*self.built_in, *map(str, nearby)]
            raise InputError(f"unknown {self.noun} {entry!r}; {suggestion(entry, known)}")
        if not Path(entry).is_file():
            raise InputError(f"there is no {self.noun} file {entry}")
        return Path(entry).resolve()

    def load(self, entry: str) -> ModuleType:
        file = self.file(entry)
        if entry in self.built_in:
            return importlib.import_module(f"ldrlab.{self.name.replace('/', '.')}.{entry}")
        return load_file(file)


# Here, so that a study can name its baselines without importing scikit-learn.
BASELINES = Folder("estimators/baselines", "baseline")
