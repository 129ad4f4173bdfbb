"""SY with Ledoit and Wolf's (2004) precision in its linear terms."""

import numpy as np

from ldrlab.core.linalg import Array, ridge, stabilise
from ldrlab.core.moments import Moments
from ldrlab.reduction.methods import sy
from ldrlab.reduction.shrinkage import ledoit_wolf_share
from ldrlab.utils import limits

ACCEPTS_SINGULAR = True
NEEDS_ROWS = True
MOST_FEATURES = limits.MATRIX_FEATURES


def batch_directions(moments: Moments, rows: Array | None, labels: Array) -> tuple[Array, Array]:
    if rows is None:
        return sy.batch_directions(moments)
    shares = [ledoit_wolf_share(rows[:, labels == i]) for i in range(len(moments.priors))]
    shrunk, _ = stabilise(ridge(moments.covariances, np.stack(shares, axis=1)))
    return sy.given_linear_terms(np.linalg.solve(shrunk, moments.means[..., None]), moments)
