"""The likelihood ratio test for LAD (Cook and Forzani 2009): do r directions fit as well as p?"""

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.reduction.criteria import LEVEL, Problem
from ldrlab.reduction.criteria._likelihood import gain_at, log_likelihood_gain, parameter_count

METHOD = "lad"


def choose(problem: Problem) -> Array:
    from scipy.special import chdtrc  # slow to import

    most, p = log_likelihood_gain(problem.moments), problem.moments.means.shape[-1]

    def rejects(samples: Array, r: int) -> Array:
        statistic = np.maximum(most[samples] - gain_at(problem, samples, r), 0)
        freedom = parameter_count(problem, p) - parameter_count(problem, r)
        return chdtrc(freedom, statistic) < LEVEL

    return problem.in_turn(rejects)
