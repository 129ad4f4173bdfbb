"""An analyst's columns as numbers: which of them are features, and how categories are coded."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ldrlab.core.disclosure import FEWEST_SUBJECTS, MOST_NAMED_LEVELS
from ldrlab.core.linalg import Array
from ldrlab.tables.column_names import are_dates
from ldrlab.tables.columns import Column
from ldrlab.tables.numbers import MOST_GRADES, missing_codes_in, plain_number
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, listed

NO_LEVEL = {"", "na", "n/a", "#n/a", "nan", "?"}  # "none" and "-" can be categories
TRUTHS = {"true": 1.0, "false": 0.0}
OTHER = "other"  # the level that rare ones are pooled into
IDENTIFIES = "has one value for each subject, as an identifier does"
DATES = "holds dates or times"
MOST_MISSING = 0.8  # of a feature; beyond it, a model would see little but imputed values
BEGINS_AS_A_NUMBER = re.compile(r"\W{0,2}\d")
DRESSED_NUMBER = re.compile(r"\W*\d+([.,]\d+)?\W*")
BAND = re.compile(r"\W*\d+([.,]\d+)? ?(-|–|to|,) ?\d+([.,]\d+)?\D*")
GRADE = re.compile(r"\d{1,2} ?([A-Za-z]{1,2}\d?|\+|-\d{1,2}|more)|[A-Za-z]{1,3}\d?|more")


class MixedColumnError(InputError):
    """A column has text among its numbers."""


def _meaning(text: str) -> str | float:
    """Return what programs agree on, however they spell it: 1 and 1.0, or TRUE and True."""
    number = TRUTHS.get(text.lower(), plain_number(text))
    return number if abs(number) < 1e15 else text  # longer codes lose digits as numbers


class Feature(NamedTuple):
    name: str
    levels: tuple[str, ...] = ()  # of a category
    is_pooled: bool = False  # whether OTHER stands for every level that is not named
    unit: str = ""  # that followed its numbers in training
    may_be_named: bool = False  # whether its levels may be named in a file that is sent
    missing_codes: tuple[float, ...] = ()  # such as 999, which stood for a gap in training

    @property
    def indicated(self) -> tuple[str, ...]:
        """Return the levels that get a column of 0 and 1. Of two levels, the second says it all."""
        return self.levels[1:] if len(self.levels) == 2 else self.levels

    @property
    def coded_names(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.indicated] or [self.name]

    def named_levels(self, texts: Iterable[str]) -> list[str | None]:
        """Return the level that each cell spells, or None if it is missing or none of these."""
        texts = list(texts)
        by_meaning = {_meaning(level): level for level in reversed(self.levels)}
        # Letter case counts only where it tells two levels apart.
        times = Counter(level.casefold() for level in self.levels)
        by_letters = {x.casefold(): x for x in self.levels if times[x.casefold()] == 1}
        known = {x: by_meaning.get(_meaning(x)) or by_letters.get(x.casefold()) for x in set(texts)}
        known |= {level: level for level in self.levels}
        return [known[text] for text in texts]

    def levels_in(self, column: Column) -> list[str | None]:
        """Return each row's level, with rare and unknown ones pooled if this feature pools them."""
        levels = self.named_levels(column.texts)
        if not self.is_pooled:
            return levels
        pairs = zip(levels, column.texts, strict=True)
        return [level or (OTHER if is_level(text, column) else None) for level, text in pairs]

    def coded(self, column: Column) -> Array:
        """Return the coded columns (N, k), with NaN for a missing value or an unknown level."""
        if self.levels:
            place_of = {level: place for place, level in enumerate(self.levels)}
            places = np.array([[place_of.get(x or "", -1)] for x in self.levels_in(column)])
            indicated = np.arange(len(self.levels))[-len(self.indicated) :]
            return np.where(places >= 0, places == indicated, np.nan)
        if self.unit and column.units and column.units[0].casefold() != self.unit.casefold():
            raise InputError(
                f"column {self.name!r} is in {column.units[0]!r}, and the model needs "
                f"{self.unit!r}; convert it"
            )
        column.check_readable()
        if not column.stray:
            values = column.values[:, None]
            return (
                np.where(np.isin(values, self.missing_codes), np.nan, values)
                if self.missing_codes
                else values
            )
        truths = np.array([TRUTHS.get(text.lower(), math.nan) for text in column.texts])
        if np.isfinite(truths).sum() < column.stray_rows:
            raise InputError(f"column {self.name!r} {column.stray}")
        return np.where(np.isfinite(truths), truths, column.values)[:, None]


def owners(features: list[Feature]) -> Array:
    """Return the place of each coded column's feature."""
    return np.repeat(np.arange(len(features)), [len(f.indicated) or 1 for f in features])


def is_level(text: str, column: Column) -> bool:
    """Say whether the text is a level. NA is none, unless the file declares it to be one."""
    return text.lower() not in NO_LEVEL or (bool(text) and text in (column.declared_levels or ()))


def levels_of(column: Column) -> list[str]:
    """Return the sorted levels. Of two spellings of one level, the commoner stands for both."""
    spellings = Counter(text for text in column.texts if is_level(text, column))
    rarest_first = sorted(spellings, key=lambda text: (spellings[text], text))
    return sorted({_meaning(text): text for text in rarest_first}.values())


def _has_grades(column: Column) -> bool:
    """Say whether it is a few small whole numbers with some such as 4a among them."""
    levels = levels_of(column)
    is_grade = (re.fullmatch(r"\d{1,2}", level) or GRADE.fullmatch(level) for level in levels)
    return len(levels) <= MOST_GRADES and all(is_grade)


