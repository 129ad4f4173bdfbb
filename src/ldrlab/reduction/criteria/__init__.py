"""Criteria that choose r from a training sample alone, one per file, and what they share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments, some
from ldrlab.reduction.classifiers import quadratic
from ldrlab.reduction.fitting import Follower, rows_in_pieces
from ldrlab.reduction.methods import Method
from ldrlab.utils.plugins import Folder, declared

CRITERIA = Folder("reduction/criteria", "criterion")


@dataclass(frozen=True)
class CriterionFile:
    """What a criterion's file defines."""

    # An r for every sample; 0 says that the classes look alike.
    choose: Callable[["Problem"], Array]
    METHOD: str | None = None  # the one method on whose theory it rests
    USES_CLASSIFIER: bool = False
    # Of (method, counts, p): why it can't run, if it needs more rows than the method does.
    obstacle: Callable[[Method, Array, int], str | None] = lambda *_: None


@cache
def load_criterion(name: str) -> CriterionFile:
    return declared(CriterionFile, CRITERIA.load(name))


def suits(criterion: str, method: Method) -> bool:
    theory = load_criterion(criterion).METHOD
    return theory is None or (theory == method.name and not method.principal_components)


def sharing_fits(criterion: str, among: tuple[str, ...]) -> list[str]:
    """List the criteria of one method's theory, which ask for the same fits and so run together."""
    if not (theory := load_criterion(criterion).METHOD):
        return [criterion] if criterion in among else []
    return sorted(other for other in among if theory == load_criterion(other).METHOD)


def who_may_use(criterion: str) -> str:
    theory = load_criterion(criterion).METHOD
    return (
        f"{criterion} is for {f'{theory}, on the features themselves' if theory else 'any method'}"
    )


LEVEL = 0.05  # of every test


@dataclass(frozen=True)
class Problem:
    method: Method
    moments: Moments
    rows: Callable[[int], Array]  # one sample's (N, p), in the order of their classes
    largest: int  # r
    seed: int
    wanted: int = 1  # an r that a search must reach, if the method allows it
    classifier: Follower = quadratic
    # Directions by their r, or by None if they are nested. NaN marks a sample not yet fitted.
    fitted: dict[int | None, Array] = field(default_factory=dict)

    def in_pieces(self, samples: Array) -> Iterator[tuple[Array, Array]]:
        return rows_in_pieces(self.rows, samples, self.moments)

    def directions(self, samples: Array, r: int) -> Array:
        """Return directions (samples, p, r).

        However many criteria ask, a sample is fitted once at each r.
        """
        method, (count, m, p) = self.method, self.moments.means.shape
        if (key := r if method.each_r else None) not in self.fitted:
            self.fitted[key] = np.full((count, p, key or method.largest_r(m, p)), np.nan)
        known = self.fitted[key]
        if len(new := samples[np.isnan(known[samples, 0, 0])]):
            for piece, rows in self.in_pieces(new) if method.needs_rows else [(new, None)]:
                known[piece] = method.reduce(some(self.moments, piece), r, rows)[0]
        return known[samples, :, :r]

    def in_turn(self, rejects: Callable[[Array, int], Array]) -> Array:
        """Test r = 0, 1, …, and give each sample the first that stands, or else the largest."""
        chosen = np.zeros(len(self.moments.means), dtype=int)
        for r in range(self.largest):
            if not len(active := np.flatnonzero(chosen == r)):
                break
            chosen[active] += rejects(active, r)
        return chosen
