"""A reduction, and a reduction followed by the quadratic rule, as scikit-learn estimators."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from ldrlab.core.folds import least
from ldrlab.core.linalg import Array
from ldrlab.core.parameters import check_class_sizes, group_numbers, redundant_features
from ldrlab.core.rule import scores
from ldrlab.estimators.base import Classifier, Estimator
from ldrlab.reduction.classifiers import quadratic
from ldrlab.reduction.components import Components
from ldrlab.reduction.criteria import CRITERIA, cv, load_criterion, suits, who_may_use
from ldrlab.reduction.methods import METHODS, load_method, parameter_names
from ldrlab.reduction.sample import MethodSample, check_can_run, principal_components_for
from ldrlab.utils.errors import InputError, prefixed, suggestion

COMPONENTS = "principal_components"


class _Reducer(Estimator):
    """What the two share: the method, whose parameters become the estimator's own."""

    method: str
    n_components: int | str
    _parameters: dict[str, Any]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | self._parameters

    def set_params(self, **params: Any) -> Self:
        """Set the parameters.

        A parameter of another built-in method is taken too, because the method may follow.
        """
        named = {name: params.pop(name) for name in self._get_param_names() if name in params}
        if new := params.keys() - self._parameters.keys():
            entries = [str(named.get("method", self.method)), *METHODS.built_in]
            known = {*self.get_params(), *(n for entry in entries for n in parameter_names(entry))}
            for name in sorted(new - known):
                raise InputError(f"{self!r} has no parameter {name!r}; {suggestion(name, known)}")
        self._parameters = self._parameters | params
        return super().set_params(**named)

    def _sample(self, values: Array, labels: Array) -> MethodSample:
        with prefixed(f"method {self.method}"):
            method = load_method(str(self.method), **self._parameters)
        p, counts, names = values.shape[1], np.bincount(labels), self._class_names()
        count = min(method.principal_components, p)
        method, is_set = replace(method, principal_components=0), COMPONENTS in self._parameters
        is_automatic = not is_set and (p > len(labels) or not method.can_run(counts, p))
        if is_automatic and (count := principal_components_for(method, counts, p)):
            method = replace(method, standardize=self._parameters.get("standardize", True))
        check_can_run(method, counts, names, p, count)
        components = Components.fit(values) if count else None
        sample = MethodSample(method, values, labels, self.priors_, components, count)
        self.n_principal_components_ = sample.p if count else 0
        if count and is_automatic:
            warnings.warn(
                f"{len(labels):,} rows are too few for {p:,} features, so {method.name} ran on "
                f"their first {sample.p} principal components, and saw nothing else. Give "
                f"{COMPONENTS}=K to choose that number",
                stacklevel=3,
            )
        if not count and counts.min() > p:
            for j, fault in redundant_features(sample.unmended.covariances[0], names).items():
                warnings.warn(
                    f"column {self._column(j)} {fault}; it gets a tiny ridge", stacklevel=3
                )
        return sample

    def _dimension(self, sample: MethodSample, *others: str) -> int:
        """Return the r that `n_components` gives, or that it names a criterion for."""
        method, r = sample.method, self.n_components
        if isinstance(r, str) and r in CRITERIA.built_in:
            if not suits(r, method):
                raise InputError(
                    f"n_components={r!r} does not suit {method.name}: {who_may_use(r)}"
                )
            criterion = load_criterion(r)
            if why := criterion.obstacle(method, sample.moments.counts, sample.p):
                raise InputError(f"n_components={r!r}: {why}")
            limit = method.largest_r(len(self.classes_), sample.p)
            limit = min(limit, int(quadratic.largest_r(sample.moments.counts)))
            return max(1, int(criterion.choose(sample.problem(limit))[0]))
        if isinstance(r, bool) or not isinstance(r, Integral) or int(r) < 1:
            names = ", ".join(map(repr, (*others, *CRITERIA.built_in)))
            raise InputError(
                f"n_components must be a positive integer or one of {names}; got {r!r}"
            )
        m, p = len(self.classes_), sample.p
        if int(r) > (limit := method.largest_r(m, p)):
            inputs = (
                f"{p} principal components" if self.n_principal_components_ else f"n_features={p}"
            )
            raise InputError(
                f"n_components={r} is above the limit of {limit} for {method.name} "
                f"with {m} classes and {inputs}"
            )
        return int(r)


