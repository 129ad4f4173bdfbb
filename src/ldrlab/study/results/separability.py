"""Write the tables of how much of the classes' separation each method keeps."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations

import numpy as np

from ldrlab.core.bayes import class_points, true_scores
from ldrlab.core.linalg import Array, numerical_rank
from ldrlab.core.moments import Moments, project
from ldrlab.core.roc import binormal_roc_area, empirical_roc_area, roc_points
from ldrlab.core.separability import measure
from ldrlab.reduction.methods import Method
from ldrlab.study.keys import FULL, Plugin
from ldrlab.study.labels import Names
from ldrlab.study.populations import Population, load_population
from ldrlab.study.results.table_layout import write_table
from ldrlab.tables.imputation import with_medians
from ldrlab.utils.errors import InputError

TIE = 1e-9  # relative, between neighbouring singular values


class PopulationReduction:
    def __init__(self, method: Method, truth: Moments) -> None:
        self.method, self.truth = method, truth
        self.rank: int | None = None
        self.failure: str | None = None
        self._reduce = cache(lambda r: method.reduce(truth, r))
        if truth.means.shape[-1] > method.most_features:
            self.failure = f"the method's limit is {method.most_features:,} features"
            return
        try:
            _, spectra = self._reduce(1 if method.each_r else None)
        except InputError as error:  # a method may need a sample, and still run in every cell
            why = "it needs training rows" if method.needs_rows else error
            self.failure = f"the method has no population version: {why}"
            return
        self.spectrum: Array = spectra[0]
        if len(self.spectrum) and not np.isnan(self.spectrum).any():
            self.rank = numerical_rank(self.spectrum)

    def obstacle(self, r: int) -> str | None:
        """Say why the reduction to r dimensions is not one definite subspace, if it is not."""
        if self.failure:
            return self.failure
        if self.rank is not None and r > self.rank:
            return f"arbitrary subspace: r is above the population matrix's rank of {self.rank}"
        if r > (largest := self.method.largest_r(*self.truth.means.shape[1:])):
            return f"r is above the method's limit of {largest}"
        if r < len(self.spectrum) and abs(self.spectrum[r] / self.spectrum[r - 1] - 1) < TIE:
            return f"arbitrary subspace: singular values {r} and {r + 1} are equal"
        leading = self._directions(r)[0] * np.sqrt(np.diag(self.truth.covariances[0, 0]))[:, None]
        if np.linalg.matrix_rank(leading / (np.abs(leading).max(axis=0) + 1e-300)) < r:
            return "the method's directions are not independent"
        return None

    def moments(self, r: int) -> Moments:
        return project(self.truth, self._directions(r))

    def _directions(self, r: int) -> Array:
        return self._reduce(r if self.method.each_r else None)[0][..., :r]


CURVE_POINTS = 201


def feature_areas(population: Population) -> Iterator[list[object]]:
    """Yield the features in falling order of area, for each pair of classes."""
    names, data = [*population.features, *population.other_features], population.data
    pairs = list(combinations(range(len(population.classes)), 2))
    areas = []  # a feature, then a pair
    if data is not None:
        members = population.members
        for part in ("values", "other_values"):
            for x in with_medians(data[part]).T:
                areas.append([empirical_roc_area(x[members[i]], x[members[j]]) for i, j in pairs])
    elif population.why_no_truth:
        return
    else:
        variances = np.einsum("mii->im", population.truth.covariances[0])
        for x, v in zip(population.truth.means[0].T, variances, strict=True):
            areas.append([binormal_roc_area(x[i], v[i], x[j], v[j]) for i, j in pairs])
    assumes = population.assumes if data is None else None
    for pair, area in zip(pairs, np.round(areas, 12).T, strict=True):
        classes = [population.classes[i] for i in pair]
        ranks = (1 + np.searchsorted(np.sort(-area), -area)).tolist()
        for j in np.argsort(-area, kind="stable").tolist():
            used = j < len(population.features)
            yield [population.name, names[j], area[j], *classes, ranks[j], used, assumes]


def score_curve(truth: Moments) -> tuple[float, Array]:
    """Return the area and points of the Bayes score's curve, with the second class as positive."""
    margins = [np.subtract(*true_scores(truth, points)) for points in class_points(truth)]
    x, y = roc_points(*margins)
    along = np.linspace(0, 2, CURVE_POINTS)
    points = np.column_stack([np.interp(along, x + y, x), np.interp(along, x + y, y)])
    return float(np.trapezoid(y, x)) - 0.5, points.round(5)


MEASURES = ("j1", "j2", "j3", "bhattacharyya", "bpmc")
ALWAYS_UP_TO = 10  # dimensions, besides the study's own, to show how a measure grows with r


def _reductions(
    truth: Moments, methods: tuple[Plugin, ...], dimensions: tuple[int, ...]
) -> Iterator[tuple[str, int, Moments | str]]:
    """Yield each method and r, with the reduced moments or the reason that there are none."""
    p = truth.means.shape[-1]
    yield FULL, p, truth
    for method in methods:
        reduction = PopulationReduction(method.load(), truth)
        for r in sorted(r for r in {*range(1, ALWAYS_UP_TO + 1), *dimensions} if r <= p):
            yield method.name, r, reduction.obstacle(r) or reduction.moments(r)


def write_separability_tables(
    populations: list[str],
    separability: str,
    feature_roc: str,
    roc: str,
    roc_curves: str,
    methods: tuple[Plugin, ...],
    dimensions: tuple[int, ...],
    names: Names,
) -> None:
    measures: list[list[object]] = []
    features: list[list[object]] = []
    areas: list[list[object]] = []
    curves: list[list[object]] = []
    for population in map(load_population, populations):
        features += feature_areas(population)
        if note := population.why_no_truth:
            measures.append(
                [population.name, FULL, population.p, *[None] * len(MEASURES), note, None]
            )
            continue
        for method, r, reduced in _reductions(population.truth, methods, dimensions):
            key = [population.name, method, r]
            has_curve = len(population.classes) == 2 and (method == FULL or r in dimensions)
            if isinstance(reduced, str):
                measures.append([*key, *[None] * len(MEASURES), reduced, None])
                areas += [[*key, None, reduced, None]] if has_curve else []
                continue
            measured = measure(reduced)
            measures.append(
                [*key, *(getattr(measured, name) for name in MEASURES), None, population.assumes]
            )
            if has_curve:
                area, points = score_curve(reduced)
                areas.append([*key, area, None, population.assumes])
                curves += [[*key, *point, population.assumes] for point in points]
    keys = ["population", "method", "r"]
    write_table(separability, [*keys, *MEASURES, "note", "assumes"], measures, names)
    columns = ["population", "feature", "area", "class_a", "class_b", "rank", "used", "assumes"]
    write_table(feature_roc, columns, features, names)
    write_table(roc, [*keys, "area", "note", "assumes"], areas, names)
    write_table(
        roc_curves, [*keys, "false_positive_rate", "true_positive_rate", "assumes"], curves, names
    )
