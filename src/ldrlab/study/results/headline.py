"""The results that lead a study. With `choose_r` they are the fair ones: one for each method."""

from typing import NamedTuple

from ldrlab.reporting.csv_file import Row, grouped, select
from ldrlab.study.keys import FULL
from ldrlab.study.results.error_rates import Difference, leader
from ldrlab.study.study import Study

CELL = ("population", "n", "method", "r", "classifier")


def headline_rows(epmc: list[Row], choice_of_r: list[Row], study: Study) -> list[Row]:
    """Return the fair contenders, like the rows of epmc.csv. A criterion's name stands as its r."""
    chosen = [
        rows[0] | {"r": rows[0]["criterion"]}
        for rows in grouped(
            choice_of_r, "population", "n", "method", "criterion", "classifier"
        ).values()
    ]
    return [row for row in epmc + chosen if study.is_headline(row["method"], row["r"])]


def _cell(row: Row) -> tuple[str, ...]:
    return tuple(row[key] for key in CELL)


class Matchup(NamedTuple):
    """One rule against another, on the samples that both finished."""

    gap: Difference  # the first's error less the other's
    errors: tuple[float, float]
    samples: int


class Pairs:
    """The rows of paired.csv."""

    def __init__(self, paired: list[Row]) -> None:
        self._pairs: dict[tuple[tuple[str, ...], ...], Matchup] = {}
        for row in paired:
            cell, gap, se = _cell(row), float(row["difference"]), float(row["se"])
            other, error = (
                (*cell[:2], *(row[f"other_{key}"] for key in CELL[2:])),
                float(row["shared_epmc"]),
            )
            count = int(row["replicates"])
            self._pairs[cell, other] = Matchup(Difference(gap, se), (error, error - gap), count)
            self._pairs[other, cell] = Matchup(Difference(-gap, se), (error - gap, error), count)

    def of(self, row: Row, other: Row) -> Matchup | None:
        return self._pairs.get((_cell(row), _cell(other)))

    def best(self, rows: list[Row]) -> Row:
        def excess(row: Row, other: Row) -> float:
            return pair.gap.mean if (pair := self.of(row, other)) else 0

        return leader(rows, lambda row: float(row["epmc"]), excess)


class Podium(NamedTuple):
    """One population and n."""

    winner: Row
    tied: list[Row]  # the contenders of any kind that can't be told from it
    other: Row | None  # the best of the other kind: a reduction, or a rule in full dimension
    lead: Matchup | None  # of the winner over that one


Podiums = dict[str, dict[str, Podium]]  # by population, and then by n


def podiums(headline: list[Row], pairs: Pairs) -> Podiums:
    by_population: Podiums = {}
    for (population, n), rows in grouped(headline, "population", "n").items():
        kinds = [row for row in rows if row["method"] != FULL], select(rows, method=FULL)
        bests = [pairs.best(kind) for kind in kinds if kind]
        winner = pairs.best(bests)
        other = next((row for row in bests if row is not winner), None)
        tied = [row for row in rows if (pair := pairs.of(row, winner)) and not pair.gap.is_clear]
        lead = pairs.of(winner, other) if other else None
        by_population.setdefault(population, {})[n] = Podium(winner, tied, other, lead)
    return by_population
