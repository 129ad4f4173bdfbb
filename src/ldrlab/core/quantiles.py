"""Quantiles of columns that have gaps. NumPy's own loop over the columns, which is slow."""

import numpy as np
from numpy.typing import ArrayLike

from ldrlab.core.linalg import Array


def quantiles(values: Array, levels: ArrayLike) -> Array:
    """(levels, p), interpolated among each column's numbers; 0 for a column that has none."""
    ordered, counts = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
    places = np.outer(np.asarray(levels), np.maximum(counts - 1, 0))
    below = np.take_along_axis(ordered, np.floor(places).astype(int), axis=0)
    above = np.take_along_axis(ordered, np.ceil(places).astype(int), axis=0)
    return np.nan_to_num(below + places % 1 * (above - below))


def medians(values: Array) -> Array:
    return quantiles(values, [0.5])[0]
