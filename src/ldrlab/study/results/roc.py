"""ROC areas of a population's features, and ROC curves of its quadratic score."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ldrlab.core.bayes import class_points, true_scores
from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments
from ldrlab.core.roc import normal_roc_area, roc_area, roc_curve
from ldrlab.preprocessing.detection import with_medians
from ldrlab.study.populations import Population

CURVE_POINTS = 201


def feature_areas(population: Population) -> Iterator[list[object]]:
    """For each pair of classes, the features in falling order of area."""
    names, data = [*population.features, *population.other_features], population.data
    pairs = list(combinations(range(len(population.classes)), 2))
    areas = []  # a feature, then a pair
    if data is not None:
        members = population.members
        for part in ("values", "other_values"):
            for x in with_medians(data[part]).T:
                areas.append([roc_area(x[members[i]], x[members[j]]) for i, j in pairs])
    else:
        variances = np.einsum("mii->im", population.truth.covariances[0])
        for x, v in zip(population.truth.means[0].T, variances, strict=True):
            areas.append([normal_roc_area(x[i], v[i], x[j], v[j]) for i, j in pairs])
    for pair, area in zip(pairs, np.round(areas, 12).T, strict=True):
        classes = [population.classes[i] for i in pair]
        ranks = (1 + np.searchsorted(np.sort(-area), -area)).tolist()
        for j in np.argsort(-area, kind="stable").tolist():
            used = j < len(population.features)
            yield [population.name, names[j], area[j], *classes, ranks[j], used]


def score_curve(truth: Moments) -> tuple[float, Array]:
    """The area and the points of the Bayes score's curve, with the second class as positive."""
    margins = [np.subtract(*true_scores(truth, points)) for points in class_points(truth)]
    x, y = roc_curve(*margins)
    along = np.linspace(0, 2, CURVE_POINTS)
    points = np.column_stack([np.interp(along, x + y, x), np.interp(along, x + y, y)])
    return float(np.trapezoid(y, x)) - 0.5, points.round(5)
