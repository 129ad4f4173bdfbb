"""One training sample of a table, and what a method makes of it."""

import warnings

import numpy as np

from ldrlab.core.folds import NEVER, folds_in_turn, stratified_folds
from ldrlab.core.linalg import Array
from ldrlab.core.moments import row_labels, row_moments
from ldrlab.core.parameters import check_class_sizes
from ldrlab.core.rule import Rule, after_projection
from ldrlab.reduction.classifiers import quadratic
from ldrlab.reduction.components import WIDE, Components, component_count
from ldrlab.reduction.criteria import Problem
from ldrlab.reduction.cross_validation import fold_count
from ldrlab.reduction.fitting import fit_reduced, prepare
from ldrlab.reduction.methods import Method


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
            return folds_in_turn(len(labels), count)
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
