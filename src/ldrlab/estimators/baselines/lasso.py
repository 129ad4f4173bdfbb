"""Logistic regression with a lasso penalty. Of several classes, each is set against the rest."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from ldrlab.core.linalg import Array
from ldrlab.estimators.baselines._linear import PenalizedLinear, check_penalty

TITLE = "lasso"
MOST_FEATURES = 500  # those most correlated with the class; a lasso keeps fewer than its rows
# How nearly the optimality conditions must hold, as a share of the penalty; and the most steps.
# A rough fit is enough to pick a penalty.
EXACT, ROUGH = (0.02, 400), (0.1, 60)


check_parameters = check_penalty


def lasso_fits(x: Array, is_member: Array, weights: Array, penalties: Array) -> Array:
    """Return slopes and an intercept (penalties, p + 1), by accelerated proximal gradients."""
    tolerance, most_steps = EXACT if len(penalties) == 1 else ROUGH
    design = np.column_stack([x, np.ones(len(x))])
    rooted = np.sqrt(weights)[:, None] * design
    gram = rooted @ rooted.T if len(x) < design.shape[1] else rooted.T @ rooted
    step = 4 / np.linalg.eigvalsh(gram)[-1]  # the logistic loss curves by at most 1/4
    cuts = step * np.outer(penalties, np.arange(design.shape[1]) < x.shape[1])
    descent = step * weights[:, None] * design
    fits, ahead, ages = np.zeros(cuts.shape), np.zeros(cuts.shape), np.zeros((len(cuts), 1))
    for _ in range(most_steps):
        moved = ahead - (expit(ahead @ design.T) - is_member) @ descent
        moved -= moved.clip(-cuts, cuts)
        change, correction, fits = moved - fits, moved - ahead, moved
        if (np.abs(correction).max(axis=1) < tolerance * step * penalties).all():
            break
        # The momentum starts anew wherever it has carried a fit uphill.
        ages = (ages + 1) * (np.vecdot(change, correction) > 0)[:, None]
        ahead = fits + ages / (ages + 3) * change
    return fits


class Lasso(PenalizedLinear):
    FOLDS = 3
    PENALTIES: ClassVar = [0.4, 0.13, 0.04, 0.01]

    def _against_the_rest(
        self, x: Array, is_member: Array, weights: Array, shares: list[Any]
    ) -> Array:
        slopes = np.abs((weights * (is_member - np.average(is_member, weights=weights))) @ x)
        kept = np.argsort(-slopes)[:MOST_FEATURES]
        path = np.zeros((len(shares), x.shape[1] + 1))
        if slopes.any():
            penalties = np.array(shares) * slopes.max()
            path[:, [*kept, -1]] = lasso_fits(x[:, kept], is_member, weights, penalties)
        return path

    def _path(self, standard: Array, labels: Array, weights: Array, settings: list[Any]) -> Array:
        if labels.max() == 1:
            second = self._against_the_rest(standard, labels == 1, weights, settings)
            return np.stack([0 * second, second], axis=1)
        classes = range(labels.max() + 1)
        paths = [self._against_the_rest(standard, labels == i, weights, settings) for i in classes]
        return np.stack(paths, axis=1)


classifier = Lasso()
