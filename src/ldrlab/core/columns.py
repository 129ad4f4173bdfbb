"""Describe all a table's columns at once. NumPy's and SciPy's loops over columns are far slower."""

import numpy as np
from numpy.typing import ArrayLike

from ldrlab.core.linalg import Array, pieces, spreads


def quantiles(values: Array, levels: ArrayLike) -> Array:
    """Return quantiles (levels, p) of each column's numbers, or 0 for a column that has none."""
    ordered, counts = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
    places = np.outer(np.asarray(levels), np.maximum(counts - 1, 0))
    below = np.take_along_axis(ordered, np.floor(places).astype(int), axis=0)
    above = np.take_along_axis(ordered, np.ceil(places).astype(int), axis=0)
    return np.nan_to_num(below + places % 1 * (above - below))


def medians(values: Array) -> Array:
    return quantiles(values, [0.5])[0]


TIED_SHARE = 0.25  # with fewer ties, a column behaves much as a continuous one does


def mid_ranks(values: Array) -> Array:
    """Return ranks from 1 within each column. Ties share their mean rank, and NaN stays NaN."""
    from scipy.stats import rankdata  # slow to import

    ranks = np.empty(values.shape)
    for columns in pieces(values.shape[1], len(values)):
        # Gaps rank last. SciPy would leave them out by a slow loop over the columns.
        own = values[:, columns].T
        ranks[:, columns] = rankdata(np.where(np.isnan(own), np.inf, own), axis=1).T
    return np.where(np.isnan(values), np.nan, ranks)


def _count_below(sorted_columns: Array, values: Array, *, or_equal: bool) -> Array:
    """Count the entries of its column that are below each value (N, p). `sorted_columns` is (p, n).

    It is a binary search of all columns together.
    """
    p, n = sorted_columns.shape
    entries, firsts = sorted_columns.ravel(), n * np.arange(p)
    is_lower = np.less_equal if or_equal else np.less
    places = np.tile(firsts, (len(values), 1))
    while n > 1:
        half = n // 2
        places += half * is_lower(entries.take(places + (half - 1)), values)
        n -= half
    return places - firsts + is_lower(entries.take(places), values)


def ranks_among(sorted_columns: Array, values: Array) -> Array:
    """Return the mid-rank that each value has, or would have, among its column's entries (p, n)."""
    below = _count_below(sorted_columns, values, or_equal=False)
    p, n = sorted_columns.shape
    if not (sorted_columns.take(np.minimum(below, n - 1) + n * np.arange(p)) == values).any():
        return below + 0.5  # nothing ties, which spares a second search
    return (below + _count_below(sorted_columns, values, or_equal=True) + 1) / 2


def distinct_counts(values: Array) -> Array:
    """Return how many different numbers each column has, apart from NaN."""
    ordered = np.sort(values, axis=0)
    return (ordered[1:] > ordered[:-1]).sum(axis=0) + ~np.isnan(ordered[0])


def is_heavily_tied(values: Array) -> Array:
    """Say whether one value fills over TIED_SHARE of each column's values."""
    ordered, counts = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
    ahead = np.arange(len(values))[:, None] + np.maximum(TIED_SHARE * counts, 1).astype(int)
    later = np.take_along_axis(ordered, np.minimum(ahead, len(values) - 1), axis=0)
    return np.asarray(((later == ordered) & (ahead < len(values))).any(axis=0))


def normal_scores(values: Array) -> Array:
    """Return standardized ranks on the scale of a normal variable, so that no outlier or skew
    decides.
    """
    from scipy.special import ndtri  # slow to import

    rows = len(values)
    of_half_ranks = ndtri(np.arange(2 * rows + 1).clip(1) / (2 * (rows + 1)))
    scores = of_half_ranks[(2 * mid_ranks(values)).astype(int)]
    return (scores - scores.mean(axis=0)) / spreads(scores)


LEAST_VARIANCE = 0.01  # within classes, of a total of 1; empirical


def f_statistics(values: Array, labels: Array, is_used: Array | None = None) -> Array:
    """Return the F statistics of standardized values (N, p).

    With `is_used` (..., N), of each such subset of the rows.
    """
    m = labels.max() + 1
    members = 1.0 * (np.arange(m)[:, None] == labels)
    members = members if is_used is None else members * is_used[..., None, :]
    values, counts = values - values[0], members.sum(axis=-1, keepdims=True)
    sums = (members.reshape(-1, len(labels)) @ values).reshape(*members.shape[:-1], -1)
    rows, of_classes = counts.sum(axis=-2), (sums**2 / counts).sum(axis=-2)
    between = np.maximum(of_classes - sums.sum(axis=-2) ** 2 / rows, 0) / (m - 1)
    within = (members.sum(axis=-2) @ values**2 - of_classes) / np.maximum(rows - m, 1)
    return between / (within + LEAST_VARIANCE)


def standardized(values: Array) -> Array:
    """Standardize the columns. What is not a finite number gets its column's mean."""
    if not (is_finite := np.isfinite(values)).all():
        means = values.sum(axis=0, where=is_finite) / np.maximum(is_finite.sum(axis=0), 1)
        values = np.where(is_finite, values, means)
    centred = values - values.mean(axis=0)
    centred /= spreads(centred)
    return centred


# A table is taken for a spectrum if it has this many columns, and neighbours this alike.
FEWEST_WAVELENGTHS, NEIGHBOURS_CORRELATION = 30, 0.9


def is_spectrum(values: Array) -> bool:
    """Say whether neighbouring columns are as alike as a spectrum's, so that their order counts."""
    if values.shape[1] < FEWEST_WAVELENGTHS:
        return False
    standard = standardized(values)
    correlations = np.einsum("ij,ij->j", standard[:, 1:], standard[:, :-1]) / len(standard)
    return bool(np.median(correlations) > NEIGHBOURS_CORRELATION)
