"""A model's predictions for rows that it never saw, and the measures that follow from them."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy.special import expit, logit

from ldrlab.core import intervals
from ldrlab.core.intervals import Interval, Units, complement
from ldrlab.core.linalg import Array
from ldrlab.core.rows import by_first_row
from ldrlab.core.rule import log_odds
from ldrlab.core.separability import roc_points

# The area under the ROC curve, and each row's influence on it (DeLong and others 1988).

BAND_POINTS, RESAMPLES = 101, 200


def _placements(scores: Array, is_positive: Array, strata: Array) -> Array:
    """Return the share of its stratum's other side that each row is rightly ordered with.

    A tie counts as half.
    """
    starts = strata * len(scores)  # so that the keys sort by stratum, and then by score
    keys, placements = starts + np.unique(scores, return_inverse=True)[1], np.empty(len(scores))
    for side, is_above in ((is_positive, True), (~is_positive, False)):
        others, own = np.sort(keys[~side]), keys[side]
        first, end = (others.searchsorted(starts[side] + x) for x in (0, len(scores)))
        below = (others.searchsorted(own) + others.searchsorted(own, "right")) / 2 - first
        below = below / np.maximum(end - first, 1)
        placements[side] = below if is_above else 1 - below
    return placements


def auc_and_influences(odds: Array, is_positive: Array, units: Units) -> tuple[float, Array]:
    """Return one class's AUC against the rest, within sites and repeats, and its influences."""
    strata, weights = units.strata, units.stratum_weights
    placements = np.mean([_placements(x, is_positive, strata) for x in odds], axis=0)
    sides = 2 * strata + is_positive
    counts = np.maximum(np.bincount(sides, minlength=2 * len(weights)), 1)
    of_strata = (np.bincount(sides, placements, len(counts)) / counts)[1::2]
    auc, own = float(np.clip(weights @ of_strata, 0, 1).round(14)), of_strata[strata]
    # Each side carries half of its stratum's distance from the mean.
    return auc, weights[strata] * (placements - own + (own - auc) / 2) / counts[sides]


RATES = np.linspace(0, 1, BAND_POINTS)  # of false positives


def roc_curve(odds: Array, is_positive: Array, units: Units) -> tuple[Array, Array]:
    """Return the ROC curve. That of several sites is their mean sensitivity at each rate."""
    weights = units.stratum_weights
    members = (units.strata == s for s in np.flatnonzero(weights))
    curves = [
        roc_points(odds[:, x & ~is_positive].ravel(), odds[:, x & is_positive].ravel())
        for x in members
    ]
    if len(curves) == 1:
        return curves[0]
    heights = weights[weights > 0] @ [np.interp(RATES, *curve) for curve in curves]
    return np.append(0, RATES), np.append(0, heights)


def _sensitivities(odds: Array, is_positive: Array, weights: Array) -> Array:
    """Return those at RATES, for each line of the rows' weights."""
    rows = np.argsort(-odds.ravel(), kind="stable") % len(is_positive)
    lines = []
    for line in weights:
        hits, alarms = ((line * side)[rows].cumsum() for side in (is_positive, ~is_positive))
        reached = alarms.searchsorted(RATES * alarms[-1] + 1e-9, "right")
        lines.append(np.append(0, hits)[reached] / hits[-1])
    return np.array(lines)


def roc_band(odds: Array, is_positive: Array, units: Units) -> tuple[Array, Array, Array]:
    """Return false positive rates, and a 95% interval of the sensitivity at each.

    Groups are resampled, and so are sites.
    """
    rng, strata = np.random.default_rng(0), np.flatnonzero(units.stratum_weights)
    # Exponential weights, unlike a resample, can't leave a class with no rows.
    of_groups, of_strata = (
        np.vstack([np.ones(count), rng.exponential(size=(RESAMPLES, count))])
        for count in (units.count, len(strata))
    )
    of_strata = of_strata * units.stratum_weights[strata]
    curves = np.zeros((1 + RESAMPLES, BAND_POINTS))
    for shares, stratum in zip(of_strata.T / of_strata.sum(axis=1), strata, strict=True):
        rows = units.strata == stratum
        weights = of_groups[:, units.groups[rows]]
        curves += shares[:, None] * _sensitivities(odds[:, rows], is_positive[rows], weights)
    reach = np.quantile(curves[1:], [0.025, 0.975], axis=0) - curves[0]
    low, high = (curves[0] + np.sqrt(units.dependence) * reach).clip(0, 1)
    return RATES, low, high


