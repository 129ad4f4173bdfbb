"""A reduction, and a reduction followed by the quadratic rule, as scikit-learn estimators."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from ldrlab.core.linalg import Array
from ldrlab.core.moments import row_labels, row_moments
from ldrlab.core.parameters import check_class_sizes, group_numbers, redundant_features
from ldrlab.core.rows import NEVER, stratified_folds
from ldrlab.core.rule import Rule, after_projection, scores
from ldrlab.estimators.base import Classifier, Estimator
from ldrlab.reduction.classifiers import quadratic
from ldrlab.reduction.components import WIDE, Components, component_count
from ldrlab.reduction.criteria import CRITERIA, Problem, cv, suits, who_may_use
from ldrlab.reduction.fitting import fit_reduced, prepare
from ldrlab.reduction.methods import METHODS, Method, load_method, parameter_names
from ldrlab.reduction.tuning import fold_count
from ldrlab.utils.errors import InputError, prefixed, suggestion

COMPONENTS = "principal_components"


# One training sample, and what a method makes of it.


def principal_components_for(method: Method, counts: Array, p: int, always: bool = False) -> int:
    """Return how many principal components a method gets of a table, or 0 for its features."""
    is_too_wide = p > WIDE or (p > counts.sum() and not method.can_run(counts, p))
    return min(component_count(counts), p) if always or is_too_wide else 0


def check_can_run(
    method: Method, counts: Array, classes: list[str], p: int, components: int
) -> None:
    if not method.can_run(counts, components or p):
        inputs = f"{components} principal components" if components else f"{p} features"
        why = f"{method.name}, unlike sy_shrunk, with {inputs}"
        check_class_sizes(counts, classes, max(components or p, counts.min()) + 1, why)


class MethodSample:
    """Training rows as the workflow would give them to a method, or their first components."""

    def __init__(
        self,
        method: Method,
        values: Array,
        labels: Array,
        priors: Array,
        components: Components | None = None,
        count: int = 0,
    ) -> None:
        self.method, self._components = method, components
        values = components.axes.scores[:, :count] if components else values
        self.p, self.order = values.shape[1], np.argsort(labels, kind="stable")
        self.rows, self.unmended = values[self.order], row_moments(values, labels, priors)
        self.moments, _ = prepare(self.unmended)

    def inputs(self, values: Array) -> Array:
        """Return new rows in the form that the method saw."""
        return self._components.of(values)[:, : self.p] if self._components else values

    def in_features(self, directions: Array) -> Array:
        """Return directions (inputs, r) as directions among the table's features."""
        return self._components.loadings(self.p) @ directions if self._components else directions

    def problem(self, largest: int = 1, wanted: int = 1) -> Problem:
        return Problem(self.method, self.moments, lambda _: self.rows, largest, 0, wanted)

    def reduce(self, r: int) -> tuple[Array, Array]:
        """Return r directions (1, p, r), and the whole spectrum."""
        rows = self.rows[None] if self.method.needs_rows else None
        directions, spectrum = self.method.reduce(self.moments, r, rows)
        largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=1)[:, None], axis=1)
        return (directions * np.where(largest < 0, -1, 1))[..., :r], spectrum[0]  # signs are free

    def folds(self, groups: Array | None) -> Array:
        """Return the inner fold of each of `rows`: a study's, unless groups must stay together."""
        counts, labels = self.moments.counts, row_labels(self.moments.counts)
        if (count := fold_count(self.method, counts, self.p)) is None:
            warnings.warn(
                "the smallest class is singular in some folds; set n_components", stacklevel=3
            )
            count = int(counts.max())
        if groups is None:
            return np.arange(len(labels)) % count
        count = int(min(count, counts.min()))
        folds = stratified_folds(labels, groups[self.order], count, np.random.default_rng(0))
        for fold in range(count):
            if np.bincount(labels[folds != fold], minlength=len(counts)).min() < 2:
                folds[folds == fold] = NEVER
        return folds

    def rule(self, directions: Array) -> Rule:
        """Return the quadratic rule after these directions, which takes the table's features."""
        rule, basis = fit_reduced(quadratic.fit, self.moments, directions)
        rule = after_projection(rule, self.in_features(np.asarray(basis)[0])[None])
        if self._components:
            rule.maps[..., -1] -= rule.maps[..., :-1] @ self._components.centre
        return rule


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
            obstacle = getattr(CRITERIA.load(r), "obstacle", lambda *_: None)
            if why := obstacle(method, sample.moments.counts, sample.p):
                raise InputError(f"n_components={r!r}: {why}")
            limit = method.largest_r(len(self.classes_), sample.p)
            limit = min(limit, int(quadratic.largest_r(sample.moments.counts)))
            return max(1, int(CRITERIA.load(r).choose(sample.problem(limit))[0]))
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
                r = 1 + int(self.cv_errors_.argmin())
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
