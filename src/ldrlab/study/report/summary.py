"""The answer in a few sentences, for the terminal and for the top of the report."""

from ldrlab.reporting.csv_file import Row, grouped
from ldrlab.study.keys import FULL
from ldrlab.study.results.headline import Podiums
from ldrlab.study.results.ranking import rankings
from ldrlab.study.results.sample_size import EQUAL, soonest
from ldrlab.study.results.table_layout import TableRow
from ldrlab.study.study import Study
from ldrlab.utils.errors import counted

MOST_UNBEATEN = 3  # settings that are named for having no reduction in the lead
MOST_POPULATIONS = 8  # listed in the terminal


def cell_name(row: Row, study: Study) -> str:
    return TableRow.of(row).text(study).replace("Full dimension", "the full dimension")


def _error(row: Row, study: Study) -> str:
    failed = f"; {int(row['failed']):,} failed" if int(row["failed"]) else ""
    is_short = int(row["replicates"]) + int(row["failed"]) < study.replicates
    samples = f", from {int(row['replicates']):,} samples" if is_short else ""
    return f"({float(row['epmc']):.3f}{samples}{failed})"


def unbeaten_lines(by_population: Podiums, study: Study) -> list[str]:
    """Name the settings in which no reduction clearly beats the best rule without one."""
    lines = []
    for population, by_size in by_population.items():
        for n, (winner, _, other, lead) in by_size.items():
            if not (other and lead) or (winner["method"] != FULL and lead.gap.is_clear):
                continue
            rival, reduction, errors = winner, other, lead.errors
            if winner["method"] != FULL:
                rival, reduction, errors = other, winner, errors[::-1]
            shared = f", on the {lead.samples:,} samples that they share" * (
                lead.samples < study.replicates
            )
            lines.append(
                f"{study.names.population(population)}, n = {n}: {cell_name(rival, study)} "
                f"({errors[0]:.3f}) {'beats' if lead.gap.is_clear else 'ties with'} the best "
                f"reduction, {cell_name(reduction, study)} ({errors[1]:.3f}){shared}."
            )
    if len(lines) > MOST_UNBEATEN:
        return [f"In {len(lines)} settings, no reduction clearly beats the best rule without one."]
    return lines


def best_lines(by_population: Podiums, study: Study) -> list[str]:
    winners = {
        study.names.population(population): [
            f"n = {n}: {cell_name(standing.winner, study)} {_error(standing.winner, study)}"
            for n, standing in by_size.items()
        ]
        for population, by_size in by_population.items()
    }
    shown = [*winners.items()][:MOST_POPULATIONS]
    width = max((len(name) for name, _ in shown), default=0)
    lines = [f"  {name:{width}}  {';  '.join(texts)}" for name, texts in shown]
    more = [f"  and {len(winners) - len(shown)} more"] if len(winners) > MOST_POPULATIONS else []
    fair = "Each training sample chose its r. " if study.criteria else ""
    heading = f"{fair}The best rule, picked with hindsight, and its error:"
    return [heading, *lines, *more] if lines else []


def target_lines(tables: dict[str, list[Row]], study: Study) -> list[str]:
    lines = []
    for (name, ratio), rows in grouped(
        tables.get("sample_size", []), "population", "ratio"
    ).items():
        where = study.names.population(name) + ("" if ratio == EQUAL else f", {ratio}")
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
            f"{start} is reached {near}, by {cell_name(first, study)} (the first, with hindsight)."
        )
    return lines[:MOST_POPULATIONS]


def rank_lines(headline: list[Row], study: Study) -> list[str]:
    lines = []
    for ranking in rankings(headline, study.reference, study.baseline_names):
        first, rank = next(iter(ranking.mean_ranks.items()))
        absences = ranking.absences(study)
        more = ["The rank table has the others."] * (len(absences) > MOST_POPULATIONS)
        start = (
            f"n = {ranking.n}: with hindsight, the first over "
            f"{counted(len(ranking.units), 'population')} is {first.text(study)} "
            f"(mean rank {rank:.1f} of {len(ranking.contenders)})."
        )
        lines.append(" ".join([start, ranking.verdict, *absences[:MOST_POPULATIONS], *more]))
    return lines
