"""Tests of several methods over several data sets (Demšar 2006)."""

from functools import lru_cache

import numpy as np
from scipy.special import chdtrc

from ldrlab.core.linalg import Array


def ranks(values: Array, tolerance: float) -> Array:
    """Rank from 1 for the least.

    Values that differ by no more than the tolerance share their mean.
    """
    order = np.argsort(values, kind="stable")
    runs = np.cumsum(np.diff(values[order], prepend=values[order[0]]) > tolerance)
    shared = np.bincount(runs, np.arange(1, len(values) + 1)) / np.bincount(runs)
    return shared[runs][np.argsort(order)]


def friedman(ranked: Array) -> float:
    """Return the p-value that all are alike, from ranks (data sets, methods), allowing for ties."""
    centred, freedom = ranked - ranked.mean(), ranked.shape[1] - 1
    if not centred.any():
        return 1.0
    statistic = freedom * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum()
    return float(chdtrc(freedom, statistic))


@lru_cache(maxsize=256)
def _sum_distribution(doubled_ranks: tuple[int, ...]) -> Array:
    """Return the chance of each sum or less, if each rank counts on the toss of a coin."""
    chances = np.ones(1)
    for rank in doubled_ranks:
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return chances.cumsum()


def wilcoxon(differences: Array, tolerance: float) -> float:
    """Return the exact two-sided p-value of the signed-rank test. Differences of 0 are left out."""
    if not len(differences := differences[np.abs(differences) > tolerance]):
        return 1.0
    doubled = np.rint(2 * ranks(np.abs(differences), tolerance)).astype(int)
    lesser = min(doubled[differences > 0].sum(), doubled[differences < 0].sum())
    return min(1.0, 2 * float(_sum_distribution(tuple(sorted(doubled.tolist())))[lesser]))


def holm(p_values: Array, family: int) -> Array:
    """Apply Holm's (1979) adjustment, for a family of that many tests, of which these are some or
    all.
    """
    order = np.argsort(p_values, kind="stable")
    stepped = np.maximum.accumulate((family - np.arange(len(order))) * p_values[order])
    return np.minimum(stepped, 1)[np.argsort(order)]
