"""The answer in a few sentences, for the terminal and for the top of the report."""

from typing import NamedTuple

from ldrlab.errors import counted
from ldrlab.storage.csv_file import Row, grouped, select
from ldrlab.study.keys import FULL
from ldrlab.study.results.error_rates import ROUNDING, Difference
from ldrlab.study.results.ranking import rankings
from ldrlab.study.results.sample_size import EQUAL, soonest
from ldrlab.study.study import Design

MOST_POPULATIONS = 8  # listed in the terminal


class Standing(NamedTuple):
    """One population and n. `best` is the best reduction, and `rival` the best without one."""

    best: Row | None
    tied: list[Row]
    rival: Row | None

    @property
    def reduction_wins(self) -> bool:
        """By more than two paired standard errors."""
        if not (self.best and self.rival):
            return bool(self.best)
        return (
            Difference(float(self.rival["difference"]), float(self.rival["se"])).is_clear
            and not self.rival_wins
        )

    @property
    def rival_wins(self) -> bool:
        return bool(self.rival and (not self.best or float(self.rival["difference"]) < -ROUNDING))


def standings(best: list[Row]) -> dict[str, dict[str, Standing]]:
    """By population, then by n."""
    by_population: dict[str, dict[str, Standing]] = {}
    for (population, n), rows in grouped(best, "population", "n").items():
        rival = min(select(rows, method=FULL), key=lambda row: float(row["epmc"]), default=None)
        winner = next(iter(select(rows, standing="best")), None)
        by_population.setdefault(population, {})[n] = Standing(
            winner, select(rows, standing="tied"), rival
        )
    return by_population


def cell_name(row: Row, design: Design) -> str:
    if row["classifier"] in design.baselines:
        return row["classifier"]
    method = design.names.methods.get(row["method"], row["method"])
    how = f"r = {row['r']}" if row["r"].isdecimal() else f"r by {row['r']}"
    name = "the full dimension" if method == FULL else f"{method}, {how}"
    return f"{name}, {row['classifier']}" if design.has_rivals else name


def _error(row: Row) -> str:
    failed = f"; {int(row['failed']):,} failed" if int(row["failed"]) else ""
    return f"({float(row['epmc']):.3f}{failed})"


def unbeaten_lines(best: list[Row], design: Design) -> list[str]:
    lines = [
        f"{design.names.population(population)}, n = {n}: no reduction "
        f"{'' if standing.rival_wins else 'clearly '}beats {cell_name(standing.rival, design)} "
        f"{_error(standing.rival)}."
        for population, by_size in standings(best).items()
        for n, standing in by_size.items()
        if standing.rival and not standing.reduction_wins
    ]
    more = [f"So too in {len(lines) - MOST_POPULATIONS} more settings; see the report."]
    return lines[:MOST_POPULATIONS] + more * (len(lines) > MOST_POPULATIONS)


def best_lines(best: list[Row], design: Design) -> list[str]:
    winners = {
        design.names.population(population): [
            f"n = {n}: {cell_name(standing.best, design)} {_error(standing.best)}"
            for n, standing in by_size.items()
            if standing.best
        ]
        for population, by_size in standings(best).items()
    }
    shown = [(name, texts) for name, texts in winners.items() if texts][:MOST_POPULATIONS]
    width = max((len(name) for name, _ in shown), default=0)
    lines = [f"  {name:{width}}  {';  '.join(texts)}" for name, texts in shown]
    more = [f"  and {len(winners) - len(shown)} more"] if len(winners) > MOST_POPULATIONS else []
    fair = "Each training sample chose its r. " if design.criteria else ""
    heading = f"{fair}The best reduction, picked with hindsight, and its error:"
    return [heading, *lines, *more] if lines else []


def target_lines(tables: dict[str, list[Row]], design: Design) -> list[str]:
    lines = []
    for (name, ratio), rows in grouped(
        tables.get("sample_size", []), "population", "ratio"
    ).items():
        where = design.names.population(name) + ("" if ratio == EQUAL else f", {ratio}")
        start = f"{where}: an error of {rows[0]['target_error']}"
        if not (first := soonest(rows)):
            lines.append(f"{start} is not reached at these sample sizes.")
            continue
        near = (
            f"near n = {first['interpolated_n']}"
            if first["interpolated_n"]
            else f"already at n = {first['n']}"
        )
        lines.append(
            f"{start} is reached {near}, by {cell_name(first, design)} (the first, with hindsight)."
        )
    return lines[:MOST_POPULATIONS]


def rank_lines(headline: list[Row], design: Design) -> list[str]:
    lines = []
    for ranking in rankings(headline, design.reference, design.baselines):
        first, rank = next(iter(ranking.mean_ranks.items()))
        absences = ranking.absences(design)
        more = ["The rank table has the others."] * (len(absences) > MOST_POPULATIONS)
        start = (
            f"n = {ranking.n}: with hindsight, the first over "
            f"{counted(len(ranking.units), 'population')} is {first.text(design)} "
            f"(mean rank {rank:.1f} of {len(ranking.contenders)})."
        )
        lines.append(" ".join([start, ranking.verdict, *absences[:MOST_POPULATIONS], *more]))
    return lines
