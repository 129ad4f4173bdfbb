"""A population as jobs see it. Each other file here is one `Kind`, or defines one as KIND."""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from ldrlab.core.bayes import bayes_error, true_subspace
from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments, population_moments, project
from ldrlab.core.rule import Rule
from ldrlab.reduction.methods import Value
from ldrlab.study.paths import sampler_file
from ldrlab.study.populations._bayes_rule import Gradients
from ldrlab.study.populations._covariances import Dense, Form, StructuredCovariances
from ldrlab.study.yamlfile import Node
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, prefixed
from ldrlab.utils.plugins import Folder, blaming, load_file
from ldrlab.utils.storage import Archive, write_archive

TRIAL_SIZES = 7, 3  # two, so that rows and columns cannot be mistaken for each other
VARIED_ROWS = 200  # enough for two draws to differ, even of rare yes-or-no features


class Sampler:
    def __init__(self, file: Path, parameters: Mapping[str, Value]) -> None:
        """Load the sampler and try it at once, so that a fault shows before any job runs."""
        self.file, self._parameters, self.p = file, parameters, 0
        with prefixed(f"sampler {file}"):
            if not file.is_file():
                raise InputError("there is no such file")
            self._module = load_file(file.resolve())
            self.classes = self._read_classes()
            self._check_signature()
        for i in range(len(self.classes)):
            for n in TRIAL_SIZES:
                first, again = (self.rows(np.random.default_rng(0), i, n) for _ in range(2))
                if not np.array_equal(first, again):
                    raise InputError(
                        f"sampler {file}: the same seed gave other rows, so no result could be "
                        "repeated; take every random number from `rng`"
                    )
            first, other = (self.rows(np.random.default_rng(x), i, VARIED_ROWS) for x in range(2))
            if np.array_equal(first, other):
                raise InputError(
                    f"sampler {file}: two seeds gave the same rows of class {self.classes[i]!r}, "
                    "so every replicate would be the same; take every random number from `rng`"
                )

    def _read_classes(self) -> list[str]:
        given = getattr(self._module, "classes", None)
        names = [*map(str, given)] if isinstance(given, list | tuple | range | np.ndarray) else []
        if not 2 <= len(set(names)) == len(names) <= limits.CLASSES:
            raise InputError(
                f"must define `classes`: a list of 2 to {limits.CLASSES} distinct names"
            )
        return names

    def _check_signature(self) -> None:
        if not callable(function := getattr(self._module, "sample", None)):
            raise InputError("must define sample(rng, i, n), which gives n rows of class i")
        try:
            inspect.signature(function).bind("rng", "i", "n", **self._parameters)
        except TypeError as error:
            raise InputError(f"sample(rng, i, n) does not fit `parameters`: {error}") from None

    def rows(self, rng: np.random.Generator, i: int, n: int) -> Array:
        with (
            prefixed(f"sampler {self.file}, class {self.classes[i]!r}"),
            blaming(self.file.resolve()),
        ):
            drawn = np.asarray(self._module.sample(rng, i, n, **self._parameters))
            if drawn.ndim == 2 and len(drawn) == n:
                self.p = self.p or drawn.shape[1]
            if drawn.shape != (n, self.p) or not self.p:
                raise InputError(
                    f"returned the shape {drawn.shape}; expected (n, p) = ({n}, {self.p or 'p'})"
                )
            if self.p > limits.FEATURES:
                raise InputError(f"returned {self.p:,} features; the limit is {limits.FEATURES:,}")
            if drawn.dtype.kind not in "biuf":
                raise InputError(f"returned values of type {drawn.dtype}; expected real numbers")
            if not (np.abs(values := drawn.astype(float)) <= limits.MAGNITUDE).all():
                raise InputError("returned NaN, or an infinite or enormous value")
            return values


KINDS = Folder("study/populations", "kind of population")
TOO_WIDE = "a class has no more rows than features"
TOO_MANY_FEATURES = (
    f"they need p × p matrices, and there are over {limits.MATRIX_FEATURES} features"
)


def is_parametric(kind: str) -> bool:
    """Say whether such a population's rows are drawn from its true means and covariances."""
    return kind not in ("rows", "sampler")


def assumption(kind: str) -> str | None:
    """Return the mark for a figure of normal theory, if such classes are not normal."""
    return None if kind == "normal" else "normal classes"


class Draws(NamedTuple):
    """R training samples."""

    moments: Moments
    splits: Array  # (R, ...): what else the kind needs to know a sample, such as its row numbers
    places: Array = np.zeros(0, int)  # in their block, which the simulation fills in


class Kind(Protocol):
    def draw(
        self, population: "Population", sizes: Array, count: int, rng: np.random.Generator
    ) -> Draws:
        """Draw `count` training samples, with these numbers of observations per class."""

    def training_rows(
        self, population: "Population", draws: Draws, i: int, rng: np.random.Generator
    ) -> Array:
        """Sample i as rows (N, p), in the order of their classes."""

    def test_rows(
        self, population: "Population", draws: Draws, i: int, rng: np.random.Generator
    ) -> Iterable[Array]:
        """Return each class's rows on which to test a classifier that is no quadratic rule."""

    def errors(
        self,
        population: "Population",
        draws: Draws,
        rule: Rule,
        directions: Array | None,
        rng: np.random.Generator,
    ) -> Array:
        """Return the error (R,) of each sample's rule, which sees Fᵀx for any directions F."""


