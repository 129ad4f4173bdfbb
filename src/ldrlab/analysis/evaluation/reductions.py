"""What the folds show of the reductions: the rows in a plane, each one's r, and its errors by r."""

from statistics import median_low
from typing import NamedTuple

import numpy as np

from ldrlab.analysis.evaluation.experiments import CrossValidation
from ldrlab.analysis.models.contenders import Contender
from ldrlab.core.linalg import Array, spreads
from ldrlab.core.moments import row_moments, within
from ldrlab.core.separability import scatter_criteria
from ldrlab.reduction.components import Components

NO_SPREAD = 1e-9  # within the classes, as a share of the total


def held_out_plane(folds: CrossValidation, reference: Array) -> Array:
    """Place each row by the directions of a fold that never saw it, as (N, d).

    A fold's plane is turned or mirrored so that its training rows lie nearest to their places in
    the `reference`. No held-out row is used for that, and no direction leaves the fold's plane.
    """
    points, d = np.zeros(reference.shape), reference.shape[1]
    for (repeat, train, test), result in zip(folds.experiment.splits(), folds.results, strict=True):
        if repeat == 0 and result.plane is not None:
            trained, held_out = np.split(result.plane[:, :d], [len(train)])
            left, _, right = np.linalg.svd(trained.T @ reference[train], full_matrices=False)
            points[test] = held_out @ left @ right
    return points


def usual_dimensions(folds: CrossValidation) -> dict[Contender, int]:
    """Return the median r of each reduction that ran in every fold."""
    each = [result.dimensions for result in folds.results]
    names = (name for name in each[0] if all(name in of_fold for of_fold in each))
    return {name: median_low(of_fold[name] for of_fold in each) for name in names}


def errors_by_dimension(folds: CrossValidation) -> dict[str, Array]:
    """Return each reduction's balanced errors at r = 1, 2, …, and the one without a reduction."""
    experiment, errors = folds.experiment, dict[str, Array]()
    labels, tests = experiment.cohort.labels, [test for _, _, test in experiment.splits()]
    weights = experiment.cohort.units.balanced_weights / len(experiment.folds)
    for name in folds.results[0].calls_by_dimension:
        each = [result.calls_by_dimension.get(name, np.empty((0, 0))) for result in folds.results]
        if largest := min(map(len, each)):
            pairs = zip(each, tests, strict=True)
            errors[name] = np.sum([(x[:largest] != labels[t]) @ weights[t] for x, t in pairs], 0)
    return errors


class Scatter(NamedTuple):
    """The scatter criteria of some rows. J₂ and J₃ are None if S_w has no inverse."""

    dimensions: int
    j1: float | None
    j2: float | None
    j3: float | None

    @classmethod
    def of(cls, values: Array, labels: Array) -> "Scatter":
        """Measure the standardized columns, less any that repeats the others."""
        axes = Components.fit(values).axes.scores
        moments = row_moments(axes, labels, np.bincount(labels) / len(labels))
        scatter, sds = within(moments)[0], spreads(axes)
        if np.trace(scatter) < NO_SPREAD:
            return cls(len(sds), None, None, None)
        j1, j2, j3 = scatter_criteria(moments)
        if np.linalg.eigvalsh(scatter / np.outer(sds, sds))[0] < NO_SPREAD:
            return cls(len(sds), j1, None, None)
        return cls(len(sds), j1, j2, j3)
