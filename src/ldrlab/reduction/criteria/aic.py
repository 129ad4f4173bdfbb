"""Akaike's information criterion for LAD (Cook and Forzani 2009): a parameter costs 2."""

from ldrlab.core.linalg import Array
from ldrlab.reduction.criteria import Problem
from ldrlab.reduction.criteria._likelihood import penalised

METHOD = "lad"


def choose(problem: Problem) -> Array:
    return penalised(problem, cost=2)