UNDEFINED = Interval(np.nan, np.nan, np.nan)
# Where the signal is weak, a cross-validated AUC varies more than its rows show, and an unlucky
# sample's folds can miss most of the signal. For each end of the interval, the variance grows by
# this multiple at an AUC of ½, and by none at 1. See docs/measures.md.
WEAK_SIGNAL_WIDENING = (0.5, 1.25)


def predictive_value(hit: Interval, false_alarm: Interval, prevalence: float) -> Interval:
    """Compute it by Bayes's rule, with the two rates' intervals joined on the scale of their
    logarithms.
    """
    if hit.value == false_alarm.value == 0:  # no row got this call
        return UNDEFINED
    hits, alarms = (np.log(np.maximum(rate, 1e-12)) for rate in (hit, false_alarm))
    centre = logit(prevalence) + hits[0] - alarms[0]
    low = centre - np.hypot(hits[0] - hits[1], alarms[2] - alarms[0])
    high = centre + np.hypot(hits[2] - hits[0], alarms[0] - alarms[1])
    return Interval(*expit([centre, low, high]).tolist())


def confusion(predicted: Array, labels: Array, m: int) -> Array:
    """Count the rows of a repeat, with the true classes down and the predicted ones across."""
    counts = np.bincount((labels * m + predicted).ravel(), minlength=m * m)
    return counts.reshape(m, m) / len(predicted)


