"""A checked study."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from ldrlab.criteria import sharing_fits
from ldrlab.study.keys import FULL, QUADRATIC, CellKey, ChoiceKey, Key, Plugin
from ldrlab.study.names import Factors, Names
from ldrlab.study.paths import Results
from ldrlab.study.populations import Recipe
from ldrlab.study.simulation.sizes import Size

Matrix = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Teaching:
    means: Matrix
    wide_covariances: tuple[Matrix, ...]
    tight_covariances: tuple[Matrix, ...]
    separations: tuple[float, ...]
    points: int


@dataclass(frozen=True)
class Point:
    """One combination of a sweep's values."""

    population: str  # the name of its file
    factors: Factors


@dataclass(frozen=True)
class PopulationFacts:
    """What is known before any job runs. All after `recipe` are of a data set."""

    population: str
    kind: Plugin
    m: int
    p: int
    # Of its file as it reads at this point, and of its sampler. So a new value of a sweep, or a new
    # label, reruns no cell.
    digest: str
    point: Point | None = None
    recipe: Recipe = field(default_factory=Recipe)
    file: str | None = None
    uci: int | None = None
    data_sha256: str | None = None  # None until it is fetched
    rows: int | None = None
    smallest_class: int | None = None
    other_rows: int | None = None  # of classes that the population does not list
    duplicates: int | None = None
    trainable: tuple[int, ...] = ()  # the most rows of each class that leave some to test on
    labels_file: str | None = None
    columns: int | None = None  # from which each training sample keeps p

    @property
    def evaluation(self) -> str:
        return self.kind.name

    @property
    def has_truth(self) -> bool:
        """Whether it has the true covariances that a Bayes error or a separability needs."""
        is_wide = self.smallest_class is not None and self.smallest_class <= self.p
        return not (is_wide or self.recipe.why_no_truth)

    @property
    def has_data(self) -> bool:
        return bool(self.file or self.uci)


@dataclass(frozen=True)
class Design:
    """The names on a study's axes."""

    sample_sizes: tuple[Size, ...]
    methods: tuple[str, ...]
    dimensions: tuple[int, ...]
    classifiers: tuple[str, ...]
    baselines: tuple[str, ...]
    names: Names
    # With `choose_r`, the criterion that stands for each method: the first listed that it can use.
    criteria: tuple[tuple[str, str], ...] = ()
    reference: str | None = None

    def is_headline(self, method: str, r: object) -> bool:
        """Whether such a result is a fair contender. `r` is a number or a criterion."""
        if method == FULL or not self.criteria:
            return True
        return (method, r) in self.criteria

    @property
    def unchosen_methods(self) -> list[str]:
        """Those that have no headline, because no criterion chose their r."""
        return [
            method for method in self.methods if self.criteria and method not in dict(self.criteria)
        ]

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
    sample_sizes: tuple[Size, ...]
    methods: tuple[Plugin, ...]
    dimensions: tuple[int, ...]
    classifiers: tuple[Plugin, ...]
    baselines: tuple[Plugin, ...]
    standardize: bool
    precision: float | None
    choose_r: tuple[str, ...]
    target_error: float | None
    results: str
    reference: str | None
    each_r: tuple[str, ...]  # the methods that fit each r apart, and are not tuned
    tuned: tuple[str, ...]
    names: Names
    example: PopulationFacts | None  # for Figures 1 and 2, if it has any of the paper's
    cells: tuple[CellKey, ...] = ()  # in the tables' order
    skipped: tuple[tuple[CellKey, str], ...] = ()  # with the reason
    choices: tuple[ChoiceKey, ...] = ()
    skipped_choices: tuple[tuple[ChoiceKey, str], ...] = ()

    @property
    def sweeps(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(p.point.population for p in self.populations if p.point))

    @cached_property
    def growing(self) -> tuple[str, ...]:
        """The populations whose error is drawn against n."""
        sizes = Counter(name for name, _ in dict.fromkeys(cell[:2] for cell in self.cells))
        return tuple(
            name for name, count in sizes.items() if count >= (1 if self.target_error else 3)
        )

    @cached_property
    def is_ranked(self) -> bool:
        """Whether, at some n, several populations have a method and r in common."""
        by_size: dict[Size, dict[str, set[object]]] = {}
        every: tuple[Key, ...] = (*self.cells, *self.choices)
        for key in every:
            contenders = by_size.setdefault(key.n, {}).setdefault(key.population, set())
            if self.design.is_headline(key.method, key.r):
                contenders.add((key.method, key.method != FULL and key.r, key.classifier))
        return any(
            len(by_population) > 1 and set.intersection(*by_population.values())
            for by_population in by_size.values()
        )

    @cached_property
    def facts(self) -> dict[str, PopulationFacts]:
        return {p.population: p for p in (*self.populations, self.example) if p}

    @property
    def population_names(self) -> tuple[str, ...]:
        return tuple(p.population for p in self.populations)

    @property
    def method_names(self) -> tuple[str, ...]:
        return tuple(method.name for method in self.methods)

    @cached_property
    def design(self) -> Design:
        axes = self.sample_sizes, self.method_names, self.dimensions
        criteria: dict[str, str] = {}
        for key in sorted(self.choices, key=lambda key: self.choose_r.index(key.criterion)):
            criteria.setdefault(key.method, key.criterion)
        rules = self.classifier_names, self.baseline_names
        return Design(*axes, *rules, self.names, tuple(criteria.items()), self.reference)

    @cached_property
    def choice_files(self) -> dict[str, tuple[ChoiceKey, ...]]:
        """The keys whose fits are shared, by the file that holds their results."""
        files: dict[str, tuple[ChoiceKey, ...]] = {}
        for key in self.choices:
            criteria = "+".join(sharing_fits(key.criterion, self.choose_r))
            file = Results(self.results).choice.format(**key._asdict(), criteria=criteria)
            files[file] = (*files.get(file, ()), key)
        return files

    @property
    def choice_groups(self) -> tuple[tuple[ChoiceKey, ...], ...]:
        """In the order of their files, whose paths a module's `prefix` may change."""
        return tuple(self.choice_files.values())

    def method(self, name: str) -> Plugin | None:
        """None for the full dimension."""
        return next((method for method in self.methods if method.name == name), None)

    def classifier(self, name: str) -> Plugin:
        """Or a baseline."""
        return next(
            plugin for plugin in (*self.classifiers, *self.baselines) if plugin.name == name
        )

    @property
    def classifier_names(self) -> tuple[str, ...]:
        return tuple(classifier.name for classifier in self.classifiers)

    @property
    def baseline_names(self) -> tuple[str, ...]:
        return tuple(baseline.name for baseline in self.baselines)
