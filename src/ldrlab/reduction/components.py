"""Cut a wide table to its first principal components, on which any reduction can then run."""

from typing import NamedTuple, Self

import numpy as np

from ldrlab.core.linalg import Array, PrincipalAxes, principal_axes, spreads

WIDE = 50  # features, beyond which a small sample's covariances are of little use
LEAST_COMPONENTS, MOST_COMPONENTS = 5, 30


def component_count(counts: Array) -> int:
    """Return half the rows of the smallest class, within bounds."""
    wanted = np.clip(counts.min() // 2, LEAST_COMPONENTS, MOST_COMPONENTS)
    return int(min(wanted, counts.sum() // 2))


class Components(NamedTuple):
    """The principal components of the standardized features."""

    centre: Array
    spread: Array
    axes: PrincipalAxes

    @classmethod
    def fit(cls, values: Array) -> Self:
        centre, spread = values.mean(axis=0), spreads(values)
        return cls(centre, spread, principal_axes((values - centre) / spread))

    @classmethod
    def from_columns(cls, values: Array, kept: Array) -> Self:
        """Let some of the columns, as they stand, take the place of components."""
        p = values.shape[1]
        return cls(
            np.zeros(p), np.ones(p), PrincipalAxes(values[:, kept], np.eye(p)[:, kept], None)
        )

    def of(self, values: Array) -> Array:
        return self.axes.project((values - self.centre) / self.spread)

    def with_remainder(self, values: Array) -> Array:
        """Add a row's distance from the axes, so that its distances to training rows are kept."""
        standardized = (values - self.centre) / self.spread
        scores = self.axes.project(standardized)
        remainder = np.vecdot(standardized, standardized) - np.vecdot(scores, scores)
        return np.column_stack([scores, np.sqrt(np.maximum(remainder, 0))])

    def loadings(self, count: int) -> Array:
        """Return the first components (p, count) in the features' units, with 0 past their rank."""
        leading = np.eye(self.axes.scores.shape[1], count)
        return self.axes.directions(leading) / self.spread[:, None]
