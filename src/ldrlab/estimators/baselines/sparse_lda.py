"""Sparse LDA, after Gaynanova, Booth and Wells (2016).

A group lasso regresses the classes' indicators on the standardized features, so that a feature
enters all directions or none. Fisher's rule follows on those directions. Without the penalty this
is LDA, and with two classes it is the lasso of the labels.
"""

from typing import Any, ClassVar

import numpy as np
from sklearn import config_context
from sklearn.linear_model import lasso_path

from ldrlab.core.linalg import Array
from ldrlab.estimators.baselines._linear import PenalizedLinear, check_penalty, linear_discriminants

TITLE = "sparse LDA"
# Of the solver's duality gap. A rough fit is enough to pick a penalty.
EXACT, ROUGH = 1e-5, 1e-2
MOST_PASSES = 10_000


check_parameters = check_penalty


class SparseLDA(PenalizedLinear):
    FOLDS, PICKS_BY_ERROR = 5, True
    PENALTIES: ClassVar = np.geomspace(0.8, 0.05, 8).tolist()

    def _path(self, standard: Array, labels: Array, weights: Array, settings: list[Any]) -> Array:
        m, roots = labels.max() + 1, np.sqrt(weights)[:, None]
        members = np.eye(m)[labels, 1:]
        contrasts = roots * (members - np.average(members, axis=0, weights=weights))
        # Any orthonormal basis of them gives the same rule.
        x, targets = roots * standard, np.sqrt(len(labels) / m) * np.linalg.qr(contrasts).Q
        if not (largest := np.linalg.norm(x.T @ targets, axis=1).max() / len(x)):
            return np.zeros((len(settings), m, x.shape[1] + 1))
        with config_context(skip_parameter_validation=True):
            _, directions, _ = lasso_path(
                x,
                targets,
                alphas=largest * np.array(settings),
                tol=ROUGH if settings[1:] else EXACT,
                max_iter=MOST_PASSES,
            )
        return np.concatenate(
            [linear_discriminants(standard, labels, weights, f, [m - 1]) for f in directions.T]
        )


class BalancedSparseLDA(SparseLDA):
    balanced = True


classifier = SparseLDA()
for_a_table = BalancedSparseLDA()
