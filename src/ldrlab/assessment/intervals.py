"""95% intervals for the balanced error on new rows, and for a difference between two models."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from ldrlab.core.linalg import Array

Z = float(ndtri(0.975))
# A row is tested once and trained on many times, so the errors of cross-validation are correlated
# (Bates, Hastie and Tibshirani 2021). A class counts as this many times fewer trials.
DEPENDENCE = 1.4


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


def class_intervals(wrong: Array, labels: Array, groups: Array) -> tuple[Array, Array, Array]:
    """Each class's error rate and its bounds. `wrong` is (repeats, N); groups are the trials."""
    counts = np.bincount(labels)
    rates = np.bincount(labels, wrong.mean(axis=0)) / counts
    squares = [(np.bincount(groups[labels == i]) ** 2).sum() for i in range(len(counts))]
    return rates, *wilson(rates, counts**2 / squares / DEPENDENCE)  # Kish's count of the groups


def balanced_error(wrong: Array, labels: Array, groups: Array) -> Interval:
    """The classes' intervals, joined as by Zou and Donner (2008)."""
    rates, lows, highs = class_intervals(wrong, labels, groups)
    below, above = (np.linalg.norm(bounds - rates) / len(rates) for bounds in (lows, highs))
    if (count := groups.max() + 1) < len(groups):
        # A group may span classes and be hard in all of them, which only its total shows.
        totals = np.bincount(
            groups, balanced_weights(labels) * (wrong.mean(axis=0) - rates[labels])
        )
        margin = stdtrit(count - 1, 0.975) * np.sqrt(DEPENDENCE * count * totals.var(ddof=1))
        below, above = max(below, margin), max(above, margin)
    error = float(rates.mean())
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
