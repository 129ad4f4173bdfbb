"""How many rows a narrower interval would take. It follows from the interval's own formula."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.core.intervals import error_margins, wilson

MARGINS = (0.10, 0.05)
GROWTHS = (1e-3, 1e4)  # the search for a multiple of the present rows lies between these


class Size(NamedTuple):
    """Of all classes together, in the present table's proportions."""

    purpose: str  # "error" in cross-validation, or "validation" of sensitivity and specificity
    margin: float  # half the width of the 95% interval
    rows: int
    subjects: int


def _growth(width_at: Callable[[float], float], margin: float) -> float:
    if width_at(GROWTHS[0]) <= 2 * margin:
        return GROWTHS[0]
    return float(brentq(lambda growth: width_at(growth) - 2 * margin, *GROWTHS))


def needed_sizes(predictions: Predictions) -> list[Size]:
    """Return the rows that narrower intervals need, if the classes' error rates stay the same."""
    units, each = predictions.units, predictions.wrong.mean(axis=0)
    rates, trials = units.class_means(each), units.trials(each) * units.dependence

    def of_the_error(growth: float) -> float:
        return sum(error_margins(each, units, growth))

    def of_the_widest_class(growth: float) -> float:
        return float(np.ptp(wilson(rates, growth * trials), axis=0).max())

    return [
        Size(purpose, margin, math.ceil(growth * len(each)), math.ceil(growth * units.count))
        for purpose, width_at in (("error", of_the_error), ("validation", of_the_widest_class))
        for margin in MARGINS
        for growth in [_growth(width_at, margin)]
    ]
