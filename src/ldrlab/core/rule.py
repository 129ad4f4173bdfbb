"""Quadratic rules: every classifier that the simulation can integrate has this form."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array, inverse_factors
from ldrlab.core.moments import Moments


class Rule(NamedTuple):
    """R fitted rules. Class i scores |maps[i]·(x, 1)|² + offsets[i]; the least score wins."""

    maps: Array  # (R, m, r, inputs + 1): x ↦ Lᵢ⁻¹(x − x̄ᵢ), where LᵢLᵢᵀ = Sᵢ
    offsets: Array  # (R, m): ln|Sᵢ| − 2 ln αᵢ
    singular: Array  # (R,): whether a covariance needed a ridge


def fit_rule(moments: Moments) -> Rule:
    factors, inverse, singular = inverse_factors(moments.covariances)
    shifts = -np.einsum("rmij,rmj->rmi", inverse, moments.means)
    log_determinants = 2 * np.log(np.diagonal(factors, axis1=-2, axis2=-1)).sum(axis=-1)
    maps = np.concatenate([inverse, shifts[..., None]], axis=-1)
    return Rule(maps, log_determinants - 2 * np.log(moments.priors), singular)


def after_projection(rule: Rule, directions: Array) -> Rule:
    """Return the rule that takes x, given the rule that takes Fᵀx and F of shape (R, p, r)."""
    linear = rule.maps[..., :-1] @ directions.mT[:, None]
    return rule._replace(maps=np.concatenate([linear, rule.maps[..., -1:]], axis=-1))


def scores(rule: Rule, points: Array) -> Array:
    """Return each rule's score for each class at points (N, inputs), as (R, m, N)."""
    lifted = np.vstack([points.T, np.ones(len(points))])
    mapped = (rule.maps.reshape(-1, len(lifted)) @ lifted).reshape(*rule.maps.shape[:3], -1)
    result = np.einsum("rmin,rmin->rmn", mapped, mapped)
    result += rule.offsets[..., None]
    return result


def posteriors(class_scores: Array) -> Array:
    """Return class probabilities from scores of shape (m, N)."""
    weights = np.exp((class_scores.min(axis=0) - class_scores) / 2)
    return weights / weights.sum(axis=0)


def log_odds(logs: Array) -> Array:
    """Return the log odds of each class against the rest, from log probabilities (..., m)."""
    rests = [
        np.logaddexp.reduce(np.delete(logs, i, axis=-1), axis=-1) for i in range(logs.shape[-1])
    ]
    return logs - np.stack(rests, axis=-1)


def is_wrong(class_scores: Array, i: int) -> Array:
    """Mark the mistakes, from scores (m, ...) of rows of class i.

    A tie goes to the earlier class.
    """
    true_scores, wrong = class_scores[i], np.zeros(class_scores.shape[1:], dtype=bool)
    for j in set(range(len(class_scores))) - {i}:
        wrong |= class_scores[j] <= true_scores if j < i else class_scores[j] < true_scores
    return wrong


# A zero direction makes every class one point. With this spread, the point still has an interval.
LEAST_SD = 1e-150
REACH = 10  # standard deviations; a normal has 1.5e-23 of its mass beyond


def normal_cdf(x: Array) -> Array:
    """Compute Φ by the standard library, since importing SciPy would cost a worker more."""
    doubled = map(math.erfc, (-x / math.sqrt(2)).ravel().tolist())
    return np.fromiter(doubled, float, x.size).reshape(x.shape) / 2


def line_error(
    rule: Rule, truth: Moments, cdf: Callable[[Array], Array] = normal_cdf, reach: float = REACH
) -> Array:
    """Return each rule's exact error.

    Two scores cross at most twice, so a rule cuts the line into intervals, one class each.
    """
    centre = np.broadcast_to(truth.means[:, :1, 0], (len(rule.offsets), 1))
    means, sds = truth.means[..., 0] - centre, np.sqrt(np.abs(truth.covariances[..., 0, 0]))
    sds = np.maximum(sds, LEAST_SD)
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
    mass, wide = np.zeros(mean.shape), cuts[:, 1:] > cuts[:, :-1]
    upper, lower = (((ends - mean) / sd)[wide] for ends in (cuts[:, 1:], cuts[:, :-1]))
    mass[wide] = cdf(upper) - cdf(lower)
    return np.maximum(1 - (truth.priors[winners] * mass).sum(axis=1), 0)
