"""Find which rows are alike, and whether a column or the file's order brings them together."""

import itertools
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from ldrlab.analysis.data.cohort import Cohort
from ldrlab.core.columns import distinct_counts, mid_ranks
from ldrlab.core.linalg import Array, spreads
from ldrlab.core.rows import class_means
from ldrlab.tables.columns import Column
from ldrlab.tables.features import level_numbers
from ldrlab.tables.preprocessing import with_medians
from ldrlab.tables.schema import COUNTER, SubjectRule, are_many_and_small, counts_rounds, numbered
from ldrlab.utils.errors import counted, flag

LEVEL = 0.001  # the chance with which a check's test may accuse a table that has no such fault
LEAST_EXCESS = 0.2  # of neighbours that are mates, for a grouping to be worth a cross-validation
MOST_ROWS = 1000  # whose nearest neighbour is sought; it may be any row of the table
TIE_BREAK = 1e-3  # noise on ranks of variance 1. Without it a tie would go to the earliest row


class Closeness(NamedTuple):
    """How often a row's nearest neighbour is its mate, beside how often chance would have it so."""

    rows: int
    observed: float
    expected: float

    @classmethod
    def of(cls, is_mate: Array, chances: Array) -> "Closeness":
        could_be = (chances > 0) & (chances < 1)
        return cls(int(could_be.sum()), is_mate[could_be].sum(), chances[could_be].sum())

    @property
    def excess(self) -> float:
        """Return 0 for chance, and 1 if every neighbour is a mate."""
        return (self.observed - self.expected) / (self.rows - self.expected) if self.rows else 0

    @property
    def lift(self) -> float:
        return self.observed / self.expected if self.rows else 1

    @property
    def p_value(self) -> float:
        """Test the sharing against chance.

        Neighbours are often mutual, so two rows count as one trial.
        """
        if self.observed < 2:
            return 1
        return float(
            bdtrc(int(self.observed / 2) - 1, (self.rows + 1) // 2, self.expected / self.rows)
        )


def standard_ranks(cohort: Cohort, content_order: Array) -> Array:
    """Return ranks that are centred in each class, to show how rows differ from their kind."""
    ranks = mid_ranks(with_medians(cohort.values))
    ranks /= spreads(ranks)
    ranks -= class_means(ranks, cohort.labels)[cohort.labels]
    columns = np.argsort(np.array(cohort.names)[cohort.owners], kind="stable")
    noise = TIE_BREAK * np.random.default_rng(0).standard_normal(ranks.shape)
    ranks[np.ix_(content_order, columns)] += noise  # the same for any order of the file
    return ranks


def squared_distances(some: Array, every: Array) -> Array:
    """Return squared distances, less a constant for each of `some`, which keeps their order."""
    return np.vecdot(every, every) - 2 * some @ every.T


class Neighbours:
    def __init__(self, cohort: Cohort, content_order: Array) -> None:
        self._cohort, self.ranks = cohort, standard_ranks(cohort, content_order)
        self.rows = np.random.default_rng(0).permutation(content_order)[:MOST_ROWS]
        self._nearest: dict[frozenset[str], Array] = {}

    @cached_property
    def _distances(self) -> Array:
        distances, groups = (
            squared_distances(self.ranks[self.rows], self.ranks),
            self._cohort.groups,
        )
        distances[groups[self.rows, None] == groups] = np.inf  # these are kept together already
        return distances

    def nearest(self, without: Collection[str]) -> Array:
        """Return each sampled row's nearest neighbour in another group, by the other features."""
        if (key := frozenset(without) & frozenset(self._cohort.names)) not in self._nearest:
            left_out = self.ranks[:, self._cohort.columns_of(key)]
            if left_out.shape == self.ranks.shape:  # then chance picks them, and nothing is found
                noise = np.random.default_rng(0).random(self._distances.shape)
                distances = np.where(np.isinf(self._distances), np.inf, noise)
            else:
                distances = self._distances - squared_distances(left_out[self.rows], left_out)
            self._nearest[key] = distances.argmin(axis=1)
        return self._nearest[key]

    def sharing(self, numbers: Array, without: Collection[str] = (), step: int = 0) -> Closeness:
        """Say whether neighbours share their number; or with a `step`, have numbers that far apart.

        Chance is reckoned within the neighbour's class, so a mere tie to the label finds nothing.
        """
        labels, rows, apart = self._cohort.labels, self.rows, self._cohort.groups
        nearest = self.nearest(without)
        of_class = labels[nearest]
        cells = np.zeros((numbers.max() + 1 + step, len(self._cohort.classes)))
        np.add.at(cells, (numbers, labels), 1)
        barred = np.zeros((apart.max() + 1, cells.shape[1]))
        np.add.at(barred, (apart, labels), 1)
        barred = barred[apart[rows], of_class]
        if step:  # an index of −1 finds the empty last row
            mates = sum(cells[numbers[rows] + side, of_class] for side in (-step, step))
        else:
            mates = cells[numbers[rows], of_class] - barred
        chances = mates / np.maximum(cells.sum(axis=0)[of_class] - barred, 1)
        return Closeness.of(np.abs(numbers[nearest] - numbers[rows]) == step, chances)

    def is_a_scale(self, numbers: Array, name: str) -> bool:
        """Say whether the next number is nearly as alike as the same one, unlike with IDs."""
        same, next_one = (self.sharing(numbers, [name], step=step) for step in (0, 1))
        return same.lift < 4 * max(next_one.lift, 1 / 2) or next_one.excess > same.excess / 3


# Whether rows that are next to each other in the file are alike, and where such runs end.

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


# Ways in which a table's columns might group its rows, and those whose rows are alike.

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