class RowSettings(NamedTuple):
    """What some kinds need besides the classes' moments and rows."""

    fill: bool = False  # each training sample imputes the gaps from its own rows
    keep: int | None = None  # each training sample keeps this many features
    has_categories: bool = False
    sampler: str | None = None  # the path of its file
    parameters: tuple[tuple[str, Value], ...] = ()  # of the sampler

    @property
    def why_no_truth(self) -> str | None:
        """Say why no normal classes can stand for the population, if none can."""
        if self.sampler:
            return "a sampler gives rows, and no true parameters"
        if self.keep:
            return "each training sample keeps features of its own"
        if self.fill or self.has_categories:
            return "normal classes cannot stand for rows with gaps or categories"
        return None


@dataclass(frozen=True)
class Population:
    name: str
    kind: str
    classes: list[str]
    features: list[str]
    truth: Moments
    other_features: tuple[str, ...] = ()  # numeric columns of the data that it does not use
    # A data set's `values`, `other_values` and `labels`, which are read only if needed.
    data: Archive | dict[str, Array] | None = None
    shape: tuple[float, ...] = ()  # the numbers of its `distribution`
    recipe: RowSettings = field(default_factory=RowSettings)

    @property
    def p(self) -> int:
        """Return the features that a method sees."""
        return self.truth.means.shape[-1]

    @property
    def why_no_truth(self) -> str | None:
        """Say why `truth` is no basis for a rank, a separability or the theorem, if so."""
        if why := self.recipe.why_no_truth:
            return why
        if self.p > limits.MATRIX_FEATURES:
            return TOO_MANY_FEATURES
        return TOO_WIDE if self.data is not None and min(map(len, self.members)) <= self.p else None

    @property
    def has_parameters(self) -> bool:
        return is_parametric(self.kind)

    @property
    def assumes(self) -> str | None:
        return assumption(self.kind)

    @cached_property
    def forms(self) -> list[Form]:
        """Return each class's true covariance."""
        if isinstance(self.truth.covariances, StructuredCovariances):
            return self.truth.covariances.forms
        return [*map(Dense, self.truth.covariances[0])]

    @cached_property
    def sampler(self) -> Sampler:
        file = sampler_file(self.name, str(self.recipe.sampler))
        return Sampler(file, dict(self.recipe.parameters))

    @cached_property
    def values(self) -> Array:
        assert self.data is not None
        return self.data["values"]

    @cached_property
    def members(self) -> list[Array]:
        """Return the row numbers of each class."""
        assert self.data is not None
        labels = self.data["labels"]
        return [np.flatnonzero(labels == i) for i in range(len(self.classes))]

    @cached_property
    def copies(self) -> Array | None:
        """Return a number for each row, which only its duplicates share; None if there are none."""
        return self.data["copies"] if self.data is not None and "copies" in self.data else None

    @cached_property
    def _gradients(self) -> Gradients:
        return Gradients.of(self.truth.means[0], self.forms)

    @cached_property
    def subspace(self) -> Array | None:
        """Return a basis of the directions in which the classes differ, unless all or none do."""
        if not self.has_parameters:
            return None
        basis = self._gradients.subspace if self.why_no_truth else true_subspace(self.truth)
        return basis if basis is not None and 0 < basis.shape[1] < self.p else None

    @cached_property
    def true_set(self) -> Array | None:
        """Mark the features on which the Bayes rule of normal classes depends."""
        return self._gradients.true_set if self.has_parameters else None

    @property
    def bayes_error(self) -> float | None:
        """Return it for normal classes; with many features, if they differ in few directions."""
        if self.kind != "normal":
            return None
        if not self.why_no_truth:
            return bayes_error(self.truth)
        basis = self.subspace
        return None if basis is None else bayes_error(project(self.truth, basis[None]))

    def save(self, path: str, **settings: object) -> None:
        assert not isinstance(self.data, Archive)
        names = [self.name, self.kind, self.classes, self.features, self.other_features, self.shape]
        arrays = {
            "names": np.array(json.dumps(names)),
            "means": self.truth.means[0],
            "priors": self.truth.priors,
        }
        if isinstance(self.truth.covariances, StructuredCovariances):
            arrays["forms"] = np.array(json.dumps(asdict(self.truth.covariances)))
        else:
            arrays["covariances"] = self.truth.covariances[0]
        if self.recipe != RowSettings():
            arrays["recipe"] = np.array(json.dumps(self.recipe._asdict()))
        write_archive(path, "population", (arrays | (self.data or {})).items(), **settings)


def load_population(path: str) -> Population:
    archive = Archive(path)
    name, kind, classes, features, others, shape = json.loads(archive["names"].item())
    covariances = (
        StructuredCovariances(**json.loads(archive["forms"].item()))
        if "forms" in archive
        else archive["covariances"]
    )
    truth = population_moments(archive["means"], covariances, archive["priors"])
    data = archive if "labels" in archive else None
    recipe = (
        RowSettings(**json.loads(archive["recipe"].item()))
        if "recipe" in archive
        else RowSettings()
    )
    return Population(
        name, kind, classes, features, truth, tuple(others), data, tuple(shape), recipe
    )


@dataclass(frozen=True)
class KindFile:
    """What a kind's file may define, besides the functions of a `Kind`."""

    KIND: Kind | None = None  # an object that has them, if the file itself does not
    # For a kind that a population file names under `distribution`:
    read_shape: Callable[[Node], tuple[float, ...]] | None = None  # reads its numbers
    EXAMPLE: str = ""  # of them
    read_inflation: Callable[[Node], float] = lambda _: 1  # the true covariance over the stated one
