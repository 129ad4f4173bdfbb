"""The small frozen values that name a study's parts. Jobs take them as settings."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from ldrlab.core.linalg import Array
from ldrlab.reduction.classifiers import CLASSIFIERS
from ldrlab.reduction.methods import Method, Value
from ldrlab.reduction.tuning import Parameters, combinations, load_setting
from ldrlab.study.sizes import Size
from ldrlab.utils.code_digest import code_digest, digest
from ldrlab.utils.plugins import SUFFIXES, Folder

FULL = "full"  # the method that reduces nothing
QUADRATIC = "quadratic"
# Fixed, so that a new r reruns no directions job. A cell with a larger r finds its own.
STORED_DIMENSIONS = 3
STRIPES = 10  # for each part of a task, so that a tenth more replicates still reaches every part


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
    wanted: int  # the r up to which a search goes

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
    digest: str  # of its code, so that an edit changes the settings of its jobs
    parameters: tuple[tuple[str, Value | tuple[Value, ...]], ...] = ()

    @classmethod
    def of(cls, folder: Folder, entry: str) -> Self:
        file = folder.file(entry)
        return cls(file.stem, entry, code_digest(file))

    @property
    def combinations(self) -> list[dict[str, Value]]:
        """Return those of its tuned values. If nothing is tuned there is one, which is empty."""
        return combinations(dict(self.parameters))

    @property
    def is_users(self) -> bool:
        return self.entry.endswith(SUFFIXES)

    @property
    def is_moment_rule(self) -> bool:
        return self.entry in CLASSIFIERS.built_in

    def load(self) -> Method:
        return load_setting(self.entry, dict(self.parameters))


@dataclass(frozen=True)
class Task:
    """The replicates that one job of the simulation gathers."""

    name: str  # as in cells/config1/n25/sy/r2
    population: str
    n: Size
    seed: int
    replicates: int
    engine: str  # a digest of the simulation's code
    precision: float | None = None  # the standard error at which it may stop early
    method: Plugin | None = None
    r: int | None = None
    classifiers: tuple[Plugin, ...] = ()
    criteria: tuple[Plugin, ...] = ()
    choices: tuple[ChoiceKey, ...] = ()
    part: tuple[int, int] | None = None  # its number, and how many there are
    since: float = field(default=0, repr=False)  # the time before which no result is taken over

    @property
    def stage(self) -> str:
        return self.name.partition("/")[0]

    @property
    def description(self) -> str:
        words = [f"method {self.method.name}"] if self.method else []
        words += [f"classifier {x.name}" for x in self.classifiers if not x.is_moment_rule]
        words += [f"population {self.population}", f"n {self.n}"]
        rest = "choosing r" if self.choices else self.method and self.r and f"r {self.r}"
        return ", ".join([*words, rest] if rest else words)

    def share_of(self, replicates: Array) -> Array:
        """Return those that fall to this part. The parts take stripes of them in turn."""
        if self.part is None:
            return replicates
        number, count = self.part
        width = max(1, self.replicates // (STRIPES * count))
        return replicates[replicates // width % count == number]

    # A key digests all that decides a replicate's results, given the population file's checksum.

    def draws_key(self, population: str) -> str:
        return digest(self.engine, population, self.n, self.seed)

    def directions_key(self, population: str, r: int | None) -> str:
        return digest(self.draws_key(population), self.method, r)

    def key(self, population: str) -> str:
        if self.stage == "draws":
            return self.draws_key(population)
        key = self.directions_key(population, self.r)
        return (
            digest(key, self.classifiers, self.criteria, self.choices) if self.classifiers else key
        )
