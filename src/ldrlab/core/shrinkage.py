"""How far to shrink a sample covariance toward a multiple of the identity."""

import numpy as np

from ldrlab.core.linalg import Array, ridge


def oas_share(covariances: Array, counts: Array) -> Array:
    """Oracle approximating shrinkage (Chen, Wiesel, Eldar and Hero 2010), as (R, m, 1, 1).

    Their n counts observations of known mean, so here it is the n − 1 degrees of
    freedom. A population, whose n is infinite, is not shrunk.
    """
    p = covariances.shape[-1]
    trace = np.einsum("rmii->rm", covariances)
    trace_of_square = np.einsum("rmij,rmij->rm", covariances, covariances)
    numerator = ((1 - 2 / p) * trace_of_square + trace**2) / np.maximum(counts - 2 / p, 1)
    spread = trace_of_square - trace**2 / p
    partial = spread > numerator
    return np.divide(numerator, spread, out=np.ones_like(spread), where=partial)[..., None, None]


def shrunk(covariances: Array, counts: Array, scales: Array) -> Array:
    """Shrink by `oas_share`, on features multiplied by `scales` (R, p)."""
    outer = scales[:, None, :, None] * scales[:, None, None, :]
    return ridge(covariances * outer, oas_share(covariances * outer, counts)) / outer
