"""The subspace in which classes differ, and how far a method's directions are from it."""

import numpy as np

from ldrlab.core.linalg import Array, cholesky, differences_from_first, invert_lower, left_singular
from ldrlab.core.moments import Moments, whiten, within


def where_classes_differ(truth: Moments) -> tuple[Moments, Array, Array]:
    """The whitened moments, the W that maps back, and those directions there: (1, p, q)."""
    white, back = whiten(truth, within(truth))
    vectors, values = left_singular(
        differences_from_first(white.means[..., None], white.covariances)
    )
    return white, back, vectors[..., : np.count_nonzero(values > 1e-9)]


def true_subspace(truth: Moments) -> Array:
    """An orthonormal basis (p, q) of all that the Bayes rule of normal classes depends on."""
    _, back, vectors = where_classes_differ(truth)
    return np.linalg.qr((back @ vectors)[0]).Q


def subspace_distances(directions: Array, basis: Array) -> Array:
    """The Frobenius norm (R,) of the difference between the two orthogonal projections."""
    inverse = invert_lower(cholesky((directions.mT @ directions)[:, None])[:, 0])
    shared = ((inverse @ (directions.mT @ basis)) ** 2).sum(axis=(1, 2))
    return np.sqrt(np.maximum(directions.shape[-1] + basis.shape[-1] - 2 * shared, 0))
