"""A reduction, and a reduction followed by the quadratic rule."""

import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.model_selection import StratifiedKFold

from ldrlab.classifiers import quadratic
from ldrlab.core.folds import stratified_folds
from ldrlab.core.linalg import Array, stabilise
from ldrlab.core.moments import Moments, row_moments
from ldrlab.core.rule import Rule, after_projection, nested_scores, scores
from ldrlab.errors import InputError, prefixed
from ldrlab.estimators.base import Estimator, QuadraticClassifier
from ldrlab.fitting import fit_reduced, prepare
from ldrlab.io.parameters import check_class_sizes, group_numbers, redundant_features
from ldrlab.methods import Method, load_method

FOLDS = 5


def _reduce(method: Method, moments: Moments) -> tuple[Moments, Array, Array]:
    """The moments as the workflow would use them, the directions (1, p, k) and their spectrum."""
    moments, _ = prepare(moments)
    if moments.counts.min() <= moments.means.shape[-1] and not method.accepts_singular:
        moments = moments._replace(covariances=stabilise(moments.covariances)[0])  # in a fold
    directions, spectrum = method.reduce(moments)
    largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=1)[:, None], axis=1)
    return moments, directions * np.where(largest < 0, -1, 1), spectrum[0]  # signs are free


def _rule(moments: Moments, directions: Array) -> Rule:
    rule, basis = fit_reduced(quadratic.fit, moments, directions)
    return rule if basis is None else after_projection(rule, basis)


def _scores_at_each_r(moments: Moments, directions: Array, values: Array) -> Array:
    """(r, m, N). One rule holds all the smaller ones, unless it needed a ridge."""
    rule, basis = fit_reduced(quadratic.fit, moments, directions)
    if basis is not None and not rule.singular.any():
        return nested_scores(rule, moments.priors, values @ basis[0])
    every = range(1, directions.shape[-1] + 1)
    return np.array([scores(_rule(moments, directions[..., :r]), values)[0] for r in every])


class _Reducer(Estimator):
    """What the two share: the method, whose parameters become the estimator's own."""

    method: str
    n_components: int | str
    _parameters: dict[str, Any]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | self._parameters

    def set_params(self, **params: Any) -> Self:
        """Any name is taken, because the method may change too; `fit` checks them."""
        named = {name: params.pop(name) for name in self._get_param_names() if name in params}
        self._parameters = self._parameters | params
        return super().set_params(**named)

    def _checked(self, values: Array, labels: Array) -> tuple[Method, Moments]:
        with prefixed(f"method {self.method}"):
            method = load_method(str(self.method), **self._parameters)
        p, moments = values.shape[1], row_moments(values, labels, self.priors_)
        if moments.counts.min() > p:
            for j, fault in redundant_features(moments.covariances[0], self._class_names()).items():
                warnings.warn(
                    f"column {self._column(j)} {fault}; it gets a tiny ridge", stacklevel=3
                )
        elif not method.accepts_singular:
            why = f"{method.name}, unlike sy_shrunk, with {p} features"
            check_class_sizes(moments.counts, self._class_names(), p + 1, why)
        return method, moments

    def _checked_r(self, method: Method, r: object, allowed: str) -> int:
        if isinstance(r, bool) or not isinstance(r, Integral) or int(r) < 1:
            raise InputError(f"n_components must be {allowed}; got {r!r}")
        m, p = len(self.classes_), self.n_features_in_
        if int(r) > (limit := method.largest_r(m, p)):
            raise InputError(
                f"n_components={r} is above the limit of {limit} for {method.name} "
                f"with {m} classes and n_features={p}"
            )
        return int(r)


class LinearReduction(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Reducer):
    """Project on the leading directions of a reduction method, without centring.

    Parameters
    ----------
    method : a built-in method's name, or the path of a method's Python file.
    n_components : the reduced dimension r.
    priors : class probabilities in the order of `classes_`; by default the classes' shares.
    **parameters : the method's own, and `standardize`.

    Attributes
    ----------
    components_ : (n_components, n_features), one direction per row.
    singular_values_ : all those of the method's matrix; NaN if the method gives none.
    classes_, priors_ : the sorted labels, and their probabilities.
    """

    def __init__(
        self,
        method: str = "sy",
        n_components: int = 1,
        *,
        priors: ArrayLike | None = None,
        **parameters: Any,
    ) -> None:
        self.method = method
        self.n_components = n_components
        self.priors = priors
        self._parameters = parameters

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        with self._fitting(X, y) as (values, labels):
            method, moments = self._checked(values, labels)
            r = self._checked_r(method, self.n_components, "a positive integer")
            _, directions, self.singular_values_ = _reduce(method, moments)
            self._n_features_out, self.components_ = r, directions[0, :, :r].T
        return self

    def transform(self, X: ArrayLike) -> Array:
        return self._values(X) @ self.components_.T


