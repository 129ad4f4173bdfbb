"""The error of many rules on the real rows that each was not trained on."""

import numpy as np

from ldrlab.stats.linalg import Array
from ldrlab.stats.qdf import Rule, scores

MAPPED_NUMBERS = 2**19  # at a time: 4 MB


def held_out_error(rule: Rule, values: Array, labels: Array, splits: Array, priors: Array) -> Array:
    """The classes' error rates outside `splits` (R, m, n), weighted by the priors."""
    count, m, n = splits.shape
    weights = priors / (np.bincount(labels) - n)
    order = np.argsort(splits, axis=None)
    training_rows, trained_rule = splits.ravel()[order], order // (m * n)
    step = max(64, MAPPED_NUMBERS // (count * m * rule.maps.shape[2]))
    starts = np.arange(0, len(values), step)
    bounds = np.searchsorted(training_rows, np.append(starts, len(values)))
    errors = np.zeros(count)
    for start, first, last in zip(starts, bounds[:-1], bounds[1:], strict=True):
        classes = labels[start : start + step]
        wrong = scores(rule, values[start : start + step]).argmin(axis=1) != classes
        wrong[trained_rule[first:last], training_rows[first:last] - start] = False
        errors += wrong @ weights[classes]
    return errors
