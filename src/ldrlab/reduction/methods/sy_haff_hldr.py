"""SY with Haff's (1979) formula as the R packages hldr and sdr have it, where hldr calls it SYS.

They put the covariance into a formula that is for the sum of squares. So the columns for the means
are n − 1 times those of sy_haff, and count for far more against the covariances' differences.
They also let the factor n − p − 2 fall to 0 and below.
"""

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments
from ldrlab.reduction.methods import sy
from ldrlab.reduction.shrinkage import haff
from ldrlab.utils.errors import InputError


def batch_directions(moments: Moments) -> tuple[Array, Array]:
    if np.isinf(moments.counts).any():
        raise InputError("its matrix grows with n without bound")
    precisions = (
        haff(moments.covariances, moments.counts, -np.inf) * (moments.counts - 1)[:, None, None]
    )
    return sy.given_linear_terms(precisions @ moments.means[..., None], moments)
