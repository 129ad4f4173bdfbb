"""Nearest shrunken centroids (Tibshirani, Hastie, Narasimhan and Chu 2002).

Each class's mean moves toward the overall mean by `threshold` standard errors, and stops there. A
feature whose means have all arrived drops out of the diagonal linear rule.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ldrlab.core.class_weights import class_means
from ldrlab.core.linalg import Array
from ldrlab.estimators.baselines._linear import AUTO, TunedLinear, check_setting

TITLE = "nearest shrunken centroids"
SHARES = np.linspace(1, 0, 30)[1:].tolist()  # of the least threshold that keeps no feature


def check_parameters(threshold: object, **_: object) -> None:
    check_setting("threshold", threshold, 0)


class ShrunkenCentroids(TunedLinear):
    FOLDS, PICKS_BY_ERROR = 10, True

    def __init__(
        self,
        threshold: float | str = AUTO,
        standardize: bool = False,
        priors: ArrayLike | None = None,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(priors, random_state)
        self.threshold, self.standardize = threshold, standardize

    def _settings(self) -> list[Any]:
        return SHARES if self.threshold == AUTO else [self.threshold]

    def _path(self, standard: Array, labels: Array, weights: Array, settings: list[Any]) -> Array:
        counts, means, centre = np.bincount(labels), class_means(standard, labels), standard.mean(0)
        squares = ((standard - means[labels]) ** 2).sum(axis=0)
        sds = np.sqrt(squares / max(len(labels) - len(counts), 1))
        sds = sds + np.median(sds)  # so that no feature stands out by a small spread alone
        sds[sds == 0] = np.inf
        errors = np.sqrt(1 / counts - 1 / len(labels))[:, None]  # of a mean less the overall one
        statistics = (means - centre) / (errors * sds)
        unit = np.abs(statistics).max() if self.threshold == AUTO else 1
        thresholds = unit * np.reshape(settings, (-1, 1, 1))
        leads = errors * (statistics - statistics.clip(-thresholds, thresholds))  # in sds
        slopes = leads / sds
        return np.dstack([slopes, -slopes @ centre - np.vecdot(leads, leads) / 2])


classifier = ShrunkenCentroids()
for_a_table = ShrunkenCentroids(standardize=True)  # whose columns may have any units
