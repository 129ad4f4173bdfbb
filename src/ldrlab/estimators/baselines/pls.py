"""PLS-DA (Barker and Rayens 2003): the linear rule on a few partial least squares components."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ldrlab.core.linalg import Array
from ldrlab.estimators.baselines._linear import (
    AUTO,
    TunedLinear,
    check_setting,
    linear_discriminants,
)
from ldrlab.reduction.methods import check_type
from ldrlab.utils.errors import InputError

TITLE = "PLS-DA"
MOST_COMPONENTS = 15


def check_parameters(components: object, **_: object) -> None:
    check_setting("components", components, 1)
    if components != AUTO:
        check_type("components", components, 1, int)


def rotations(x: Array, y: Array, count: int) -> Array:
    """Return R (p, count) such that xR are the PLS scores of centred x and y, each of length 1.

    Columns past the rank of x are 0.
    """
    covariance = x.T @ y
    axes, loadings = np.zeros((2, x.shape[1], count))
    floor = 1e-9 * np.linalg.norm(covariance)
    for a in range(count):
        if np.linalg.norm(covariance) <= floor:
            break
        weight = covariance @ np.linalg.eigh(covariance.T @ covariance).eigenvectors[:, -1]
        rotation = weight - axes @ (loadings.T @ weight)
        score = x @ rotation
        axes[:, a], score = rotation / np.linalg.norm(score), score / np.linalg.norm(score)
        loadings[:, a] = x.T @ score
        covariance -= np.outer(loadings[:, a], score @ y)
    return axes


class PLSDA(TunedLinear):
    FOLDS = 5

    def __init__(
        self,
        components: int | str = AUTO,
        standardize: bool = True,
        priors: ArrayLike | None = None,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(priors, random_state)
        self.components, self.standardize = components, standardize

    def _settings(self) -> list[Any]:
        if self.components != AUTO and int(self.components) > self.n_features_in_:
            raise InputError(f"components is {self.components}, which is more than the features")
        usual = range(1, min(MOST_COMPONENTS, self.n_features_in_) + 1)
        return list(usual) if self.components == AUTO else [self.components]

    def _path(self, standard: Array, labels: Array, weights: Array, settings: list[Any]) -> Array:
        members, roots = np.eye(labels.max() + 1)[labels], np.sqrt(weights / weights.sum())[:, None]
        axes = rotations(
            roots * standard,
            roots * (members - np.average(members, axis=0, weights=weights)),
            settings[-1],
        )
        return linear_discriminants(standard, labels, weights, axes, settings)


class BalancedPLSDA(PLSDA):
    balanced = True


classifier = PLSDA()
for_a_table = BalancedPLSDA()


def on_principal_axes(p: int) -> PLSDA:
    return BalancedPLSDA(standardize=False)
