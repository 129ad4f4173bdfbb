"""The columns that the answer rests on.

No test can tell a true marker from a column that is known only afterwards, such as the time of
follow-up. Only the user can, so the columns that matter are named. Columns that stand in for each
other are dropped as a set, since the loss of one alone would seem harmless. A quick linear model
says which sets may matter, and the saved model is then scored without them.
"""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.data.folds import splits
from ldrlab.analysis.metrics.markers import feature_strengths
from ldrlab.analysis.models.training_set import PreparationSettings, prepare
from ldrlab.core.class_weights import balanced_weights, class_means
from ldrlab.core.columns import f_statistics, mid_ranks, ranks_among
from ldrlab.core.intervals import has_risen
from ldrlab.core.linalg import Array, spreads
from ldrlab.tables.imputation import with_medians

MOST_COLUMNS = 3  # that are named, unless the first set alone has more
MOST_IN_A_SET = 12  # a column with more stand-ins is part of a diffuse signal, as in a spectrum
RELATED = 0.5  # the rank correlation from which two columns may stand in for each other
QUICK_FEATURES = 100  # the quick model keeps so many, by their F statistics in the training rows
QUICK_RIDGE = 1  # added to the variance of a feature whose F is 1, and less to a stronger one's


class ColumnSet(NamedTuple):
    used: tuple[str, ...]  # by the saved model
    stand_ins: tuple[str, ...]  # that a panel left out, and would pick in their place


class Reliance(NamedTuple):
    columns: ColumnSet
    error_without: float  # the saved model's, without the sets before it too


def _related_sets(
    cohort: Cohort, values: Array, strengths: Array, used: list[int]
) -> Iterator[list[int]]:
    """Yield the strongest used feature that is left, each time with those that stand in for it.

    A near-perfect leak is correlated with every true marker, through the class. So a stand-in must
    also be half as strong, or be correlated with it within the classes.
    """
    ranks = mid_ranks(with_medians(values))
    within = ranks - class_means(ranks, cohort.labels)[cohort.labels]
    total, within = ((x - x.mean(axis=0)) / spreads(x.round(9)) for x in (ranks, within))

    def is_related(standard: Array, lead: int) -> Array:
        products = np.abs(standard[:, cohort.owners == lead].T @ standard).max(axis=0)
        return np.bincount(cohort.owners, products >= RELATED * len(standard)) > 0

    strongest_first = np.lexsort((np.array(cohort.names), -strengths.round(9)))
    is_left = strengths > 0
    for lead in strongest_first[np.isin(strongest_first, used)].tolist():
        if is_left[lead]:
            is_peer = (strengths >= strengths[lead] / 2) | is_related(within, lead)
            is_member = is_left & is_peer & is_related(total, lead)
            members = strongest_first[is_member[strongest_first]].tolist()
            members = members if lead in members and len(members) <= MOST_IN_A_SET else [lead]
            is_left[members] = False
            yield members


def sets_that_may_matter(
    cohort: Cohort, values: Array, recipe: PreparationSettings, folds: Array
) -> list[ColumnSet]:
    """Return the sets up to the last whose loss raises the quick model's error."""
    strengths = feature_strengths(cohort, values, recipe.gap_features)
    used = list(range(len(strengths)))
    if recipe.panel:
        everything = prepare(cohort, np.arange(len(values)), recipe).preparation
        used = cohort.owners[everything.used_columns].tolist()
    sets: list[ColumnSet] = []
    for members in _related_sets(cohort, values, strengths, used):
        named = tuple(cohort.names[place] for place in members if place in used)
        if sets and sum(len(x.used) for x in sets) + len(named) > MOST_COLUMNS:
            break
        sets.append(ColumnSet(named, tuple(cohort.names[x] for x in members if x not in used)))
    if not sets:
        return []
    errors = quick_errors(cohort, recipe, folds, [(), *cumulative_names(sets)])
    return sets[: count_that_matter(errors.tolist(), 1 - 1 / len(cohort.classes))]


def cumulative_names(sets: list[ColumnSet]) -> list[tuple[str, ...]]:
    """Return the columns of the first set, of the first two, and so on."""
    return list(accumulate(x.used + x.stand_ins for x in sets))


def _quick_classes(train: Array, labels: Array, test: Array, f: Array) -> Array:
    """Classify by linear discriminant analysis of ranks, with a ridge that is lighter on stronger
    features.
    """
    ranks, new = mid_ranks(train), ranks_among(np.sort(train.T, axis=1), test)
    ranks, new = ranks / spreads(ranks), new / spreads(ranks)
    means = class_means(ranks, labels)
    residuals = np.sqrt(balanced_weights(labels))[:, None] * (ranks - means[labels])
    within = residuals.T @ residuals + np.diag(QUICK_RIDGE / np.sqrt(f + 1e-6))
    slopes = np.linalg.solve(within, means.T)
    return (new @ slopes - np.vecdot(means, slopes.T) / 2).argmax(axis=1)


def quick_errors(
    cohort: Cohort, recipe: PreparationSettings, folds: Array, dropped_names: list[tuple[str, ...]]
) -> Array:
    """Return the quick model's balanced error without each of these lists of columns."""
    dropped = [cohort.columns_of(names) for names in dropped_names]
    predicted = np.zeros((len(dropped), len(cohort.labels)), dtype=int)
    for _, train, test in splits(folds[:1], cohort.groups):
        training = prepare(cohort, train, recipe._replace(panel=None))
        values, labels = training.values, training.labels
        new = training.preparation.of_new_rows(cohort.values[test])
        f = f_statistics(values / spreads(values), labels)
        for of_rows, columns in zip(predicted, dropped, strict=True):
            if (is_kept := ~np.isin(training.preparation.sources, columns)).any():
                best = np.flatnonzero(is_kept)[np.argsort(-f[is_kept])[:QUICK_FEATURES]]
                of_rows[test] = _quick_classes(values[:, best], labels, new[:, best], f[best])
    return (predicted != cohort.labels) @ cohort.units.balanced_weights


def count_that_matter(errors: list[float], chance: float) -> int:
    """Count the sets up to the last whose loss raises the error, since a copy can hide an earlier
    one.
    """
    errors = [min(error, chance) for error in errors]  # a rise past guessing is noise
    return max((i for i in range(1, len(errors)) if has_risen(*errors[i - 1 : i + 1])), default=0)
