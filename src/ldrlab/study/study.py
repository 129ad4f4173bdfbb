"""A checked study."""

from dataclasses import dataclass
from functools import cached_property

from ldrlab.study.keys import QUADRATIC, CellKey, Plugin

Matrix = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Teaching:
    means: Matrix
    wide_covariances: tuple[Matrix, ...]
    tight_covariances: tuple[Matrix, ...]
    separations: tuple[float, ...]
    points: int


@dataclass(frozen=True)
class PopulationFacts:
    """What is known before any job runs. All after p are of a data set."""

    population: str
    kind: Plugin
    m: int
    p: int
    file: str | None = None
    uci: int | None = None
    data_sha256: str | None = None  # None until it is fetched
    rows: int | None = None
    smallest_class: int | None = None
    other_rows: int | None = None  # of classes that the population does not list
    duplicates: int | None = None
    trainable: tuple[int, ...] = ()  # the most rows of each class that leave some to test on

    @property
    def evaluation(self) -> str:
        return self.kind.name

    @property
    def has_data(self) -> bool:
        return bool(self.file or self.uci)


@dataclass(frozen=True)
class Design:
    """The names on a study's axes."""

    sample_sizes: tuple[int, ...]
    methods: tuple[str, ...]
    dimensions: tuple[int, ...]
    classifiers: tuple[str, ...]
    baselines: tuple[str, ...]

    @property
    def has_rivals(self) -> bool:
        """Whether there is more than the paper's one classifier."""
        return self.classifiers != (QUADRATIC,) or bool(self.baselines)


@dataclass(frozen=True)
class Study:
    seed: int
    replicates: int
    offline: bool
    teaching: Teaching | None
    populations: tuple[PopulationFacts, ...]
    sample_sizes: tuple[int, ...]
    methods: tuple[Plugin, ...]
    dimensions: tuple[int, ...]
    classifiers: tuple[Plugin, ...]
    baselines: tuple[Plugin, ...]
    standardize: bool
    example: PopulationFacts | None  # for Figures 1 and 2, if it has any of the paper's
    cells: tuple[CellKey, ...] = ()  # in the tables' order
    skipped: tuple[tuple[CellKey, str], ...] = ()  # with the reason

    @cached_property
    def facts(self) -> dict[str, PopulationFacts]:
        return {p.population: p for p in (*self.populations, self.example) if p}

    @property
    def population_names(self) -> tuple[str, ...]:
        return tuple(p.population for p in self.populations)

    @property
    def method_names(self) -> tuple[str, ...]:
        return tuple(method.name for method in self.methods)

    @property
    def design(self) -> Design:
        names = self.classifier_names, self.baseline_names
        return Design(self.sample_sizes, self.method_names, self.dimensions, *names)

    def method(self, name: str) -> Plugin | None:
        """None for the full dimension."""
        return next((method for method in self.methods if method.name == name), None)

    def classifier(self, name: str) -> Plugin:
        """Or a baseline."""
        return next(found for found in (*self.classifiers, *self.baselines) if found.name == name)

    @property
    def classifier_names(self) -> tuple[str, ...]:
        return tuple(classifier.name for classifier in self.classifiers)

    @property
    def baseline_names(self) -> tuple[str, ...]:
        return tuple(baseline.name for baseline in self.baselines)
