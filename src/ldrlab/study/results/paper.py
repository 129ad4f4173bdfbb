"""Compare a study with the paper. Its values are for comparison only."""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise, permutations, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ldrlab.reporting.csv_file import Row, read_csv, select
from ldrlab.study.keys import FULL, QUADRATIC, CellKey
from ldrlab.study.paths import PAPER_METHODS, PAPER_TABLES
from ldrlab.study.populations import Population, load_population
from ldrlab.study.results.agreement import AGREES, DIFFERS, NOT_COMPARABLE, NOT_RUN, Agreement
from ldrlab.study.results.error_rates import Difference, Errors
from ldrlab.study.results.table_layout import write_table
from ldrlab.study.study import Names

# The paper's design and printed numbers, and whether a study can be compared with them.

REPLICATES = 10_000


def fingerprint(population: Population) -> str:
    """Return a digest of what a population is, however its file spells it."""
    numbers = [(np.round(part, 6) + 0).tolist() for part in population.truth[:3]]
    return hashlib.sha256(json.dumps([population.kind, numbers]).encode()).hexdigest()[:16]


class Comparability:
    """Each method gives the reason that a comparison would mislead, or None."""

    def __init__(
        self,
        populations: list[Population],
        fingerprints: list[Row],
        replicates: int,
        standardize: bool = False,
    ) -> None:
        expected = {row["population"]: row["fingerprint"] for row in fingerprints}
        self.replicates = replicates
        self._reasons: dict[str, str | None] = dict.fromkeys(PAPER_TABLES, NOT_RUN)
        for population in populations:
            if (name := population.name) in expected:
                same = fingerprint(population) == expected[name]
                self._reasons[name] = None if same else "the population is not the paper's"
                if standardize:
                    self._reasons[name] = "the paper does not standardize"

    def of_parameters(self, population: str) -> str | None:
        return self._reasons[population]

    def of_simulation(self, population: str) -> str | None:
        """Say why the simulation can't be compared, if it can't.

        Another seed or more replicates is as good a check; fewer would pass too easily.
        """
        few = f"the study has fewer replicates than the paper's {REPLICATES:,}"
        return self._reasons[population] or (few if self.replicates < REPLICATES else None)


# The claims of the paper's prose, each as margins that must all be positive.
#
# Values in [brackets] could not be read in the paper, and are inferred.

SIZES, DIMENSIONS = (25, 50), (1, 2, 3)
SAME = 0.025  # our reading of the paper's "essentially the same" errors
HOLDS, FAILS, UNDECIDED = "holds", "fails", "too close to call"


class Margin(NamedTuple):
    difference: Difference
    comparison: str


class PaperCells:
    """One population's cells at one n, within the paper's design."""

    def __init__(self, errors: Errors, cells: list[CellKey]) -> None:
        self.errors, self.cells = errors, cells

    def of(self, *methods: str, r: Iterable[int] | None = None) -> list[CellKey]:
        return [c for c in self.cells if c.method in methods and (r is None or c.r in r)]

    def best(self, *methods: str) -> list[CellKey]:
        """Return each method at its best r."""
        return [self.errors.ranked(self.of(method))[0] for method in methods]

    def beat(
        self, winners: list[CellKey], losers: list[CellKey], slack: float = 0
    ) -> Iterator[Margin]:
        for a, b in product(winners, losers):
            mean, se = self.errors.difference(b, a)
            text = f"at n = {a.n}, {a.method} (r = {a.r}) against {b.method} (r = {b.r})"
            yield Margin(Difference(mean + slack, se), text)

    def in_order(self, method: str, dimensions: tuple[int, ...]) -> Iterator[Margin]:
        """Yield the margins by which the method's error rises along `dimensions`."""
        for better, worse in pairwise(dimensions):
            yield from self.beat(self.of(method, r=[better]), self.of(method, r=[worse]))


Test = Callable[[dict[int, PaperCells]], Iterable[Margin]]
CLAIMS: list[tuple[str, str, tuple[int, ...], Test]] = []


def claim(population: str, text: str, sizes: tuple[int, ...] = SIZES) -> Callable[[Test], None]:
    return lambda test: CLAIMS.append((population, text, sizes, test))


def _others(*methods: str) -> list[str]:
    return [method for method in PAPER_METHODS if method not in methods]


@claim("config1", "At n = [25] SY, BE and SIR beat the full dimension and SAVE does not", (25,))
def _config1_small(at: dict[int, PaperCells]) -> Iterator[Margin]:
    yield from at[25].beat(at[25].best("sy", "be", "sir"), at[25].of(FULL))
    yield from at[25].beat(at[25].of(FULL), at[25].best("save"))


@claim("config1", f"At n = [50] the methods are within {SAME}, except SAVE at r = [1]", (50,))
def _config1_large(at: dict[int, PaperCells]) -> Iterator[Margin]:
    close = at[50].of(*_others("save")) + at[50].of("save", r=[2, 3])
    for a, b in permutations(close, 2):
        yield from at[50].beat([a], [b], slack=SAME)
    yield from at[50].beat(at[50].errors.ranked(close)[:1], at[50].of("save", r=[1]), slack=-SAME)


