"""Fill in censored and missing values.

The features are taken to be a Gaussian copula: their normal scores are jointly normal. A missing
score gets its conditional mean, given the row's other scores. A flexible model can find such
values, so in training those by which one class exceeds the others are drawn at random instead.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri

from ldrlab.core.class_weights import class_means
from ldrlab.core.columns import medians, quantiles
from ldrlab.core.disclosure import one_digit_down
from ldrlab.core.linalg import Array, eigen_descending, pieces

BELOW_DETECTION = -math.inf  # stands for such a value


def low_values(values: Array) -> Array:
    """Return what BELOW_DETECTION stands for in each column: half its least value, as is usual."""
    least = np.min(values, axis=0, where=np.isfinite(values), initial=np.inf)
    return np.where(np.isfinite(least), np.minimum(least / 2, least), 0)


def rounded_low_values(values: Array) -> Array:
    """Do the same to one significant digit, for a model that must not give the least value away."""
    return one_digit_down(low_values(values))


def with_low_values(values: Array, lows: Array | None = None) -> Array:
    """Replace BELOW_DETECTION by `lows`, or else by the low values of these same rows."""
    if not (is_below := values == BELOW_DETECTION).any():
        return values
    return np.where(is_below, low_values(values) if lows is None else lows, values)


def with_medians(values: Array) -> Array:
    """Return finite values, for what describes a whole table. No classifier is fitted to these."""
    if np.isfinite(values).all():
        return values
    values = with_low_values(values)
    return np.where(np.isnan(values), medians(values), values)


# The levels of the quantiles that stand for a column, so that a saved imputer holds no rows.
LEVELS = np.array([0, 0.02, 0.05, *np.arange(1, 10) / 10, 0.95, 0.98, 1])
TAIL = 0.005  # no level is nearer than this to 0 or 1, where a normal score is infinite
SHRINKAGE = (0.1, 0.9)  # the correlations shrink by p / n, within these bounds
# A table of up to NARROW columns keeps its whole correlation matrix. A wider one keeps a few
# factors, far fewer than its rows, which they could otherwise give away.
NARROW, MOST_FACTORS, ROWS_PER_FACTOR = 60, 12, 4
NUMBERS_AT_A_TIME = 2**22
SEED = 0


def _levels(values: Array, knots: Array) -> Array:
    """Return each value's place from 0 to 1 in its column. A value that is tied gets the middle."""
    levels = np.zeros(values.shape)
    for low, high, step in zip(knots[:-1], knots[1:], np.diff(LEVELS), strict=True):
        is_tie = low == high
        passed = (values - low) / np.where(is_tie, 1, high - low)
        passed[:, is_tie] = (np.sign(passed[:, is_tie]) + 1) / 2
        levels += step * passed.clip(0, 1)
    return levels


def _normal_scores(values: Array, knots: Array) -> Array:
    scores = np.empty(values.shape)
    for columns in pieces(values.shape[1], len(values)):
        levels = _levels(values[:, columns], knots[:, columns])
        scores[:, columns] = ndtri(levels.clip(TAIL, 1 - TAIL))
    return scores


