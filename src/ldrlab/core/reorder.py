"""Sort directions by how well each alone separates the classes."""

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.line import line_error
from ldrlab.core.moments import Moments, centred_means
from ldrlab.core.rule import fit_rule


def by_separation(moments: Moments, directions: Array) -> Array:
    """The order (R, k) of rising Bayes error, for normal classes with the projected moments."""
    (count, _, k), m = directions.shape, len(moments.priors)
    means = centred_means(moments) @ directions
    variances = np.einsum("rmpk,rpk->rmk", moments.covariances @ directions[:, None], directions)
    size = np.einsum("rmpp,rpk->rk", moments.covariances, directions**2)[:, None]
    # Where n ≤ p the rows may not vary at all along a direction, and rounding would decide.
    variances = np.maximum(variances, 1e-12 * size + 1e-100)
    lines = moments._replace(
        means=means.mT.reshape(-1, m, 1), covariances=variances.mT.reshape(-1, m, 1, 1)
    )
    errors = line_error(fit_rule(lines), lines).reshape(count, k)
    return np.argsort(errors.round(9), axis=1, kind="stable")
