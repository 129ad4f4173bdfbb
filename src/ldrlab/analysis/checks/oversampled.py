"""Rows that were made up between two rows of their class, as SMOTE makes them.

A held-out row then has its parents, or its children, among the training rows.
"""

import math
from collections.abc import Iterator

import numpy as np

from ldrlab.analysis.checks._context import Context, Suspicion, Variant, Wording
from ldrlab.analysis.checks._groupings import LEVEL
from ldrlab.analysis.checks._likeness import squared_distances
from ldrlab.analysis.data.cohort import Cohort
from ldrlab.core.columns import distinct_counts
from ldrlab.core.linalg import Array, spreads
from ldrlab.utils.errors import counted

KIND = "oversampled"
LOOKS_FOR = "rows that lie on the line between two others of their class, to within rounding"
FEWEST_COLUMNS, MOST_COLUMNS = 3, 30
NEAR_ENDS, FAR_ENDS = 24, 300  # the neighbours among which a row's two ends are sought
MOST_DECIMALS = 6  # single precision keeps no more
MOST_STEP = 0.05  # of a column's rounding, in standard deviations, for it to be fine enough
FEWEST_MADE = 3
ROWS_AT_A_TIME = 200


def _rounding_steps(values: Array) -> Array:
    """Return, for each column, the coarsest power of ten that all its values are multiples of."""
    finest = 10.0 ** (np.floor(np.log10(np.abs(values).max(axis=0))) - MOST_DECIMALS + 1)
    steps = finest.copy()
    for power in range(1, MOST_DECIMALS):
        multiples = values / (finest * 10**power)
        is_rounded = np.abs(multiples - multiples.round()).max(axis=0) < 10.0 ** -(power + 0.5)
        steps[is_rounded] = finest[is_rounded] * 10**power
    return steps


def _fine_columns(cohort: Cohort) -> tuple[Array, Array]:
    """Return some finely measured columns, standardized, and their steps of rounding."""
    values = cohort.values[:, np.isfinite(cohort.values).all(axis=0)]
    values = values[:, distinct_counts(values) > 2]
    values = values[:, :: 1 + values.shape[1] // (10 * MOST_COLUMNS)]  # far apart, in a spectrum
    steps = _rounding_steps(values) / spreads(values)
    finest = np.argsort(steps, kind="stable")[: min(MOST_COLUMNS, (steps <= MOST_STEP).sum())]
    return ((values - values.mean(axis=0)) / spreads(values))[:, finest], steps[finest]


def _lie_between(values: Array, tolerance: float) -> Array:
    """Say, for each row of one class, whether it lies between two of its neighbours."""
    is_between = np.zeros(len(values), dtype=bool)
    # Columns that follow from others add no direction in which a row could miss the line.
    lengths = np.linalg.svd(values - values.mean(axis=0), compute_uv=False) / math.sqrt(len(values))
    lengths = lengths[lengths > tolerance]
    for start in range(0, len(values) if len(lengths) >= FEWEST_COLUMNS else 0, ROWS_AT_A_TIME):
        some = values[start : start + ROWS_AT_A_TIME]
        order = np.argsort(squared_distances(some, values), axis=1)
        far = values[order[:, : FAR_ENDS + 1]] - some[:, None]  # the first is the row itself
        near = far[:, : NEAR_ENDS + 1]
        products, to_near, to_far = near @ far.mT, np.vecdot(near, near), np.vecdot(far, far)
        to_near, to_far = to_near[:, :, None], to_far[:, None]
        spans = np.maximum(to_near + to_far - 2 * products, 1e-300)  # between the two ends
        misses = (to_near * to_far - products**2) / spans  # from the row to their line
        reaches = np.minimum(to_near, to_far)  # all these lengths are squared
        is_on_line = (products < 0) & (misses < tolerance**2) & (reaches > tolerance**2)
        # A row that merely lies near could miss the line by its own distance from the ends, or by
        # the class's spread, in each other direction.
        room = np.minimum(np.sqrt(reaches[is_on_line])[:, None], lengths[1:])
        is_sure = np.log(tolerance / room).sum(axis=1) < math.log(LEVEL / products[0].size)
        is_between[start + np.argwhere(is_on_line)[is_sure, 0]] = True
    return is_between


def made_rows(cohort: Cohort) -> Array:
    (values, steps), is_made = _fine_columns(cohort), np.zeros(len(cohort.labels), dtype=bool)
    for is_member in (cohort.labels == i for i in np.flatnonzero(cohort.counts > FEWEST_COLUMNS)):
        is_made[is_member] = _lie_between(values[is_member], float(np.linalg.norm(steps)))
    return is_made


def obstacle(context: Context) -> str | None:
    if len(_fine_columns(context.cohort)[1]) < FEWEST_COLUMNS:
        return f"it needs {FEWEST_COLUMNS} finely measured features with no gaps"
    return None


def check(context: Context) -> Iterator[Suspicion]:
    cohort = context.cohort
    if (is_made := made_rows(cohort)).sum() < max(FEWEST_MADE, 10 * LEVEL * len(is_made)):
        return
    classes = " and ".join(repr(cohort.classes[i]) for i in np.unique(cohort.labels[is_made]))

    def text(error: float, of_originals: float | None) -> Wording:
        other = "" if of_originals is None else f"Without them the error is {of_originals:.3f}. "
        return (
            f"{counted(is_made.sum(), 'row')} of {classes} lie exactly between two other rows, as "
            "those that SMOTE makes up do. Held-out rows then have near copies in training, so the "
            "error is too low.",
            f"{other}Run it again on the table as it was before oversampling; a small class "
            "counts as much as a large one here.",
        )

    yield Suspicion((), text, (Variant(rows=np.flatnonzero(~is_made)),))
