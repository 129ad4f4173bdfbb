"""Compare a study with the paper. Its values are for comparison only."""

import math
from collections.abc import Iterator
from pathlib import Path

from ldrlab.reporting.csv_file import Row, read_csv, select
from ldrlab.study.keys import QUADRATIC, CellKey
from ldrlab.study.labels import Names
from ldrlab.study.populations import load_population
from ldrlab.study.results.agreement import AGREES, DIFFERS, NOT_COMPARABLE, NOT_RUN, Agreement
from ldrlab.study.results.claims import evaluate
from ldrlab.study.results.error_rates import Errors
from ldrlab.study.results.paper_design import REPLICATES, Comparability
from ldrlab.study.results.table_layout import write_table

ROUNDING = 0.005
ROTATED = "config5"  # the authors' random rotation of its covariance is unknown
ROTATION_SHARE = 0.05
MISPRINT, MEANT = ["4", "config3", "50", "save", "7"], 0.05
EXACT, MEAN, SINGLE_DRAW = "exact", "mean", "single draw"  # the tests, the last of them weak
SWAPPED = {"config4": "config5", "config5": "config4"}
SPECTRUM_KEYS = ["population", "n", "method", "index"]
CELL_KEYS = ["population", "n", "method", "r"]


def _by(rows: list[Row], keys: list[str]) -> dict[tuple[str, ...], Row]:
    return {tuple(row[key] for key in keys): row for row in rows}


def _judge_value(printed: Row, ours: Row, replicates: int) -> list[object]:
    mean, sd = float(ours["mean"]), float(ours["sd"])
    bound, value = printed["published"].startswith("<"), float(printed["published"].lstrip("<"))
    gap = max(mean - value, 0) if bound else abs(mean - value)
    notes, test, corrected = [], SINGLE_DRAW if printed["method"] == "be" else MEAN, None
    if test == SINGLE_DRAW:
        tolerance = ROUNDING + 3 * sd
        notes.append("judged as a single draw, at three standard deviations")
    else:
        tolerance = ROUNDING + 4 * sd * math.sqrt(1 / REPLICATES + 1 / replicates)
    if printed["population"] == ROTATED:
        tolerance += ROTATION_SHARE * value
        notes.append("5% more allowed for the unknown rotation")
    if [printed[key] for key in ("table", *SPECTRUM_KEYS)] == MISPRINT:
        notes.append("a misprint: it stands between 0.08 and 0.03 in a falling list")
        corrected = MEANT
    verdict = AGREES if gap <= tolerance else DIFFERS
    return [mean, tolerance, verdict, "; ".join(notes), test, corrected]


def judge_singular_values(
    table: list[Row], published: list[Row], check: Comparability
) -> Iterator[list[object]]:
    ours = _by(table, SPECTRUM_KEYS)
    for key, printed in _by(published, SPECTRUM_KEYS).items():
        start = [printed["table"], *key, printed["published"]]
        if key not in ours:
            yield [*start, None, None, NOT_COMPARABLE, NOT_RUN, None, None]
        elif reason := check.of_simulation(printed["population"]):
            yield [*start, float(ours[key]["mean"]), None, NOT_COMPARABLE, reason, None, None]
        else:
            yield [*start, *_judge_value(printed, ours[key], check.replicates)]


def judge_ranks(
    table: list[Row], published: list[Row], classes: dict[str, int], check: Comparability
) -> Iterator[list[object]]:
    """Judge Table 1. Its column m, the number of classes, stands where a method's name would."""
    ours = {(row["population"], row["method"]): row["rank"] for row in table}
    ours |= {(name, "m"): str(m) for name, m in classes.items()}
    printed = {row.pop("population"): row for row in published}
    for name, row in printed.items():
        for method, value in row.items():
            computed = ours.get((name, method))
            start = [1, name, None, method, None, value, computed]
            swapped = printed[SWAPPED[name]][method] if name in SWAPPED else None
            if reason := check.of_parameters(name) if computed else NOT_RUN:
                yield [*start, None, NOT_COMPARABLE, reason, None, None]
            elif computed == value:
                yield [*start, 0, AGREES, None, EXACT, swapped]
            else:
                outcome = "agrees" if swapped == computed else "still differs"
                note = swapped and f"{outcome} if the printed rows 4 and 5 are exchanged"
                yield [*start, 0, DIFFERS, note, EXACT, swapped]


def judge_error_rates(
    table: list[Row], published: list[Row], check: Comparability
) -> Iterator[list[object]]:
    """Judge our error rates against the second simulation's, as any published ones are judged."""
    ours = _by(table, CELL_KEYS)
    for key, theirs in _by(published, CELL_KEYS).items():
        reference = float(theirs["epmc"])
        if reason := check.of_simulation(key[0]) if key in ours else NOT_RUN:
            yield [*key, reference, None, None, NOT_COMPARABLE, reason]
            continue
        agreement = Agreement.of(ours[key], theirs)
        yield [
            *key,
            reference,
            float(ours[key]["epmc"]),
            agreement.tolerance,
            agreement.verdict,
            None,
        ]


def write_checks(
    populations: list[str],
    cells: list[str],
    epmc: str,
    singular_values: str,
    ranks: str,
    published: list[str],
    fidelity: str,
    claims: str,
    reference: str,
    cell_keys: tuple[CellKey, ...],
    replicates: int,
    standardize: bool,
    names: Names,
) -> None:
    theirs = {Path(file).stem: read_csv(file) for file in published}
    ours = [*map(load_population, populations)]
    check = Comparability(ours, theirs["fingerprints"], replicates, standardize)
    classes = {population.name: len(population.classes) for population in ours}
    judged = ["ours", "tolerance", "verdict", "note"]
    write_table(
        fidelity,
        ["table", *SPECTRUM_KEYS, "published", *judged, "test", "corrected"],
        [
            *judge_ranks(read_csv(ranks), theirs["ranks"], classes, check),
            *judge_singular_values(read_csv(singular_values), theirs["singular_values"], check),
        ],
        names,
    )
    rates = judge_error_rates(
        select(read_csv(epmc), classifier=QUADRATIC), theirs["reference_epmc"], check
    )
    write_table(reference, [*CELL_KEYS, "reference", *judged], rates, names)
    verdicts = evaluate(Errors(dict(zip(cell_keys, cells, strict=True))), check)
    columns = ["population", "claim", "verdict", "margin", "se", "note", "inferred"]
    write_table(claims, columns, verdicts, names)