class LinearReduction(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Reducer):
    """Project on the leading directions of a reduction method, without centring.

    Parameters
    ----------
    method : a built-in method's name, or the path of a method's Python file.
    n_components : the reduced dimension r, or a criterion that chooses it: "aic", "bic" or "lrt"
        for lad, "li" for sir, or "permutation" or "cv" for any method.
    priors : class probabilities in the order of `classes_`; by default the classes' shares.
    **parameters : the method's own, `standardize`, `reorder` and `principal_components`.

    Attributes
    ----------
    n_components_ : the r in use.
    n_principal_components_ : how many a wide table was cut to before the reduction, or 0.
    components_ : (n_components_, n_features), one direction per row.
    singular_values_ : all those of the method's matrix; NaN if the method gives none.
    classes_, priors_ : the sorted labels, and their probabilities.
    """

    def __init__(
        self,
        method: str = "sy",
        n_components: int | str = 1,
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
            sample = self._sample(values, labels)
            self.n_components_ = self._n_features_out = self._dimension(sample)
            directions, self.singular_values_ = sample.reduce(self.n_components_)
            self.components_ = sample.in_features(directions[0]).T
        return self

    def transform(self, X: ArrayLike) -> Array:
        return self._values(X) @ self.components_.T


class ReducedQDA(Classifier, _Reducer):
    """Quadratic discriminant analysis after a linear reduction.

    Parameters
    ----------
    method : a built-in method's name, or the path of a method's Python file.
    n_components : as for LinearReduction, or "auto" (or "cv") for the r of least error,
        up to 10, in stratified cross-validation, with the reduction refitted in each fold.
    priors : class probabilities in the order of `classes_`; by default the classes' shares.
    **parameters : the method's own, `standardize`, `reorder` and `principal_components`.

    Attributes
    ----------
    n_components_ : the r in use.
    n_principal_components_ : how many a wide table was cut to before the reduction, or 0.
    cv_errors_ : with "auto", the error at r = 1, 2, …, with classes weighted by the priors.
    components_ : (n_components_, n_features), one direction per row.
    classes_, priors_ : the sorted labels, and their probabilities.
    """

    __metadata_request__fit: ClassVar = {"groups": True}  # as scikit-learn's group splitters do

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
        """Fit the classifier.

        Rows of the same group, such as a subject, stay together in the folds of "auto".
        """
        with self._fitting(X, y) as (values, labels):
            sample = self._sample(values, labels)
            self.__dict__.pop("cv_errors_", None)
            if self.n_components in ("auto", "cv"):
                check_class_sizes(
                    np.bincount(labels), self._class_names(), 3, 'n_components="auto"'
                )
                numbers = None if groups is None else group_numbers(groups, len(labels))
                if numbers is not None:
                    self._check_groups(labels, numbers)
                self.cv_errors_ = cv.errors(sample.problem(), sample.folds(numbers))[0]
                r = 1 + int(least(self.cv_errors_))
            else:
                r = self._dimension(sample, "auto")
            check_class_sizes(np.bincount(labels), self._class_names(), r + 1, f"n_components={r}")
            directions, _ = sample.reduce(r)
            self.n_components_, self.components_ = r, sample.in_features(directions[0]).T
            self._rule = sample.rule(directions)
        return self

    def _scores(self, values: Array) -> Array:
        return scores(self._rule, values)[0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self.n_components == 1  # a line cannot part every trio
        return tags
