"""The thresholds of statistical disclosure control, and summaries of columns that keep to them.

analysis/report/share.py lists what may leave a private folder, and by which of these rules.
"""

import numpy as np
from numpy.typing import ArrayLike

from ldrlab.core.columns import quantiles
from ldrlab.core.linalg import Array

FEWEST_SUBJECTS = 5  # behind a number, or the name of a level; the usual least size of a cell
MOST_NAMED_LEVELS = 12  # a column of more may name people, unless the user says that it does not
FEWEST_COLUMNS = 5  # that a score must combine to be drawn as a dot
SPARE_SUBJECTS = 10  # beyond its terms, for a formula to be sent; ACRO's least degrees of freedom

MOST_BLOCKS = 100  # so that a large table's blurred quantiles reach from 0.5% to 99.5%
LEADING_DIGITS = np.array([1, 2, 5, 10])


def subject_count(groups: Array) -> int:
    return len(np.unique(groups))


def _subjects_ends(values: Array, groups: Array) -> tuple[Array, Array]:
    """Return each subject's least and greatest value in each column, or NaN if it has none."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    if len(starts) == len(groups):
        return values, values
    return np.fmin.reduceat(values[order], starts), np.fmax.reduceat(values[order], starts)


def _measured_and_differing(values: Array, groups: Array) -> tuple[Array, Array]:
    """Count the subjects that have a value in each column, and those that differ from the rest.

    Where most subjects share a value, it is the median.
    """
    least, greatest = _subjects_ends(values, groups)
    measured = (~np.isnan(least)).sum(axis=0)
    usual = np.sort(least, axis=0)[np.maximum(measured - 1, 0) // 2, np.arange(len(measured))]
    return measured, ((least < usual) | (greatest > usual)).sum(axis=0)


def _are_too_few(counts: Array, subjects: Array | int) -> Array:
    """Say whether so many subjects stand out. In a tiny table, half of all is no minority."""
    return counts < np.minimum(FEWEST_SUBJECTS, subjects / 2)


def has_few_subjects(values: Array, groups: Array) -> Array:
    """Say of each column whether too few subjects have a value in it."""
    measured = (~np.isnan(_subjects_ends(values, groups)[0])).sum(axis=0)
    return _are_too_few(measured, subject_count(groups))


def is_rare(values: Array, groups: Array) -> Array:
    """Say of each column whether too few subjects differ from the rest for it to be a term."""
    return _are_too_few(_measured_and_differing(values, groups)[1], subject_count(groups))


def is_describable(values: Array, groups: Array) -> Array:
    """Say of each column whether its mean comes from enough subjects.

    If all but a few have the same value, the mean comes from those few alone.
    """
    if not len(values):
        return np.zeros(values.shape[1], dtype=bool)
    measured, differing = _measured_and_differing(values, groups)
    return (measured >= FEWEST_SUBJECTS) & ((differing == 0) | ~_are_too_few(differing, measured))


def safe_quantiles(values: Array, levels: ArrayLike, groups: Array) -> Array:
    """Return each column's quantiles (levels, p), with NaN for those that may not be given.

    None lies beyond the mean of the five most extreme subjects. A median takes five subjects, and
    any other quantile five on each side.
    """
    least, greatest = _subjects_ends(values, groups)
    measured = (~np.isnan(least)).sum(axis=0)
    lowest = np.sort(least, axis=0)[:FEWEST_SUBJECTS].mean(axis=0)
    highest = -np.sort(-greatest, axis=0)[:FEWEST_SUBJECTS].mean(axis=0)
    has_tails = (measured >= 2 * FEWEST_SUBJECTS) & is_describable(values, groups)
    exact, is_median = quantiles(values, levels), np.asarray(levels)[:, None] == 0.5
    median_alone = np.where(is_median & (measured >= FEWEST_SUBJECTS), exact, np.nan)
    return np.where(has_tails, exact.clip(lowest, highest), median_alone)


def coarse_grid(grid: Array, values: Array, groups: Array) -> Array:
    """Thin a rising grid, until no stretch of it holds the values of only a few subjects."""

    def is_safe(low: float, high: float) -> bool:
        return not 0 < subject_count(groups[(low <= values) & (values < high)]) < FEWEST_SUBJECTS

    kept = [-np.inf]
    for point in grid:
        if is_safe(kept[-1], point) and is_safe(point, np.inf):
            kept.append(point)
    return np.array(kept[1:])


def blurred_quantiles(values: Array, levels: ArrayLike, groups: Array | None = None) -> Array:
    """Return each column's quantiles (levels, p), interpolated between the means of blocks.

    The sorted values are cut into blocks that no one group can fill, so the levels 0 and 1 give
    the mean of the most extreme few. NaN is left out, and an empty column gives 0.
    """
    # Each column is made contiguous, which sorts and sums several times as fast.
    ordered, counts = (
        np.sort(np.ascontiguousarray(values.T), axis=1),
        (~np.isnan(values)).sum(axis=0),
    )
    size = max(FEWEST_SUBJECTS, 0 if groups is None else 2 * int(np.bincount(groups).max()))
    blurred = np.zeros((np.size(levels), values.shape[1]))
    for count in np.unique(counts[counts > 0]).tolist():
        columns = slice(None) if counts.min() == counts.max() else counts == count
        present, blocks = ordered[columns, :count], int(np.clip(count // size, 1, MOST_BLOCKS))
        edges = np.arange(blocks + 1) * count // blocks
        means = np.add.reduceat(present, edges[:-1], axis=1) / np.diff(edges)
        # Rounding in the sums must not move the mean of a block of equal values.
        means = np.clip(means, present[:, edges[:-1]], present[:, edges[1:] - 1]).T.copy()
        places = np.clip(np.asarray(levels) * blocks - 0.5, 0, blocks - 1)
        below, above = means[np.floor(places).astype(int)], means[np.ceil(places).astype(int)]
        blurred[:, columns] = below + (places % 1)[:, None] * (above - below)
    return blurred


def _power_of_ten(sizes: Array) -> Array:
    return 10.0 ** np.floor(np.log10(np.where(sizes > 0, sizes, 1)) + 1e-12)


def round_steps(sizes: Array) -> Array:
    """Return the greatest of 1, 2 or 5 times a power of ten that does not exceed each size."""
    powers = _power_of_ten(sizes)
    places = LEADING_DIGITS.searchsorted(sizes / powers + 1e-9, "right") - 1
    return powers * LEADING_DIGITS[np.maximum(places, 0)]


def _multiples(counts: Array, steps: Array) -> Array:
    """Return multiples of a power of ten.

    Dividing by a whole number gives 0.3, where 3 × 0.1 would give 0.30000000000000004.
    """
    return np.where(steps < 1, counts / np.maximum(np.round(1 / steps), 1), counts * steps) + 0.0


def one_digit_down(values: Array) -> Array:
    """Round down to one significant digit."""
    powers = _power_of_ten(np.abs(values))
    return _multiples(np.floor(values / powers + 1e-9), powers)


def rounded_below(bounds: Array, spreads: Array) -> Array:
    """Return a round number strictly below each bound, by up to half its column's spread.

    A positive bound stays positive, so that a value in too small a unit still falls below it.
    """
    steps = round_steps(spreads / 2)
    steps = np.where(bounds > 0, np.minimum(steps, round_steps(bounds / 2)), steps)
    return _multiples(np.ceil(bounds / steps - 1e-9) - 1, steps)


def rounded_above(bounds: Array, spreads: Array) -> Array:
    """Return a round number strictly above each bound, by up to half its column's spread."""
    steps = round_steps(spreads / 2)
    return _multiples(np.floor(bounds / steps + 1e-9) + 1, steps)


def rounding_scales(values: Array) -> Array:
    """Return each column's spread, or more if the steps of rounding would be those of its values.

    The next whole number above the greatest age would give that age away.
    """
    steps = np.diff(np.sort(values, axis=0), axis=0)
    resolution = np.min(steps, axis=0, where=steps > 0, initial=np.inf)
    return np.maximum(np.nanstd(values, axis=0), 10 * np.nan_to_num(resolution, posinf=0))


def outer_range(values: Array, groups: Array) -> tuple[Array, Array]:
    """Return bounds on each column, rounded outward unless they say nothing of any one subject.

    That is so of an end that many subjects share, of 0, and of the 1 of an indicator.
    """
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))

    def is_common(ends: Array) -> Array:
        holders = np.logical_or.reduceat((values == ends)[order], starts).sum(axis=0)
        return (holders >= FEWEST_SUBJECTS) | (ends == 0) | (ends == 1)

    least, greatest = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    spreads = rounding_scales(values)
    return (
        np.where(is_common(least), least, rounded_below(least, spreads)),
        np.where(is_common(greatest), greatest, rounded_above(greatest, spreads)),
    )
