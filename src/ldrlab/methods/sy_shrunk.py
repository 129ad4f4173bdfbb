"""Whitened SY after shrinking each covariance toward a multiple of the identity."""

import numpy as np

from ldrlab.core.linalg import Array, stabilise
from ldrlab.core.moments import Moments
from ldrlab.methods.sy_whitened import batch_directions as sy_whitened

ACCEPTS_SINGULAR = True


def shrink(moments: Moments) -> Array:
    """Oracle approximating shrinkage (Chen, Wiesel, Eldar and Hero 2010).

    Their n counts points of known mean, so here it is the n − 1 degrees of
    freedom. A population, whose n is infinite, is not shrunk.
    """
    covariances = moments.covariances
    p = covariances.shape[-1]
    trace = np.einsum("rmii->rm", covariances)
    trace_of_square = np.einsum("rmij,rmij->rm", covariances, covariances)
    numerator = ((1 - 2 / p) * trace_of_square + trace**2) / np.maximum(moments.counts - 2 / p, 1)
    spread = trace_of_square - trace**2 / p
    partial = spread > numerator
    weight = np.divide(numerator, spread, out=np.ones_like(spread), where=partial)[..., None, None]
    return (1 - weight) * covariances + weight * (trace / p)[..., None, None] * np.eye(p)


def batch_directions(moments: Moments) -> tuple[Array, Array]:
    # Shrinkage cannot mend a class whose training rows are all the same.
    return sy_whitened(moments._replace(covariances=stabilise(shrink(moments))[0]))
