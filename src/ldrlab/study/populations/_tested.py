"""The errors of rules that each have test rows of their own."""

from collections.abc import Iterable

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.rule import Rule, after_projection, is_wrong, scores


def tested_errors(
    rule: Rule, directions: Array | None, tests: Iterable[list[Array]], priors: Array
) -> Array:
    """`tests` gives each rule's rows, class by class."""
    rule, errors = rule if directions is None else after_projection(rule, directions), []
    for number, classes in enumerate(tests):
        its_rule = Rule(*(part[number : number + 1] for part in rule))
        rates = [is_wrong(scores(its_rule, rows)[0], i).mean() for i, rows in enumerate(classes)]
        errors.append(priors @ rates)
    return np.array(errors)
