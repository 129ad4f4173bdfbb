"""The likelihood of LAD's model at each r, which AIC, BIC and the ratio test share."""

import numpy as np

from ldrlab.core.linalg import Array, stabilise
from ldrlab.core.moments import Moments, as_rows, project, some, total
from ldrlab.reduction.criteria import Problem


def log_likelihood_gain(moments: Moments) -> Array:
    """Return twice the log likelihood (R,) of a normal for each class, less that of one for all
    rows.
    """
    sample = as_rows(moments._replace(covariances=stabilise(moments.covariances)[0]))
    each = np.linalg.slogdet(sample.covariances).logabsdet @ sample.priors
    return moments.counts.sum() * (np.linalg.slogdet(total(sample)).logabsdet - each)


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
