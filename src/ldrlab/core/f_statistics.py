"""How far each feature alone sets the classes' means apart: the F of an analysis of variance."""

import numpy as np

from ldrlab.core.linalg import Array

LEAST_VARIANCE = 0.01  # within classes, of a total of 1; empirical


def f_statistics(values: Array, labels: Array, is_used: Array | None = None) -> Array:
    """Of standardized values (N, p). With `is_used` (..., N), of each such subset of the rows."""
    m = labels.max() + 1
    members = 1.0 * (np.arange(m)[:, None] == labels)
    members = members if is_used is None else members * is_used[..., None, :]
    values, counts = values - values[0], members.sum(axis=-1, keepdims=True)
    sums = (members.reshape(-1, len(labels)) @ values).reshape(*members.shape[:-1], -1)
    rows, of_classes = counts.sum(axis=-2), (sums**2 / counts).sum(axis=-2)
    between = np.maximum(of_classes - sums.sum(axis=-2) ** 2 / rows, 0) / (m - 1)
    within = (members.sum(axis=-2) @ values**2 - of_classes) / np.maximum(rows - m, 1)
    return between / (within + LEAST_VARIANCE)
