"""95% intervals for new rows: of an error rate, of any other mean, and of a difference."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from ldrlab.core.linalg import Array

Z = float(ndtri(0.975))
# A row is tested once and trained on many times, so the errors of cross-validation are correlated
# (Bates, Hastie and Tibshirani 2024). Rows, or subjects, count as this many times fewer trials.
# The factor is empirical; docs/evidence.md says on which data it was set and checked.
DEPENDENCE = 1.4
# Where few rows are wrong, their spread says little. This many wrong trials are imagined besides,
# which behave as badly as they can.
IMAGINED_ERRORS = 1
FEWEST_SITES = 3  # whose spread can bound a result at other sites
GUESSING_MARGIN = 0.95  # of the error of guessing, above which no interval starts
# An error has risen materially if it is higher by this much, and by this share of itself.
LEAST_RISE, LEAST_RELATIVE_RISE = 0.03, 0.2


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def text(self, places: int = 3) -> str:
        if np.isnan(self.value):
            return "undefined"
        return f"{self.value:z.{places}f} ({self.low:z.{places}f} to {self.high:z.{places}f})"


def complement(rate: Interval) -> Interval:
    return Interval(1 - rate.value, 1 - rate.high, 1 - rate.low)


def has_risen(error: float, other: float | None) -> bool:
    """Say whether the other error is materially higher."""
    return other is not None and other - error >= max(LEAST_RISE, LEAST_RELATIVE_RISE * error)


def wilson(rates: Array, trials: Array) -> tuple[Array, Array]:
    centre, room = rates + Z**2 / (2 * trials), 1 + Z**2 / trials
    margin = Z * np.sqrt(rates * (1 - rates) / trials + Z**2 / (4 * trials**2))
    return np.clip((centre - margin) / room, 0, rates), np.clip((centre + margin) / room, rates, 1)


def _class_counts(numbers: Array, labels: Array, weights: Array | int = 1) -> Array:
    counts = np.zeros((numbers.max() + 1, labels.max() + 1))
    np.add.at(counts, (numbers, labels), weights)
    return counts


@dataclass(frozen=True)
class Units:
    """The tested rows: what each counts for, and how far they are from being independent trials."""

    labels: Array  # numbered from 0, with no class absent
    groups: Array
    is_cross_validated: bool = True
    sites: Array | None = None  # numbered

    @property
    def count(self) -> int:
        return int(self.groups.max() + 1)

    @property
    def dependence(self) -> float:
        return DEPENDENCE if self.is_cross_validated else 1

    @cached_property
    def strata(self) -> Array:
        """Number the sets within which rows are compared.

        They are the sites, unless there are none, or none has every class.
        """
        if self.sites is not None and _class_counts(self.sites, self.labels).all(axis=1).any():
            return self.sites
        return np.zeros_like(self.labels)

    @property
    def are_sites_confounded(self) -> bool:
        return self.sites is not None and self.strata is not self.sites

    @cached_property
    def stratum_weights(self) -> Array:
        """Weight each stratum by its precision, which of two classes is n₀n₁ / (n₀ + n₁).

        One that lacks a class has no weight. They add up to 1.
        """
        counts = _class_counts(self.strata, self.labels)
        precisions = counts.all(axis=1) / (1 / np.maximum(counts, 1)).sum(axis=1)
        return precisions / precisions.sum()

    @cached_property
    def weights(self) -> Array:
        """Return each row's weight in its class. A site has the same share of every class."""
        counts = _class_counts(self.strata, self.labels)[self.strata, self.labels]
        return self.stratum_weights[self.strata] / counts

    @property
    def balanced_weights(self) -> Array:
        """Return weights that add up to 1, with an equal part for each class."""
        return self.weights / (self.labels.max() + 1)

    @property
    def bounds_other_sites(self) -> bool:
        """Say whether enough sites count for an interval to allow for their spread."""
        return (
            self.sites is not None and len(np.unique(self.sites[self.weights > 0])) >= FEWEST_SITES
        )

    def _effective(self, numbers: Array) -> Array:
        """Return Kish's effective number of the numbered sets, in each class."""
        totals = _class_counts(numbers, self.labels, self.weights)
        return (1 / (totals**2).sum(axis=0)).round(10)

    @cached_property
    def effective_groups(self) -> Array:
        return self._effective(self.groups)

    def class_means(self, each: Array) -> Array:
        return np.bincount(self.labels, self.weights * each).round(14)

    def _quantile(self, growth: float = 1) -> float:
        return float(stdtrit(max(growth * self.count - 1, 1), 0.975))

    def variance_within_sites(self, influences: Array) -> float:
        """Return the variance of a sum of the rows' centred influences, by their groups."""
        totals = np.bincount(self.groups, influences)
        return float(len(totals) * totals.var(ddof=1)) if len(totals) > 1 else 0

    def _variance_between_sites(self, influences: Array) -> float:
        """Return the variance for which `margin` gives Student's interval of the sites' totals."""
        if self.sites is None:
            return 0
        totals = np.bincount(self.sites, influences)[np.unique(self.sites[influences != 0])]
        if (count := len(totals)) < FEWEST_SITES:
            return 0
        widening = (stdtrit(count - 1, 0.975) / self._quantile()) ** 2 / self.dependence
        return float(widening * count * totals.var(ddof=1))

    def variance(self, influences: Array) -> float:
        """Return that within the sites, or that between them if they differ by more."""
        return max(self.variance_within_sites(influences), self._variance_between_sites(influences))

    def margin(self, variance: float, growth: float = 1) -> float:
        """Return half the width of Student's interval."""
        return float(self._quantile(growth) * np.sqrt(self.dependence * variance / growth))

    def _correlation(self, wrong: Array) -> float:
        """Return how alike a group's rows of one class err, from 0 to 1."""
        plain, rows = replace(self, sites=None), np.bincount(self.labels)
        rates, mates = plain.class_means(wrong), rows / plain.effective_groups - 1
        if not (pairs := rows @ mates) > 1e-6:
            return 0
        residuals = wrong - rates[self.labels]
        totals = np.bincount(self.groups * len(rows) + self.labels, residuals)
        imagined = IMAGINED_ERRORS * pairs / plain.effective_groups.sum()
        covariance = totals @ totals - residuals @ residuals + imagined
        return float(
            np.clip(covariance / ((rows * mates) @ (rates * (1 - rates)) + imagined), 0, 1)
        )

    def trials(self, wrong: Array) -> Array:
        """Return each class's trials: its rows, or as few as its groups if their rows err alike."""
        rows = self._effective(np.arange(len(wrong)))
        mates = rows / self.effective_groups - 1
        return rows / (1 + mates * self._correlation(wrong)) / self.dependence

    def error_influences(self, wrong: Array) -> Array:
        """Return each row's influence on its class's error rate."""
        return self.weights * (wrong - self.class_means(wrong)[self.labels])

    def trials_between_sites(self, wrong: Array) -> Array:
        """Return the trials that would give each class's rate its variance between the sites."""
        rates, influences = self.class_means(wrong), self.error_influences(wrong)
        each = [
            self._variance_between_sites(influences * (self.labels == i)) for i in range(len(rates))
        ]
        variances = self.dependence * np.array(each)
        return np.divide(
            rates * (1 - rates), variances, np.full(len(rates), np.inf), where=variances > 0
        )


