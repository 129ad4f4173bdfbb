"""The area under the ROC curve, and each row's influence on it (DeLong and others 1988)."""

import numpy as np

from ldrlab.analysis.measures.intervals import Units
from ldrlab.core.linalg import Array

BAND_POINTS, RESAMPLES = 101, 200
LEAST_PAIRED = 0.9  # the share of rows whose fold has the other class too, for folds to be used


def _placements(scores: Array, is_positive: Array, strata: Array) -> tuple[Array, Array]:
    """For each row, how many rows on the other side it is rightly ordered with, and of how many.

    Only rows of one stratum are compared, and a tie counts half.
    """
    # Whole numbers that order the rows by their stratum, and within it by their score.
    keys = strata * len(scores) + np.unique(scores, return_inverse=True)[1]
    right, compared = np.zeros((2, len(scores)))
    for side, is_above in ((is_positive, True), (~is_positive, False)):
        others, firsts = np.sort(keys[~side]), strata[side] * len(scores)
        start, end = others.searchsorted(firsts), others.searchsorted(firsts + len(scores))
        place = (others.searchsorted(keys[side]) + others.searchsorted(keys[side], "right")) / 2
        right[side], compared[side] = place - start if is_above else end - place, end - start
    return right, compared


def auc_and_influences(odds: Array, is_positive: Array, folds: Array) -> tuple[float, Array]:
    """Of one class against the rest, from its log odds (repeats, N).

    Each fold has its own model, whose scores sit a little higher or lower than the next one's,
    and that biases a pooled AUC down. So rows are compared within a fold, where that is possible.
    """
    within, pooled = (
        np.sum([_placements(s, is_positive, f) for s, f in zip(odds, strata, strict=True)], axis=0)
        for strata in (folds, 0 * folds)
    )
    right, compared = within if np.mean(within[1] > 0) > LEAST_PAIRED else pooled
    placements, sides = pooled[0] / pooled[1], 1 * is_positive
    influences = (placements - placements[is_positive].mean()) / np.bincount(sides)[sides]
    return float(right.sum() / compared.sum()), influences


def roc_band(odds: Array, is_positive: Array, units: Units) -> tuple[Array, Array, Array]:
    """False positive rates, and a 95% interval of the sensitivity at each. Groups are resampled."""
    rng, rates = np.random.default_rng(0), np.linspace(0, 1, BAND_POINTS)
    rows = np.argsort(-odds.ravel(), kind="stable") % len(is_positive)

    def sensitivities(weights: Array) -> Array:
        hits, alarms = ((weights * side)[rows].cumsum() for side in (is_positive, ~is_positive))
        reached = alarms.searchsorted(rates * alarms[-1] + 1e-9, "right")
        return np.append(0, hits)[reached] / hits[-1]

    # Exponential weights, unlike a resample, can't leave a class with no rows.
    draws = [
        sensitivities(rng.exponential(size=units.count)[units.groups]) for _ in range(RESAMPLES)
    ]
    centre = sensitivities(np.ones(len(is_positive)))
    ends = centre + np.sqrt(units.dependence) * (
        np.quantile(draws, [0.025, 0.975], axis=0) - centre
    )
    low, high = ends.clip(0, 1)
    return rates, low, high
