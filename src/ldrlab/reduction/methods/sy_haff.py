"""SY with Haff's (1979) precision in its linear terms. sy_haff_hldr has the R packages' form."""

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments
from ldrlab.reduction.methods import sy
from ldrlab.reduction.shrinkage import haff

LEAST_FREEDOM = 1  # of n − p − 2; below that, his formula has no meaning


def batch_directions(moments: Moments) -> tuple[Array, Array]:
    if np.isinf(moments.counts).any():
        return sy.batch_directions(moments)
    precisions = haff(moments.covariances, moments.counts, LEAST_FREEDOM)
    return sy.given_linear_terms(precisions @ moments.means[..., None], moments)
