"""Rank the methods over all populations at one n, and test which of them differ.

Mean ranks only describe. A test of two methods' mean ranks depends on which others were run, so
pairs are tested by their own errors (Benavoli, Corani and Mangili 2016).
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.rank_tests import friedman, holm, ranks, wilcoxon
from ldrlab.reporting.csv_file import Row, grouped, read_csv
from ldrlab.reporting.typeset import write_typeset
from ldrlab.study.results.error_rates import ROUNDING
from ldrlab.study.results.headline import headline_rows
from ldrlab.study.results.table_layout import (
    NO_RESULT,
    Notes,
    TableRow,
    headings,
    in_order,
    write_table,
)
from ldrlab.study.study import Study
from ldrlab.utils.errors import counted

LEVEL = 0.05
MOST_TESTED = 60  # of the leading contenders; the correction still counts every pair


class Pair(NamedTuple):
    ahead: TableRow  # by mean rank
    behind: TableRow
    wins: int
    losses: int
    p_value: float
    adjusted_p: float
    differs: bool


def _ranked(errors: Array) -> Array:
    return np.array([ranks(of_unit, ROUNDING) for of_unit in errors])


@dataclass(frozen=True)
class Ranking:
    n: str
    contenders: list[TableRow]  # those with a result for every population
    errors: Mapping[str, Array]  # theirs, by population
    left_out: Mapping[TableRow, str]  # with a population in which each has none
    reference: str | None = None  # the method or baseline that every other is tested against
    baselines: tuple[str, ...] = ()

    @cached_property
    def mean_ranks(self) -> dict[TableRow, float]:
        """Return the mean ranks, the best first."""
        means = _ranked(self.units).mean(axis=0).tolist()
        return dict(sorted(zip(self.contenders, means, strict=True), key=lambda own: own[1]))

    @cached_property
    def units(self) -> Array:
        """Return the errors that are ranked and tested.

        A sweep's points are related, and count once.
        """
        by_file: dict[str, list[Array]] = {}
        for population, errors in self.errors.items():
            by_file.setdefault(population.partition("+")[0], []).append(errors)
        return np.array([np.mean(points, axis=0) for points in by_file.values()])

    @cached_property
    def friedman_p(self) -> float | None:
        return friedman(_ranked(self.units)) if min(self.units.shape) > 1 else None

    def is_reference(self, contender: TableRow) -> bool:
        is_baseline = contender.classifier in self.baselines
        return self.reference == (contender.classifier if is_baseline else contender.method)

    @cached_property
    def _planned(self) -> list[tuple[TableRow, TableRow]]:
        """Pair the reference with each rival, at the same r where both have a fixed one."""
        return [
            (a, b)
            for a, b in combinations(self.mean_ranks, 2)
            if self.is_reference(a) != self.is_reference(b)
            and (a.r == b.r or not (a.r.isdecimal() and b.r.isdecimal()))
        ]

    @property
    def family(self) -> int:
        """Return how many tests Holm's correction allows for."""
        return len(self._planned) if self.reference else math.comb(len(self.contenders), 2)

    @cached_property
    def pairs(self) -> list[Pair]:
        if self.friedman_p is None or not self.family:
            return []
        columns = dict(zip(self.contenders, self.units.T, strict=True))
        leading = [*self.mean_ranks][:MOST_TESTED]
        pairs = self._planned if self.reference else list(combinations(leading, 2))
        gaps = np.array([columns[b] - columns[a] for a, b in pairs])
        p_values = np.array([wilcoxon(gap, ROUNDING) for gap in gaps])
        adjusted = holm(p_values, self.family)
        parts = (gaps > ROUNDING).sum(axis=1), (gaps < -ROUNDING).sum(axis=1), p_values, adjusted
        # Planned tests need no test of all the methods before them.
        differs = np.maximum(adjusted, 0 if self.reference else self.friedman_p) < LEVEL
        rest = zip(*(part.tolist() for part in (*parts, differs)), strict=True)
        return [Pair(*pair, *test) for pair, test in zip(pairs, rest, strict=True)]

    @property
    def differing(self) -> set[TableRow]:
        """Return the contenders that the tests tell from the reference, or else from the
        first-ranked.
        """
        if self.reference:
            sides = (contender for pair in self.pairs if pair.differs for contender in pair[:2])
            return {contender for contender in sides if not self.is_reference(contender)}
        first = next(iter(self.mean_ranks))
        return {pair.behind for pair in self.pairs if pair.ahead == first and pair.differs}

    @property
    def why_untestable(self) -> str | None:
        """Return a sentence, if there are too few units for any pair to be shown to differ."""
        if self.friedman_p is None:
            return "A test needs at least two methods, and populations from at least two files."
        if not (family := self.family):
            return "Nothing is tested, because the reference or all its rivals are not ranked."
        units = len(self.units)
        # The least p-value of the signed-rank test is 2 / 2^units.
        needed = math.floor(math.log2(2 * family / LEVEL)) + 1
        if units >= needed:
            return None
        sweeps = " (a sweep counts once)" if units < len(self.errors) else ""
        advice = "" if self.reference or family == 1 else " With `reference:` it takes fewer."
        return (
            f"With {units} independent populations{sweeps}, no pair could be shown to differ; "
            f"that takes {needed}.{advice}"
        )

    def absences(self, study: Study) -> list[str]:
        """Return a sentence for each that is not ranked."""
        lacking = [
            f"{contender.text(study)} has no result for {study.names.population(name)} "
            f"at n = {self.n}"
            for contender, name in self.left_out.items()
        ]
        unchosen = [
            f"No criterion chose r for {study.names.method(method)}"
            for method in study.unchosen_methods
        ]
        return [f"{reason}, so it is not ranked." for reason in lacking + unchosen]

    @property
    def verdict(self) -> str:
        """Say what the tests show, or that there are too few units for them to show anything."""
        overall = "" if self.friedman_p is None else f"Friedman's p is {self.friedman_p:.2g}. "
        differing = sum(pair.differs for pair in self.pairs)
        counted = f"At {LEVEL:.0%}, {differing:,} of the {len(self.pairs):,} tested pairs differ."
        return overall + (self.why_untestable or counted)


