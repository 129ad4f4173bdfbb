"""The answer in a few sentences, for the terminal and for the top of the report."""

from collections import Counter

from ldrlab.io.tables import Row, grouped, select
from ldrlab.results.errors import ROUNDING
from ldrlab.results.paper.claims import HOLDS, UNDECIDED
from ldrlab.results.paper.design import AGREES, DIFFERS, NOT_COMPARABLE
from ldrlab.results.paper.fidelity import EXACT, SINGLE_DRAW
from ldrlab.study.keys import FULL
from ldrlab.study.study import PopulationFacts

MOST_POPULATIONS = 8  # listed in the terminal


def _tally(what: str, rows: list[Row], good: str, verb: str, remark: str = "") -> str:
    counts = Counter(row["verdict"] for row in rows)
    compared = len(rows) - counts[NOT_COMPARABLE]
    parts = [f"{counts[good]} of {compared} {verb}{remark}"] if compared else []
    parts += [f"{counts[other]} {other}" for other in (UNDECIDED, NOT_COMPARABLE) if counts[other]]
    return f"{what}: {'; '.join(parts)}."


def paper_lines(tables: dict[str, list[Row]]) -> list[str]:
    if "fidelity" not in tables:
        return []
    ranks = select(tables["fidelity"], table=1)
    values = [row for row in tables["fidelity"] if row["table"] != "1"]
    weak = len(select(values, verdict=AGREES, test=SINGLE_DRAW))
    remarks = [f"{weak} of them, BE's, by a weaker test"] if weak else []
    if any(row["corrected"] for row in select(values, verdict=DIFFERS)):
        remarks.append("1 other is a misprint")
    remark, swapped = f" ({'; '.join(remarks)})" if remarks else "", ""
    if any(row["corrected"] for row in ranks):
        exact = select(ranks, test=EXACT)
        count = sum(row["ours"] == (row["corrected"] or row["published"]) for row in exact)
        swapped = f" ({count} if its rows 4 and 5 are swapped)"
    failures = [row["population"] for row in select(tables["theorem"], verdict="fails")]
    return [
        _tally("Singular values of Tables 2-7", values, AGREES, "agree", remark),
        _tally("Entries of Table 1", ranks, AGREES, "agree", swapped),
        _tally("Claims of the prose", tables["claims"], HOLDS, "hold"),
        _tally("Error rates of an independent simulation", tables["reference"], AGREES, "agree"),
        f"Theorem 1 fails for {', '.join(failures) or 'none of these populations'}.",
    ]


def cautions(tables: dict[str, list[Row]], populations: tuple[PopulationFacts, ...]) -> list[str]:
    lines = []
    run = {(row["population"], row["n"]) for row in tables["epmc"]}
    skipped = select(tables["skipped"], method=FULL)
    empty = [row for row in skipped if (row["population"], row["n"]) not in run]
    for name, rows in grouped(empty, "population").items():
        sizes = ", ".join(row["n"] for row in rows)
        lines.append(f"{name} has no result at n = {sizes}: {rows[0]['reason']}.")
    if singular := [int(row["singular"]) for row in tables["epmc"] if row["singular"] != "0"]:
        lines.append(
            f"{len(singular)} cells have numerically singular replicates, up to {max(singular):,} "
            "each. They are kept, with a tiny ridge, and counted in epmc.csv."
        )
    lines += [
        f"{facts.population} leaves out {facts.other_rows} rows of unlisted classes."
        for facts in populations
        if facts.other_rows
    ]
    return lines


def best_lines(best: list[Row]) -> list[str]:
    winners: dict[str, list[str]] = {}
    beaten = {(row["population"], row["n"]) for row in best if float(row["difference"]) < -ROUNDING}
    for row in select(best, standing="best"):
        text = f"n = {row['n']}: {row['method']}, r = {row['r']} ({float(row['epmc']):.3f})"
        text += "*" * ((row["population"], row["n"]) in beaten)
        winners.setdefault(row["population"], []).append(text)
    shown = list(winners.items())[:MOST_POPULATIONS]
    width = max((len(name) for name, _ in shown), default=0)
    lines = [f"  {name:{width}}  {';  '.join(texts)}" for name, texts in shown]
    more = [f"  and {len(winners) - len(shown)} more"] if len(winners) > len(shown) else []
    key = "; * marks where the full dimension does better" if beaten else ""
    return [f"The best reduction, with its error{key}:", *lines, *more] if lines else []
