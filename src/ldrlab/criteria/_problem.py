"""What the criteria share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import ModuleType

import numpy as np

from ldrlab.classifiers import quadratic
from ldrlab.core.linalg import Array, stabilise
from ldrlab.core.moments import Moments, as_rows, some, total
from ldrlab.fitting import rows_in_pieces
from ldrlab.methods import Method

LEVEL = 0.05  # of every test


@dataclass(frozen=True)
class Problem:
    method: Method
    moments: Moments
    rows: Callable[[int], Array]  # one sample's (N, p), in the order of their classes
    largest: int  # r
    seed: int
    wanted: int = 1  # an r that a search must reach, if the method allows it
    classifier: ModuleType = quadratic
    # Directions by their r, or by None if they are nested. NaN marks a sample not yet fitted.
    fitted: dict[int | None, Array] = field(default_factory=dict)

    def in_pieces(self, samples: Array) -> Iterator[tuple[Array, Array]]:
        return rows_in_pieces(self.rows, samples, self.moments)

    def directions(self, samples: Array, r: int) -> Array:
        """(samples, p, r). However many criteria ask, a sample is fitted once at each r."""
        method, (count, m, p) = self.method, self.moments.means.shape
        if (key := r if method.each_r else None) not in self.fitted:
            self.fitted[key] = np.full((count, p, key or method.largest_r(m, p)), np.nan)
        known = self.fitted[key]
        if len(new := samples[np.isnan(known[samples, 0, 0])]):
            for piece, rows in self.in_pieces(new) if method.needs_rows else [(new, None)]:
                known[piece] = method.reduce(some(self.moments, piece), r, rows)[0]
        return known[samples, :, :r]

    def in_turn(self, rejects: Callable[[Array, int], Array]) -> Array:
        """Test r = 0, 1, …, and give each sample the first that stands, or else the largest."""
        chosen = np.zeros(len(self.moments.means), dtype=int)
        for r in range(self.largest):
            if not len(active := np.flatnonzero(chosen == r)):
                break
            chosen[active] += rejects(active, r)
        return chosen


def log_likelihood_gain(moments: Moments) -> Array:
    """Twice the log likelihood (R,) of a normal for each class, less that of one for all rows."""
    sample = as_rows(moments._replace(covariances=stabilise(moments.covariances)[0]))
    each = np.linalg.slogdet(sample.covariances).logabsdet @ sample.priors
    return moments.counts.sum() * (np.linalg.slogdet(total(sample)).logabsdet - each)