@claim("config2", "SY is the best method at both n, and its best r is [2]")
def _config2_best(at: dict[int, PaperCells]) -> Iterator[Margin]:
    for x in at.values():
        yield from x.beat(x.of("sy", r=[2]), x.of("sy", r=[1, 3]) + x.of(*_others("sy")))


@claim("config2", "At n = [50] SAVE beats BE and SIR for r = [2, 3]", (50,))
def _config2_save(at: dict[int, PaperCells]) -> Iterator[Margin]:
    for r in (2, 3):
        yield from at[50].beat(at[50].of("save", r=[r]), at[50].of("be", "sir", r=[r]))


@claim("config3", "BE and SIR beat the best SY and the best SAVE at both n")
def _config3(at: dict[int, PaperCells]) -> Iterator[Margin]:
    for x in at.values():
        yield from x.beat(x.best("be", "sir"), x.best("sy", "save"))


@claim("config4", "Every method is worst at r = [1]")
def _config4_worst(at: dict[int, PaperCells]) -> Iterator[Margin]:
    for x, method in product(at.values(), PAPER_METHODS):
        yield from x.beat(x.of(method, r=[2, 3]), x.of(method, r=[1]))


@claim("config4", "Only SY beats the full dimension, at r = [3], n = [25]")
def _config4_full(at: dict[int, PaperCells]) -> Iterator[Margin]:
    winner = at[25].of("sy", r=[3])
    yield from at[25].beat(winner, at[25].of(FULL))
    for x in at.values():
        yield from x.beat(x.of(FULL), [c for c in x.of(*PAPER_METHODS) if c not in winner])


@claim("config5", "SY beats the other three at every r and n, and its error rises with r")
def _config5_sy(at: dict[int, PaperCells]) -> Iterator[Margin]:
    for x in at.values():
        yield from x.in_order("sy", DIMENSIONS)
        for r in DIMENSIONS:
            yield from x.beat(x.of("sy", r=[r]), x.of(*_others("sy"), r=[r]))


@claim("config5", "At n = [25] SAVE is the worst method and its error falls with r", (25,))
def _config5_save(at: dict[int, PaperCells]) -> Iterator[Margin]:
    yield from at[25].in_order("save", DIMENSIONS[::-1])
    for r in DIMENSIONS:
        yield from at[25].beat(at[25].of(*_others("save"), r=[r]), at[25].of("save", r=[r]))


@claim("config5", "Each method beats the full dimension for some n and r")
def _config5_full(at: dict[int, PaperCells]) -> Iterator[Margin]:
    for method in PAPER_METHODS:
        yield max(margin for x in at.values() for margin in x.beat(x.best(method), x.of(FULL)))


@claim("spectf", "BE and SIR do worst; SY's and SAVE's errors fall with r")
def _spectf_worst(at: dict[int, PaperCells]) -> Iterator[Margin]:
    for x in at.values():
        yield from x.beat(x.best("sy", "save"), x.best("be", "sir"))
        yield from x.in_order("sy", DIMENSIONS[::-1])
        yield from x.in_order("save", DIMENSIONS[::-1])


@claim("spectf", "The best reduction is SAVE at n = [50] and SY at n = [25]")
def _spectf_best(at: dict[int, PaperCells]) -> Iterator[Margin]:
    for n, method in ((50, "save"), (25, "sy")):
        yield from at[n].beat(at[n].best(method), at[n].best(*_others(method)))


def evaluate(errors: Errors, check: Comparability) -> Iterator[list[object]]:
    """Yield each claim, its narrowest margin in the paper's design, and whether it is partly
    inferred.
    """
    cells = [c for c in errors.files if c.classifier == QUADRATIC]
    design = [c for c in cells if c.method == FULL or (c.method in PAPER_METHODS and c.r <= 3)]
    for population, text, sizes, test in CLAIMS:
        reason = check.of_simulation(population)
        needed = [*product(sizes, PAPER_METHODS, [1]), *product(sizes, ["sy"], DIMENSIONS)]
        if not reason and not all(CellKey(population, *key) in errors.files for key in needed):
            reason = "the study lacks some of the paper's methods, r or n"
        if reason:
            yield [population, text, NOT_COMPARABLE, None, None, reason, "[" in text]
            continue
        at = {n: PaperCells(errors, [c for c in design if c[:2] == (population, n)]) for n in sizes}
        # A clear failure comes first, then a margin within the noise, then the narrowest.
        least = min(test(at), key=lambda m: (_standing(m.difference), m.difference.mean))
        verdict = (FAILS, UNDECIDED, HOLDS)[_standing(least.difference)]
        yield [population, text, verdict, *least.difference, least.comparison, "[" in text]


def _standing(margin: Difference) -> int:
    return 1 if not margin.is_clear else 2 if margin.mean > 0 else 0


# Judge the paper's Tables 1-7, and our error rates against an independent simulation.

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


# Write fidelity.csv, claims.csv and reference.csv.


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
