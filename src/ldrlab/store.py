"""The simulation's files: NumPy archives that record the recipe that made them."""

import io
import json
import sys
import zipfile
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from ldrlab import __version__
from ldrlab.atomic import replacing
from ldrlab.errors import InputError
from ldrlab.layout import STAGE_FILES
from ldrlab.stats.linalg import Array

FORMAT = 1
Recipe = dict[str, Any]

# A stage depends on its own settings and on those of the stages before it.
_POPULATION = ("population", "population_digest")
_DRAWS = (*_POPULATION, "n", "seed", "replicates", "engine_digest")
_DIRECTIONS = (*_DRAWS, "method", "method_entry", "method_digest")
STAGE_SETTINGS = {
    "population": _POPULATION,
    "draws": _DRAWS,
    "directions": _DIRECTIONS,
    "cell": (*_DIRECTIONS, "r"),
}


def settings_of(stage: str, recipe: Recipe) -> Recipe:
    return {key: recipe[key] for key in STAGE_SETTINGS[stage]}


def write_archive(stage: str, recipe: Recipe, arrays: Iterable[tuple[str, Array]]) -> None:
    """Write the arrays as they come, so that only one need be in memory."""
    provenance = {
        "format": FORMAT,
        "stage": stage,
        "settings": settings_of(stage, recipe),
        "versions": {
            "ldrlab": __version__,
            "numpy": np.__version__,
            "python": sys.version.split()[0],
        },
    }
    path = STAGE_FILES[stage].format_map(recipe)
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for group in (arrays, [("provenance", np.array(json.dumps(provenance, sort_keys=True)))]):
            for name, array in group:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)
    print(f"wrote {path}: {json.dumps(provenance, sort_keys=True)}")


@cache
def _header(content: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    return np.lib.format.read_array_header_1_0(io.BytesIO(content))


class Archive:
    """A stage's file, accepted only if it is intact and was made with the recipe's settings."""

    def __init__(self, stage: str, recipe: Recipe) -> None:
        self.path = STAGE_FILES[stage].format_map(recipe)
        try:
            self._zip = zipfile.ZipFile(self.path)
            provenance = json.loads(self["provenance"].item())
            version, settings = provenance["format"], dict(provenance["settings"])
            found = settings | {"stage": provenance["stage"]}
        except (OSError, zipfile.BadZipFile, ValueError, KeyError, TypeError) as error:
            raise self._refusal("is truncated, damaged or not ldrlab's") from error
        if version != FORMAT:
            raise self._refusal(f"has format {version}, and this ldrlab reads format {FORMAT}")
        for key, wanted in ({"stage": stage} | settings_of(stage, recipe)).items():
            if found.get(key) != wanted:
                raise self._refusal(f"was made with {key} = {found.get(key)}, not {wanted}")

    def _refusal(self, problem: str) -> InputError:
        return InputError(f"{self.path} {problem}. Delete it and run again.")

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
        except (OSError, zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
            raise self._refusal("is damaged") from error
