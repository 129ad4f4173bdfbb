"""The exact error of a quadratic rule in one dimension."""

import math
from collections.abc import Callable

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments
from ldrlab.core.rule import Rule

REACH = 10  # standard deviations; a normal has 1.5e-23 of its mass beyond


def normal_cdf(x: Array) -> Array:
    """Φ, by the standard library: importing SciPy would cost a worker more than this does."""
    doubled = map(math.erfc, (-x / math.sqrt(2)).ravel().tolist())
    return np.fromiter(doubled, float, x.size).reshape(x.shape) / 2


def line_error(
    rule: Rule, truth: Moments, cdf: Callable[[Array], Array] = normal_cdf, reach: float = REACH
) -> Array:
    """Two scores cross at most twice, so a rule cuts the line into intervals, one class each."""
    centre = np.broadcast_to(truth.means[:, :1, 0], (len(rule.offsets), 1))
    means, sds = truth.means[..., 0] - centre, np.sqrt(np.abs(truth.covariances[..., 0, 0]))
    slopes = rule.maps[..., 0, 0]
    shifts = rule.maps[..., 0, 1] + slopes * centre
    i, j = np.triu_indices(len(truth.priors), 1)
    terms = (slopes**2, slopes * shifts, shifts**2 + rule.offsets)
    a, b, c = (term[:, i] - term[:, j] for term in terms)  # of ax² + 2bx + c
    low = (means - reach * sds).min(axis=1, keepdims=True)
    high = (means + reach * sds).max(axis=1, keepdims=True)
    with np.errstate(all="ignore"):  # a missing root is NaN or infinite, and becomes an end
        q = -(b + np.copysign(np.sqrt(b * b - a * c), b))
        cuts = np.hstack([low, q / a, c / q, high])
    cuts = np.sort(np.fmin(np.fmax(cuts, low), high), axis=1)

    middles = (cuts[:, :-1, None] + cuts[:, 1:, None]) / 2
    class_scores = (slopes[:, None] * middles + shifts[:, None]) ** 2 + rule.offsets[:, None]
    winners = class_scores.argmin(axis=-1)
    mean, sd = (np.take_along_axis(values, winners, axis=1) for values in (means, sds))
    sd = np.maximum(sd, 1e-150)  # a zero direction makes the class a point
    mass, wide = np.zeros(mean.shape), cuts[:, 1:] > cuts[:, :-1]
    upper, lower = (((ends - mean) / sd)[wide] for ends in (cuts[:, 1:], cuts[:, :-1]))
    mass[wide] = cdf(upper) - cdf(lower)
    return np.maximum(1 - (truth.priors[winners] * mass).sum(axis=1), 0)
