"""What a study shows of the paper, item by item, and what each verdict rests on."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ldrlab.reporting.csv_file import Row, select
from ldrlab.study.labels import Names
from ldrlab.study.paths import PAPER_TABLES, TABLE_1
from ldrlab.study.results.agreement import AGREES, DIFFERS, NOT_COMPARABLE
from ldrlab.study.results.claims import HOLDS, UNDECIDED
from ldrlab.study.results.paper import EXACT, SINGLE_DRAW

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
