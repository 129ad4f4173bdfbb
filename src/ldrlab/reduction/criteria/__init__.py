"""Criteria that choose r from a training sample alone, one per file.

Each defines `choose(problem)`, which gives an r for every sample; 0 says that the classes look
alike. A criterion that rests on one method's theory names it in `METHOD`. One that looks at the
classifier sets `USES_CLASSIFIER`, and one that needs more rows than the method does says when it
lacks them in `obstacle(method, counts, p)`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ldrlab.core.linalg import Array, stabilise
from ldrlab.core.moments import Moments, as_rows, project, some, total
from ldrlab.reduction.classifiers import quadratic
from ldrlab.reduction.fitting import Follower, rows_in_pieces
from ldrlab.reduction.methods import Method
from ldrlab.utils.plugins import Folder

__all__ = ["CRITERIA", "Problem", "sharing_fits", "suits", "who_may_use"]

CRITERIA = Folder("reduction/criteria", "criterion")


def _method(criterion: str) -> str | None:
    return getattr(CRITERIA.load(criterion), "METHOD", None)


def suits(criterion: str, method: Method) -> bool:
    theory = _method(criterion)
    return theory is None or (theory == method.name and not method.principal_components)


def sharing_fits(criterion: str, among: tuple[str, ...]) -> list[str]:
    """List the criteria of one method's theory, which ask for the same fits and so run together."""
    theory = _method(criterion)
    return sorted(
        other for other in among if other == criterion or (theory and _method(other) == theory)
    )


def who_may_use(criterion: str) -> str:
    theory = _method(criterion)
    return (
        f"{criterion} is for {f'{theory}, on the features themselves' if theory else 'any method'}"
    )


# What the criteria share.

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


def log_likelihood_gain(moments: Moments) -> Array:
    """Return twice the log likelihood (R,) of a normal for each class, less that of one for all
    rows.
    """
    sample = as_rows(moments._replace(covariances=stabilise(moments.covariances)[0]))
    each = np.linalg.slogdet(sample.covariances).logabsdet @ sample.priors
    return moments.counts.sum() * (np.linalg.slogdet(total(sample)).logabsdet - each)


# The likelihood of LAD's model at each r, which AIC, BIC and the ratio test share.


def parameter_count(problem: Problem, r: int) -> int:
    """Count the parameters beyond those of one normal for all rows."""
    m, p = problem.moments.means.shape[1:]
    return r * (p - r) + (m - 1) * r * (r + 3) // 2


def gain_at(problem: Problem, samples: Array, r: int) -> Array:
    if not r:
        return np.zeros(len(samples))
    moments = some(problem.moments, samples)
    return log_likelihood_gain(project(moments, problem.directions(samples, r)))


def penalised(problem: Problem, cost: float) -> Array:
    """Return the r whose gain in likelihood most exceeds the cost of its parameters."""
    most = log_likelihood_gain(problem.moments)
    best, chosen = np.zeros(len(most)), np.zeros(len(most), dtype=int)
    for r in range(1, problem.largest + 1):
        penalty = cost * parameter_count(problem, r)
        if not len(hopeful := np.flatnonzero(most - penalty > best)):
            break
        score = gain_at(problem, hopeful, r) - penalty
        chosen[hopeful[score > best[hopeful]]] = r
        best[hopeful] = np.maximum(best[hopeful], score)
    return chosen
