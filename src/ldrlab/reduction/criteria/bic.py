"""The Bayesian information criterion for LAD (Cook and Forzani 2009): a parameter costs ln N."""

import math

from ldrlab.core.linalg import Array
from ldrlab.reduction.criteria import Problem
from ldrlab.reduction.criteria._likelihood import penalised

METHOD = "lad"


def choose(problem: Problem) -> Array:
    return penalised(problem, cost=math.log(problem.moments.counts.sum()))