def level_numbers(column: Column) -> Array:
    """Return a number for each row, which rows with the same cell share.

    They rise with its value.
    """
    cells = np.array(column.texts) if column.stray else column.values
    return np.unique(cells, return_inverse=True)[1]


def _holders(feature: Feature, column: Column, subjects: Array) -> Counter[str | None]:
    """Count the subjects that have each level."""
    pairs = {*zip(feature.levels_in(column), subjects.tolist(), strict=True)}
    return Counter(level for level, _ in pairs)


def pooled_category(column: Column, subjects: Array) -> Feature:
    """Return the column as a category that names only the levels which enough subjects have."""
    every = Feature(column.name, tuple(levels_of(column)))
    holders = _holders(every, column, subjects)
    common = [level for level in every.levels if holders[level] >= FEWEST_SUBJECTS]
    if len(common) == len(every.levels):
        return every
    return Feature(column.name, (*(x for x in common if x != OTHER), OTHER), is_pooled=True)


def may_be_named(feature: Feature, column: Column, subjects: Array, is_category: bool) -> bool:
    """Say whether a file that is sent may name the levels. `is_category` is the user's word."""
    holders = _holders(feature, column, subjects)
    are_common = all(holders[x] >= FEWEST_SUBJECTS for x in feature.levels if x != OTHER)
    return are_common and (is_category or len(levels_of(column)) <= MOST_NAMED_LEVELS)


def _category(column: Column, subjects: Array | None) -> Feature | str:
    levels = levels_of(column)
    if len(levels) < 2:
        return "has one value only" if levels else "is empty"
    if are_dates(levels):
        return DATES
    if subjects is None:
        if len(levels) > min(limits.LEVELS, column.rows / 2):
            return f"holds {len(levels):,} different texts, too many for categories"
        return Feature(column.name, tuple(levels))
    feature = pooled_category(column, subjects)
    is_pool_small = _holders(feature, column, subjects)[OTHER] < FEWEST_SUBJECTS
    if feature.is_pooled and is_pool_small and len(feature.levels) > 2:
        # Its rows would be those with none of the other indicators, so they count as missing.
        return Feature(column.name, feature.levels[:-1])
    if len(feature.levels) > 1:
        return feature
    if len(levels) == subjects.max() + 1:
        return IDENTIFIES
    return f"holds {len(levels):,} different texts, none of them of {FEWEST_SUBJECTS} subjects"


def _refuse_unread_numbers(column: Column) -> None:
    """Refuse many texts that begin as numbers do, such as 28w+4 or (0.66), unless they are IDs."""
    levels = levels_of(column)
    unread = [x for x in levels if BEGINS_AS_A_NUMBER.match(x) and not BAND.fullmatch(x)]
    if len(unread) <= max(MOST_GRADES, len(levels) / 2) or are_dates(levels):
        return
    are_ids = column.is_named_as_id or len(levels) == column.rows
    if not are_ids or all(map(DRESSED_NUMBER.fullmatch, unread)):
        raise MixedColumnError(
            f"column {column.name!r} {column.stray}, and {len(unread):,} different texts that "
            "begin as numbers do. Write them as plain numbers, or leave the column out with "
            "--exclude. If it names subjects, give it as --group"
        )


def feature_of(
    column: Column, is_asked_for: bool, is_category: bool = False, subjects: Array | None = None
) -> Feature | str:
    """Return the feature, or why the column is none. Text among measurements is an error.

    `is_category` is the user's word for it. Given each row's subject, rare levels are pooled.
    """
    if column.is_annotation and not (is_asked_for or is_category):
        return "describes the rows, and is no feature"
    if is_category or column.is_category:
        return _category(column, subjects)
    if column.missing_rows == column.rows:
        return "is empty"
    column.check_readable()
    if not column.measured_rows or column.stray_rows > column.measured_rows + column.censored_rows:
        _refuse_unread_numbers(column)
        return _category(column, subjects)
    if not column.stray:
        values = column.values
        if np.fmin.reduce(values) == np.fmax.reduce(values):
            return "has one value only"
        codes = () if column.has_own_codes else missing_codes_in(values)
        feature = Feature(column.name, unit="".join(column.units), missing_codes=codes)
        return (not is_asked_for and column.id_reason()) or feature
    if column.is_named_as_id and not is_asked_for and len(set(column.texts)) > column.rows / 2:
        return "looks like an ID"
    if not _has_grades(column):
        measured = column.values[np.isfinite(column.values)]
        raise MixedColumnError(
            f"column {column.name!r} {column.stray}. If such cells ({column.stray_rows:,} in all) "
            f"mean beyond the limit of detection, write that limit, as in >{measured.max():g} or "
            f"<{measured.min():g}; imputing them would hide the extremes. Otherwise mend them, "
            "have them imputed by naming their text with --missing, or leave the column out with "
            "--exclude"
        )
    return _category(column, subjects)


def code_notes(features: Iterable[Feature]) -> list[str]:
    coded = [feature for feature in features if feature.missing_codes]
    codes = ", ".join(f"{x:.0f}" for x in sorted({x for y in coded for x in y.missing_codes}))
    note = (
        f"Read {codes} as missing in {listed([x.name for x in coded])}, where such a number is "
        "repeated and lies far from the other values. If it is a measurement, give --missing NA."
    )
    return [note] if coded else []
