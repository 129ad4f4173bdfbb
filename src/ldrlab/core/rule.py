"""Quadratic rules: every classifier that the simulation can integrate has this form."""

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
    """The rule that takes x, given the rule that takes Fᵀx and F of shape (R, p, r)."""
    linear = rule.maps[..., :-1] @ directions.mT[:, None]
    return rule._replace(maps=np.concatenate([linear, rule.maps[..., -1:]], axis=-1))


def scores(rule: Rule, points: Array) -> Array:
    """Each rule's score for each class at points (N, inputs), as (R, m, N)."""
    lifted = np.vstack([points.T, np.ones(len(points))])
    mapped = (rule.maps.reshape(-1, len(lifted)) @ lifted).reshape(*rule.maps.shape[:3], -1)
    result = np.einsum("rmin,rmin->rmn", mapped, mapped)
    result += rule.offsets[..., None]
    return result


def nested_scores(rule: Rule, priors: Array, points: Array) -> Array:
    """For one rule of `fit_rule`, its scores (r, m, N) on the first 1, 2, …, r inputs alone."""
    linear, shifts = rule.maps[0, ..., :-1], rule.maps[0, ..., -1:]
    terms = (linear @ points.T + shifts) ** 2 - 2 * np.log(np.einsum("mii->mi", linear))[..., None]
    return terms.cumsum(axis=1).swapaxes(0, 1) - 2 * np.log(priors)[:, None]


def posteriors(class_scores: Array) -> Array:
    """Class probabilities from scores of shape (m, N)."""
    weights = np.exp((class_scores.min(axis=0) - class_scores) / 2)
    return weights / weights.sum(axis=0)


def log_odds(logs: Array) -> Array:
    """Of each class against the rest, from log probabilities (..., m)."""
    rests = [
        np.logaddexp.reduce(np.delete(logs, i, axis=-1), axis=-1) for i in range(logs.shape[-1])
    ]
    return logs - np.stack(rests, axis=-1)


def is_wrong(class_scores: Array, i: int) -> Array:
    """From scores (m, ...) of rows of class i. A tie goes to the earlier class."""
    true_scores, wrong = class_scores[i], np.zeros(class_scores.shape[1:], dtype=bool)
    for j in set(range(len(class_scores))) - {i}:
        wrong |= class_scores[j] <= true_scores if j < i else class_scores[j] < true_scores
    return wrong
