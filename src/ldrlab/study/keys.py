"""The small frozen values that name a study's parts. Rules take them as params."""

import json
from dataclasses import dataclass
from typing import NamedTuple, Self

from ldrlab.reduction.methods import Method, Value
from ldrlab.reduction.tuning import Parameters, combinations, load_setting
from ldrlab.study.simulation.sizes import Size
from ldrlab.utils.code_digest import code_digest
from ldrlab.utils.plugins import Folder

FULL = "full"  # the method that reduces nothing
QUADRATIC = "quadratic"


class CellKey(NamedTuple):
    population: str
    n: Size
    method: str
    r: int
    classifier: str = QUADRATIC

    @property
    def stem(self) -> str:
        """Return the stem of its file, after the r."""
        return str(self.r) if self.classifier == QUADRATIC else f"{self.r}.{self.classifier}"


class ChoiceKey(NamedTuple):
    """A cell whose r a criterion picks from each sample, up to `largest`."""

    population: str
    n: Size
    method: str
    criterion: str
    classifier: str
    largest: int
    wanted: int  # the study's largest r

    @property
    def r(self) -> str:
        """Return the criterion, which stands as the r in a table."""
        return self.criterion

    def array(self, name: str) -> str:
        """Name its array in the file that it shares with other criteria and classifiers."""
        return f"{name}/{self.criterion}.{self.classifier}"


Key = CellKey | ChoiceKey


def _spelt(value: Value | tuple[Value, ...]) -> str:
    if isinstance(value, tuple):
        return "_".join(["tune", *map(_spelt, value)])
    return (value if isinstance(value, str) else json.dumps(value)).replace("+", "")


def setting_name(name: str, parameters: Parameters) -> str:
    """Return the name of a method's setting or a sweep's point, in tables and paths:
    sy_shrunk+shrinkage=0.1.
    """
    return "+".join(
        [name, *(f"{key}={_spelt(value)}" for key, value in sorted(parameters.items()))]
    )


@dataclass(frozen=True)
class Plugin:
    """A method, a classifier, a baseline, a criterion or a kind of population."""

    name: str
    entry: str  # a built-in name, or the path of a file
    digest: str  # of its code, so that an edit changes the params of its jobs
    parameters: tuple[tuple[str, Value | tuple[Value, ...]], ...] = ()

    @classmethod
    def of(cls, folder: Folder, entry: str) -> Self:
        file = folder.file(entry)
        return cls(file.stem, entry, code_digest(file))

    @property
    def combinations(self) -> list[dict[str, Value]]:
        """Return those of its tuned values. If nothing is tuned there is one, which is empty."""
        return combinations(dict(self.parameters))

    def load(self) -> Method:
        return load_setting(self.entry, dict(self.parameters))
