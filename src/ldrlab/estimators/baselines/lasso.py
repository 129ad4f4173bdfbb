"""Logistic regression with a lasso penalty. Of several classes, each is set against the rest.

A study gets scikit-learn's. `compare` gets a quick one, which screens the features and fits its few
penalties at once, because scikit-learn's would take longer than all the other rivals together.
Its penalty has no gradient at 0, so `core.logistic` can't serve.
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


def lasso_fits(x: Array, members: Array, weights: Array, penalties: Array) -> Array:
    """Fit K tables (K, N, p), each to its own members (K, N), by accelerated proximal gradients.

    Return the slopes and intercept (K, J, p + 1) at each table's J penalties.
    """
    tolerance, most_steps = EXACT if penalties.shape[1] == 1 else ROUGH
    design = np.dstack([x, np.ones(members.shape)])
    rooted = np.sqrt(weights)[:, None] * design
    gram = rooted @ rooted.mT if len(weights) < design.shape[2] else rooted.mT @ rooted
    steps = 4 / np.linalg.eigvalsh(gram)[:, -1:, None]  # the logistic loss curves by at most 1/4
    scales = steps * penalties[..., None]
    cuts = scales * (np.arange(design.shape[2]) < x.shape[2])
    # Single precision is quicker, and far finer than the tolerance.
    parts = design.mT, steps * weights[:, None] * design, members[:, None], cuts
    transposed, descent, targets, cuts = (np.ascontiguousarray(x, np.float32) for x in parts)
    fits, ahead, ages = 0 * cuts, 0 * cuts, 0 * cuts[..., :1]
    for _ in range(most_steps):
        moved = ahead - (expit(ahead @ transposed) - targets) @ descent
        moved -= np.maximum(np.minimum(moved, cuts), -cuts)
        change, correction, fits = moved - fits, moved - ahead, moved
        if (np.abs(correction) <= tolerance * scales).all():
            break
        # The momentum starts anew wherever it has carried a fit uphill.
        ages = (ages + 1) * (np.vecdot(change, correction) > 0)[..., None]
        ahead = fits + ages / (ages + 3) * change
    return fits


class Lasso(PenalizedLinear):
    FOLDS = 5
    PENALTIES: ClassVar = np.geomspace(0.8, 0.01, 10).tolist()

    def _fits(
        self, x: Array, members: Array, weights: Array, slopes: Array, penalties: Array
    ) -> Array:
        """Return what `lasso_fits` does. `slopes` (K, p) are the loss's, with no feature."""
        settings = {"l1_ratio": 1, "solver": "liblinear", "intercept_scaling": FREE_INTERCEPT}
        fits = np.zeros((*penalties.shape, x.shape[1] + 1))
        with config_context(skip_parameter_validation=True, assume_finite=True):
            for k, j in np.argwhere(penalties > 0):
                model = LogisticRegression(C=1 / penalties[k, j], random_state=0, **settings)
                fits[k, j] = np.append(model.fit(x, members[k]).coef_, model.intercept_)
        return fits

    def _path(self, standard: Array, labels: Array, weights: Array, settings: list[Any]) -> Array:
        totals = np.bincount(labels, weights)
        members = np.arange(len(totals) == 2, len(totals))[:, None] == labels
        shares = members @ weights / weights.sum()
        slopes = np.abs((weights * (members - shares[:, None])) @ standard)
        path = np.zeros((len(settings), len(totals), standard.shape[1] + 1))
        fits = self._fits(
            standard, members, weights, slopes, np.outer(slopes.max(axis=1), settings)
        )
        path[:, -len(members) :] = fits.swapaxes(0, 1)
        path[..., -1] -= np.log(totals)  # the priors take the place of the rows' shares
        return path


class QuickLasso(Lasso):
    FOLDS, balanced = 3, True
    PENALTIES: ClassVar = [0.4, 0.13, 0.04, 0.01]

    def _fits(
        self, x: Array, members: Array, weights: Array, slopes: Array, penalties: Array
    ) -> Array:
        kept, fits = (
            np.argsort(-slopes)[:, :MOST_FEATURES],
            np.zeros((*penalties.shape, x.shape[1] + 1)),
        )
        found = lasso_fits(x[:, kept].swapaxes(0, 1), members, weights, penalties)
        for own, columns, of_kept in zip(fits, kept, found, strict=True):
            own[:, [*columns, -1]] = of_kept
        return fits


classifier = Lasso()
for_a_table = QuickLasso()
