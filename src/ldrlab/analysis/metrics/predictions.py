"""A model's predictions for rows that it never saw, and the measures that follow from them."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy.special import expit, logit

from ldrlab.analysis.metrics.discrimination import auc_and_influences
from ldrlab.core import intervals
from ldrlab.core.folds import by_first_row
from ldrlab.core.intervals import Interval, Units, complement
from ldrlab.core.linalg import Array
from ldrlab.core.rule import log_odds

UNDEFINED = Interval(np.nan, np.nan, np.nan)
# Where the signal is weak, a cross-validated AUC varies more than its rows show, and an unlucky
# sample's folds can miss most of the signal. For each end of the interval, the variance grows by
# this multiple at an AUC of ½, and by none at 1.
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