class ReducedQDA(QuadraticClassifier, _Reducer):
    """Quadratic discriminant analysis after a linear reduction.

    Parameters
    ----------
    method : a built-in method's name, or the path of a method's Python file.
    n_components : the reduced dimension r, or "auto" for the r of least error in stratified
        cross-validation, with the reduction refitted in each fold.
    priors : class probabilities in the order of `classes_`; by default the classes' shares.
    **parameters : the method's own, and `standardize`.

    Attributes
    ----------
    n_components_ : the r in use.
    cv_errors_ : with "auto", the error at r = 1, 2, …, with classes weighted by the priors.
    components_ : (n_components_, n_features), one direction per row.
    classes_, priors_ : the sorted labels, and their probabilities.
    """

    def __init__(
        self,
        method: str = "sy",
        n_components: int | str = "auto",
        *,
        priors: ArrayLike | None = None,
        **parameters: Any,
    ) -> None:
        self.method = method
        self.n_components = n_components
        self.priors = priors
        self._parameters = parameters

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows of the same group, such as a subject, stay together in the folds of "auto"."""
        with self._fitting(X, y) as (values, labels):
            method, moments = self._checked(values, labels)
            self.__dict__.pop("cv_errors_", None)
            if self.n_components == "auto":
                self.cv_errors_ = self._cross_validate(method, values, labels, groups)
                r = 1 + int(self.cv_errors_.round(12).argmin())
            else:
                r = self._checked_r(method, self.n_components, 'a positive integer or "auto"')
            check_class_sizes(moments.counts, self._class_names(), r + 1, f"n_components={r}")
            moments, directions, _ = _reduce(method, moments)
            self.n_components_, self.components_ = r, directions[0, :, :r].T
            self._rule = _rule(moments, directions[..., :r])
        return self

    def _cross_validate(
        self, method: Method, values: Array, labels: Array, groups: ArrayLike | None
    ) -> Array:
        counts, p = np.bincount(labels), values.shape[1]
        least = 2 if method.accepts_singular else p + 1  # training rows per class
        check_class_sizes(counts, self._class_names(), 3, 'n_components="auto"')
        if (smallest := int(counts.min())) == least:
            name, least = self._class_names()[counts.argmin()], least - 1
            warnings.warn(
                f"class {name!r} is singular in some folds; set n_components", stacklevel=3
            )
        # A small class needs more folds, for each to leave it enough rows to train on.
        folds = min(smallest, max(FOLDS, -(-smallest // (smallest - least))))
        if groups is None:
            splitter = StratifiedKFold(folds, shuffle=True, random_state=0)
            tests = [
                np.isin(range(len(labels)), test) for _, test in splitter.split(values, labels)
            ]
        else:
            numbers = group_numbers(groups, len(labels))
            dealt = stratified_folds(labels, numbers, folds, np.random.default_rng(0))
            tests = [dealt == fold for fold in range(folds)]
            tests = [test for test in tests if np.bincount(labels[~test]).min() > 1]
        fewest = min((np.bincount(labels[~test]).min() for test in tests), default=2)
        largest = min(method.largest_r(len(counts), p), fewest - 1)
        errors, weights = np.zeros(largest), (self.priors_ / counts)[labels]
        for test in tests:
            fold = row_moments(values[~test], labels[~test], self.priors_)
            fold, directions, _ = _reduce(method, fold)
            chosen = _scores_at_each_r(fold, directions[..., :largest], values[test]).argmin(axis=1)
            errors += (chosen != labels[test]) @ weights[test]
        return errors

    def _scores(self, values: Array) -> Array:
        return scores(self._rule, values)[0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self.n_components == 1  # a line cannot part every trio
        return tags