@dataclass(frozen=True)
class Predictions:
    """In cross-validation, or on another table. With sites, the measures are those within them."""

    predicted: Array  # (repeats, N)
    scores: Array  # (repeats, N, m); log probabilities, if the model has them
    labels: Array
    groups: Array
    priors: Array
    folds: Array | None = None  # (repeats, N); None if one fitted model gave them all
    sites: Array | None = None  # each row's, by name

    def of_rows(self, rows: Array) -> Self:
        return replace(
            self,
            predicted=self.predicted[:, rows],
            scores=self.scores[:, rows],
            labels=self.labels[rows],
            groups=by_first_row(self.groups[rows]),
            folds=None if self.folds is None else self.folds[:, rows],
            sites=None if self.sites is None else self.sites[rows],
        )

    @cached_property
    def present(self) -> Array:
        """Return the classes that have rows. A second cohort or a subgroup may lack some."""
        return np.unique(self.labels)

    @cached_property
    def units(self) -> Units:
        labels = np.searchsorted(self.present, self.labels)
        sites = None if self.sites is None else by_first_row(self.sites)
        return Units(labels, self.groups, self.folds is not None, sites)

    @property
    def has_pairs(self) -> bool:
        """Say whether any subject has rows of several classes."""
        return (
            len({*zip(self.groups.tolist(), self.labels.tolist(), strict=True)}) > self.units.count
        )

    @property
    def wrong(self) -> Array:
        return self.predicted != self.labels

    @property
    def chance(self) -> float:
        """Return the balanced error of guessing."""
        return 1 - 1 / len(self.present)

    @cached_property
    def error(self) -> Interval:
        return intervals.balanced_error(self.wrong, self.units)

    @property
    def has_signal(self) -> bool:
        """Say whether the calls or the order of the rows can be told from guessing."""
        return self.error.high < self.chance or self.auc.low > 0.5

    @cached_property
    def class_errors(self) -> dict[int, Interval]:
        errors = intervals.class_errors(self.wrong, self.units)
        return dict(zip(self.present.tolist(), errors, strict=True))

    @property
    def confusion(self) -> Array:
        return confusion(self.predicted, self.labels, len(self.priors))

    @cached_property
    def probabilities(self) -> Array:
        """Return the mean probabilities over the repeats, as (N, m)."""
        return np.exp(self.scores).mean(axis=0)

    @property
    def _effective_rows(self) -> float:
        groups = self.units.effective_groups
        return float(len(groups) ** 2 / (1 / groups).sum())

    @cached_property
    def auc_and_influences(self) -> tuple[float, Array]:
        """Return the AUC and each row's influence.

        Of more classes, it is the mean of each against the rest.
        """
        odds, is_binary = log_odds(self.scores), len(self.priors) == 2
        classes = self.present[1:] if is_binary else self.present
        each = [auc_and_influences(odds[..., i], self.labels == i, self.units) for i in classes]
        value, influences = (np.mean(part, axis=0) for part in zip(*each, strict=True))
        return float(value), influences

    @cached_property
    def auc(self) -> Interval:
        value, influences = self.auc_and_influences
        interval = partial(
            intervals.from_influences, value, influences, self.units, self._effective_rows
        )
        if self.folds is None:
            return interval()
        below, above = (interval(1 + k * 2 * min(1 - value, 0.5)) for k in WEAK_SIGNAL_WIDENING)
        # As for the error: to do worse than guessing in the folds is no evidence against guessing.
        return Interval(value, below.low, max(above.high, 1 - intervals.GUESSING_MARGIN / 2))

    @property
    def brier_range(self) -> int:
        """Return the greatest possible score.

        A Brier score runs to 1 for two classes, and to 2 for more.
        """
        return 1 if len(self.priors) == 2 else 2

    @property
    def _half_squared_misses(self) -> Array:
        misses = np.exp(self.scores) - np.eye(len(self.priors))[self.labels]
        return (misses**2).sum(axis=-1).mean(axis=0) / 2

    def brier_and_influences(self, shares: Array) -> tuple[float, Array]:
        """Compute the Brier score on a scale from 0 to 1, with the classes at these shares."""
        halves, units = self._half_squared_misses, self.units
        shares = shares[self.present] / shares[self.present].sum()
        influences = shares[units.labels] * units.error_influences(halves)
        return float(shares @ units.class_means(halves)), influences

    def _brier(self, value: float, influences: Array) -> Interval:
        half = intervals.from_influences(
            min(value, 1), influences, self.units, self._effective_rows
        )
        return Interval(*(self.brier_range * x for x in half))

    @property
    def class_shares(self) -> Array:
        return np.bincount(self.labels, minlength=len(self.priors)) / len(self.labels)

    @cached_property
    def brier(self) -> Interval:
        """Return the Brier score, with classes weighted by the priors."""
        return self._brier(*self.brier_and_influences(self.priors))

    @cached_property
    def plain_brier(self) -> Interval:
        """Return the Brier score in which every row counts alike, so the shares vary too."""
        halves = self._half_squared_misses
        return self._brier(float(halves.mean()), (halves - halves.mean()) / len(halves))

    def brier_of_guessing(self, shares: Array) -> float:
        """Return the Brier score of giving every row these shares as its probabilities."""
        return float(self.brier_range * (1 - shares @ shares) / 2)

    def diagnostic(self, positive: int, prevalence: float) -> dict[str, Interval]:
        """Return the sensitivity, specificity and predictive values of two classes."""
        missed, false_alarm = self.class_errors[positive], self.class_errors[1 - positive]
        sensitivity, specificity = complement(missed), complement(false_alarm)
        return {
            "sensitivity": sensitivity,
            "specificity": specificity,
            "ppv": predictive_value(sensitivity, false_alarm, prevalence),
            "npv": predictive_value(specificity, missed, 1 - prevalence),
        }
