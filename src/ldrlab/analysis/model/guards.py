"""Say why a new row, or a whole column, is one whose prediction should not be trusted."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from ldrlab.analysis.data.new_rows import NewRows
from ldrlab.analysis.model.ranges import Ranges
from ldrlab.core.quantiles import medians
from ldrlab.errors import listed

MOST_REASONS = 3  # in one row's cell


def _joined(reasons: list[str]) -> str:
    more = [f"and {len(reasons) - MOST_REASONS:,} more"] if len(reasons) > MOST_REASONS else []
    return "; ".join([*reasons[:MOST_REASONS], *more])


def reasons(rows: NewRows, ranges: Ranges, rests_on: Collection[str] = ()) -> list[str]:
    """For each row, why it is unlike the training rows; empty if it is not."""
    by_row = defaultdict[int, list[str]](list)
    for name, levels in rows.unseen_levels.items():
        for row, level in levels.items():
            by_row[row].append(f"{name} has the new level {level!r}")
    for row in np.flatnonzero(rows.is_empty).tolist():
        by_row[row] = by_row[row] or ["the row is empty"]
    for name in (name for name in rests_on if name in rows.names):
        is_lacking = np.isnan(rows.values[:, rows.names.index(name)]) & ~rows.is_empty
        for row in {*np.flatnonzero(is_lacking).tolist()} - {*rows.unseen_levels.get(name, ())}:
            by_row[row].append(f"{name} is missing, and the answer rests on it")
    is_odd = ranges.odd_values(rows.values)
    for j in ranges.other_units(rows.values):
        is_odd[:, j] = False
        for row in np.flatnonzero(np.isfinite(rows.values[:, j])).tolist():
            by_row[row].append(f"{rows.names[j]} seems to be in another unit")
    for row, j in np.argwhere(is_odd).tolist():
        by_row[row].append(ranges.why_odd(j, rows.values[row, j], rows.names[j]))
    return [_joined(by_row.get(row, [])) for row in range(len(rows.values))]


def unit_warning(rows: NewRows, ranges: Ranges) -> str | None:
    if not len(columns := ranges.other_units(rows.values)):
        return None
    first, others = columns[0], [rows.names[j] for j in columns[1:]]
    more = f", and so do {listed(others)}" if others else ""
    median = medians(rows.values[np.isfinite(rows.values[:, first]), first, None])[0]
    return (
        f"Column {rows.names[first]!r} seems to be in another unit{more}. Its median is "
        f"{median:g}, and the training rows run from {ranges.least[first]:g} to "
        f"{ranges.greatest[first]:g}. No prediction can be trusted until it is converted."
    )
