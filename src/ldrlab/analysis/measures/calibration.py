"""Whether risks come true, and whether acting on them pays, at a stated prevalence."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from ldrlab.analysis.measures.intervals import Interval, Units, wilson
from ldrlab.analysis.measures.predictions import Predictions
from ldrlab.core.class_weights import balanced_weights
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
    """In bins with equal numbers of rows. `stated` is each row's probability."""
    count = int(np.clip(len(stated) // FEWEST_IN_A_BIN, 2, BINS))
    bins = np.array_split(np.argsort(stated, kind="stable"), count)
    predicted, observed = (
        np.array([np.average(x[rows], weights=weights[rows]) for rows in bins])
        for x in (stated, is_true)
    )
    by_group = (np.bincount(units.groups[rows], weights[rows]) for rows in bins)
    trials = np.array([totals.sum() ** 2 / (totals @ totals) for totals in by_group])  # Kish's
    return CalibrationCurve(predicted, observed, *wilson(observed, trials / units.dependence))


@dataclass(frozen=True)
class Risks:
    """Held-out risks of the positive class, in a population with a given prevalence.

    The log odds are moved from the model's priors to that prevalence, and the rows are weighted
    to have it.
    """

    log_odds: Array  # (repeats, N)
    is_positive: Array
    weights: Array  # with a mean of 1
    units: Units

    @classmethod
    def of(cls, predictions: Predictions, positive: int, prevalence: float) -> Self:
        shift = logit(prevalence) - logit(predictions.priors[positive])
        odds = (log_odds(predictions.scores)[..., positive] + shift).clip(
            -MOST_LOG_ODDS, MOST_LOG_ODDS
        )
        is_positive = predictions.labels == positive
        shares = np.where(is_positive, prevalence, 1 - prevalence)
        weights = 2 * len(shares) * shares * balanced_weights(predictions.labels)
        return cls(odds, is_positive, weights, predictions.units)

    @property
    def probabilities(self) -> Array:
        """(N,): the mean over the repeats."""
        return expit(self.log_odds).mean(axis=0)

    def _last_coefficient(self, design: Array) -> Interval:
        """Of a logistic regression on `design` (repeats, N, k), with the log odds as an offset."""
        weights, k = self.weights / len(design), design.shape[-1]
        coefficients = np.zeros(k)
        for _ in range(MOST_STEPS):
            risks = expit(self.log_odds + design @ coefficients)
            gradients = np.einsum("rn,rnk->nk", weights * (self.is_positive - risks), design)
            curvature = np.einsum("rn,rnj,rnk->jk", weights * risks * (1 - risks), design, design)
            inverse = np.linalg.inv(curvature + RIDGE * np.eye(k))
            step = inverse @ (gradients.sum(axis=0) - RIDGE * coefficients)
            # A step may move the log odds only so far, or a poor start would send it astray.
            coefficients += step / max(1, np.abs(design @ step).mean() / LONGEST_STEP)
            if np.abs(step).max() < 1e-9:
                break
        # The sandwich allows for groups and weights. With few errors it is too small, and the
        # model's own variance stands in.
        variance = max(self.units.variance(gradients @ inverse[-1]), inverse[-1, -1])
        value, margin = float(coefficients[-1]), self.units.margin(variance)
        return Interval(value, value - margin, value + margin)

    @cached_property
    def slope(self) -> Interval:
        """Ideally 1. Below it, the risks are too extreme."""
        design = np.stack([np.ones_like(self.log_odds), self.log_odds], axis=-1)
        return Interval(*(1 + x for x in self._last_coefficient(design)))

    @cached_property
    def intercept(self) -> Interval:
        """With the slope fixed at 1. Ideally 0; below it, the risks are too high."""
        return self._last_coefficient(np.ones_like(self.log_odds)[..., None])

    def curve(self) -> CalibrationCurve:
        return calibration_curve(self.probabilities, self.is_positive, self.weights, self.units)

    def net_benefits(self, thresholds: Array) -> tuple[Array, Array]:
        """Of acting on the rows whose risk reaches each threshold, and of acting on all."""
        gains = np.where(self.is_positive, 1, -(thresholds / (1 - thresholds))[:, None])
        gains = gains * self.weights / len(self.weights)
        is_called = (self.log_odds >= logit(thresholds)[:, None, None]).mean(axis=1)
        return (gains * is_called).sum(axis=1), gains.sum(axis=1)
