"""Give every class the same weight, however many rows it has."""

import numpy as np

from ldrlab.core.linalg import Array


def balanced_weights(labels: Array) -> Array:
    """Return a weight for each row.

    They add up to 1, and every class that has rows gets an equal part.
    """
    counts = np.bincount(labels)
    return 1 / (np.count_nonzero(counts) * counts[labels])


def class_means(values: Array, labels: Array) -> Array:
    """Return the mean (m, ...) of each class's rows of `values` (N, ...)."""
    counts = np.bincount(labels)
    return ((np.arange(len(counts))[:, None] == labels) / counts[:, None]) @ values
