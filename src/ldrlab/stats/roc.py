"""ROC curves, and the area between curve and diagonal: 0 for complete overlap, ½ for none."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ldrlab.errors import InputError
from ldrlab.stats.linalg import Array


def roc_curve(first: ArrayLike, second: ArrayLike) -> tuple[Array, Array]:
    """The shares of the first and of the second sample above a falling threshold.

    The curve runs from (0, 0) to (1, 1), and crosses tied values in one straight step.
    """
    samples = [np.asarray(sample, dtype=float) for sample in (first, second)]
    for name, sample in zip(("first", "second"), samples, strict=True):
        if sample.ndim != 1 or not sample.size or not np.isfinite(sample).all():
            raise InputError(f"{name} must be a flat, non-empty list of finite numbers")
    thresholds = np.unique(np.concatenate(samples))
    x, y = (1 - np.searchsorted(np.sort(s), thresholds)[::-1] / len(s) for s in samples)
    return np.append(0, x), np.append(0, y)


def roc_area(first: ArrayLike, second: ArrayLike) -> float:
    """|AUC − ½| of two samples. A tie counts as half, and the order of the two is immaterial."""
    x, y = roc_curve(first, second)
    return abs(float(np.trapezoid(y, x)) - 0.5)


def normal_roc_area(mean1: float, variance1: float, mean2: float, variance2: float) -> float:
    """|AUC − ½| of two normal distributions: Φ(|μ₁ − μ₂| / √(σ₁² + σ₂²)) − ½."""
    if not (variance1 > 0 and variance2 > 0):
        raise InputError(f"variances must be positive; got {variance1} and {variance2}")
    return math.erf(abs(mean1 - mean2) / math.sqrt(2 * (variance1 + variance2))) / 2
