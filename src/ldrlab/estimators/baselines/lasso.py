"""Logistic regression with a lasso penalty. Of several classes, each is set against the rest.

A study gets scikit-learn's. `compare` gets a quick one, which screens the features and fits its few
penalties at once, because scikit-learn's would take longer than all the other rivals together.
"""

from typing import Any, ClassVar

import numpy as np
from scipy.special import expit
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from ldrlab.core.linalg import Array
from ldrlab.estimators.baselines._linear import PenalizedLinear, check_penalty

TITLE = "lasso"
FREE_INTERCEPT = 100  # liblinear penalises the intercept, by this many times less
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
    FOLDS = 5
    PENALTIES: ClassVar = np.geomspace(0.8, 0.01, 10).tolist()

    def _fits(
        self, x: Array, is_member: Array, weights: Array, slopes: Array, shares: list[Any]
    ) -> Array:
        """Return each penalty's slopes and intercept. `slopes` are the loss's, with no feature."""
        settings = {"l1_ratio": 1, "solver": "liblinear", "intercept_scaling": FREE_INTERCEPT}
        with config_context(skip_parameter_validation=True, assume_finite=True):
            models = [
                LogisticRegression(C=1 / (share * slopes.max()), random_state=0, **settings).fit(
                    x, is_member
                )
                for share in shares
            ]
        return np.array([np.append(model.coef_, model.intercept_) for model in models])

    def _against_the_rest(
        self, x: Array, is_member: Array, weights: Array, shares: list[Any]
    ) -> Array:
        slopes = np.abs((weights * (is_member - np.average(is_member, weights=weights))) @ x)
        if slopes.any():
            return self._fits(x, is_member, weights, slopes, shares)
        return np.zeros((len(shares), x.shape[1] + 1))

    def _path(self, standard: Array, labels: Array, weights: Array, settings: list[Any]) -> Array:
        totals = np.bincount(labels, weights)
        members = [labels == i for i in range(len(totals) == 2, len(totals))]
        paths = [self._against_the_rest(standard, x, weights, settings) for x in members]
        path = np.stack(paths if paths[1:] else [0 * paths[0], *paths], axis=1)
        path[..., -1] -= np.log(totals)  # the priors take the place of the rows' shares
        return path


class QuickLasso(Lasso):
    FOLDS, balanced = 3, True
    PENALTIES: ClassVar = [0.4, 0.13, 0.04, 0.01]

    def _fits(
        self, x: Array, is_member: Array, weights: Array, slopes: Array, shares: list[Any]
    ) -> Array:
        kept, path = np.argsort(-slopes)[:MOST_FEATURES], np.zeros((len(shares), x.shape[1] + 1))
        path[:, [*kept, -1]] = lasso_fits(
            x[:, kept], is_member, weights, np.array(shares) * slopes.max()
        )
        return path


classifier = Lasso()
for_a_table = QuickLasso()