def _loadings(scores: Array, is_present: Array) -> Array:
    """Return L (p, k), such that LLᵀ is the shrunk correlation matrix off its diagonal.

    `scores` are standardized, and 0 where they are missing.
    """
    (rows, p), present = scores.shape, 1.0 * is_present
    if p <= NARROW:
        squares = (scores**2).T @ present  # of one column, over the rows that have the other
        correlations = scores.T @ scores / np.maximum(np.sqrt(squares * squares.T), 1e-9)
        vectors, variances = eigen_descending(correlations)
        loadings = vectors * np.sqrt(variances)
    else:
        count = max(1, min(MOST_FACTORS, rows // ROWS_PER_FACTOR))
        scaled = scores * np.sqrt(rows) / np.maximum(present.sum(axis=0), 1)
        if rows < p:
            loadings = scaled.T @ eigen_descending(scaled @ scaled.T)[0][:, :count]
        else:
            vectors, variances = eigen_descending(scaled.T @ scaled)
            loadings = (vectors * np.sqrt(variances))[:, :count]
    loadings /= np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1)
    return loadings * np.sqrt(1 - np.clip(p / rows, *SHRINKAGE))


class Imputer(NamedTuple):
    knots: Array  # (LEVELS, p): each column's quantiles
    score_means: Array  # (p,); ties keep normal scores from having mean 0 and variance 1
    score_spreads: Array
    loadings: Array  # (p, k)
    owners: Array  # (p,): a number that the indicators of one category share
    level_shares: Array  # (p,): how often each indicator is 1

    @classmethod
    def fit(cls, values: Array, owners: Array | None = None, knots: Array | None = None) -> Self:
        """Fit the imputer.

        The `knots` are the columns' exact quantiles at LEVELS, unless others are given.
        """
        knots = quantiles(values, LEVELS) if knots is None else knots
        is_present = ~np.isnan(values)
        counts = np.maximum(is_present.sum(axis=0), 1)
        scores = _normal_scores(values, knots)
        means = np.nansum(scores, axis=0) / counts
        centred = np.where(is_present, scores - means, 0)
        spreads = np.where(knots[0] < knots[-1], np.sqrt((centred**2).sum(axis=0) / counts), np.inf)
        loadings = _loadings(centred / spreads, is_present)
        owners = np.arange(values.shape[1]) if owners is None else owners
        return cls(knots, means, spreads, loadings, owners, (values == 1).sum(axis=0) / counts)

    def _conditional_means(self, scores: Array) -> Array:
        """Return every score's mean given those in its row that are not NaN, by Woodbury's
        identity.
        """
        loadings, means = self.loadings, np.empty(scores.shape)
        precisions = ~np.isnan(scores) / (1 - (loadings**2).sum(axis=1))
        step = max(1, NUMBERS_AT_A_TIME // loadings.size)
        for rows in (slice(start, start + step) for start in range(0, len(scores), step)):
            weighted = loadings.T * precisions[rows, None]
            systems = weighted @ loadings + np.eye(loadings.shape[1])
            factors = np.linalg.solve(systems, weighted @ np.nan_to_num(scores[rows])[..., None])
            means[rows] = factors[..., 0] @ loadings.T
        return means

    def _scores(self, values: Array) -> Array:
        return (_normal_scores(values, self.knots) - self.score_means) / self.score_spreads

    def _categories(self) -> Iterator[Array]:
        for owner in np.flatnonzero(np.bincount(self.owners) > 1):
            yield np.flatnonzero(self.owners == owner)

    def _completed(self, values: Array, rows: Array, imputed: Array, levels: Array) -> Array:
        """Fill in the gaps.

        `imputed` and their `levels` are of those rows. A category gets exactly one level.
        """
        for columns in self._categories():
            # Were the levels independent, this would pick each as often as its share says.
            races = np.log(levels[:, columns] + 1e-300) / (self.level_shares[columns] + 1e-9)
            imputed[:, columns] = np.eye(len(columns))[races.argmax(axis=1)]
        completed = values.copy()
        completed[rows] = np.where(np.isnan(values[rows]), imputed, values[rows])
        return completed

    def with_draws(self, values: Array) -> Array:
        """Impute at random. Each draw is one of its column's observed values."""
        if not len(rows := np.flatnonzero(np.isnan(values).any(axis=1))):
            return values
        rng, (p, k) = np.random.default_rng(SEED), self.loadings.shape
        # A free draw, moved by the conditional mean of its miss, is a conditional draw.
        draws = rng.standard_normal((len(rows), k)) @ self.loadings.T
        draws += rng.standard_normal((len(rows), p)) * np.sqrt(1 - (self.loadings**2).sum(axis=1))
        levels = ndtr(draws + self._conditional_means(self._scores(values[rows]) - draws))
        counts = (~np.isnan(values)).sum(axis=0)
        places = np.minimum((levels * counts).astype(int), np.maximum(counts - 1, 0))
        observed = np.take_along_axis(np.sort(values, axis=0), places, axis=0)
        return self._completed(values, rows, np.nan_to_num(observed), levels)

    def for_training(self, values: Array, labels: Array) -> Array:
        """Give conditional means to the same share of every class, and draws to its other gaps.

        Draws alone would dilute every effect, and means alone would show who was not measured.
        """
        if not (is_gap := np.isnan(values)).any():
            return values
        least_shares = class_means(is_gap, labels).min(axis=0)
        # A category's indicators have the same gaps, and so get the same order.
        order = np.random.default_rng(SEED).permutation(len(values))
        gets_mean = np.zeros_like(is_gap)
        for members in (order[labels[order] == i] for i in np.unique(labels)):
            gets_mean[members] = is_gap[members].cumsum(axis=0) <= np.round(
                least_shares * len(members)
            )
        return np.where(gets_mean, self.with_means(values), self.with_draws(values))

    def with_means(self, values: Array) -> Array:
        """Impute new rows, whose predictions must be repeatable."""
        if not len(rows := np.flatnonzero(np.isnan(values).any(axis=1))):
            return values
        levels = ndtr(self._conditional_means(self._scores(values[rows])))
        places = np.interp(levels, LEVELS, np.arange(len(LEVELS)))
        lower = np.minimum(places.astype(int), len(LEVELS) - 2)
        below, above = (np.take_along_axis(self.knots, i, axis=0) for i in (lower, lower + 1))
        return self._completed(values, rows, below + (places - lower) * (above - below), levels)


class MedianImputer(NamedTuple):
    """That of the models of formats 1 and 2."""

    medians: Array

    def with_means(self, values: Array) -> Array:
        return np.where(np.isnan(values), self.medians, values)
