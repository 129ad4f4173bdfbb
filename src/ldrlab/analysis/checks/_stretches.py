"""Whether rows that are next to each other in the file are alike, and where such runs end."""

import itertools

import numpy as np

from ldrlab.analysis.checks._groupings import LEVEL
from ldrlab.analysis.checks._likeness import MOST_ROWS, Closeness, squared_distances
from ldrlab.analysis.data.cohort import Cohort
from ldrlab.core.linalg import Array
from ldrlab.tables.imputation import with_medians

WINDOWS = (1, 2, 6, 20, 60)  # how many places apart two rows of one subject may be
TREND_DEGREE, ROWS_PER_TERM = 3, 8
SORTED_SHARE = 0.9  # of the steps from row to row, that go one way
# Sorting puts like rows side by side too, so a sorted table needs a greater excess of neighbours.
LEAST_EXCESS_BY_SORTED_STEPS = {0: 0.15, 1: 0.3, 5: 0.7}
STRETCHES = 5  # of each class
REACH = 3  # rows on each side of a cut, whose likeness says whether it parts a subject


def _sorted_steps(cohort: Cohort) -> int:
    """Return how many distinct steps the feature has by which the classes' rows are sorted; 0 for
    none.

    A few steps may go the other way, as they do where a table was sorted within blocks.
    """
    order = np.argsort(cohort.labels, kind="stable")
    steps = np.diff(with_medians(cohort.values)[order], axis=0)[np.diff(cohort.labels[order]) == 0]
    rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    most = np.maximum(rises, falls)
    return int(np.max(most, where=most >= SORTED_SHARE * (rises + falls), initial=0))


def _detrended(ranks: Array, values: Array) -> Array:
    """Return the values without what sorting would explain.

    That is any column that only rises or only falls, a smooth trend, and the one column that
    follows the order best, as a key does within the blocks of a table that was sorted twice.
    Rows of one subject are alike in all other ways too.
    """
    with np.errstate(invalid="ignore"):
        steps = np.diff(values, axis=0)
    is_sorted = ~(steps < 0).any(axis=0) | ~(steps > 0).any(axis=0)
    if not (ranks := ranks[:, ~is_sorted]).size:
        return ranks
    roughness = (np.diff(ranks, axis=0) ** 2).sum(axis=0) / (ranks**2).sum(axis=0)
    degree = min(TREND_DEGREE, len(ranks) // ROWS_PER_TERM)
    trend = np.vander(np.linspace(-1, 1, len(ranks)), degree + 1)
    basis = np.linalg.qr(np.column_stack([trend, ranks[:, roughness.argmin()]])).Q
    ranks = np.delete(ranks, roughness.argmin(), axis=1)
    return ranks - basis @ (basis.T @ ranks)


def _adjacency(cohort: Cohort, ranks: Array) -> Closeness:
    """Return how often a row's nearest neighbour in its class is also near it in the file."""
    rng, m = np.random.default_rng(0), len(cohort.classes)
    gaps, places, sizes = [], [], []
    for members in (np.flatnonzero(cohort.labels == i) for i in range(m)):
        _, firsts = np.unique(cohort.groups[members], return_index=True)
        members = members[np.sort(firsts)]  # copies are kept together already
        residuals = _detrended(ranks[members], cohort.values[members])
        if len(members) < ROWS_PER_TERM or not residuals.size:
            continue
        some = rng.permutation(len(members))[: MOST_ROWS // m]
        distances = squared_distances(residuals[some], residuals)
        distances[np.arange(len(some)), some] = np.inf
        gaps.append(np.abs(distances.argmin(axis=1) - some))
        places.append(some)
        sizes.append(np.full(len(some), len(members)))
    if not gaps:
        return Closeness(0, 0, 0)
    gap, place, size = map(np.concatenate, (gaps, places, sizes))
    by_window = [
        Closeness.of(
            gap <= w, (np.minimum(place, w) + np.minimum(size - 1 - place, w)) / (size - 1)
        )
        for w in WINDOWS
        if w <= max(2, np.median(size) / 10)
    ]
    return max(by_window, key=lambda closeness: closeness.excess)


def _cuts(ranks: Array) -> list[int]:
    """Return places near equal spacing, each where the rows before it are least like those after
    it.
    """
    count = len(ranks)
    jumps = np.full(count, np.inf)  # the least distance over the gap before each row
    for lag in range(1, min(REACH, count - 1) + 1):
        distances = ((ranks[lag:] - ranks[:-lag]) ** 2).sum(axis=1)
        for offset in range(1, lag + 1):
            over = slice(offset, offset + len(distances))
            jumps[over] = np.minimum(jumps[over], distances)
    edges = np.round((np.arange(STRETCHES) + 0.5) * count / STRETCHES).astype(int).clip(1)
    return [a + int(jumps[a:b].argmax()) for a, b in itertools.pairwise(edges) if b > a]


def alike_stretches(cohort: Cohort, ranks: Array) -> Array | None:
    """If neighbours in the file are alike, return a number for each row, which the first fifth of
    every class shares, and so on.
    """
    closeness = _adjacency(cohort, ranks)
    if closeness.p_value >= LEVEL:
        return None
    steps = _sorted_steps(cohort)
    if any(steps >= n and closeness.excess < x for n, x in LEAST_EXCESS_BY_SORTED_STEPS.items()):
        return None
    numbers = np.empty_like(cohort.labels)
    for i in range(len(cohort.classes)):
        members = np.flatnonzero(cohort.labels == i)
        numbers[members] = np.searchsorted(_cuts(ranks[members]), range(len(members)), "right")
    return np.unique(numbers, return_inverse=True)[1]
