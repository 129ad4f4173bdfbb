"""95% intervals for the balanced error on new rows, and for a difference between two models."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from ldrlab.core.linalg import Array

Z = float(ndtri(0.975))
# A row is tested once and trained on many times, so the errors of cross-validation are correlated
# (Bates, Hastie and Tibshirani 2021). A class counts as this many times fewer trials.
DEPENDENCE = 1.6


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def balanced_weights(labels: Array) -> Array:
    counts = np.bincount(labels)
    return 1 / (len(counts) * counts[labels])


def wilson(rates: Array, trials: Array) -> tuple[Array, Array]:
    centre, room = rates + Z**2 / (2 * trials), 1 + Z**2 / trials
    margin = Z * np.sqrt(rates * (1 - rates) / trials + Z**2 / (4 * trials**2))
    return np.maximum((centre - margin) / room, 0), np.minimum((centre + margin) / room, 1)


def _trials(labels: Array, groups: Array) -> Array:
    """For each class: Kish's effective number of its groups, less the dependence."""
    counts = np.bincount(labels)
    squares = [(np.bincount(groups[labels == i]) ** 2).sum() for i in range(len(counts))]
    return counts**2 / squares / DEPENDENCE


def class_intervals(wrong: Array, labels: Array, groups: Array) -> tuple[Array, Array, Array]:
    """Each class's error rate and its bounds. `wrong` is (repeats, N)."""
    rates = np.bincount(labels, wrong.mean(axis=0)) / np.bincount(labels)
    return rates, *wilson(rates, _trials(labels, groups))


def balanced_error(wrong: Array, labels: Array, groups: Array) -> Interval:
    """On each side, the widest of three margins, each of which fails somewhere."""
    rates, *each = class_intervals(wrong, labels, groups)
    error, m = float(rates.mean()), len(rates)
    # The classes' intervals joined (Zou and Donner 2008) fall short below, if there are many.
    # One interval for their mean falls short above, if a small class has most of the errors.
    whole = wilson(rates.mean(), m**2 / (1 / _trials(labels, groups)).sum())
    below, above = (
        max(np.linalg.norm(bounds - rates) / m, abs(bound - error))
        for bounds, bound in zip(each, whole, strict=True)
    )
    if (count := groups.max() + 1) < len(groups):
        # A group may span classes and be hard in all of them, which only its total shows.
        totals = np.bincount(
            groups, balanced_weights(labels) * (wrong.mean(axis=0) - rates[labels])
        )
        margin = stdtrit(count - 1, 0.975) * np.sqrt(DEPENDENCE * count * totals.var(ddof=1))
        below, above = max(below, margin), max(above, margin)
    return Interval(error, float(max(error - below, 0)), float(min(error + above, 1)))


def difference(excess: Array, labels: Array, folds: Array, claims: int = 1) -> Interval:
    """Nadeau and Bengio's (2003) interval for the balanced mean of `excess` (repeats, N).

    With Bonferroni's correction, that many such intervals hold at once.
    """
    count, weights = folds.max() + 1, balanced_weights(labels)
    each = count * np.ravel(
        [np.bincount(f, weights * e) for f, e in zip(folds, excess, strict=True)]
    )
    variance = (1 / len(each) + 1 / (count - 1)) * each.var(ddof=1)
    margin = float(stdtrit(len(each) - 1, 1 - 0.025 / claims) * np.sqrt(variance))
    mean = round(float(each.mean()), 14)
    return Interval(mean, max(mean - margin, -1), min(mean + margin, 1))
