"""ROC curves, and the area under them. A tie counts as half."""

import math

import numpy as np

from ldrlab.core.linalg import Array


def roc_points(first: Array, second: Array) -> tuple[Array, Array]:
    thresholds = np.unique(np.concatenate([first, second]))
    x, y = (1 - np.searchsorted(np.sort(s), thresholds)[::-1] / len(s) for s in (first, second))
    return np.append(0, x), np.append(0, y)


def binormal_roc_area(mean1: float, variance1: float, mean2: float, variance2: float) -> float:
    return math.erf(abs(mean1 - mean2) / math.sqrt(2 * (variance1 + variance2))) / 2


def placements_of(scores: Array, is_positive: Array, strata: Array) -> Array:
    """Return the share of its stratum's other side that each row is rightly ordered with.

    The mean of either side's is the stratum's AUC.
    """
    starts = strata * len(scores)  # so that the keys sort by stratum, and then by score
    keys, placements = starts + np.unique(scores, return_inverse=True)[1], np.empty(len(scores))
    for side, is_above in ((is_positive, True), (~is_positive, False)):
        others, own = np.sort(keys[~side]), keys[side]
        first, end = (others.searchsorted(starts[side] + x) for x in (0, len(scores)))
        below = (others.searchsorted(own) + others.searchsorted(own, "right")) / 2 - first
        below = below / np.maximum(end - first, 1)
        placements[side] = below if is_above else 1 - below
    return placements


def empirical_roc_area(first: Array, second: Array) -> float:
    """Return the area between curve and diagonal: 0 for complete overlap, and ½ for none."""
    scores, is_second = np.append(first, second), np.arange(len(first) + len(second)) >= len(first)
    placements = placements_of(scores, is_second, np.zeros(len(scores), dtype=int))
    return abs(float(placements[is_second].mean()) - 0.5)
