"""A checked study: its settings and its cells."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from ldrlab.reduction.criteria import sharing_fits
from ldrlab.reduction.methods import METHODS
from ldrlab.study.keys import FULL, QUADRATIC, CellKey, ChoiceKey, Key, Plugin
from ldrlab.study.labels import Factors, Names
from ldrlab.study.paths import PAPER_METHODS, PAPER_TABLES
from ldrlab.study.populations import RowSettings, assumption, is_parametric
from ldrlab.study.sizes import Size
from ldrlab.utils import limits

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
    recipe: RowSettings = field(default_factory=RowSettings)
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
        """Say whether it has the true covariances that a Bayes error or a separability needs."""
        is_wide = self.smallest_class is not None and self.smallest_class <= self.p
        return not (is_wide or self.recipe.why_no_truth or self.p > limits.MATRIX_FEATURES)

    @property
    def assumes(self) -> str | None:
        return assumption(self.evaluation)

    @property
    def has_parameters(self) -> bool:
        return is_parametric(self.evaluation)

    @property
    def has_data(self) -> bool:
        return bool(self.file or self.uci)


@dataclass(frozen=True)
class Study:
    """The settings of a config, and then all that follows from them before any job runs."""

    seed: int
    replicates: int
    sample_sizes: tuple[Size, ...]
    methods: tuple[Plugin, ...]
    dimensions: tuple[int, ...]
    classifiers: tuple[Plugin, ...]
    baselines: tuple[Plugin, ...]
    standardize: bool
    precision: float | None
    choose_r: tuple[str, ...]
    target_error: float | None
    reference: str | None
    published: str | None  # the path of a table of error rates to compare with
    offline: bool
    teaching: Teaching | None
    results: str
    names: Names
    each_r: tuple[str, ...]  # the methods that fit each r apart, and are not tuned
    tuned: tuple[str, ...]
    most_replicates: Mapping[str, int]  # of each classifier that has a number of its own
    parts: int  # the most into which a slow job is split
    extras: bool  # whether the default target has what explains the paper
    populations: tuple[PopulationFacts, ...] = ()
    example: PopulationFacts | None = None  # for Figures 1 and 2, if this is the paper's study
    cells: tuple[CellKey, ...] = ()  # in the tables' order
    skipped: tuple[tuple[CellKey, str], ...] = ()  # with the reason
    choices: tuple[ChoiceKey, ...] = ()
    skipped_choices: tuple[tuple[ChoiceKey, str], ...] = ()

    def for_tables(self) -> Self:
        """Blank the settings that no table of errors shows, so that changing one reruns none."""
        return replace(
            self,
            published=None,
            offline=False,
            teaching=None,
            target_error=None,
            results="",
            parts=1,
            extras=False,
            example=None,
        )

    @cached_property
    def criteria(self) -> dict[str, str]:
        """Map each method to the first criterion in `choose_r` that it can use."""
        criteria: dict[str, str] = {}
        for key in sorted(self.choices, key=lambda key: self.choose_r.index(key.criterion)):
            criteria.setdefault(key.method, key.criterion)
        return criteria

    def is_headline(self, method: str, r: object) -> bool:
        """Say whether such a result is a fair contender. `r` is a number or a criterion."""
        return method == FULL or not self.criteria or self.criteria.get(method) == r

    @property
    def unchosen_methods(self) -> list[str]:
        """List the methods that have no headline, because no criterion chose their r."""
        return [name for name in self.method_names if self.criteria and name not in self.criteria]

    @property
    def has_rivals(self) -> bool:
        """Say whether there is more than the paper's one classifier."""
        return self.classifier_names != (QUADRATIC,) or bool(self.baselines)

    @property
    def is_only_the_papers(self) -> bool:
        """Say whether it has nothing that the paper lacks, but other values of n and r."""
        has_others = {*self.population_names} - {*PAPER_TABLES} or {*self.method_names} - {
            *PAPER_METHODS
        }
        return bool(self.example) and not (has_others or self.has_rivals)

    @property
    def reference_label(self) -> str | None:
        is_baseline = self.reference in self.baseline_names
        label = self.names.classifier if is_baseline else self.names.method
        return self.reference and label(self.reference)

    def replicates_of(self, classifier: str) -> int:
        return min(self.replicates, self.most_replicates.get(classifier, self.replicates))

    @property
    def capped(self) -> list[str]:
        return [name for name, most in self.most_replicates.items() if most < self.replicates]

    @property
    def estimators(self) -> tuple[Plugin, ...]:
        """Return the classifiers that take rows, whether or not they follow the reductions."""
        return tuple(x for x in (*self.classifiers, *self.baselines) if not x.is_moment_rule)

    @cached_property
    def tuned_classifiers(self) -> tuple[str, ...]:
        return tuple(x.name for x in self.estimators if len(x.combinations) > 1)

    @property
    def may_select(self) -> bool:
        """Say whether a rule may leave features out, in a population that has a true set."""
        has_users_method = any(method.entry not in METHODS.built_in for method in self.methods)
        has_true_set = any(facts.has_parameters for facts in self.populations)
        return has_true_set and (has_users_method or bool(self.estimators))

    @property
    def sweeps(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(p.point.population for p in self.populations if p.point))

    @cached_property
    def growing(self) -> tuple[str, ...]:
        """Return the populations whose error is drawn against n."""
        sizes = Counter(name for name, _ in dict.fromkeys(cell[:2] for cell in self.cells))
        return tuple(
            name for name, count in sizes.items() if count >= (1 if self.target_error else 3)
        )

    @cached_property
    def is_ranked(self) -> bool:
        """Say whether, at some n, several populations have a method and r in common."""
        by_size: dict[Size, dict[str, set[object]]] = {}
        every: tuple[Key, ...] = (*self.cells, *self.choices)
        for key in every:
            contenders = by_size.setdefault(key.n, {}).setdefault(key.population, set())
            if self.is_headline(key.method, key.r):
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

    def choice_stem(self, key: ChoiceKey) -> str:
        """Name the file that it shares with the keys that need the same fits, as in aic+bic."""
        criteria = "+".join(sharing_fits(key.criterion, self.choose_r))
        return (
            criteria
            if self.classifier(key.classifier).is_moment_rule
            else f"{criteria}.{key.classifier}"
        )

    @cached_property
    def choice_groups(self) -> tuple[tuple[ChoiceKey, ...], ...]:
        groups: dict[object, list[ChoiceKey]] = {}
        for key in self.choices:
            groups.setdefault((*key[:3], self.choice_stem(key)), []).append(key)
        return tuple(map(tuple, groups.values()))

    def method(self, name: str) -> Plugin | None:
        """Return the method of that name, or None for the full dimension."""
        return next((method for method in self.methods if method.name == name), None)

    def classifier(self, name: str) -> Plugin:
        """Return the classifier or baseline of that name."""
        return next(
            plugin for plugin in (*self.classifiers, *self.baselines) if plugin.name == name
        )

    @property
    def classifier_names(self) -> tuple[str, ...]:
        return tuple(classifier.name for classifier in self.classifiers)

    @property
    def baseline_names(self) -> tuple[str, ...]:
        return tuple(baseline.name for baseline in self.baselines)
