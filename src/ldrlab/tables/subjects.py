"""Find the column that says which rows are of one subject, by the table's form alone.

How alike the rows are plays no part: rows of one occupation are alike too. The checks look at
that, and only advise.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ldrlab.core.folds import by_first_row
from ldrlab.core.linalg import Array
from ldrlab.tables.column_names import (
    ID_NAME,
    is_date,
    names_batches,
    names_personal_details,
    names_subjects,
    names_units,
    names_visits,
)
from ldrlab.tables.columns import Column
from ldrlab.tables.features import (
    NO_LEVEL,
    level_numbers,
)
from ldrlab.utils import limits

COLUMN, STEM, COUNTER = "column", "stem", "counter"
FEWEST_SUBJECTS = 6  # a column of fewer values could as well be a category
REGULAR = 0.7  # the share of subjects whose replicates or visits must be numbered as is usual
# A stem and a replicate, as in 309_1, S01-rep2 or m12a.
REPLICATE = re.compile(r"(.*[^\W_])[\W_]+([A-Za-z]*\d{1,2})\)?|(.*\d)[\W_]?([A-Za-z])")


def _stem_and_replicate(name: str) -> tuple[str, str]:
    if not (parts := REPLICATE.fullmatch(name)):
        return name, ""
    return parts[1] or parts[3], parts[2] or parts[4]


def numbered(names: list[str]) -> Array:
    """Return a number that rows with the same name share. A row with no name stands alone."""
    return by_first_row(
        np.array([f"\n{i}" if name.lower() in NO_LEVEL else name for i, name in enumerate(names)])
    )


def _round_starts(column: Column) -> Array:
    """Return the rows at which a counter starts again."""
    return np.diff(level_numbers(column), prepend=column.rows) <= 0


def counts_rounds(column: Column) -> bool:
    """Say whether it counts 1, 2, 3 and starts again."""
    numbers, starts = level_numbers(column), _round_starts(column)
    if column.missing_rows or not FEWEST_SUBJECTS <= starts.sum() <= len(starts) * REGULAR:
        return False
    steps = np.diff(numbers)[~starts[1:]]
    return bool(np.mean(numbers[starts] == 0) >= REGULAR and np.mean(steps == 1) >= REGULAR)


class SubjectRule(NamedTuple):
    """It is saved with the model, so that a later table's subjects are found in the same way."""

    column: str
    kind: str = COLUMN

    def names(self, column: Column) -> list[str]:
        """Return each row's subject. A counter names none."""
        if self.kind == STEM:
            return [_stem_and_replicate(name)[0] for name in column.names]
        return column.names if self.kind == COLUMN else []

    def groups(self, column: Column) -> Array:
        if self.kind == COUNTER:
            return _round_starts(column).cumsum() - 1
        return numbered(self.names(column))

    @property
    def rows_that(self) -> str:
        """Complete the words "Rows that …"."""
        return {
            COLUMN: f"share a value of {self.column!r}",
            STEM: f"share the stem of {self.column!r}",
            COUNTER: f"are in one round of the counter {self.column!r}",
        }[self.kind]


def are_many_and_small(groups: Array) -> bool:
    """Say whether they are as subjects are, and sites or categories are not: more groups than a
    group has rows.
    """
    count = groups.max() + 1
    return bool(count >= FEWEST_SUBJECTS and (count > limits.LEVELS or count**2 >= len(groups)))


def is_called_an_identifier(column: Column) -> bool:
    """Say whether its name says that it names subjects, and its values could."""
    name = column.name
    if not (names_subjects(name) or names_units(name) or ID_NAME.fullmatch(name)):
        return False
    distinct = {text for text in column.names if text.lower() not in NO_LEVEL}
    is_measured = not (column.stray or column.is_category) and np.nansum(column.values % 1) > 0
    if len(distinct) <= 2 or is_measured or names_batches(name):
        return False
    are_codes = all(any(map(str.isdigit, text)) for text in distinct)
    if names_subjects(name):
        return len(distinct) >= FEWEST_SUBJECTS or (are_codes and bool(column.stray))
    is_many = are_many_and_small(by_first_row(np.array(column.names))) and are_codes
    return is_many or len(distinct) > limits.LEVELS


def may_identify(name: str) -> bool:
    """Say whether a column of this name must keep its text for the schema to judge it."""
    return bool(
        names_subjects(name) or names_units(name) or ID_NAME.fullmatch(name) or names_visits(name)
    )


def holds_personal_details(column: Column) -> bool:
    """Say whether it is called a surname or the like, and has values enough for it."""
    is_text = bool(column.stray) and len(set(column.names)) >= FEWEST_SUBJECTS
    return is_text and names_personal_details(column.name)


def _has_replicates(column: Column) -> bool:
    """Say whether it is unique in each row, and made of a stem and a replicate's number."""
    if not column.stray:
        return False
    names = column.names
    if len(set(names)) < len(names) or all(map(is_date, names)):
        return False
    stems, replicates = zip(*map(_stem_and_replicate, names), strict=True)
    count, times = len(set(stems)), Counter(replicates)
    return (
        FEWEST_SUBJECTS <= count < len(names)
        and len(times) < count
        and max(times.values()) >= REGULAR * count
        and times[""] <= len(names) / 2
    )


def _candidates(columns: Mapping[str, Column]) -> Iterator[SubjectRule]:
    """Yield the rules that might give the subjects, the likeliest first."""
    named = [
        (not names_subjects(name), groups.max(), name, groups)
        for name, column in columns.items()
        if is_called_an_identifier(column)
        and (groups := numbered(column.names)).max() + 1 < column.rows
    ]
    named.sort(key=lambda candidate: candidate[:3])
    counters = [c for name, c in columns.items() if names_visits(name) and counts_rounds(c)]
    for *_, name, groups in named:
        for counter in counters:
            # Where each centre numbers its patients from 1, an ID has the same visit twice.
            rounds = SubjectRule(counter.name, COUNTER).groups(counter)
            if len({*zip(rounds, groups, strict=True)}) == rounds.max() + 1 > groups.max() + 1:
                yield SubjectRule(counter.name, COUNTER)
        yield SubjectRule(name)
    yield from (SubjectRule(name, STEM) for name, c in columns.items() if _has_replicates(c))
    yield from (SubjectRule(counter.name, COUNTER) for counter in counters)


def find_subjects(columns: Mapping[str, Column]) -> SubjectRule | None:
    return next(_candidates(columns), None)
