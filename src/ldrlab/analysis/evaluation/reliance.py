"""The columns that the answer rests on.

No test can tell a true marker from a column that is known only afterwards, such as the time of
follow-up. Only the user can, so every table's strongest columns are named. A quick linear model
says how many of them to name, and the saved model is then scored without them.
"""

from typing import NamedTuple

import numpy as np

from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.evaluation.folds import splits
from ldrlab.analysis.evaluation.training_set import Recipe, prepare
from ldrlab.analysis.measures.intervals import has_risen
from ldrlab.core.class_weights import balanced_weights, class_means
from ldrlab.core.f_statistics import f_statistics
from ldrlab.core.linalg import Array, spreads
from ldrlab.core.ranks import mid_ranks, ranks_among

MOST_COLUMNS = 3
QUICK_FEATURES = 100  # the quick model keeps so many, by their F statistics in the training rows
QUICK_RIDGE = 1  # added to the variance of a feature whose F is 1, and less to a stronger one's


class Reliance(NamedTuple):
    column: str
    error_without: float  # without those before it too
    is_estimate: bool = False  # the headline, plus the rise in the quick model's error


def _quick_classes(train: Array, labels: Array, test: Array, f: Array) -> Array:
    """Linear discriminant analysis of ranks, with a ridge that is lighter on stronger features."""
    ranks, new = mid_ranks(train), ranks_among(np.sort(train.T, axis=1), test)
    ranks, new = ranks / spreads(ranks), new / spreads(ranks)
    means = class_means(ranks, labels)
    residuals = np.sqrt(balanced_weights(labels))[:, None] * (ranks - means[labels])
    within = residuals.T @ residuals + np.diag(QUICK_RIDGE / np.sqrt(f + 1e-6))
    slopes = np.linalg.solve(within, means.T)
    return (new @ slopes - np.vecdot(means, slopes.T) / 2).argmax(axis=1)


def quick_errors(cohort: Cohort, recipe: Recipe, folds: Array, names: list[str]) -> Array:
    """The quick model's balanced error with all columns, and then without each in turn as well."""
    dropped = [cohort.columns_of(names[:count]) for count in range(len(names) + 1)]
    predicted = np.zeros((len(dropped), len(cohort.labels)), dtype=int)
    for _, train, test in splits(folds[:1]):
        training = prepare(cohort, train, recipe._replace(panel=None))
        values, labels = training.values, training.labels
        new = training.preparation.of_new_rows(cohort.values[test])
        f = f_statistics(values / spreads(values), labels)
        for of_rows, columns in zip(predicted, dropped, strict=True):
            if (is_kept := ~np.isin(training.preparation.sources, columns)).any():
                best = np.flatnonzero(is_kept)[np.argsort(-f[is_kept])[:QUICK_FEATURES]]
                of_rows[test] = _quick_classes(values[:, best], labels, new[:, best], f[best])
    return (predicted != cohort.labels) @ balanced_weights(cohort.labels)


def count_that_matter(errors: list[float], chance: float) -> int:
    """Up to the last column whose loss raises the error, since a copy can hide an earlier one."""
    errors = [min(error, chance) for error in errors]  # a rise past guessing is noise
    return max((i for i in range(1, len(errors)) if has_risen(*errors[i - 1 : i + 1])), default=0)
