"""NumPy archives that record their format and what made them."""

import io
import json
import platform
import zipfile
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ldrlab import __version__
from ldrlab.core.linalg import Array
from ldrlab.errors import InputError
from ldrlab.storage.atomic import replacing

FORMAT = 1  # of a study's files
VERSIONS = {"ldrlab": __version__, "numpy": np.__version__, "python": platform.python_version()}


Arrays = Iterable[tuple[str, Array]]


def _write(
    file: Path | io.BytesIO,
    stage: str,
    version: int,
    arrays: Arrays,
    settings: Mapping[str, object],
) -> None:
    """Write the arrays as they come, so that only one need be in memory."""
    provenance = {"format": version, "stage": stage, "settings": settings, "versions": VERSIONS}
    last = "provenance", np.array(json.dumps(provenance, sort_keys=True))
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in chain(arrays, [last]):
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


@cache
def _header(content: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    return np.lib.format.read_array_header_1_0(io.BytesIO(content))


class Archive:
    def __init__(
        self, path: str, advice: str = "Delete it and run again.", *, newest: int | None = None
    ) -> None:
        """`newest` is the latest format that the caller reads, if it is not a study's file."""
        self.path, self._advice, newest = path, advice, newest or FORMAT
        try:
            self._zip = zipfile.ZipFile(path)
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

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self._zip.NameToInfo

    def __getitem__(self, name: str) -> Array:
        """A read-only array. np.load would copy it twice, which a short job feels."""
        try:
            content = self._zip.read(f"{name}.npy")  # checks the CRC
            start = 10 + int.from_bytes(content[8:10], "little")
            shape, fortran, dtype = _header(content[8:start])
            values = np.frombuffer(content, dtype, offset=start)
            return values.reshape(shape, order="F" if fortran else "C")
        except Exception as error:
            raise self.refusal("is damaged") from error
