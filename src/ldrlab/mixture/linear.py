"""The linear part's candidates: ridge regressions of the class indicators.

The blend's ridges are few, and its linear rules are outnumbered by quadratic ones, some of which
win by luck. Spectra need far smaller ridges, and noisy clinical tables larger ones.
"""

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.mixture.targets import Targets, margin

RIDGES = np.array([1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.25, 1, 4, 16])  # the total variance is 1


def _ridge_solutions(squares: Array, right: Array) -> Array:
    """(squares + ridge)⁻¹ @ right. One eigendecomposition serves every ridge."""
    values, vectors = np.linalg.eigh(squares)
    return vectors @ ((vectors.T @ right) / (values.clip(0) + RIDGES[:, None])[..., None])


def rules_of_features(values: Array, targets: Targets) -> tuple[Array, Array]:
    """For each ridge, the slopes (p, m) and the offsets (m,)."""
    centre = targets.mean(values)
    centred, roots = values - centre, np.sqrt(targets.weights)[:, None]
    weighted = roots * centred
    slopes = _ridge_solutions(weighted.T @ weighted, weighted.T @ (roots * targets.indicators))
    slopes /= margin(targets.class_means(centred) @ slopes)[:, None, None]
    return slopes, -centre @ slopes


def rules_of_products(gram: Array, targets: Targets) -> tuple[Array, Array]:
    """The same rules for a wide table, as coefficients (N, m) of a row's inner products with the
    training rows. `gram` has those of the training rows themselves.
    """
    mean_row, centred = targets.centred_gram(gram)
    roots = np.sqrt(targets.weights)[:, None]
    coefficients = roots * _ridge_solutions(roots * centred * roots.T, roots * targets.indicators)
    # The slopes are combinations of centred rows, so the mean row's part is taken out.
    totals = coefficients.sum(axis=1, keepdims=True)
    coefficients -= targets.weights[:, None] / len(gram) * totals
    coefficients /= margin(targets.class_means(centred) @ coefficients)[:, None, None]
    return coefficients, -mean_row @ coefficients
