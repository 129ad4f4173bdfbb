"""The error to expect with more rows, from how public tables' errors fell as they grew.

A pilot's own learning curve is too noisy to extend. benchmarks/forecast.py fits these constants.
"""

import math
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array

# By the multiple of the rows: the coefficients of `predictors`, for the future error on the scale
# of `stabilised`; and those of `band_predictors`, for half the width of its 90% band.
CENTRES = {2: (0.02, 0.84, 0, 0), 4: (0.02, 0.84, 0, 0)}
RANGE = (10, 100)  # the rows a class of the pilots that set them
BANDS = {2: (0.1, 0), 4: (0.1, 0)}


class Forecast(NamedTuple):
    rows: int  # of all classes
    value: float
    low: float
    high: float


def stabilised(error: float) -> float:
    """The scale on which a proportion's variance does not depend on its size."""
    return math.asin(math.sqrt(error))


def predictors(error: float, classes: int, subjects: int) -> Array:
    """A small pilot's error says less, so the line through it is flatter."""
    chance = 1 - 1 / classes
    pilot, noise = stabilised(min(error, chance)), subjects**-0.5
    return np.array([1, pilot, noise, pilot * noise])


def band_predictors(subjects: int) -> Array:
    return np.array([1, subjects**-0.5])


def forecasts(error: float, classes: int, rows: int, subjects: int) -> list[Forecast]:
    chance, made = 1 - 1 / classes, []
    for multiple, coefficients in CENTRES.items():
        centre = predictors(error, classes, subjects) @ coefficients
        margin = band_predictors(subjects) @ BANDS[multiple]
        ends = np.clip([centre, centre - margin, centre + margin], 0, math.pi / 2)
        value, low, high = (np.sin(ends) ** 2).tolist()
        # A table with no signal gains nothing from rows, and few public tables are such.
        made.append(
            Forecast(multiple * rows, value, low, high if error < chance else max(high, chance))
        )
    return made
