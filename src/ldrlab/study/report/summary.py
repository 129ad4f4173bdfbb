"""Put a study's results into sentences: the answer, its cautions, and the paper's scorecard."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ldrlab.reporting.csv_file import Row, column, grouped, select
from ldrlab.study.keys import FULL
from ldrlab.study.paths import PAPER_TABLES, TABLE_1
from ldrlab.study.results.agreement import AGREES, DIFFERS, NOT_COMPARABLE
from ldrlab.study.results.error_rates import Podiums
from ldrlab.study.results.error_tables import EQUAL, soonest
from ldrlab.study.results.paper import (
    EXACT,
    HOLDS,
    SINGLE_DRAW,
    UNDECIDED,
)
from ldrlab.study.results.ranking import rankings
from ldrlab.study.results.table_layout import TableRow
from ldrlab.study.study import Names, Study
from ldrlab.utils.errors import counted

# The answer in a few sentences, for the terminal and for the top of the report.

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


# What a reader of a study's results must be told: what is missing, and what may mislead.


def _missing_results(epmc: list[Row], skipped: list[Row], names: Names) -> Iterator[str]:
    run = {(row["population"], row["n"]) for row in epmc}
    empty = [
        row for row in select(skipped, method=FULL) if (row["population"], row["n"]) not in run
    ]
    for name, rows in grouped(empty, "population").items():
        sizes = ", ".join(row["n"] for row in rows)
        yield f"{names.population(name)} has no result at n = {sizes}: {rows[0]['reason']}."
    unchosen = [row for row in skipped if not row["r"].isdecimal()]
    for (criterion, reason), rows in grouped(unchosen, "r", "reason").items():
        yield f"{criterion} chose no r in {counted(len(rows), 'case')} (see skipped.csv): {reason}."


def _singular_samples(epmc: list[Row]) -> Iterator[str]:
    if singular := [int(row["singular"]) for row in epmc if row["singular"] != "0"]:
        yield (
            f"{len(singular)} cells have numerically singular replicates, up to {max(singular):,} "
            "each. In those training samples a covariance had no inverse: a method gave a zero or "
            "dependent direction, which adds nothing to its rule, or a feature was constant within "
            "a class or a mix of others. They are kept, with a tiny ridge, and their rules may be "
            "poor. If the features are the cause, a shrunk classifier or a larger n avoids it."
        )


def _failures(failures: list[Row], names: Names) -> Iterator[str]:
    for (method, classifier), rows in grouped(failures, "method", "classifier").items():
        samples = len(grouped(rows, "population", "n", "replicate"))
        yield (
            f"{names.classifier(classifier) if method == FULL else names.method(method)} failed on "
            f"{counted(samples, 'training sample')}, first with: {rows[0]['message'][:200]}. Its "
            "results leave those out, which may flatter it. failures.csv lists them, and "
            "`ldrlab.training_sample` gives each one back."
        )


def _real_rows(study: Study) -> Iterator[str]:
    real = []
    for facts in study.populations:
        name = study.names.population(facts.population)
        real += [name] if facts.evaluation == "rows" or facts.file else []
        if facts.other_rows:
            yield f"{name} leaves out {facts.other_rows} rows of unlisted classes."
        if facts.duplicates:
            effect = "No rule is tested on a copy of a row that it was trained on"
            effect = effect if facts.evaluation == "rows" else "They count in its moments"
            yield f"{name} has exact duplicates: {facts.duplicates:,} of its rows. {effect}."
    if real:
        yield (
            f"For {', '.join(real)}, the standard error (se) is Monte Carlo error for these rows "
            "only. The error on new rows is far less certain, and another sample may have another "
            "winner. `ldrlab compare` gives an interval for new rows."
        )


def _wrong_models(normality: list[Row], names: Names) -> Iterator[str]:
    for row in select(normality, verdict="differs"):
        yield (
            f"Warning: the real rows of {names.population(row['population'])} disagree with "
            f"`evaluation: normal`. At n = {row['n']} the full dimension errs "
            f"{float(row['normal']):.2g} on normal classes and {float(row['rows']):.2g} on the "
            "rows. Use `evaluation: rows`, or `ldrlab compare`."
        )


def imprecise_lines(epmc: list[Row], precision: float | None) -> list[str]:
    if not precision or not (short := [se for se in column(epmc, "se") if se > precision]):
        return []
    return [
        f"{counted(len(short), 'cell')} reached `replicates` before the precision of "
        f"{precision:g}; the largest standard error is {max(short):.2g}."
    ]


def cautions(tables: dict[str, list[Row]], study: Study) -> list[str]:
    return [
        *_missing_results(tables["epmc"], tables["skipped"], study.names),
        *dict.fromkeys(_failures(tables["failures"], study.names)),
        *(
            f"No criterion in `choose_r` chose r for {study.names.method(method)}, so it is "
            "left out of the headline and the ranks. `cv` suits any method."
            for method in study.unchosen_methods
        ),
        *_singular_samples(tables["epmc"]),
        *_real_rows(study),
        *_wrong_models(tables.get("normality", []), study.names),
        *imprecise_lines(tables["epmc"], study.precision),
    ]


# What a study shows of the paper, item by item, and what each verdict rests on.

Tables = dict[str, list[Row]]
NO_ERROR_RATE = "No published error rate was compared: the paper prints them only as images."
UNREAD_CONDITIONS = "We could not read its conditions, which may exclude these cases."
# How we came by a population's parameters, where that weakens the check. See docs/evidence.md.
INFERRED = {
    "config1": "Its second mean was changed to fit this table.",
    "config4": "Its base matrix was changed to fit this table.",
    "config5": "5% more is allowed for an unknown rotation.",
    "spectf": "Its rows, the 187 test rows, were chosen to fit this table.",
}


class Item(NamedTuple):
    name: str
    anchor: str | None  # of ours in the page, if the study has it
    subject: str
    verdict: str
    basis: str


def _tally(rows: list[Row], good: str, verb: str, remark: str = "") -> str:
    counts = Counter(row["verdict"] for row in rows)
    compared = len(rows) - counts[NOT_COMPARABLE]
    parts = [f"{counts[good]} of {compared} {verb}{remark}"] if compared else []
    parts += [f"{counts[UNDECIDED]} {UNDECIDED}"] if counts[UNDECIDED] else []
    if reasons := Counter(row["note"] for row in select(rows, verdict=NOT_COMPARABLE)):
        why = " or ".join(reason for reason, _ in reasons.most_common(2))
        parts.append(f"{reasons.total()} could not be checked, because {why}")
    return "; ".join(parts)


def _values(rows: list[Row]) -> str:
    weak = len(select(rows, verdict=AGREES, test=SINGLE_DRAW))
    remarks = [f"{weak} of them, BE's, by a weaker test"] if weak else []
    if any(row["corrected"] for row in select(rows, verdict=DIFFERS)):
        remarks.append("1 other is a misprint")
    return _tally(rows, AGREES, "agree", f" ({'; '.join(remarks)})" if remarks else "")


def _after_the_swap(ranks: list[Row]) -> list[Row]:
    """Return the entries of Table 1 that differ once its rows 4 and 5 are exchanged."""
    exact = select(ranks, test=EXACT)
    return [row for row in exact if row["ours"] != (row["corrected"] or row["published"])]


def _ranks(ranks: list[Row]) -> str:
    count = len(select(ranks, test=EXACT)) - len(_after_the_swap(ranks))
    swapped = f" ({count} if its rows 4 and 5 are swapped)"
    return _tally(ranks, AGREES, "agree", swapped if any(row["corrected"] for row in ranks) else "")


def _mismatches(ranks: list[Row], names: Names) -> str:
    parts = [
        f"{names.population(row['population'])}'s "
        f"{'number of classes' if row['method'] == 'm' else names.method(row['method']) + ' rank'} "
        f"is {row['ours']}, not {row['corrected'] or row['published']}"
        for row in _after_the_swap(ranks)
    ]
    return f" Even after the swap, {', and '.join(parts)}." if parts else ""


def _claims(claims: list[Row]) -> Iterator[str]:
    for inferred, kind in (("false", "read in full"), ("true", "partly inferred")):
        if rows := select(claims, inferred=inferred):
            yield f"Claims {kind}: {_tally(rows, HOLDS, 'hold')}."


def scorecard(tables: Tables, names: Names, populations: tuple[str, ...]) -> list[Item]:
    """Judge each of the paper's items, unless the study has none of the paper's populations."""
    if "fidelity" not in tables:
        return []
    ranks, anchor = select(tables["fidelity"], table=1), {*populations} & {*TABLE_1} and "table1"
    basis = f"The printed counts, exactly.{_mismatches(ranks, names)}"
    items = [Item("Table 1", anchor or None, "Ranks", _ranks(ranks), basis)]
    for name, number in PAPER_TABLES.items():
        anchor = f"table{number}" if name in populations else ""
        verdict = _values(select(tables["fidelity"], table=number))
        basis = f"The printed values. {INFERRED.get(name, '')}".strip()
        subject = f"Singular values, {names.population(name)}"
        items.append(Item(f"Table {number}", anchor or None, subject, verdict, basis))
    for number, subject in ((1, "The example in a plane"), (2, "The example on a line")):
        basis = "Ours is a stand-in, because the example's parameters were not recovered."
        items.append(Item(f"Figure {number}", f"figure{number}", subject, "Not compared", basis))
    for name, number in PAPER_TABLES.items():
        anchor = f"figure{number + 1}" if name in populations else ""
        verdict = " ".join(_claims(select(tables["claims"], population=name)))
        basis = "The prose alone; no error rate was compared."
        subject = f"Errors, {names.population(name)}"
        items.append(Item(f"Figure {number + 1}", anchor or None, subject, verdict, basis))
    return items


def values_line(tables: Tables) -> str:
    values = [row for row in tables["fidelity"] if row["table"] != "1"]
    return f"Singular values of Tables 2-7: {_values(values)}."


def theorem_line(tables: Tables, names: Names) -> str:
    rows = select(tables["theorem"], verdict="fails")
    failures = [names.population(x["population"]) for x in rows if x["population"] in PAPER_TABLES]
    if not failures:
        return "Theorem 1, as we recovered it, fails for none of the paper's populations here."
    listed = ("; " if any("," in name for name in failures) else ", ").join(failures)
    return f"Theorem 1, as we recovered it, fails for {listed}. {UNREAD_CONDITIONS}"


def simulation_line(tables: Tables) -> str:
    tally = _tally(tables["reference"], AGREES, "agree")
    return f"Error rates of our own second simulation, which checks our code alone: {tally}."


def paper_lines(tables: Tables, names: Names) -> list[str]:
    """Return the scorecard in brief, for the end of a run."""
    if "fidelity" not in tables:
        return []
    return [
        values_line(tables),
        f"Entries of Table 1: {_ranks(select(tables['fidelity'], table=1))}.",
        *_claims(tables["claims"]),
        theorem_line(tables, names),
        simulation_line(tables),
        NO_ERROR_RATE,
    ]
