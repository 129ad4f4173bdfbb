"""The workflow's methods and classifier as scikit-learn estimators: the case of one replicate."""

import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.model_selection import StratifiedKFold
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ldrlab.classifiers import quadratic
from ldrlab.core.linalg import Array, stabilise
from ldrlab.core.moments import Moments, row_moments
from ldrlab.core.rule import Rule, after_projection, posteriors, scores
from ldrlab.errors import InputError
from ldrlab.fitting import fit_reduced, prepare
from ldrlab.io.parameters import check_class_sizes, priors_or_shares, redundant_features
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
    return after_projection(fit_reduced(quadratic.fit, moments, directions), directions)


class _Reducer(BaseEstimator):
    """What the two estimators share: checking the data, and finding the directions."""

    method: str
    n_components: int | str
    priors: ArrayLike | None

    def _checked(self, X: ArrayLike, y: ArrayLike) -> tuple[Method, Array, Array, Moments]:
        method = load_method(str(self.method))
        values, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
        self.priors_ = priors_or_shares(self.priors, counts)
        p = values.shape[1]
        check_class_sizes(counts, self._class_names(), 2, "a covariance")
        moments = row_moments(values, labels, self.priors_)
        if counts.min() > p:
            names = getattr(self, "feature_names_in_", range(p))
            for j, fault in redundant_features(moments.covariances[0], self._class_names()).items():
                warnings.warn(f"column {names[j]!r} {fault}; it gets a tiny ridge", stacklevel=3)
        elif not method.accepts_singular:
            why = f"{method.name}, unlike sy_shrunk, with {p} features"
            check_class_sizes(counts, self._class_names(), p + 1, why)
        return method, values, labels, moments

    def _class_names(self) -> list[str]:
        return [str(name) for name in self.classes_]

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

    def _values(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "components_")
        return validate_data(self, X, dtype=np.float64, reset=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class LinearReduction(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Reducer):
    """Project on the leading directions of a reduction method, without centring.

    Parameters
    ----------
    method : a built-in method's name, or the path of a method's Python file.
    n_components : the reduced dimension r.
    priors : class probabilities in the order of `classes_`; by default the classes' shares.

    Attributes
    ----------
    components_ : (n_components, n_features), one direction per row.
    singular_values_ : all those of the method's matrix; NaN if the method gives none.
    classes_, priors_ : the sorted labels, and their probabilities.
    """

    def __init__(
        self, method: str = "sy", n_components: int = 1, *, priors: ArrayLike | None = None
    ) -> None:
        self.method = method
        self.n_components = n_components
        self.priors = priors

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        method, _, _, moments = self._checked(X, y)
        self._n_features_out = r = self._checked_r(method, self.n_components, "a positive integer")
        _, directions, self.singular_values_ = _reduce(method, moments)
        self.components_ = directions[0, :, :r].T
        return self

    def transform(self, X: ArrayLike) -> Array:
        return self._values(X) @ self.components_.T


class ReducedQDA(ClassifierMixin, _Reducer):
    """Quadratic discriminant analysis after a linear reduction.

    Parameters
    ----------
    method : a built-in method's name, or the path of a method's Python file.
    n_components : the reduced dimension r, or "auto" for the r of least error in stratified
        cross-validation, with the reduction refitted in each fold.
    priors : class probabilities in the order of `classes_`; by default the classes' shares.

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
    ) -> None:
        self.method = method
        self.n_components = n_components
        self.priors = priors

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        method, values, labels, moments = self._checked(X, y)
        self.__dict__.pop("cv_errors_", None)
        if self.n_components == "auto":
            self.cv_errors_ = self._cross_validate(method, values, labels)
            r = 1 + int(self.cv_errors_.round(12).argmin())
        else:
            r = self._checked_r(method, self.n_components, 'a positive integer or "auto"')
        check_class_sizes(moments.counts, self._class_names(), r + 1, f"n_components={r}")
        moments, directions, _ = _reduce(method, moments)
        self.n_components_, self.components_ = r, directions[0, :, :r].T
        self._rule = _rule(moments, directions[..., :r])
        return self

    def _cross_validate(self, method: Method, values: Array, labels: Array) -> Array:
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
        largest = min(method.largest_r(len(counts), p), smallest * (folds - 1) // folds - 1)
        errors, weights = np.zeros(largest), (self.priors_ / counts)[labels]
        for train, test in StratifiedKFold(folds, shuffle=True, random_state=0).split(
            values, labels
        ):
            fold = row_moments(values[train], labels[train], self.priors_)
            fold, directions, _ = _reduce(method, fold)
            for r in range(1, largest + 1):
                chosen = scores(_rule(fold, directions[..., :r]), values[test])[0].argmin(axis=0)
                errors[r - 1] += weights[test] @ (chosen != labels[test])
        return errors

    def predict_proba(self, X: ArrayLike) -> Array:
        values = self._values(X)
        return posteriors(scores(self._rule, values)[0]).T

    def predict(self, X: ArrayLike) -> Array:
        chosen = self.predict_proba(X).argmax(axis=1)
        return self.classes_[chosen]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self.n_components == 1  # a line cannot part every trio
        return tags
