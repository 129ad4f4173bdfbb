"""Separability and ROC for Python callers: from labelled rows, or from class parameters."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ldrlab.core.linalg import Array
from ldrlab.core.moments import population_moments
from ldrlab.core.parameters import (
    by_class,
    checked_moments,
    covariance_fault,
    priors_or_shares,
    redundant_features,
)
from ldrlab.core.roc import binormal_roc_area, empirical_roc_area, roc_points
from ldrlab.core.separability import Separability, measure
from ldrlab.utils.errors import InputError


def _finite(given: ArrayLike, name: str, shape: str) -> Array:
    try:
        values = np.asarray(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers of shape {shape}: {error}") from None
    if values.ndim != 1 + shape.count(",") or not values.size:
        raise InputError(f"{name} must be non-empty, of shape {shape}, not {values.shape}")
    if len(bad := np.argwhere(~np.isfinite(values))):
        raise InputError(f"{name} has a missing or infinite value at {bad[0].tolist()}")
    return values


def separability(X: ArrayLike, y: ArrayLike, priors: ArrayLike | None = None) -> Separability:
    """Return the separability of rows X with labels y. Class covariances have the divisor n − 1.

    `priors` are in the order of the sorted labels; by default they are the classes' shares.
    """
    values, given = _finite(X, "X", "(rows, features)"), np.asarray(y)
    if given.shape != (len(values),):
        raise InputError(f"y must have one label for each of {len(values)} rows; got {given.shape}")
    if len(missing := np.flatnonzero(pd.isna(given))):
        raise InputError(f"y has a missing label at {missing[0]}")
    names, labels, counts = np.unique(given, return_inverse=True, return_counts=True)
    classes = [str(name) for name in names]
    moments = checked_moments(
        values, labels, classes, priors_or_shares(by_class(priors, names), counts)
    )
    columns = list(getattr(X, "columns", range(values.shape[1])))
    for j, fault in redundant_features(moments.covariances[0], classes).items():
        raise InputError(f"column {columns[j]!r} {fault}")
    return measure(moments)


def separability_from_parameters(
    means: ArrayLike, covariances: ArrayLike, priors: ArrayLike | None = None
) -> Separability:
    """Return the separability of m normal classes in p dimensions, by default with equal priors."""
    means, covariances = (
        _finite(means, "means", "(m, p)"),
        _finite(covariances, "covariances", "(m, p, p)"),
    )
    m, p = means.shape
    if covariances.shape != (m, p, p):
        raise InputError(f"covariances must have the shape {(m, p, p)}, not {covariances.shape}")
    for i, covariance in enumerate(covariances):
        if fault := covariance_fault(covariance):
            raise InputError(f"covariances[{i}] {fault}")
    return measure(population_moments(means, covariances, priors_or_shares(priors, np.ones(m))))


def roc_curve(first: ArrayLike, second: ArrayLike) -> tuple[Array, Array]:
    """Return the shares of the first and of the second sample above a falling threshold.

    The curve runs from (0, 0) to (1, 1), and crosses tied values in one straight step.
    """
    return roc_points(_finite(first, "first", "(n)"), _finite(second, "second", "(n)"))


def roc_area(first: ArrayLike, second: ArrayLike) -> float:
    """Return |AUC − ½| of two samples.

    A tie counts as half, and the order of the two is immaterial.
    """
    return empirical_roc_area(_finite(first, "first", "(n)"), _finite(second, "second", "(n)"))


def normal_roc_area(mean1: float, variance1: float, mean2: float, variance2: float) -> float:
    """Return |AUC − ½| of two normal distributions: Φ(|μ₁ − μ₂| / √(σ₁² + σ₂²)) − ½."""
    if not (variance1 > 0 and variance2 > 0):
        raise InputError(f"variances must be positive; got {variance1} and {variance2}")
    return binormal_roc_area(mean1, variance1, mean2, variance2)
