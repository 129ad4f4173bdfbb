"""Diagonal LDA (Dudoit, Fridlyand and Speed 2002): the linear rule, with no correlations."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ldrlab.core.class_weights import class_means
from ldrlab.estimators.base import Classifier
from ldrlab.estimators.baselines._linear import LEAST_VARIANCE, LinearScores

TITLE = "diagonal LDA"


class DiagonalLDA(LinearScores, Classifier):
    def __init__(self, priors: ArrayLike | None = None) -> None:
        self.priors = priors

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        with self._fitting(X, y) as (values, labels):
            shifted = values - values[0]  # so that a constant column is exactly zero
            means = class_means(shifted, labels)
            variances = ((shifted - means[labels]) ** 2).sum(axis=0) / (len(labels) - len(means))
            leads = means - means.mean(axis=0)
            variances = np.maximum(variances, LEAST_VARIANCE * (leads**2).mean(axis=0))
            self.coef_ = leads / np.where(variances > 0, variances, np.inf)
            middles = values[0] + means - leads / 2
            self.intercept_ = np.log(self.priors_) - np.vecdot(self.coef_, middles)
        return self


classifier = DiagonalLDA()
