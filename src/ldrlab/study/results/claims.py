"""The claims of the paper's prose, each as margins that must all be positive.

Values in [brackets] could not be read in the paper, and are inferred.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise, permutations, product
from typing import NamedTuple

from ldrlab.study.keys import FULL, QUADRATIC, CellKey
from ldrlab.study.paths import PAPER_METHODS
from ldrlab.study.results.agreement import NOT_COMPARABLE
from ldrlab.study.results.error_rates import Difference, Errors
from ldrlab.study.results.paper_design import Comparability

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
