"""Judge each feature: by itself, with a rank test, and by its importance in the model."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc
from scipy.stats import false_discovery_control, rankdata

from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.data.folds import splits
from ldrlab.analysis.metrics.rank_tests import rank_tests
from ldrlab.core.columns import medians, mid_ranks
from ldrlab.core.linalg import Array

DISCOVERY_RATE = 0.05  # the q-value up to which a feature is shown as a marker


def _centred_ranks(values: Array, sites: Array | None) -> Array:
    """Return each value's rank at its site, less the mean rank there; 0 for a gap."""
    ranks = np.empty(values.shape)
    for rows in [slice(None)] if sites is None else (sites == site for site in np.unique(sites)):
        ranks[rows] = mid_ranks(values[rows]) - ((~np.isnan(values[rows])).sum(axis=0) + 1) / 2
    return np.nan_to_num(ranks)


def class_aucs(values: Array, labels: Array, sites: Array | None = None) -> Array:
    """Return the AUC (m, p) of each class against the rest, from pairs of rows at one site.

    `placements_of` takes one score. This takes thousands of columns with gaps, by their rank sums.
    """
    members, pairs = 1.0 * (np.arange(labels.max() + 1)[:, None] == labels), np.zeros(1)
    for rows in [slice(None)] if sites is None else (sites == site for site in np.unique(sites)):
        counts = members[:, rows] @ ~np.isnan(values[rows])
        pairs = pairs + counts * (counts.sum(axis=0) - counts)
    return 0.5 + members @ _centred_ranks(values, sites) / np.where(pairs > 0, pairs, np.nan)


def _by_feature(
    cohort: Cohort, values: Array, statistics: Array, freedom: Array
) -> tuple[Array, Array]:
    """Add up the tests of a category's indicators, which gives Pearson's statistic."""
    widths = np.bincount(cohort.owners)[cohort.owners]
    shares = np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)
    statistics = statistics * np.where(widths > 1, 1 - shares, 1)
    freedom = freedom * np.where(widths > 1, 1 - 1 / widths, 1)
    return np.bincount(cohort.owners, statistics), np.bincount(cohort.owners, freedom)


def feature_strengths(cohort: Cohort, values: Array, with_gaps: bool) -> Array:
    """Say how much each feature goes with the class, by its values and perhaps its gaps.

    One that is no marker has the strength 0.
    """
    rows = np.arange(len(values))
    statistics, freedom = _by_feature(
        cohort, values, *rank_tests(values, cohort.labels, rows, cohort.strata)
    )
    if with_gaps:
        statistics += rank_tests(1.0 * cohort.is_missing, cohort.labels, rows, cohort.strata)[0]
    is_marker = false_discovery_control(chdtrc(freedom, statistics)) <= DISCOVERY_RATE
    return np.where(is_marker, statistics - freedom, 0)


def _same_direction(
    cohort: Cohort, values: Array, folds: Array, classes: Array, signs: Array
) -> Array:
    """Return the share of training folds in which each column's class lies on that side."""
    ranks, is_member = _centred_ranks(values, cohort.strata), cohort.labels[:, None] == classes
    signed, agree = signs * ranks, []
    for _, rows, _ in splits(folds, cohort.groups):
        of_class, size = (signed[rows] * is_member[rows]).sum(axis=0), is_member[rows].sum(axis=0)
        agree.append(of_class * len(rows) > signed[rows].sum(axis=0) * size)
    return np.mean(agree, axis=0)


def _direction(level: str | None, is_higher: bool, name: str) -> str:
    if level is None:
        return f"{'higher' if is_higher else 'lower'} in {name}"
    return f"{level} is {'commoner' if is_higher else 'rarer'} in {name}"


def marker_table(cohort: Cohort, values: Array, folds: Array, positive: int | None) -> pd.DataFrame:
    """Return a row for each feature. `values` are the cohort's, normalised, with NaN for a gap."""
    tests = rank_tests(values, cohort.labels, cohort.groups, cohort.strata)
    # A category is described by the level that tells most.
    order = np.lexsort((-tests[0].round(9), cohort.owners))
    telling = order[np.unique(cohort.owners[order], return_index=True)[1]]
    levels = [level for feature in cohort.features for level in feature.indicated or [None]]
    told, columns = values[:, telling], np.arange(len(telling))
    aucs = class_aucs(told, cohort.labels, cohort.strata)

    is_number = np.array([not feature.levels for feature in cohort.features])
    of_classes = [told[cohort.labels == i] for i in range(len(cohort.classes))]
    by_class = np.array(
        [np.where(is_number & ~np.isnan(x).all(axis=0), medians(x), np.nan) for x in of_classes]
    )
    if positive is None:  # the class that stands out most, on either side
        standing_out = np.nan_to_num(np.abs(aucs - 0.5)).argmax(axis=0)
        auc, upper, lower = aucs[standing_out, columns], by_class.max(axis=0), by_class.min(axis=0)
    else:
        standing_out = np.nan_to_num(aucs).argmax(axis=0)
        auc, upper, lower = aucs[positive], by_class[positive], by_class[1 - positive]
    is_higher = ~(aucs[standing_out, columns] < 0.5)
    statistics, freedom = _by_feature(cohort, values, *tests)
    present = np.maximum((~np.isnan(told)).sum(axis=0), 1)
    table = {
        "feature": cohort.names,
        "direction": [
            _direction(levels[j], higher, cohort.classes[i])
            for j, higher, i in zip(telling, is_higher, standing_out, strict=True)
        ],
        "same_direction": _same_direction(cohort, told, folds, standing_out, 2 * is_higher - 1),
        "auc": auc,
        "fold_change": upper / np.where((lower > 0) & (upper >= 0), lower, np.nan),
        "q_value": false_discovery_control(chdtrc(freedom, statistics)),
        "missing": cohort.is_missing.mean(axis=0),
        **{f"median_{name}": x for name, x in zip(cohort.classes, by_class, strict=True)},
        "nonzero": np.where(
            is_number,
            (np.nan_to_num(cohort.values[:, telling], neginf=0) != 0).sum(axis=0) / present,
            np.nan,
        ),
    }
    return pd.DataFrame(table)


LEADING = 10  # features count as leading, or the first quarter of fewer than 40


def leading_count(features: int) -> int:
    return min(LEADING, -(-features // 4))


def importance_table(final: Array, in_folds: Array, panels: list[list[int]]) -> pd.DataFrame:
    """Return a row for each feature, from its importance in the saved model and in each fold's."""
    is_leading = rankdata(-in_folds, "max", axis=1) <= leading_count(len(final))
    low, high = np.quantile(in_folds, [0.1, 0.9], axis=0)
    table = pd.DataFrame({"importance": final, "stability": is_leading.mean(axis=0)})
    table = table.assign(importance_low=low, importance_high=high)
    if panels:
        table["picked"] = np.bincount(np.concatenate(panels), minlength=len(final)) / len(panels)
    return table
