"""What the mixture's linear and kernel parts regress on what, and the linear part's candidates.

The blend's ridges are few, and its linear rules are outnumbered by quadratic ones, some of which
win by luck. Spectra need far smaller ridges, and noisy clinical tables larger ones.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from ldrlab.core.class_weights import balanced_weights
from ldrlab.core.columns import is_spectrum, ranks_among
from ldrlab.core.disclosure import blurred_quantiles
from ldrlab.core.linalg import Array

# The three forms, and the plain ranks on the way to the second. Each has a centre and a spread.
STANDARDIZED, RANKED, SLOPES, RANKS = range(4)
KNOTS = 31  # quantiles among which a value is ranked
MOST_DEVIATIONS = 8  # so that one wild value cannot decide
# Features count alike, or in proportion to a power of their F statistic. The last is nearly sparse.
EMPHASES = {"none": 0, "mild": 1, "strong": 2}
LEAST_F = 0.1  # empirical


class Forms(NamedTuple):
    """Each form has mean 0 and variance 1 over the training rows. No label is used.

    The ranked form is the standardized sum of a value's rank and its z-score. The slopes are the
    differences along a spectrum, in which a drifting baseline cancels.
    """

    rank_knots: Array  # (p, knots), sorted
    form_centres: Array  # (4, p)
    form_spreads: Array  # (4, p); infinite for a constant, and for a form that is not used

    @classmethod
    def fit(cls, values: Array, groups: Array) -> tuple[Self, dict[int, Array]]:
        """Return the forms, and the training rows in each."""
        knots = blurred_quantiles(values, (np.arange(KNOTS) + 0.5) / KNOTS, groups)
        return cls.fit_scales(values, np.maximum.accumulate(knots), is_spectrum(values))

    @classmethod
    def fit_scales(
        cls, values: Array, knots: Array, with_slopes: bool
    ) -> tuple[Self, dict[int, Array]]:
        """Do the same for given knots (knots, p)."""
        shape = (4, values.shape[1])
        forms = cls(np.ascontiguousarray(knots.T), np.zeros(shape), np.full(shape, np.inf))
        return forms, forms.of(values, with_slopes, is_training=True)

    def of(self, values: Array, with_slopes: bool, is_training: bool = False) -> dict[int, Array]:
        """Return the rows in each form. Training rows set the centres and spreads on the way."""

        def scaled(form: int, unscaled: Array) -> Array:
            if is_training:
                self.form_centres[form] = unscaled.mean(axis=0)
            centred = unscaled - self.form_centres[form]
            if is_training:
                spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred))
                varies = (unscaled != unscaled[0]).any(axis=0)
                self.form_spreads[form] = np.where(varies, spread, np.inf)
            centred /= self.form_spreads[form]
            return centred.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS, out=centred)

        standardized = scaled(STANDARDIZED, values)
        ranks = scaled(RANKS, ranks_among(self.rank_knots, values))
        in_forms = {STANDARDIZED: standardized, RANKED: scaled(RANKED, ranks + standardized)}
        if with_slopes:
            in_forms[SLOPES] = scaled(SLOPES, np.gradient(values, axis=1))
        return in_forms


def emphases(f: Array) -> Iterator[Array]:
    """Yield the features' shares of the variance, for each of EMPHASES."""
    for power in EMPHASES.values():
        weights = (f + LEAST_F) ** power
        yield weights / weights.sum()


TINY = 1e-9


class Targets(NamedTuple):
    indicators: Array  # (N, m), centred
    weights: Array  # (N,), with a mean of 1; every class counts alike

    @classmethod
    def of(cls, labels: Array) -> Self:
        m = labels.max() + 1
        return cls(np.eye(m)[labels] - 1 / m, len(labels) * balanced_weights(labels))

    def mean(self, values: Array) -> Array:
        return self.weights @ values / len(self.weights)

    def centred_gram(self, gram: Array) -> tuple[Array, Array]:
        """Return the mean row of a Gram matrix, and the matrix that centred rows would have."""
        mean_row = self.mean(gram).astype(gram.dtype)
        return mean_row, gram - mean_row - (mean_row - float(self.mean(mean_row)))[:, None]

    def class_means(self, fitted: Array) -> Array:
        """Return each class's mean (..., m, m) of centred fitted values (..., N, m)."""
        rows, m = self.indicators.shape
        return m / rows * (self.weights * self.indicators.T) @ fitted


def margin(class_means: Array) -> Array:
    """Return how far a fit moves the classes apart, as a share of what the indicators ask.

    A ridge shrinks the scores. Divided by this, they are on one scale for all ridges.
    """
    m = class_means.shape[-1]
    return np.maximum(np.trace(class_means, axis1=-2, axis2=-1) / (m - 1), TINY)


def as_discriminant(class_means: Array) -> tuple[Array, Array]:
    """Return each ridge's map (m, m) and offsets, from fitted indicators to Fisher's scores.

    With many classes, a regression hides those that lie between others, and the discriminant
    does not (Hastie, Tibshirani and Buja 1994).
    """
    mapping = np.linalg.inv((1 + TINY) * np.eye(class_means.shape[-1]) - class_means)
    separation = class_means @ mapping
    margins = margin(separation)[:, None]
    return mapping / margins[..., None], -np.einsum("kii->ki", separation) / 2 / margins


LINEAR_RIDGES = np.array([1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.25, 1, 4, 16])  # the total variance is 1


def _ridge_solutions(squares: Array, right: Array) -> Array:
    """Return (squares + ridge)⁻¹ @ right. One eigendecomposition serves every ridge."""
    values, vectors = np.linalg.eigh(squares)
    return vectors @ ((vectors.T @ right) / (values.clip(0) + LINEAR_RIDGES[:, None])[..., None])


def rules_of_features(values: Array, targets: Targets) -> tuple[Array, Array]:
    """Return each ridge's slopes (p, m) and offsets (m,)."""
    centre = targets.mean(values)
    centred, roots = values - centre, np.sqrt(targets.weights)[:, None]
    weighted = roots * centred
    slopes = _ridge_solutions(weighted.T @ weighted, weighted.T @ (roots * targets.indicators))
    slopes /= margin(targets.class_means(centred) @ slopes)[:, None, None]
    return slopes, -centre @ slopes


def rules_of_products(gram: Array, targets: Targets) -> tuple[Array, Array]:
    """Return the same rules for a wide table, as coefficients (N, m) of a row's inner products with
    the training rows.

    `gram` has those of the training rows themselves.
    """
    mean_row, centred = targets.centred_gram(gram)
    roots = np.sqrt(targets.weights)[:, None]
    coefficients = roots * _ridge_solutions(roots * centred * roots.T, roots * targets.indicators)
    # The slopes are combinations of centred rows, so the mean row's part is taken out.
    totals = coefficients.sum(axis=1, keepdims=True)
    coefficients -= targets.weights[:, None] / len(gram) * totals
    coefficients /= margin(targets.class_means(centred) @ coefficients)[:, None, None]
    return coefficients, -mean_row @ coefficients
