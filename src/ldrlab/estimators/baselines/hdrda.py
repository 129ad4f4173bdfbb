"""High-dimensional regularized discriminant analysis (Ramey, Stein, Young and Young).

It is a quadratic rule in the span of the class-centred rows. With Sᵢ and the pooled S by maximum
likelihood, class i has the covariance (1 − λ)Sᵢ + λS + γI, for the `pooling` λ and the `shrinkage`
γ. In the `convex` form, 1 − γ multiplies the first two terms.
"""

from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ldrlab.core.class_weights import balanced_weights, class_means
from ldrlab.core.folds import cross_validated, least, stratified_folds
from ldrlab.core.linalg import Array, invert_lower, pieces, principal_axes, spreads
from ldrlab.core.moments import Moments
from ldrlab.core.rule import Rule, fit_rule, scores
from ldrlab.estimators.base import InnerFoldClassifier
from ldrlab.estimators.baselines._linear import AUTO, check_setting

TITLE = "HDRDA"
# The authors' folds and grids.
FOLDS = 10
SHARES = np.linspace(0, 1, 21).tolist()
RIDGES = [0, *(10.0**power for power in range(-2, 5))]
LEAST_RIDGE = 1e-10  # as a share of the greatest variance; λ = γ = 0 would be singular


def check_parameters(pooling: object, shrinkage: object, convex: bool, **_: object) -> None:
    check_setting("pooling", pooling, 0, 1)
    check_setting("shrinkage", shrinkage, 0, 1 if convex else np.inf)


class Span(NamedTuple):
    """The training rows on the axes of S, where S is diagonal."""

    axes: Array  # (p, q)
    means: Array  # (m, q)
    roots: list[Array]  # each class's R, with RᵀR = Sᵢ
    variances: Array  # (q,)

    @classmethod
    def of(cls, values: Array, labels: Array) -> Self:
        means = class_means(values, labels)
        fitted = principal_axes(values - means[labels])
        axes = fitted.directions(np.eye(fitted.scores.shape[1]))
        classes = (fitted.scores[labels == i] for i in range(len(means)))
        roots = [np.asarray(np.linalg.qr(rows / np.sqrt(len(rows)), mode="r")) for rows in classes]
        return cls(axes, means @ axes, roots, (fitted.scores**2).mean(axis=0))

    def terms(self, grid: Array, convex: bool) -> tuple[Array, Array]:
        """Write the covariances of G pairs (λ, γ) as cSᵢ + D. Return c (G,) and D's diagonal."""
        pooling, shrinkage = grid.T
        kept = 1 - shrinkage if convex else 1
        diagonals = np.outer(kept * pooling, self.variances) + shrinkage[:, None]
        return kept * (1 - pooling), np.maximum(diagonals, LEAST_RIDGE * (self.variances[0] or 1))

    def scores(self, points: Array, weights: Array, diagonals: Array) -> Array:
        """Score points (T, q) as (G, m, T), less a term that all classes share.

        By Woodbury's identity, the matrix to factorise is no larger than the class.
        """
        result = []
        for mean, root in zip(self.means, self.roots, strict=True):
            gaps, scaled = points - mean, root * (weights[:, None] / diagonals)[:, None]
            products = scaled.reshape(-1, len(mean)) @ np.vstack([root, gaps]).T
            inner, cross = np.split(products.reshape(*scaled.shape[:2], -1), [len(root)], axis=2)
            factors = np.linalg.cholesky(np.eye(len(root)) + inner)
            explained = ((invert_lower(factors) @ cross) ** 2).sum(axis=1)
            explained /= np.where(weights > 0, weights, 1)[:, None]
            log_determinants = 2 * np.log(np.einsum("gii->gi", factors)).sum(axis=1)
            result.append((1 / diagonals) @ (gaps**2).T - explained + log_determinants[:, None])
        return np.stack(result, axis=1)


class HDRDA(InnerFoldClassifier):
    def __init__(
        self,
        pooling: float | str = AUTO,
        shrinkage: float | str = AUTO,
        convex: bool = False,
        standardize: bool = False,
        priors: ArrayLike | None = None,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(priors, random_state)
        self.pooling, self.shrinkage = pooling, shrinkage
        self.convex, self.standardize = convex, standardize

    def _grid(self) -> Array:
        poolings = SHARES if self.pooling == AUTO else [self.pooling]
        usual = SHARES if self.convex else RIDGES
        return np.array([*product(poolings, usual if self.shrinkage == AUTO else [self.shrinkage])])

    def _held_out_errors(self, values: Array, labels: Array, groups: Array, grid: Array) -> Array:
        weights = balanced_weights(labels)
        # No rotation changes the rule, and a wide table has far fewer components than features.
        values = principal_axes(values - values.mean(axis=0)).scores

        def errors_of(test: Array) -> Array:
            span, errors = Span.of(values[~test], labels[~test]), np.zeros(len(grid))
            points, numbers = values[test] @ span.axes, max(map(np.size, span.roots)) + test.sum()
            for some in pieces(len(grid), numbers):
                called = span.scores(points, *span.terms(grid[some], self.convex)).argmin(axis=1)
                errors[some] = (called != labels[test]) @ weights[test]
            return errors

        return cross_validated(errors_of, stratified_folds(labels, groups, FOLDS, self._rng()))

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        with self._fitting_in_order(X, y, groups) as (values, labels, together):
            spread = spreads(values) if self.standardize else np.ones(values.shape[1])
            values, grid = values / spread, self._grid()
            if len(grid) > 1:
                # A tie goes to the least λ and then the least γ, as the authors' does.
                grid = grid[[least(self._held_out_errors(values, labels, together, grid))]]
            (self.pooling_, self.shrinkage_), span = grid[0], Span.of(values, labels)
            (weight,), (diagonal,) = span.terms(grid, self.convex)
            covariances = np.array([weight * r.T @ r + np.diag(diagonal) for r in span.roots])
            moments = Moments(
                span.means[None], covariances[None], self.priors_, np.bincount(labels)
            )
            self._rule, self._axes = fit_rule(moments), span.axes / spread[:, None]
        return self

    def _scores(self, values: Array) -> Array:
        return scores(self._rule, values @ self._axes)[0]

    def reduced_rule(self) -> tuple[Rule, Array]:
        return self._rule, self._axes


classifier = HDRDA()
for_a_table = HDRDA(standardize=True)  # whose columns may have any units
