"""Whitened SY after shrinking each covariance toward a multiple of the identity."""

from ldrlab.core.linalg import Array, ridge, stabilise
from ldrlab.core.moments import Moments
from ldrlab.core.shrinkage import oas_share
from ldrlab.methods.sy_whitened import batch_directions as sy_whitened

ACCEPTS_SINGULAR = True


def batch_directions(moments: Moments) -> tuple[Array, Array]:
    covariances = ridge(moments.covariances, oas_share(moments.covariances, moments.counts))
    # Shrinkage cannot mend a class whose training rows are all the same.
    return sy_whitened(moments._replace(covariances=stabilise(covariances)[0]))
