"""The least probability that a class's own rows usually get, from their held-out scores.

It serves twice: as the threshold for a stated sensitivity, and to rule a class out (Sadinle, Lei
and Wasserman 2019).
"""

import math

import numpy as np
from scipy.special import betainc

from ldrlab.core.linalg import Array

PLAUSIBLE = 0.9  # the share of each class's new rows for which that class is not ruled out


def _place(groups: int, coverage: float) -> int:
    """Return how many of the known groups lie at or below the cutoff."""
    return math.floor((1 - coverage) * (groups + 1) + 1e-9)


def chance_of_falling_short(groups: int, coverage: float) -> float:
    """Return how often a cutoff from so many groups covers less than was asked.

    The share of new rows above the k-th lowest of G has the beta distribution (G + 1 − k, k).
    """
    k = max(1, _place(groups, coverage))
    return float(betainc(groups + 1 - k, k, coverage))


def cutoff(probabilities: Array, groups: Array, coverage: float) -> float | None:
    """Return a probability that a new row of the class reaches at least that often.

    `probabilities` (repeats, n) are those that its own rows got. A new group is equally likely to
    take any of the G + 1 places among G known ones, so it falls below the k-th lowest with the
    chance k / (G + 1). With too few groups not even the lowest will do, and there is none.
    """
    _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if not (k := _place(len(sizes), coverage)):
        return None
    weights = np.broadcast_to(1 / sizes[numbers], probabilities.shape)
    level = (k - 0.5) / len(sizes)
    return float(np.quantile(probabilities, level, weights=weights, method="inverted_cdf"))


def plausible_cutoffs(scores: Array, labels: Array, groups: Array) -> Array:
    """Return each class's cutoff, from log probabilities (repeats, N, m). 0 never rules it out."""
    return np.array(
        [
            cutoff(np.exp(scores[:, labels == i, i]), groups[labels == i], PLAUSIBLE) or 0.0
            for i in range(scores.shape[-1])
        ]
    )
