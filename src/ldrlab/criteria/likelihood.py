"""AIC, BIC and the likelihood ratio test for LAD (Cook and Forzani 2009)."""

from collections.abc import Callable

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import project, some
from ldrlab.criteria.problem import LEVEL, Problem, log_likelihood_gain


def _parameters(problem: Problem, r: int) -> int:
    """Beyond those of one normal for all rows."""
    m, p = problem.moments.means.shape[1:]
    return r * (p - r) + (m - 1) * r * (r + 3) // 2


def _gain(problem: Problem, samples: Array, r: int) -> Array:
    if not r:
        return np.zeros(len(samples))
    moments = some(problem.moments, samples)
    return log_likelihood_gain(project(moments, problem.method.reduce(moments, r)[0]))


def penalised(problem: Problem, cost: Callable[[float], float]) -> Array:
    """`cost` is that of a parameter, given the number of rows."""
    most = log_likelihood_gain(problem.moments)
    best, chosen = np.zeros(len(most)), np.zeros(len(most), dtype=int)
    for r in range(1, problem.largest + 1):
        penalty = cost(problem.moments.counts.sum()) * _parameters(problem, r)
        if not len(hopeful := np.flatnonzero(most - penalty > best)):
            break
        score = _gain(problem, hopeful, r) - penalty
        chosen[hopeful[score > best[hopeful]]] = r
        best[hopeful] = np.maximum(best[hopeful], score)
    return chosen


def ratio_test(problem: Problem) -> Array:
    from scipy.special import chdtrc  # slow to import

    most, p = log_likelihood_gain(problem.moments), problem.moments.means.shape[-1]

    def rejects(samples: Array, r: int) -> Array:
        statistic = np.maximum(most[samples] - _gain(problem, samples, r), 0)
        return chdtrc(_parameters(problem, p) - _parameters(problem, r), statistic) < LEVEL

    return problem.in_turn(rejects)
