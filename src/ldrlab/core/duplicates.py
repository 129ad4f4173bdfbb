"""Find rows that are copies of one another, as opposed to ties by chance."""

import numpy as np

from ldrlab.core.folds import by_first_row
from ldrlab.core.linalg import Array

RARE = 0.01  # expected ties of a row with any other, below which a tie is no chance


def _ties(values: Array, labels: Array) -> Array:
    """Number the distinct rows, in the order that they come. Each is known by a 64-bit hash."""
    keys = labels.astype(np.uint64)
    for columns in np.array_split(values, 1 + values.size // 2**21, axis=1):
        bits = (columns + 0.0).view(np.uint64)  # adding 0 turns −0 into 0
        # The first mixing step of SplitMix64, and then a random odd factor for each column.
        bits = (bits ^ bits >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
        factors = np.random.default_rng(0).integers(2**63, size=bits.shape[1], dtype=np.uint64)
        keys = keys * np.uint64(1_000_003) + (bits ^ bits >> np.uint64(32)) @ (2 * factors + 1)
    return by_first_row(keys)


def _expected_ties(values: Array, rows: Array) -> Array:
    """Return how many others would equal each of these rows, if the columns were independent."""
    expected = np.full(len(rows), float(len(values)))
    for column in values.T:
        levels, places, counts = np.unique(column, return_inverse=True, return_counts=True)
        chance = counts[places[rows]] / len(values)
        levels = levels[np.isfinite(levels)]
        if len(levels) > 5 and (levels % 1).any():  # a measurement ties only by rounding
            chance = np.minimum(chance, 2 * np.diff(levels).min() / np.ptp(levels))
        expected *= chance
    return expected


def duplicate_groups(values: Array, labels: Array) -> Array:
    """Return a number for each row, which only its copies share.

    Ties in a coarse table are no copies.
    """
    numbers = _ties(values, labels)
    tied = np.flatnonzero(np.bincount(numbers)[numbers] > 1)
    if len(tied) and np.median(_expected_ties(values, tied)) < RARE:
        return numbers
    return np.arange(len(labels))


def joined(first: Array, second: Array) -> Array:
    """Return groups that keep together all that either numbering does."""
    if second.max() + 1 == len(second):
        return first
    from scipy.sparse import coo_array, csgraph  # slow to import, and seldom needed

    size = len(first) + len(second)
    links = coo_array((np.ones(len(first)), (first, len(first) + second)), (size, size))
    components = csgraph.connected_components(links, directed=False)[1]
    return by_first_row(components[first])
