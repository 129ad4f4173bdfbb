"""An analyst's columns as numbers: which of them are features, and how categories are coded."""

import math
import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from ldrlab import limits
from ldrlab.core.linalg import Array
from ldrlab.errors import InputError
from ldrlab.tables.columns import Column
from ldrlab.tables.numbers import plain_number

NO_LEVEL = {"", "na", "n/a", "#n/a", "nan", "?"}  # "none" and "-" can be categories
TRUTHS = {"true": 1.0, "false": 0.0}
MOST_GRADES = 12
MOST_MISSING = 0.8  # of a feature; beyond it, a model would see little but imputed values
GRADE = re.compile(r"\d{1,2} ?([A-Za-z]{1,2}\d?|\+|-\d{1,2}|more)|[A-Za-z]{1,3}\d?|more")


class MixedColumnError(InputError):
    """A column has text among its numbers."""


def _meaning(text: str) -> str | float:
    """What programs agree on, however they spell it: 1 and 1.0, or TRUE and True."""
    number = TRUTHS.get(text.lower(), plain_number(text))
    return number if abs(number) < 1e15 else text  # longer codes lose digits as numbers


class Feature(NamedTuple):
    name: str
    levels: tuple[str, ...] = ()  # of a category

    @property
    def indicated(self) -> tuple[str, ...]:
        """The levels that get a column of 0 and 1. Of two levels, the second says it all."""
        return self.levels[1:] if len(self.levels) == 2 else self.levels

    @property
    def coded_names(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.indicated] or [self.name]

    def level(self, text: str) -> str | None:
        """The level that a cell stands for; None if it is missing, or is none of these."""
        if text in self.levels:
            return text
        return next((level for level in self.levels if _meaning(level) == _meaning(text)), None)

    def levels_in(self, column: Column) -> list[str | None]:
        texts = column.texts
        known = {text: self.level(text) for text in set(texts)}
        return [known[text] for text in texts]

    def coded(self, column: Column) -> Array:
        """(N, k), with NaN for a missing value or an unknown level."""
        if self.levels:
            levels = np.array(self.levels_in(column), dtype=object)[:, None]
            is_known = (levels == np.array(self.levels, dtype=object)).any(axis=1, keepdims=True)
            return np.where(is_known, levels == np.array(self.indicated, dtype=object), np.nan)
        column.check_readable()
        if not column.stray:
            return column.values[:, None]
        truths = np.array([TRUTHS.get(text.lower(), math.nan) for text in column.texts])
        if np.isfinite(truths).sum() < column.stray_rows:
            raise InputError(f"column {self.name!r} {column.stray}")
        return np.where(np.isfinite(truths), truths, column.values)[:, None]


def owners(features: list[Feature]) -> Array:
    """For each coded column, the place of its feature."""
    return np.repeat(np.arange(len(features)), [len(f.indicated) or 1 for f in features])


def is_level(text: str, column: Column) -> bool:
    """NA is none, unless the file declares it to be one."""
    return text.lower() not in NO_LEVEL or (bool(text) and text in (column.declared_levels or ()))


def levels_of(column: Column) -> list[str]:
    """Sorted. Of two spellings of one level, the commoner stands for both."""
    spellings = Counter(text for text in column.texts if is_level(text, column))
    rarest_first = sorted(spellings, key=lambda text: (spellings[text], text))
    return sorted({_meaning(text): text for text in rarest_first}.values())


def _has_grades(column: Column) -> bool:
    """Whether it is a few small whole numbers with some such as 4a among them."""
    levels = levels_of(column)
    is_grade = (re.fullmatch(r"\d{1,2}", level) or GRADE.fullmatch(level) for level in levels)
    return len(levels) <= MOST_GRADES and all(is_grade)


def level_numbers(column: Column) -> Array:
    """A number for each row, which rows with the same cell share. They rise with its value."""
    cells = np.array(column.texts) if column.stray else column.values
    return np.unique(cells, return_inverse=True)[1]


def _category(column: Column) -> Feature | str:
    levels = levels_of(column)
    if len(levels) < 2:
        return "has one value only" if levels else "is empty"
    if len(levels) > min(limits.LEVELS, column.rows / 2):
        return f"holds {len(levels):,} different texts, too many for categories"
    return Feature(column.name, tuple(levels))


def feature_of(column: Column, is_asked_for: bool, is_category: bool = False) -> Feature | str:
    """The feature, or why the column is none. Text among measurements is an error.

    `is_category` is the user's word for it.
    """
    if column.is_annotation and not (is_asked_for or is_category):
        return "describes the rows, and is no feature"
    if is_category or column.is_category:
        return _category(column)
    if column.missing_rows == column.rows:
        return "is empty"
    column.check_readable()
    if not column.measured_rows or column.stray_rows > column.measured_rows + column.censored_rows:
        return _category(column)
    if not column.stray:
        values = column.values
        if np.fmin.reduce(values) == np.fmax.reduce(values):
            return "has one value only"
        return (not is_asked_for and column.id_reason()) or Feature(column.name)
    if column.is_named_as_id and not is_asked_for and len(set(column.texts)) > column.rows / 2:
        return "looks like an ID"
    if not _has_grades(column):
        raise MixedColumnError(
            f"column {column.name!r} {column.stray}. Mend such cells ({column.stray_rows:,} "
            "in all), have them imputed by naming their text with --missing, or leave the "
            "column out with --exclude"
        )
    return _category(column)
