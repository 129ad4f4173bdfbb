"""ROC curves, and the area between curve and diagonal: 0 for complete overlap, ½ for none."""

import math

import numpy as np

from ldrlab.core.linalg import Array


def roc_curve(first: Array, second: Array) -> tuple[Array, Array]:
    thresholds = np.unique(np.concatenate([first, second]))
    x, y = (1 - np.searchsorted(np.sort(s), thresholds)[::-1] / len(s) for s in (first, second))
    return np.append(0, x), np.append(0, y)


def roc_area(first: Array, second: Array) -> float:
    x, y = roc_curve(first, second)
    return abs(float(np.trapezoid(y, x)) - 0.5)


def normal_roc_area(mean1: float, variance1: float, mean2: float, variance2: float) -> float:
    return math.erf(abs(mean1 - mean2) / math.sqrt(2 * (variance1 + variance2))) / 2
