"""One training sample, and what a method makes of it."""

from functools import cached_property

import numpy as np

from ldrlab.classifiers import quadratic
from ldrlab.core.linalg import Array, stabilise
from ldrlab.core.moments import Moments, row_moments
from ldrlab.core.rule import Rule, after_projection, nested_scores, scores
from ldrlab.fitting import fit_reduced, prepare
from ldrlab.methods import Method


class Sample:
    """Training rows, as the workflow would give them to a method."""

    def __init__(self, method: Method, values: Array, labels: Array, priors: Array) -> None:
        self.method, self._values, self._labels = method, values, labels
        self.unmended = row_moments(values, labels, priors)
        moments, _ = prepare(self.unmended)
        if not method.can_run(moments.counts, values.shape[1]):  # in a fold
            moments = moments._replace(covariances=stabilise(moments.covariances)[0])
        self.moments = moments

    @cached_property
    def rows(self) -> Array:
        return self._values[np.argsort(self._labels, kind="stable")]

    def reduce(self, r: int) -> tuple[Array, Array]:
        """r directions (1, p, r), and the whole spectrum."""
        rows = self.rows[None] if self.method.needs_rows else None
        directions, spectrum = self.method.reduce(self.moments, r, rows)
        largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=1)[:, None], axis=1)
        return (directions * np.where(largest < 0, -1, 1))[..., :r], spectrum[0]  # signs are free

    def scores_at_each_r(self, largest: int, values: Array) -> Array:
        """(r, m, N). One rule holds all the smaller ones, if their directions nest."""
        if self.method.each_r:
            every = [self.reduce(r)[0] for r in range(1, largest + 1)]
        else:
            directions, _ = self.reduce(largest)
            rule, basis = fit_reduced(quadratic.fit, self.moments, directions)
            if basis is not None and not rule.singular.any():
                return nested_scores(rule, self.moments.priors, values @ basis[0])
            every = [directions[..., :r] for r in range(1, largest + 1)]
        return np.array(
            [scores(reduced_rule(self.moments, reduction), values)[0] for reduction in every]
        )


def reduced_rule(moments: Moments, directions: Array) -> Rule:
    rule, basis = fit_reduced(quadratic.fit, moments, directions)
    return rule if basis is None else after_projection(rule, basis)
