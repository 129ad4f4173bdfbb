"""Each feature by itself: its medians by class, its AUC, and a rank test with its q-value."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc
from scipy.stats import false_discovery_control

from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.evaluation.folds import splits
from ldrlab.core.class_weights import class_means
from ldrlab.core.linalg import Array
from ldrlab.core.quantiles import medians
from ldrlab.core.ranks import mid_ranks

DISCOVERY_RATE = 0.05  # the q-value up to which a feature is shown as a marker


def by_subject(values: Array, labels: Array, groups: Array) -> tuple[Array, Array]:
    """A row of means for each group in each of its classes; and those rows' classes."""
    _, firsts, cells = np.unique(groups * (labels.max() + 1) + labels, True, True)
    if len(firsts) == len(labels):
        return values, labels
    order = np.argsort(cells, kind="stable")
    starts, is_present = np.searchsorted(cells[order], range(len(firsts))), ~np.isnan(values)
    sums, counts = (
        np.add.reduceat(1.0 * x[order], starts) for x in (np.nan_to_num(values), is_present)
    )
    return sums / np.where(counts > 0, counts, np.nan), labels[firsts]


class RankSums(NamedTuple):
    """Of each column's values that are present."""

    counts: Array  # (m, p)
    excesses: Array  # (m, p): each class's sum of ranks, less what chance would give it
    variances: Array  # (p,), of the ranks

    @classmethod
    def of(cls, values: Array, labels: Array) -> Self:
        members = 1.0 * (np.arange(labels.max() + 1)[:, None] == labels)
        counts = members @ ~np.isnan(values)
        centred = np.nan_to_num(mid_ranks(values) - (counts.sum(axis=0) + 1) / 2)
        variances = (centred**2).sum(axis=0) / np.maximum(counts.sum(axis=0) - 1, 1)
        return cls(counts, members @ centred, variances)

    def kruskal_wallis(self) -> tuple[Array, Array]:
        """Each column's H, and its degrees of freedom. Of two classes it is Mann and Whitney's."""
        between = (self.excesses**2 / np.maximum(self.counts, 1)).sum(axis=0)
        freedom = np.maximum((self.counts > 0).sum(axis=0) - 1, 1)
        return between / np.where(self.variances > 0, self.variances, np.inf), freedom

    def aucs(self) -> Array:
        """(m, p): of each class against the rest."""
        pairs = self.counts * (self.counts.sum(axis=0) - self.counts)
        return 0.5 + self.excesses / np.where(pairs > 0, pairs, np.nan)


def rank_tests(values: Array, labels: Array, groups: Array) -> tuple[Array, Array]:
    """Each column's chi-squared statistic, with each subject counted once, and its freedom."""
    return RankSums.of(*by_subject(values, labels, groups)).kruskal_wallis()


def feature_tests(cohort: Cohort, values: Array, groups: Array) -> tuple[Array, Array]:
    """The same for each feature. A category's indicators add up to Pearson's statistic."""
    statistics, freedom = rank_tests(values, cohort.labels, groups)
    widths = np.bincount(cohort.owners)[cohort.owners]
    shares = np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)
    statistics = statistics * np.where(widths > 1, 1 - shares, 1)
    freedom = freedom * np.where(widths > 1, 1 - 1 / widths, 1)
    return np.bincount(cohort.owners, statistics), np.bincount(cohort.owners, freedom)


def strongest_features(cohort: Cohort, values: Array, with_gaps: bool) -> list[str]:
    """All, by how much each goes with the class: its values, and if `with_gaps` its gaps."""
    rows = np.arange(len(values))
    statistics, freedom = feature_tests(cohort, values, rows)
    if with_gaps:
        statistics += rank_tests(1.0 * cohort.is_missing, cohort.labels, rows)[0]
    return [cohort.names[i] for i in np.argsort(freedom - statistics, kind="stable")]


def _same_direction(values: Array, labels: Array, folds: Array, highest: Array) -> Array:
    ranks = mid_ranks(values)
    ranks = np.where(np.isnan(ranks), ((~np.isnan(ranks)).sum(axis=0) + 1) / 2, ranks)
    in_folds = (class_means(ranks[rows], labels[rows]) for _, rows, _ in splits(folds))
    return np.mean([means.argmax(axis=0) == highest for means in in_folds], axis=0)


def marker_table(cohort: Cohort, values: Array, folds: Array, positive: int | None) -> pd.DataFrame:
    """A row for each feature. `values` are the cohort's, normalised, with NaN for a gap."""
    sums, m = RankSums.of(values, cohort.labels), len(cohort.classes)
    # A category is described by the level that tells most.
    order = np.lexsort((-sums.kruskal_wallis()[0], cohort.owners))
    telling = order[np.unique(cohort.owners[order], return_index=True)[1]]
    levels = [level for feature in cohort.features for level in feature.indicated or [None]]
    aucs, values_told = sums.aucs()[:, telling], values[:, telling]
    highest = (sums.excesses / np.maximum(sums.counts, 1))[:, telling].argmax(axis=0)

    has_median = (sums.counts[:, telling] > 0) & [not f.levels for f in cohort.features]
    by_class = np.array([medians(values_told[cohort.labels == i]) for i in range(m)])
    by_class[~has_median] = np.nan
    if positive is None:
        auc = np.take_along_axis(aucs, np.nan_to_num(np.abs(aucs - 0.5)).argmax(0)[None], 0)[0]
        upper, lower = by_class.max(axis=0), by_class.min(axis=0)
    else:
        auc, upper, lower = aucs[positive], by_class[positive], by_class[1 - positive]
    statistics, freedom = feature_tests(cohort, values, cohort.groups)
    columns = {
        "direction": [
            f"{'higher' if levels[j] is None else f'{levels[j]} is commoner'} "
            f"in {cohort.classes[i]}"
            for j, i in zip(telling, highest, strict=True)
        ],
        "same_direction": _same_direction(values_told, cohort.labels, folds, highest),
        "auc": auc,
        "fold_change": upper / np.where((lower > 0) & (upper >= 0), lower, np.nan),
        "q_value": false_discovery_control(chdtrc(freedom, statistics)),
        "missing": cohort.is_missing.mean(axis=0),
    }
    medians_by_name = {
        f"median_{name}": x for name, x in zip(cohort.classes, by_class, strict=True)
    }
    return pd.DataFrame({"feature": cohort.names, **columns, **medians_by_name})
