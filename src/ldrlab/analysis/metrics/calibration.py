"""Whether risks come true as they were issued, and whether acting on them pays."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.core.disclosure import FEWEST_SUBJECTS, subject_count
from ldrlab.core.intervals import IMAGINED_ERRORS, Interval, Units, wilson
from ldrlab.core.linalg import Array
from ldrlab.core.rule import log_odds

MOST_LOG_ODDS = 20  # beyond it a risk is 0 or 1 for every purpose, and one row would set the slope
# Classes that do not overlap have an infinite slope. This ridge keeps it finite, and is too light
# to move any other.
RIDGE, MOST_STEPS, LONGEST_STEP = 1e-4, 100, 1
BINS, FEWEST_IN_A_BIN = 8, 10  # rows


class CalibrationCurve(NamedTuple):
    predicted: Array  # each bin's mean probability
    observed: Array
    low: Array
    high: Array


def calibration_curve(
    stated: Array, is_true: Array, weights: Array, units: Units
) -> CalibrationCurve:
    """Set the risks against the outcomes, in bins of equal size.

    `stated` is each row's probability. With sites, a bin has the same share of each site's rows.
    """
    by_site = np.lexsort((stated, units.strata))
    sizes, strata = np.bincount(units.strata), units.strata[by_site]
    places = (np.arange(len(stated)) - (sizes.cumsum() - sizes)[strata] + 0.5) / sizes[strata]
    order = by_site[np.argsort(places, kind="stable")]
    for count in range(int(np.clip(len(stated) // FEWEST_IN_A_BIN, 2, BINS)), 0, -1):
        bins = np.array_split(order, count)
        if all(subject_count(units.groups[rows]) >= FEWEST_SUBJECTS for rows in bins):
            break
    predicted, observed = (
        np.array([np.average(x[rows], weights=weights[rows]) for rows in bins])
        for x in (stated, is_true)
    )
    by_group = (np.bincount(units.groups[rows], weights[rows]) for rows in bins)
    trials = np.array([totals.sum() ** 2 / (totals @ totals) for totals in by_group])  # Kish's
    return CalibrationCurve(predicted, observed, *wilson(observed, trials / units.dependence))


@dataclass(frozen=True)
class Risks:
    """Held-out risks of one class, as the model gave them.

    The rows may be weighted to stand for a population with other shares of the classes, as those of
    a case-control study must be. No risk is ever moved.
    """

    MOST_CASES_IF_NONE: ClassVar = 3.689  # the upper end of Poisson's 95% interval for a count of 0

    log_odds: Array  # (repeats, N)
    is_positive: Array
    weights: Array  # with a mean of 1
    units: Units

    @classmethod
    def of(cls, predictions: Predictions, positive: int, population: Array | None = None) -> Self:
        odds = log_odds(predictions.scores)[..., positive].clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
        labels, weights = predictions.labels, np.ones(len(predictions.labels))
        if population is not None:
            weights = population[labels] / predictions.class_shares[labels]
        return cls(odds, labels == positive, weights / weights.mean(), predictions.units)

    @property
    def prevalence(self) -> float:
        return self.observed / len(self.weights)

    @property
    def observed(self) -> float:
        return float(self.weights @ self.is_positive)

    @property
    def expected(self) -> float:
        return float(self.weights @ self.probabilities)

    def _score_variances(self, risks: Array) -> Array:
        """Return the variance of each row's weight × (outcome − risk), if these risks are true.

        Weights are not counts: a sample with many cases is surer than its weighted number of them.
        """
        of_case, of_other = (
            self.weights[x].mean() if x.any() else 1 for x in (self.is_positive, ~self.is_positive)
        )
        is_case = risks / of_case / (risks / of_case + (1 - risks) / of_other)
        return is_case * (of_case * (1 - risks)) ** 2 + (1 - is_case) * (of_other * risks) ** 2

    @cached_property
    def observed_to_expected(self) -> Interval:
        """Return the observed cases over the expected. Below 1, the risks are too high."""
        observed, expected = self.observed, self.expected
        if not observed:
            return Interval(0, 0, self.MOST_CASES_IF_NONE / expected)
        # With few errors the rows show too little variance, so one case more or less is imagined.
        imagined = IMAGINED_ERRORS * (self.weights[self.is_positive].mean() / observed) ** 2
        factor = math.exp(self.units.margin(self.units.variance(self.ratio_influences) + imagined))
        ratio = observed / expected
        return Interval(ratio, ratio / factor, ratio * factor)

    @property
    def ratio_influences(self) -> Array:
        """Return each row's influence on the logarithm of that ratio."""
        return self.weights * (
            self.is_positive / self.observed - self.probabilities / self.expected
        )

    @property
    def probabilities(self) -> Array:
        """Return each row's mean probability over the repeats."""
        return expit(self.log_odds).mean(axis=0)

    def _coefficient(self, term: Array, strata: Array | None) -> Interval:
        """Return that of `term` (repeats, N) in a logistic regression offset by the log odds.

        Each of any `strata` has an intercept of its own. One with a single outcome says nothing.
        Sites may be hundreds, so their intercepts are solved apart, as `core.logistic` can't do.
        """
        numbers = np.zeros(len(self.weights), dtype=int) if strata is None else strata
        shares = np.bincount(numbers, self.is_positive) / np.bincount(numbers)
        is_mixed = (shares > 0) & (shares < 1)
        is_used = is_mixed[numbers] | (not is_mixed.any())
        weights = self.weights * is_used / len(term)

        def by_stratum(each: Array) -> Array:
            return np.bincount(numbers, each.sum(axis=0)) * (strata is not None)

        coefficient, intercepts = 0.0, np.zeros(len(shares))
        for _ in range(MOST_STEPS):
            risks = expit(self.log_odds + coefficient * term + intercepts[numbers])
            residuals, curvatures = (
                weights * (self.is_positive - risks),
                weights * risks * (1 - risks),
            )
            totals = by_stratum(curvatures) + RIDGE
            centres = by_stratum(curvatures * term) / totals
            centred = term - centres[numbers]  # which parts Newton's step from the intercepts'
            information = np.vdot(curvatures, centred**2) + RIDGE
            step = (np.vdot(residuals, centred) - RIDGE * coefficient) / information
            moves = by_stratum(residuals) / totals - centres * step
            # A step may move the log odds only so far, or a poor start would send it astray.
            longest = (
                np.bincount(numbers, np.abs(step * term + moves[numbers]).mean(axis=0))
                / np.bincount(numbers)
            ).max()
            damping = LONGEST_STEP / max(longest, LONGEST_STEP)
            coefficient, intercepts = coefficient + damping * step, intercepts + damping * moves
            if longest < 1e-9:
                break
        # The sandwich allows for groups and weights. With few errors it is too small, and the
        # model's own variance stands in.
        spread = np.vdot(is_used * self._score_variances(risks), centred**2) / len(term)
        sandwich = self.units.variance((residuals * centred).sum(axis=0) / information)
        margin = self.units.margin(max(sandwich, (spread + RIDGE) / information**2))
        return Interval(float(coefficient), coefficient - margin, coefficient + margin)

    @cached_property
    def slope(self) -> Interval:
        """Return the calibration slope within the sites. Below 1, the risks are too extreme."""
        units = self.units
        # An intercept for each of many small sites inflates a slope, as it would a variance.
        rows, sites = np.count_nonzero(units.weights), np.count_nonzero(units.stratum_weights)
        deflation = 1 - (sites - 1) / rows
        return Interval(
            *(deflation * (1 + x) for x in self._coefficient(self.log_odds, units.strata))
        )

    @cached_property
    def intercept(self) -> Interval:
        """Return the calibration intercept, at a slope of 1. Below 0, the risks are too high."""
        return self._coefficient(np.ones_like(self.log_odds), None)

    def curve(self) -> CalibrationCurve:
        return calibration_curve(self.probabilities, self.is_positive, self.weights, self.units)

    def _gains(self, thresholds: Array) -> Array:
        gains = np.where(self.is_positive, 1, -(thresholds / (1 - thresholds))[:, None])
        return gains * self.weights / len(self.weights)

    def net_benefits_of_sites(self, thresholds: Array) -> Array:
        """Return those of acting on all or none of each site's rows, by its prevalence alone."""
        by_site = np.array([np.bincount(self.units.strata, x) for x in self._gains(thresholds)])
        return np.maximum(by_site, 0).sum(axis=1)

    def net_benefits(self, thresholds: Array) -> tuple[Array, Array]:
        """Return the net benefits of acting on the rows whose risk reaches each threshold, and of
        acting on all.
        """
        gains = self._gains(thresholds)
        is_called = (self.log_odds >= logit(thresholds)[:, None, None]).mean(axis=1)
        return (gains * is_called).sum(axis=1), gains.sum(axis=1)


def headline_measures(
    held_out: Predictions, positive: int | None, prevalence: float | None, population: Array | None
) -> dict[str, Interval]:
    """Return the measures beside the balanced error, by their keys in summary.json."""
    measures = {"auc": held_out.auc, "brier": held_out.brier}
    if positive is None or prevalence is None:
        return measures | {"plain_brier": held_out.plain_brier}
    risks = Risks.of(held_out, positive, population)
    return (
        measures
        | held_out.diagnostic(positive, prevalence)
        | {
            "plain_brier": held_out.plain_brier,
            "calibration_slope": risks.slope,
            "calibration_intercept": risks.intercept,
            "observed_to_expected": risks.observed_to_expected,
        }
    )


def risks_by_class(
    held_out: Predictions, classes: list[str], positive: int | None, population: Array | None
) -> dict[str, Risks]:
    """Return the risks of the positive class, or of each of many classes that has rows."""
    shown = held_out.present.tolist() if positive is None else [positive]
    return {classes[i]: Risks.of(held_out, i, population) for i in shown}
