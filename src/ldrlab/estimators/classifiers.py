"""The blend, the mixture and the formula as scikit-learn classifiers."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ldrlab.core.linalg import Array
from ldrlab.estimators.base import InnerFoldClassifier
from ldrlab.estimators.blend import BlendedRule, fit_blend
from ldrlab.estimators.formula import fit_formula
from ldrlab.estimators.mixture import PARTS, fit_mixture


class BlendedQDA(InnerFoldClassifier):
    """Many reductions and shrinkages, weighed by held-out fit and summed into one quadratic rule.

    Parameters
    ----------
    priors : class probabilities in the order of `classes_`; by default the classes' shares.
    random_state : decides the folds that weigh the candidates.

    Attributes
    ----------
    candidates_ : a data frame of each candidate's scale, family, setting, weight and
        temperature, heaviest first.
    feature_importances_ : how far one standard deviation of each feature moves the log odds,
        as shares that add up to 1.
    straightened_ : for each feature, whether it was skewed enough to be straightened.
    classes_, priors_ : the sorted labels, and their probabilities.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the classifier.

        Rows of the same group, such as a subject, stay together in the folds; so do copies.
        """
        with self._fitting_in_order(X, y, groups) as (values, labels, together):
            blend = fit_blend(values[None], labels, together, self._rng(), straighten=True)
            self.rule_ = BlendedRule.of(blend, self.priors_)
            self.feature_importances_ = self.rule_.importances(values)
            self.straightened_ = np.isin(range(values.shape[1]), blend.straightening.columns)
            self._candidates = blend.candidates, blend.weights[0], blend.temperatures[0]
        return self

    @property
    def candidates_(self) -> pd.DataFrame:
        names, weights, temperatures = self._candidates
        table = pd.DataFrame(names, columns=["scale", "family", "setting"])
        table = table.assign(weight=weights, temperature=temperatures)
        return table.sort_values("weight", ascending=False, kind="stable", ignore_index=True)

    def _scores(self, values: Array) -> Array:
        return self.rule_.scores(values)


class MixedClassifier(InnerFoldClassifier):
    """The blend, linear rules and kernel rules, whose probabilities are mixed by held-out fit.

    A fitted one holds no training rows: its kernels compare a row with made-up landmarks.

    Parameters
    ----------
    priors : class probabilities in the order of `classes_`; by default the classes' shares.
    random_state : decides the folds that weigh the parts.

    Attributes
    ----------
    weights_ : the share of each part, by its name: "blend", "linear" and "kernel".
    feature_importances_ : how far one standard deviation of each feature moves the log odds,
        as shares that add up to 1.
    classes_, priors_ : the sorted labels, and their probabilities.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the classifier.

        Rows of the same group, such as a subject, stay together in the folds; so do copies.
        """
        with self._fitting_in_order(X, y, groups) as (values, labels, together):
            self.rule_ = fit_mixture(values, labels, together, self.priors_, self._rng())
            self.feature_importances_ = self.rule_.importances(values)
            self.weights_ = dict(zip(PARTS, self.rule_.shares.tolist(), strict=True))
        return self

    def _scores(self, values: Array) -> Array:
        return self.rule_.scores(values)


class FormulaClassifier(InnerFoldClassifier):
    """Ridge logistic regression, with skewed features logged.

    Classes count alike in the fit, and the priors then set the intercepts. A missing value (NaN)
    takes its term's mean, in training and in use.

    Parameters
    ----------
    priors : class probabilities in the order of `classes_`; by default the classes' shares.
    random_state : decides the folds that pick the penalty.

    Attributes
    ----------
    coef_, intercept_ : the log odds of each class after the first against the first, in the units
        of the features, or of their natural logarithms. Their shapes are (m − 1, p) and (m − 1,).
    logged_ : for each feature, whether its logarithm is used.
    shifts_ : what is added to each feature before its logarithm, because it had zeros.
    penalty_ : the ridge penalty on standardized terms, which is scikit-learn's 1 / C, or 2 / C
        for two classes.
    feature_importances_ : how far one standard deviation of each term moves the log odds,
        as shares that add up to 1.
    classes_, priors_ : the sorted labels, and their probabilities.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the classifier.

        Rows of the same group, such as a subject, stay together in the folds; so do copies.
        """
        with self._fitting_in_order(X, y, groups) as (values, labels, together):
            p = values.shape[1]
            rule, self.penalty_ = fit_formula(values, labels, together, self.priors_, self._rng())
            self.rule_, self.feature_importances_ = rule, rule.importances()
            self.coef_, self.intercept_ = rule.coefficients.T[1:], rule.intercepts[1:]
            self.logged_ = np.isin(range(p), rule.log_columns)
            self.shifts_ = np.bincount(rule.log_columns, rule.log_shifts, p)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _scores(self, values: Array) -> Array:
        return self.rule_.scores(values)
