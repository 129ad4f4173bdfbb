"""Cross-validation, for any method: the least r that errs least on held-out training rows."""

import numpy as np

from ldrlab.core.folds import held_out_rows, least
from ldrlab.core.linalg import Array
from ldrlab.core.moments import row_labels, some
from ldrlab.reduction.criteria import Problem
from ldrlab.reduction.cross_validation import TOO_FEW, fold_count, folds_by_place, held_out_losses
from ldrlab.reduction.methods import Method

USES_CLASSIFIER = True
# It tries every r up to this, or up to the study's largest if that is more.
USUAL_LARGEST = 10


def obstacle(method: Method, counts: Array, p: int) -> str | None:
    return None if fold_count(method, counts, p) else TOO_FEW


def dimensions(problem: Problem, folds: Array) -> range:
    """Return the r that are tried in these folds."""
    moments, (m, p) = problem.moments, problem.moments.means.shape[1:]
    labels = row_labels(moments.counts)
    trained = [np.bincount(labels[~is_held]) for is_held in held_out_rows(folds)]
    fewest = np.min([moments.counts, *trained], axis=0)
    limits = problem.method.largest_r(m, p), problem.classifier.largest_r(fewest)
    return range(1, int(min(*limits, max(USUAL_LARGEST, problem.wanted))) + 1)


def errors(problem: Problem, folds: Array | None = None) -> Array:
    """Return each sample's held-out error at r = 1, 2, …, in the usual folds or in these."""
    method, classifier, moments = problem.method, problem.classifier, problem.moments
    count, _, p = moments.means.shape
    if folds is None:
        folds = folds_by_place(method, moments.counts, p)
    tried, pieces = dimensions(problem, folds), []
    for samples, rows in problem.in_pieces(np.arange(count)):
        own = some(moments, samples)
        losses = held_out_losses([method], tried, classifier.fit, own, rows, folds)
        pieces.append(losses.errors[:, 0])
    return np.concatenate(pieces)


def choose(problem: Problem) -> Array:
    return 1 + least(errors(problem), axis=1)
