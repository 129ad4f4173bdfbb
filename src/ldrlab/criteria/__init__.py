"""Choose r from a training sample alone. A result of 0 says that the classes look alike."""

import math
from collections.abc import Callable
from functools import partial

from ldrlab.core.linalg import Array
from ldrlab.criteria import li, likelihood, permutation
from ldrlab.criteria.problem import Problem
from ldrlab.methods import Method

CRITERIA: dict[str, Callable[[Problem], Array]] = {
    "aic": partial(likelihood.penalised, cost=lambda rows: 2),
    "bic": partial(likelihood.penalised, cost=math.log),
    "lrt": likelihood.ratio_test,
    "li": li.test,
    "permutation": permutation.test,
}
FOR_WHOM = "aic, bic and lrt are for lad, li is for sir, and permutation for any method"


def suits(criterion: str, method: Method) -> bool:
    return criterion == "permutation" or criterion in getattr(method.module, "CRITERIA", ())
