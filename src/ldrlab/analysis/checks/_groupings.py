"""Ways in which a table's columns might group its rows, and those whose rows are alike."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ldrlab.analysis.checks._likeness import Neighbours
from ldrlab.analysis.data.cohort import Cohort
from ldrlab.core.columns import distinct_counts
from ldrlab.core.linalg import Array
from ldrlab.tables.columns import Column
from ldrlab.tables.features import level_numbers
from ldrlab.tables.subjects import COUNTER, SubjectRule, are_many_and_small, counts_rounds, numbered
from ldrlab.utils.errors import counted, flag

LEVEL = 0.001  # the chance with which a check's test may accuse a table that has no such fault
LEAST_EXCESS = 0.2  # of neighbours that are mates, for a grouping to be worth a cross-validation
FIELD = re.compile(r"\d+|[^\W\d_]+")  # a run of digits, or of letters
MOST_FIELDS = 8
UNEXPLAINED = 0.2  # the share of an indicator's variance that may be left within groups that fix it
MOST_TESTED = 8  # numeric features of each sort, since the neighbours are found anew without each


class Grouping(NamedTuple):
    column: str
    numbers: Array  # each row's group
    rows_that: str  # completes "Rows that …"
    is_derived: bool = False  # so --group could not name it

    @property
    def size(self) -> int:
        """Return the number of groups."""
        return int(self.numbers.max() + 1)

    def advice(self, name_of_flag: str) -> str:
        if self.is_derived:
            return f"put them in a column, and name it with --{name_of_flag}"
        return f"give {flag(name_of_flag, self.column)}"


def whole_column(column: Column) -> Grouping:
    return Grouping(column.name, numbered(column.names), SubjectRule(column.name).rows_that)


def _pieces(text: str) -> dict[tuple[int, int], str]:
    """Return each field of an ID, and each run of fields from its start or to its end."""
    spans = [field.span() for field in FIELD.finditer(text)][:MOST_FIELDS]
    pieces = {(0, -k): text[: spans[-k - 1][1]] for k in range(1, len(spans))}
    pieces |= {(0, k): text[: spans[k - 1][1]] for k in range(1, len(spans) + 1)}
    pieces |= {(k, 0): text[spans[k][0] :] for k in range(1, len(spans))}
    return pieces | {(k, k + 1): text[slice(*spans[k])] for k in range(1, len(spans))}


def _place_of(piece: tuple[int, int]) -> str:
    """Describe one of `_pieces` by its place, since a warning may quote no ID."""
    start, end = piece
    if end < 0:
        return f"all but its last {counted(-end, 'run')} of letters or digits"
    if start == 0:
        return f"its first {counted(end, 'run')} of letters or digits"
    return f"its run {start + 1} of letters or digits{' and what follows' * (end == 0)}"


def _id_parts(column: Column) -> Iterator[Grouping]:
    """Yield the groupings by a part of an ID, such as S01 of rec_S01_1, or plate2 of plate2_A07."""
    names, seen = column.names, {numbered(column.names).tobytes()}
    by_row = [*map(_pieces, names)]
    for key in dict.fromkeys(key for pieces in by_row for key in pieces):
        parts = [pieces.get(key, name) for pieces, name in zip(by_row, names, strict=True)]
        if (numbers := numbered(parts)).tobytes() not in seen:
            seen.add(numbers.tobytes())
            how = f"share a part of {column.name!r} ({_place_of(key)})"
            yield Grouping(column.name, numbers, how, is_derived=True)


def _groupings(column: Column, is_feature: bool) -> Iterator[Grouping]:
    yield whole_column(column)
    if counts_rounds(column):
        rule = SubjectRule(column.name, COUNTER)
        yield Grouping(column.name, rule.groups(column), rule.rows_that, is_derived=True)
    if column.stray and not is_feature:
        yield from _id_parts(column)


def _likeliest_codes(cohort: Cohort, neighbours: Neighbours) -> set[str]:
    """Return the features of whole numbers that neighbours most often share, or that most often
    count.
    """
    is_number = np.array([not feature.levels for feature in cohort.features])[cohort.owners]
    columns = np.flatnonzero(is_number & ~(np.nan_to_num(cohort.values, neginf=0) % 1).any(axis=0))
    values, rows, nearest = cohort.values[:, columns], neighbours.rows, neighbours.nearest(())
    shared, by_chance = ((values[rows] == values[x]).mean(axis=0) for x in (nearest, nearest[::-1]))
    counting = (values[1:] == values[:-1] + 1).mean(axis=0)
    best = [*np.argsort(by_chance - shared)[:MOST_TESTED], *np.argsort(-counting)[:MOST_TESTED]]
    return {cohort.names[place] for place in cohort.owners[columns[best]]}


def implied_features(grouping: Grouping, cohort: Cohort) -> list[str]:
    """Return the indicators that the groups nearly fix, as a title fixes a sex.

    Rows are bound to be alike in those, which says nothing of a batch or a subject.
    """
    columns = np.flatnonzero(distinct_counts(cohort.values) == 2)
    is_high = cohort.values[:, columns] == np.nanmax(cohort.values[:, columns], axis=0)
    sums = np.zeros((grouping.size, len(columns)))
    np.add.at(sums, grouping.numbers, is_high)
    sizes, total = np.bincount(grouping.numbers)[:, None], is_high.sum(axis=0)
    within = (sums * (1 - sums / sizes)).sum(axis=0)
    is_implied = within < UNEXPLAINED * total * (1 - total / len(is_high))
    return [cohort.names[place] for place in cohort.owners[columns[is_implied]]]


def alike_groupings(
    columns: list[Column], cohort: Cohort, neighbours: Neighbours
) -> list[Grouping]:
    """Return the groupings whose rows are one another's nearest neighbours, the clearest first."""
    features, codes = set(cohort.names), _likeliest_codes(cohort, neighbours)
    codes |= {feature.name for feature in cohort.features if feature.levels}
    candidates = [
        (grouping, column)
        for column in columns
        if column.name in codes
        or (column.name not in features and (column.stray or column.is_whole))
        for grouping in _groupings(column, column.name in features)
        if 1 < grouping.size < column.rows
    ]
    alike = []
    for grouping, column in candidates:
        # With the column among the features, its rows can only seem more alike than without it.
        if neighbours.sharing(grouping.numbers).excess < LEAST_EXCESS:
            continue
        implied = [] if are_many_and_small(grouping.numbers) else implied_features(grouping, cohort)
        closeness = neighbours.sharing(grouping.numbers, without=[column.name, *implied])
        if closeness.excess < LEAST_EXCESS or closeness.p_value >= LEVEL / len(candidates):
            continue
        is_plain_number = column.name in features and not (column.stray or grouping.is_derived)
        if not (is_plain_number and neighbours.is_a_scale(level_numbers(column), column.name)):
            alike.append((closeness.p_value, -closeness.lift, grouping))
    return [grouping for *_, grouping in sorted(alike, key=lambda ranked: ranked[:2])]
