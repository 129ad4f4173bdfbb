"""Write files whole or not at all, tell them apart by content, and keep arrays in archives."""

import hashlib
import io
import json
import platform
import stat
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldrlab import __version__
from ldrlab.utils.errors import InputError


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds."""
    path = Path(path)
    scratch = path.with_name(f".{path.name}.partial")  # if a kill leaves it, the retry reuses it
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"could not write {path}: {error.strerror or error}") from error


def write_text(path: str | Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


@cache
def _sha256(file: Path, *_: int) -> str:
    with file.open("rb") as data:
        return hashlib.file_digest(data, "sha256").hexdigest()


def checksum(path: str | Path) -> str | None:
    """Return a file's SHA-256, or None if there is no such file."""
    with suppress(OSError):
        status = (file := Path(path).absolute()).stat()
        if stat.S_ISREG(status.st_mode):
            return _sha256(file, status.st_size, status.st_ctime_ns, status.st_mtime_ns)
    return None


FORMAT = 1  # of a study's files
VERSIONS = {"ldrlab": __version__, "numpy": np.__version__, "python": platform.python_version()}


Array = NDArray[Any]
Arrays = Iterable[tuple[str, Array]]


def _write(
    file: Path | io.BytesIO,
    stage: str,
    version: int,
    arrays: Arrays,
    settings: Mapping[str, object],
) -> None:
    """Write the arrays as they come, and then the settings, which making them may fill in."""
    provenance = {"format": version, "stage": stage, "settings": settings, "versions": VERSIONS}
    last = (("provenance", np.array(json.dumps(x, sort_keys=True))) for x in [provenance])
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in chain(arrays, last):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)


def write_archive(path: str, stage: str, arrays: Arrays, **settings: object) -> None:
    with replacing(path) as scratch:
        _write(scratch, stage, FORMAT, arrays, settings)


def archive_bytes(
    stage: str, version: int, arrays: Arrays, settings: Mapping[str, object]
) -> bytes:
    _write(buffer := io.BytesIO(), stage, version, arrays, settings)
    return buffer.getvalue()


class Archive:
    def __init__(
        self, path: str, advice: str = "Delete it and run again.", *, newest: int | None = None
    ) -> None:
        """Open an archive.

        `newest` is the latest format that the caller reads, if it is not a study's file.
        """
        self.path, self._advice, newest = path, advice, newest or FORMAT
        try:
            self._arrays = np.load(path, allow_pickle=False)
            provenance = json.loads(self["provenance"].item())
            self.format, self.settings = provenance["format"], provenance["settings"]
            self.versions = provenance.get("versions", {})
        except FileNotFoundError as error:
            raise InputError(f"there is no file {path}") from error
        except (IsADirectoryError, PermissionError) as error:
            raise InputError(f"{path} can't be opened as a file: {error.strerror}") from error
        except Exception as error:  # damage shows in any number of ways
            raise self.refusal("is truncated, damaged or not ldrlab's") from error
        if self.format not in range(1, newest + 1):
            raise self.refusal(f"has format {self.format}, and this ldrlab reads up to {newest}")

    def refusal(self, problem: str) -> InputError:
        return InputError(f"{self.path} {problem}. {self._advice}")

    @property
    def names(self) -> list[str]:
        return [name for name in self._arrays if name != "provenance"]

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def __getitem__(self, name: str) -> Array:
        try:
            return self._arrays[name]
        except Exception as error:
            raise self.refusal("is damaged") from error
