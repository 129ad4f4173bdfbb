"""Say when a new row, or a whole column, is too unlike the training rows to be trusted."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ldrlab.analysis.data.new_rows import NewRows
from ldrlab.core.columns import medians
from ldrlab.core.disclosure import (
    is_describable,
    outer_range,
    rounded_above,
    rounded_below,
    rounding_scales,
)
from ldrlab.core.linalg import Array
from ldrlab.tables.numbers import NINES
from ldrlab.utils.errors import listed

FALSE_ALARMS = 0.03  # the share of ordinary new rows that the limits are set to flag
# A limit lies past the training rows' extreme by a margin, which is a multiple of that extreme's
# distance from the median.
LEAST_MARGIN = 0.5
COARSE, COARSE_MARGIN = 6, 3  # a column of fewer distinct values gets that many times its range
NEAR_ZERO = 1 / 4  # of the median. A column that goes lower may reach 0, which has no logarithm
LONG_NINES = [x for x in NINES if abs(x) > 100]  # shorter codes are often true values
FEWEST_ROWS, MOST_BEYOND = 5, 0.6  # for a whole column to count as being in another unit


MOST_LOG_LIMIT = 100  # beyond any value that a table may hold, and yet far from overflow


def _tail(values: Array, median: Array, groups: Array) -> tuple[Array, Array, Array]:
    """Return each column's greatest value, the group that has it, and the margin that it would have
    needed if that group had been new.
    """
    values = np.where(np.isnan(values), -np.inf, values)
    top, holder = values.max(axis=0), groups[values.argmax(axis=0)]
    second = np.where(groups[:, None] == holder, -np.inf, values).max(axis=0)
    reach = second - median
    needed = np.divide(top - second, reach, out=np.zeros_like(top), where=reach > 0)
    return top, holder, needed


def _stay_off_zero(values: Array, middle: Array, groups: Array) -> Array:
    """Return the columns whose lower limit can be a ratio, to catch a value ten times too low.

    None can, if several groups are alone in taking such a column to 0, as in raw gene expression.
    """
    lowest, holder, _ = _tail(-values, -middle, groups)
    others = np.where(np.isnan(values) | (groups[:, None] == holder), np.inf, values).min(axis=0)
    lone_zeros = holder[(middle > 0) & (others > NEAR_ZERO * middle) & (-lowest <= 0)]
    is_safe = len(np.unique(lone_zeros)) <= max(1, FALSE_ALARMS * (groups.max() + 1))
    return is_safe & (-lowest > NEAR_ZERO * middle)


class Ranges(NamedTuple):
    """For each coded column of the training rows. All four ends are rounded outward."""

    least: Array
    greatest: Array
    mean: Array  # NaN if too few subjects are behind it, and then so is the spread
    spread: Array  # its standard deviation
    lower_limit: Array  # an ordinary new row stays within these in all columns at once
    upper_limit: Array

    @classmethod
    def of(cls, values: Array, groups: Array) -> Self:
        ordered = np.sort(values, axis=0)
        is_repeat = np.diff(ordered, axis=0, prepend=np.nan) == 0
        distinct = np.where(is_repeat, np.nan, ordered)
        least, greatest = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        # Of the distinct values, or a column that is mostly 0 would have no scale.
        middle, is_fine = medians(distinct), np.isfinite(distinct).sum(axis=0) >= COARSE
        sides, needs = [], np.zeros(groups.max() + 1)
        for sign, in_logs in ((-1, _stay_off_zero(values, middle, groups)), (1, least >= 0)):
            in_logs = in_logs & (middle > 0)
            scaled, centre = (
                sign * np.where(in_logs, np.log(np.maximum(x, 1e-300)), x) for x in (values, middle)
            )
            top, holder, needed = _tail(scaled, centre, groups)
            np.maximum.at(needs, holder[is_fine], needed[is_fine])
            sides.append((sign, in_logs, top, top - centre))
        level = min(1, (1 - FALSE_ALARMS) * (1 + 1 / len(needs)))
        margin = max(LEAST_MARGIN, np.quantile(needs, level, method="inverted_cdf"))
        limits = []
        for (sign, in_logs, top, reach), extreme in zip(sides, (least, greatest), strict=True):
            limit = sign * (top + margin * reach)
            limit = np.where(in_logs, np.exp(limit.clip(-MOST_LOG_LIMIT, MOST_LOG_LIMIT)), limit)
            limits.append(
                np.where(is_fine, limit, extreme + sign * COARSE_MARGIN * (greatest - least))
            )
        scales = rounding_scales(values)
        lower, upper = rounded_below(limits[0], scales), rounded_above(limits[1], scales)
        moments = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
        mean, spread = np.where(is_describable(values, groups), moments, np.nan)
        return cls(*outer_range(values, groups), mean, spread, lower, upper)

    def withholding(self, columns: Array) -> Self:
        """Return the ranges with nothing about the marked columns, in which any value passes."""
        blanks = (-np.inf, np.inf, np.nan, np.nan, -np.inf, np.inf)
        return type(self)(*(np.where(columns, x, y) for x, y in zip(blanks, self, strict=True)))

    def other_units(self, values: Array) -> Array:
        """Return the columns in which most new rows lie past all training rows, on one side."""
        counts = np.isfinite(values).sum(axis=0)
        below = ((values < self.least) & np.isfinite(values)).sum(axis=0)
        beyond = np.maximum(below, (values > self.greatest).sum(axis=0))
        return np.flatnonzero((counts >= FEWEST_ROWS) & (beyond > MOST_BEYOND * counts))

    def odd_values(self, values: Array) -> Array:
        """Mark the values that are unusual, as (N, p)."""
        is_new = (values < self.least) | (values > self.greatest)
        is_far = (values < self.lower_limit) | (values > self.upper_limit)
        # Among thousands of counts, one that is just past its range may well be 999.
        reach = (self.greatest - self.least) / 2
        is_clear = (values < self.least - reach) | (values > self.greatest + reach)
        return np.isfinite(values) & is_new & (is_far | (is_clear & np.isin(values, LONG_NINES)))

    def why_odd(self, j: int, value: float, name: str) -> str:
        least, greatest = self.least[j], self.greatest[j]
        if value in (*NINES, -1):
            guess = "; a code for a missing value?"
        elif any(least <= value * 10.0**k <= greatest for k in (-3, -2, -1, 1, 2, 3)):
            guess = "; a slipped decimal point, or another unit?"
        else:
            guess = ""
        return f"{name} is {value:g} (training rows: {least:g} to {greatest:g}{guess})"


MOST_REASONS = 3  # in one row's cell
UNTIL_CONVERTED = "No prediction can be trusted until it is converted."


def _joined(reasons: list[str]) -> str:
    more = [f"and {len(reasons) - MOST_REASONS:,} more"] if len(reasons) > MOST_REASONS else []
    return "; ".join([*reasons[:MOST_REASONS], *more])


@dataclass(frozen=True)
class Guards:
    """New rows beside the ranges of the training rows."""

    rows: NewRows
    ranges: Ranges
    values: Array  # on the ranges' scale, with NaN for what was not measured
    normalised_columns: Collection[int]
    lacks_scale: Array  # for each row, whether it could not be normalised

    @property
    def is_empty(self) -> Array:
        return np.asarray(np.isnan(self.rows.values).all(axis=1))

    def _name(self, j: int) -> str:
        return (
            f"normalised {self.rows.names[j]}"
            if j in self.normalised_columns
            else self.rows.names[j]
        )

    def reasons(self, rests_on: Collection[str] = ()) -> list[str]:
        """Say why each row is unlike the training rows, or nothing if it is not."""
        rows, by_row, is_empty = self.rows, defaultdict[int, list[str]](list), self.is_empty
        for feature in rows.features:
            kind = "rare or new" if feature.is_pooled else "new"
            for row, level in rows.unseen_levels.get(feature.name, {}).items():
                by_row[row].append(f"{feature.name} has the {kind} level {level!r}")
        for row in np.flatnonzero(is_empty).tolist():
            by_row[row] = by_row[row] or ["the row is empty"]
        for row in np.flatnonzero(self.lacks_scale & ~is_empty).tolist():
            by_row[row].append("its measurements can't be normalised, so none of them is used")
        for name in (name for name in rests_on if name in rows.names):
            is_lacking = np.isnan(rows.values[:, rows.names.index(name)]) & ~is_empty
            for row in {*np.flatnonzero(is_lacking).tolist()} - {*rows.unseen_levels.get(name, ())}:
                by_row[row].append(f"{name} is missing, and the answer rests on it")
        is_odd = self.ranges.odd_values(self.values)
        for j in self.ranges.other_units(self.values):
            is_odd[:, j] = False
            for row in np.flatnonzero(np.isfinite(self.values[:, j])).tolist():
                by_row[row].append(f"{rows.names[j]} seems to be in another unit")
        for row, j in np.argwhere(is_odd).tolist():
            by_row[row].append(self.ranges.why_odd(j, self.values[row, j], self._name(j)))
        return [_joined(by_row.get(row, [])) for row in range(len(self.values))]

    def unlike_cells(self) -> Array:
        """Mark each cell (N, p) that has an odd value, or a level that the model can't place."""
        is_unlike = self.ranges.odd_values(self.values)
        for feature in (feature for feature in self.rows.features if not feature.is_pooled):
            if unseen := self.rows.unseen_levels.get(feature.name):
                is_unlike[[*unseen], self.rows.names.index(feature.name)] = True
        is_unlike[np.ix_(self.lacks_scale, np.fromiter(self.normalised_columns, int))] = True
        return is_unlike

    def unit_finding(self) -> str | None:
        if not len(columns := self.ranges.other_units(self.values)):
            return None
        first, *others = (self.rows.names[j] for j in columns)
        more = f", and so do {listed(others)}" if others else ""
        return f"Column {first!r} seems to be in another unit{more}."

    def unit_warning(self) -> str | None:
        """Add the figures, which are for the table's owner."""
        if not (finding := self.unit_finding()):
            return None
        first = self.ranges.other_units(self.values)[0]
        median = medians(self.values[:, [first]])[0]
        scale = " after normalisation" if first in self.normalised_columns else ""
        return (
            f"{finding} Its median{scale} is {median:.3g}, and the training rows run from "
            f"{self.ranges.least[first]:g} to {self.ranges.greatest[first]:g}. {UNTIL_CONVERTED}"
        )