def rankings(
    results: list[Row], reference: str | None = None, baselines: tuple[str, ...] = ()
) -> Iterator[Ranking]:
    """Rank the headline rows, for each n that several populations have."""
    for n, rows in grouped(results, "n").items():
        errors = {
            population: {TableRow.of(row): float(row["epmc"]) for row in of_population}
            for population, of_population in grouped(rows, "population").items()
        }
        every = dict.fromkeys(map(TableRow.of, rows))
        shared = [
            contender
            for contender in every
            if all(contender in by_contender for by_contender in errors.values())
        ]
        if len(errors) > 1 and shared:
            arrays = {
                name: np.array([by_contender[contender] for contender in shared])
                for name, by_contender in errors.items()
            }
            lacking = {
                contender: name
                for name in reversed(errors)
                for contender in every
                if contender not in errors[name]
            }
            yield Ranking(n, shared, arrays, lacking, reference, baselines)


CAPTION = (
    "Mean rank of the expected error over the populations, with n training observations per class; "
    "1 is the least error, and a sweep counts once. A dagger marks what differs from {}, by "
    "Wilcoxon's signed-rank test with Holm's correction over {}."
)
ALL_PAIRS = "the first-ranked, which is picked with hindsight", "all pairs"


def _write_typeset(files: list[str], every: list[Ranking], study: Study) -> None:
    notes, texts = Notes(), []
    for ranking in every:
        differing = ranking.differing
        texts.append(
            {c: f"{rank:.2f}{'†' * (c in differing)}" for c, rank in ranking.mean_ranks.items()}
        )
        for contender, name in ranking.left_out.items():
            texts[-1][contender] = notes.mark(
                f"it has no result for {study.names.population(name)}"
            )
    rows = [
        [
            *c.words(study),
            *(by_contender.get(c) or notes.mark(NO_RESULT) for by_contender in texts),
        ]
        for c in in_order(
            (contender for by_contender in texts for contender in by_contender), study
        )
    ]
    header = [
        *headings(study),
        *(f"n = {x.n}, {counted(len(x.units), 'population')}" for x in every),
    ]
    against = (study.reference_label, "its rivals") if study.reference else ALL_PAIRS
    sentences = [
        CAPTION.format(*against),
        *dict.fromkeys(ranking.why_untestable for ranking in every if ranking.why_untestable),
        *(f"No criterion chose r for {study.names.method(x)}." for x in study.unchosen_methods),
    ]
    write_typeset(files, " ".join(sentences) + notes.text, header, rows, len(headings(study)))


def write_rank_tables(
    epmc: str,
    choice_of_r: list[str],
    mean_ranks: str,
    rank_tests: str,
    rank_table: list[str],
    study: Study,
) -> None:
    picks = [row for file in choice_of_r for row in read_csv(file)]
    headline = headline_rows(read_csv(epmc), picks, study)
    every = list(rankings(headline, study.reference, study.baseline_names))
    write_table(
        mean_ranks,
        ["method", "r", "classifier", "n", "mean_rank", "populations", "friedman_p"],
        (
            [*contender, ranking.n, rank, len(ranking.units), ranking.friedman_p]
            for ranking in every
            for contender, rank in ranking.mean_ranks.items()
        ),
        study.names,
    )
    contenders = [
        f"{side}{key}" for side in ("", "other_") for key in ("method", "r", "classifier")
    ]
    write_table(
        rank_tests,
        ["n", *contenders, *Pair._fields[2:]],
        (
            [ranking.n, *pair.ahead, *pair.behind, *pair[2:]]
            for ranking in every
            for pair in ranking.pairs
        ),
        study.names,
    )
    _write_typeset(rank_table, every, study)
