"""Error rates, and paired comparisons between the cells of one population and n."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.study.keys import FULL, CellKey, ChoiceKey, Key
from ldrlab.study.simulation.failures import FAILURES, stored_failures
from ldrlab.utils.storage import Archive

AnyKey = TypeVar("AnyKey", bound=Key)
Rule = TypeVar("Rule")
QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}
CACHED_ERRORS = 2**23  # 64 MB
ROUNDING = 1e-9  # rules that are the same in exact arithmetic differ by less than this


class Difference(NamedTuple):
    mean: float
    se: float

    @property
    def is_clear(self) -> bool:
        return abs(self.mean) > 2 * self.se + ROUNDING


def failed_count(each: Array) -> int:
    return int(np.isnan(each).sum())


def mean_and_se(each: Array) -> tuple[float, float]:
    """Return the mean and standard error of the replicates that finished."""
    each = each[~np.isnan(each)]
    return float(each.mean()), float(each.std(ddof=1) / np.sqrt(len(each)))


def leader(
    rules: Sequence[Rule], error: Callable[[Rule], float], excess: Callable[[Rule, Rule], float]
) -> Rule:
    """Return the best rule. One with fewer samples must lead on those that it shares with the next.

    Of rules that differ only by rounding, it is the first.
    """
    best, *others = sorted(rules, key=lambda rule: round(error(rule) / ROUNDING))
    for other in others:
        best = other if excess(other, best) < -ROUNDING else best
    return best


class Errors:
    """A study's cell files, of which only a few are in memory at a time."""

    def __init__(self, files: Mapping[CellKey, str], choices: Mapping[ChoiceKey, str] = {}) -> None:
        self.files, self.choices = files, choices
        self.settings = [Archive(file).settings for file in files.values()]
        self.of = lru_cache(CACHED_ERRORS // max(x["replicates"] for x in self.settings))(
            self._read
        )
        self.epmc = lru_cache(None)(lambda cell: float(np.nanmean(self.of(cell))))

    def _read(self, cell: Key) -> Array:
        """Read a cell's errors, which are NaN where the method failed."""
        if isinstance(cell, ChoiceKey):
            return Archive(self.choices[cell])[cell.array("error")]
        return Archive(self.files[cell])["error"]

    def failures(self, cell: Key) -> dict[int, str]:
        if isinstance(cell, ChoiceKey):
            return stored_failures(Archive(self.choices[cell]), cell.array(FAILURES))
        return stored_failures(Archive(self.files[cell]))

    def differences(self, cell: Key, other: Key) -> Array:
        """Return the differences on the samples that they share, with NaN where either failed."""
        first, second = self.of(cell), self.of(other)
        return first[: len(second)] - second[: len(first)]

    def difference(self, cell: Key, other: Key) -> Difference:
        """Return the EPMC of `cell` less that of `other`, over the samples that both finished."""
        return Difference(*mean_and_se(self.differences(cell, other)))

    def ranked(self, cells: Sequence[AnyKey]) -> list[AnyKey]:
        """Sort the cells by their errors, but put the leader first."""
        first = leader(cells, self.epmc, lambda cell, other: self.difference(cell, other).mean)
        return sorted(cells, key=lambda cell: (cell != first, round(self.epmc(cell) / ROUNDING)))

    def pairs(self, cells: list[CellKey]) -> Iterator[tuple[CellKey, CellKey]]:
        """Matchup cells with the same r, and the best r of each method and classifier with every
        other.
        """
        best = {*{(c.method, c.classifier): c for c in reversed(self.ranked(cells))}.values()}
        for a, b in combinations(cells, 2):
            if a.r == b.r or a in best or b in best:
                yield b, a

    def leaders(self, cells: Sequence[Key]) -> list[Key]:
        """Return the cell of least error, and those that cannot be told from it."""
        best = self.ranked(cells)[0]
        behind = {cell: self.difference(cell, best) for cell in cells}
        return [cell for cell in cells if behind[cell].mean < 0 or not behind[cell].is_clear]

    def contenders(self, cells: list[CellKey]) -> Iterator[tuple[CellKey, str, Difference]]:
        """Yield the best reduction, those that can't be told from it, and all unreduced.

        Where there is no reduction, the best rule takes its place.
        """
        rivals = self.ranked([cell for cell in cells if cell.method != FULL] or cells)
        behind = {cell: self.difference(cell, rivals[0]) for cell in cells}
        leaders = [cell for cell in rivals if not behind[cell].is_clear]
        for cell in leaders:
            yield cell, "best" if cell == rivals[0] else "tied", behind[cell]
        for cell in (cell for cell in cells if cell.method == FULL and cell not in leaders):
            yield cell, "baseline", behind[cell]
