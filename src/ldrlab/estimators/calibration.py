"""Make a model's risks come true, by a temperature and offsets that its held-out rows support."""

import numpy as np
from scipy.special import softmax

from ldrlab.core.linalg import Array
from ldrlab.core.logistic import class_intercepts, fit_logistic

PROBABILITY_FLOOR = 0.02  # added before a logarithm, so that one outlier cannot decide


def log_scores(densities: Array, labels: Array, weights: Array, factors: Array) -> Array:
    """Return each factor's log score of softmax(factor × densities), which are (m, ..., N)."""
    gaps = np.maximum(densities - densities.max(axis=0), -1e4).astype(np.float32)
    of_true_class = np.moveaxis(gaps[labels, ..., np.arange(len(labels))], 0, -1).copy()
    scores = []
    for factor in factors.astype(np.float32):
        # Below e⁻⁶⁰ nothing changes but the speed.
        total = np.exp(np.maximum(factor * gaps, -60)).sum(axis=0)
        scores.append(
            np.log(np.exp(np.maximum(factor * of_true_class, -60)) / total + PROBABILITY_FLOOR)
            @ weights
        )
    return np.array(scores)


def mean_temperature(grid: Array, log_posteriors: Array) -> Array:
    """Return the factor for log odds that held-out rows support. The grid is the first axis.

    It is a geometric mean over the grid, and not the best point, which with few rows is too bold.
    """
    return np.exp(np.tensordot(np.log(grid), softmax(log_posteriors, axis=0), 1))


# A normal prior on each offset keeps it near 0 where the classes barely overlap, and one wrong row
# would otherwise decide it.
OFFSET_SD = 0.5


def calibrating_offsets(scores: Array, labels: Array, counts: Array) -> Array:
    """Return what to add to the log odds, for the mean held-out risks to be the classes' shares.

    A model that counts its classes alike has overfitted a rare one the most, and so gives it too
    little risk in new rows. `scores` (N, m) are held out and assume equal priors, and `counts` are
    the training rows of each class. No stated prior plays a part, so none can move the call.
    """
    m, scored = len(counts), np.bincount(labels, minlength=len(counts))
    if not scored.all():  # a class could never be held out
        return np.zeros(m)
    terms, weights = class_intercepts(len(labels), m), (counts / scored)[labels]
    return fit_logistic(terms, labels, weights, OFFSET_SD**-2, scores + np.log(counts))
