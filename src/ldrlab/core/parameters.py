"""Check class parameters, wherever they come from."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ldrlab.core.folds import by_first_row
from ldrlab.core.linalg import SINGULAR, Array
from ldrlab.core.moments import Moments, row_moments
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError

# A feature is collinear if earlier ones explain all but this share of its variance.
UNEXPLAINED = 1e-11


def checked_priors(priors: ArrayLike, m: int) -> Array:
    try:
        values = np.asarray(priors, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"priors must be numbers; got {priors!r}") from None
    if values.shape != (m,):
        raise InputError(f"priors must have one value for each of the {m} classes; got {priors!r}")
    if not (values > 0).all():
        raise InputError(f"priors must be positive; got {values.tolist()}")
    if abs(values.sum() - 1) > 1e-6:
        raise InputError(f"priors must add up to 1; these add up to {values.sum():.7g}")
    return values / values.sum()


def by_class(priors: Any, classes: Iterable[object]) -> Any:
    """Return the priors in the order of the classes.

    A mapping or a pandas Series is matched by its keys.
    """
    if not hasattr(priors, "keys"):
        return priors
    given, classes = dict(priors.items()), list(classes)
    spelt = {str(key): value for key, value in given.items()}
    values = [given.get(name, spelt.get(str(name))) for name in classes]
    if len(given) == len(classes) and None not in values:
        return values
    if list(given) == list(range(len(classes))) and set(values) == {None}:  # numbered, not named
        return list(given.values())
    raise InputError(f"priors are for {[*spelt]}, but the classes are {[*map(str, classes)]}")


def too_faint(spread: float) -> str:
    return (
        f"varies by only {spread:.3g}, and the limit is {limits.LEAST_SPREAD:g}; "
        "give it a smaller unit, or leave it out"
    )


def priors_or_shares(priors: ArrayLike | None, counts: Array) -> Array:
    if len(counts) < 2:
        raise InputError("there is one class; at least two are needed")
    return counts / counts.sum() if priors is None else checked_priors(priors, len(counts))


def group_numbers(groups: ArrayLike | None, rows: int) -> Array:
    """Return each row's group, numbered from 0. Without groups, each row is its own."""
    if groups is None:
        return np.arange(rows)
    given = np.asarray(groups)
    if given.shape != (rows,):
        raise InputError(f"groups must have one value for each of {rows} rows; got {given.shape}")
    if len(missing := [i for i, g in enumerate(given.tolist()) if g is None or g != g]):
        raise InputError(f"groups has a missing value at {missing[0]}")
    return by_first_row(given.astype(str))


def covariance_fault(matrix: Array) -> str | None:
    """Say why a square matrix is no covariance, judged without regard to the features' units."""
    variances = np.diag(matrix)
    if not (variances > 1e-60).all():
        i = variances.argmin()
        return f"is not positive definite: entry ({i + 1}, {i + 1}) is {variances[i]:g}"
    correlations = matrix / np.sqrt(np.outer(variances, variances))
    asymmetry = np.abs(correlations - correlations.T)
    if asymmetry.max() > 1e-9:
        i, j = np.unravel_index(asymmetry.argmax(), matrix.shape)
        return (
            f"is not symmetric: entry ({i + 1}, {j + 1}) is {matrix[i, j]:.12g} "
            f"and entry ({j + 1}, {i + 1}) is {matrix[j, i]:.12g}"
        )
    if (lowest := np.linalg.eigvalsh(correlations)[0]) <= SINGULAR:
        return f"is not positive definite: its correlation matrix has the eigenvalue {lowest:.3g}"
    return None


def redundant_features(
    covariances: Array, classes: list[str], is_wide: bool = False
) -> dict[int, str]:
    """Return the features that, within some class, add nothing to those before them, and why.

    With no more rows than features, some are bound to be collinear, and that is no fault.
    """
    variances = np.einsum("mii->mi", covariances)
    residual = covariances.copy()  # given the features kept so far
    faults = {}
    for j in range(variances.shape[1]):
        if (constant := variances[:, j] < 1e-60).any():
            faults[j] = f"is constant within class {classes[constant.argmax()]!r}"
        elif is_wide:
            continue
        elif (explained := residual[:, j, j] < UNEXPLAINED * variances[:, j]).any():
            name = classes[explained.argmax()]
            faults[j] = f"is collinear with earlier columns within class {name!r}"
        else:
            column = residual[:, j:, j, None].copy()
            residual[:, j:, j:] -= column * (column.mT / column[:, :1])
    return faults


def check_class_sizes(counts: Array, classes: list[str], least: int, why: str) -> None:
    for name, count in zip(classes, counts, strict=True):
        if count < least:
            raise InputError(
                f"class {name!r} has too few rows: {count:.0f}, and {why} needs at least {least}"
            )


def checked_moments(values: Array, labels: Array, classes: list[str], priors: Array) -> Moments:
    p = values.shape[1]
    counts = np.bincount(labels, minlength=len(classes))
    check_class_sizes(counts, classes, p + 1, f"a covariance of {p} features")
    return row_moments(values, labels, priors)


def split_moments(
    values: Array, labels: Array, classes: list[str], priors: Array
) -> tuple[Moments, dict[int, str]]:
    """Return the moments of rows that are to be split for training and testing; and their redundant
    features.
    """
    counts = np.bincount(labels, minlength=len(classes))
    if is_wide := counts.min() <= values.shape[1]:
        check_class_sizes(counts, classes, 3, "training on some and testing on others")
    moments = row_moments(values, labels, priors)
    return moments, redundant_features(moments.covariances[0], classes, is_wide)
