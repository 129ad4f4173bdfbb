"""How well each column alone gives the label, by the simplest rules, and whether chance could."""

import numpy as np
from scipy.special import gammaln

from ldrlab.core.class_weights import balanced_weights
from ldrlab.core.linalg import Array
from ldrlab.core.quantiles import medians


def cut_errors(values: Array, labels: Array) -> Array:
    """For each column, the least balanced error of cutting it into a range for each class.

    The ranges are in the order of the classes' medians. Of two classes, one may have both ends.
    """
    (rows, p), m = values.shape, labels.max() + 1
    order = np.argsort(values, axis=0)
    sorted_labels, weights = labels[order], balanced_weights(labels)[order]
    is_tie = np.diff(np.take_along_axis(values, order, axis=0), axis=0) == 0
    cannot_cut = np.pad(is_tie, ((1, 1), (0, 0)))
    if m == 2:
        sequences = [np.tile([[first], [1 - first], [first]], p) for first in (0, 1)]
    else:
        sequences = [np.argsort([medians(values[labels == i]) for i in range(m)], axis=0)]
    best = np.zeros(p)
    for sequence in sequences:
        # right[i] is the most weight that the ranges so far can class rightly in the first i rows.
        right = np.full((rows + 1, p), -np.inf)
        right[0] = 0
        for of_range in sequence:
            gained = np.pad(
                ((sorted_labels == of_range) * weights).cumsum(axis=0), ((1, 0), (0, 0))
            )
            right = gained + np.maximum.accumulate(
                np.where(cannot_cut, -np.inf, right - gained), axis=0
            )
        best = np.maximum(best, right[-1])
    return np.round(1 - best, 12)


def lookup_error(numbers: Array, labels: Array) -> float:
    """The balanced error of giving each distinct value its commonest class."""
    cells = np.zeros((numbers.max() + 1, labels.max() + 1))
    np.add.at(cells, (numbers, labels), balanced_weights(labels))
    return round(1 - cells.max(axis=1).sum(), 12)


def _log_choose(n: Array | float, k: Array | float) -> Array:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def log_chance(errors: Array, units: Array, log_rules: float) -> Array:
    """A bound on the chance that shuffled labels err so little, under the best of so many rules.

    `units` are each class's independent rows.
    """
    total, wrong = units.sum(), errors * units.sum()
    log_shuffles = gammaln(total + 1) - gammaln(units + 1).sum()
    return log_rules + _log_choose(total, wrong) + wrong * np.log(len(units) - 1) - log_shuffles