def class_errors(wrong: Array, units: Units) -> list[Interval]:
    """Return each class's error rate. `wrong` is (repeats, N)."""
    each = wrong.mean(axis=0)
    rates = units.class_means(each)
    lows, highs = wilson(rates, np.minimum(units.trials(each), units.trials_between_sites(each)))
    return [*map(Interval, rates.tolist(), lows.tolist(), highs.tolist())]


def error_margins(each: Array, units: Units, growth: float = 1) -> tuple[float, float]:
    """Return the margins below and above the balanced error, given how often each row is wrong.

    Each is the widest of three margins, which all fail somewhere. With `growth`, they are what so
    many times the rows would give at the same rates.
    """
    rates, trials = units.class_means(each), growth * units.trials(each)
    error, m = float(rates.mean()), len(rates)
    # The classes' intervals joined (Zou and Donner 2008) fall short below, if there are many.
    # One interval for their mean falls short above, if a small class has most of the errors.
    of_classes, of_mean = wilson(rates, trials), wilson(rates.mean(), m**2 / (1 / trials).sum())
    below, above = (
        max(np.linalg.norm(bounds - rates) / m, abs(bound - error))
        for bounds, bound in zip(of_classes, of_mean, strict=True)
    )
    if 1 < units.count < len(each) or units.sites is not None:
        # A group may span classes and be hard in all of them, which only its total shows.
        variance = units.variance(units.error_influences(each) / m)
        margin = units.margin(variance, growth)
        below, above = max(below, margin), max(above, margin)
    return float(below), float(above)


def balanced_error(wrong: Array, units: Units) -> Interval:
    """Return the balanced error with its interval. `wrong` is (repeats, N)."""
    rates = units.class_means(wrong.mean(axis=0))
    error, m = float(rates.mean()), len(rates)
    below, above = error_margins(wrong.mean(axis=0), units)
    low = max(error - below, 0)
    if units.is_cross_validated:
        # With no signal, holding rows out moves their class's mean away from them, and the error
        # comes out worse than guessing. That is no evidence against guessing.
        low = min(low, GUESSING_MARGIN * (1 - 1 / m))
    return Interval(error, float(low), float(min(error + above, 1)))


def from_influences(
    value: float, influences: Array, units: Units, fewest: float, widening: float = 1
) -> Interval:
    """Return Wilson's interval for a value between 0 and 1, with the trials that give it its
    variance.

    Near 0 or 1 the rows show no variance, and the trials fall back on `fewest`. The variance is
    multiplied by `widening`.
    """
    imagined = IMAGINED_ERRORS / fewest
    trials = (value * (1 - value) + imagined) / (units.variance(influences) + imagined / fewest)
    trials *= (Z / stdtrit(max(units.count - 1, 1), 0.975)) ** 2
    trials /= units.dependence * widening
    return Interval(value, *map(float, wilson(np.array(value), trials)))


def difference(excess: Array, units: Units, folds: Array, claims: int = 1) -> Interval:
    """Return Nadeau and Bengio's (2003) interval for the balanced mean of `excess` (repeats, N).

    With Bonferroni's correction, that many such intervals hold at once.
    """
    count, weights = folds.max() + 1, units.balanced_weights
    each = count * np.ravel(
        [np.bincount(f, weights * e) for f, e in zip(folds, excess, strict=True)]
    )
    variance = (1 / len(each) + 1 / (count - 1)) * each.var(ddof=1)
    margin = float(stdtrit(len(each) - 1, 1 - 0.025 / claims) * np.sqrt(variance))
    if units.sites is not None:  # a few sites may agree by chance, more than their rows allow
        within = units.variance_within_sites(weights * (excess.mean(axis=0) - each.mean()))
        margin = max(margin, float(ndtri(1 - 0.025 / claims) * np.sqrt(within)))
    mean = round(float(each.mean()), 14)
    return Interval(mean, max(mean - margin, -1), min(mean + margin, 1))
