"""An analyst's columns as numbers: which of them are features, and how categories are coded."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.errors import InputError
from ldrlab.io.columns import DRESSED_NUMBER, Column

MOST_LEVELS, FEWEST_GROUPS = 30, 8
NO_LEVEL = {"", "na", "n/a", "#n/a", "nan", "?"}  # "none" and "-" can be categories
GROUP_NAME = re.compile(
    r"(?i)(.*[_ .-])?(subject|subj|patient|participant|speaker|person|animal|donor|id)"
    r"[_ .-]?(id|no)?"
)


class Feature(NamedTuple):
    name: str
    levels: tuple[str, ...] = ()  # of a category

    @property
    def indicated(self) -> tuple[str, ...]:
        """The levels that get an indicator. Of two, the second says it all."""
        return self.levels[len(self.levels) == 2 :]

    @property
    def coded_names(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.indicated] or [self.name]

    def coded(self, column: Column) -> Array:
        """(N, k), with NaN for a missing value or an unknown level."""
        if not self.levels:
            if column.stray:
                raise InputError(f"column {self.name!r} {column.stray}")
            return column.values[:, None]
        texts = np.array(column.texts, dtype=object)[:, None]
        known = (texts == np.array(self.levels, dtype=object)).any(axis=1, keepdims=True)
        return np.where(known, texts == np.array(self.indicated, dtype=object), np.nan)


def levels_of(column: Column) -> list[str]:
    return sorted(text for text in set(column.texts or ()) if text.lower() not in NO_LEVEL)


def is_grouping(column: Column, labels: Array) -> bool:
    """Whether it seems to say which rows belong together: by its name, or by nesting in classes."""
    if not column.stray and (column.fault or (column.values % 1).any()):
        return False
    levels, codes = np.unique(column.texts or [], return_inverse=True)
    if not 2 < len(levels) <= len(labels) * 2 / 3:
        return False
    is_nested = len(np.unique(codes * (labels.max() + 1) + labels)) == len(levels)
    in_runs = np.count_nonzero(np.diff(codes)) == len(levels) - 1
    looks = len(levels) >= max(FEWEST_GROUPS, 2 * labels.max() + 2) and is_nested
    return bool(GROUP_NAME.fullmatch(column.name) or (looks and (column.stray or in_runs)))


def feature_of(column: Column, is_asked_for: bool) -> Feature | str:
    """The feature, or why the column is none. Text among numbers is an error."""
    rows, levels = len(column.texts or ()), levels_of(column)
    if not column.stray and not column.has_numbers:
        return "is empty"
    numbers = rows - column.faulty_rows
    if column.stray and (
        column.stray_rows <= numbers or DRESSED_NUMBER.fullmatch(column.word or "")
    ):
        raise InputError(
            f"column {column.name!r} {column.stray}. Mend such cells ({column.stray_rows:,} in "
            "all), empty them to have them filled in, or leave the column out with --exclude"
        )
    if len(levels) < 2:
        return "has one value only"
    if not column.stray:
        return (not is_asked_for and column.not_a_feature()) or Feature(column.name)
    if len(levels) > min(MOST_LEVELS, rows / 2):
        return f"holds {len(levels):,} different texts, too many for categories"
    return Feature(column.name, tuple(levels))


def listed(names: Sequence[object], most: int = 6) -> str:
    shown = ", ".join(map(repr, names[:most]))
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown
