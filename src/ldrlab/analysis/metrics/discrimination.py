"""The AUC and the ROC curve within sites, with their uncertainty (DeLong and others 1988)."""

import numpy as np

from ldrlab.core.intervals import Units
from ldrlab.core.linalg import Array
from ldrlab.core.roc import placements_of, roc_points

BAND_POINTS, RESAMPLES = 101, 200


def auc_and_influences(odds: Array, is_positive: Array, units: Units) -> tuple[float, Array]:
    """Return one class's AUC against the rest, within sites and repeats, and its influences."""
    strata, weights = units.strata, units.stratum_weights
    placements = np.mean([placements_of(x, is_positive, strata) for x in odds], axis=0)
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
