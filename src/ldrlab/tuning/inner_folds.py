"""Cross-validation within a stack of training samples, all at once.

A class's rows come in random order, so a row's place can decide its fold. Every sample then has
the same folds, and a fold is one more stack of moments.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments, row_labels, sample_moments
from ldrlab.core.rule import Rule
from ldrlab.errors import InputError
from ldrlab.fitting import Fit, fit_reduced, prepare
from ldrlab.methods import Method

FOLDS = 5
TOO_FEW = "holding out a row of each class would leave the method too few to train on"


class Losses(NamedTuple):
    """On held-out rows, with classes weighted by their priors. Each is (R, methods, dimensions)."""

    errors: Array
    brier_scores: Array


def fewest_rows(counts: Array, folds: int) -> Array:
    """Of each class, in the training part of any fold."""
    return counts - np.ceil(counts / folds)


def fold_count(method: Method, counts: Array, p: int) -> int | None:
    """Five; or more, where five would leave the method too few rows; or None if no number does."""

    def is_enough(folds: int) -> bool:
        left = fewest_rows(counts, folds)
        return left.min() >= 2 and method.can_run(left, p)

    most = int(counts.max())
    return next(filter(is_enough, range(min(FOLDS, most), most + 1))) if is_enough(most) else None


def _scores(rule: Rule, points: Array) -> Array:
    """(R, m, T): each rule's scores for its own points (R, T, r)."""
    mapped = rule.maps[..., :-1] @ points.mT[:, None] + rule.maps[..., -1:]
    return np.einsum("rmit,rmit->rmt", mapped, mapped) + rule.offsets[..., None]


def _brier_scores(scores: Array, labels: Array) -> Array:
    weights = np.exp((scores.min(axis=1, keepdims=True) - scores) / 2)
    indicators = np.eye(scores.shape[1])[:, labels]
    return ((weights / weights.sum(axis=1, keepdims=True) - indicators) ** 2).sum(axis=1)


def held_out_losses(
    methods: Sequence[Method], dimensions: Sequence[int], fit: Fit, whole: Moments, rows: Array
) -> Losses:
    """`rows` (R, N, p) are in the order of their classes, and `whole` has their moments."""
    labels, (count, _, p) = row_labels(whole.counts), rows.shape
    if (folds := fold_count(methods[0], whole.counts, p)) is None:
        raise InputError(TOO_FEW)
    weights = (whole.priors / whole.counts)[labels]
    losses = Losses(*np.zeros((2, count, len(methods), len(dimensions))))
    for fold in range(folds):
        is_held = np.arange(len(labels)) % folds == fold
        train, held, truth = rows[:, ~is_held], rows[:, is_held], labels[is_held]
        sizes = np.bincount(labels[~is_held])
        moments, _ = prepare(sample_moments(train.__getitem__, count, sizes, whole))
        for i, method in enumerate(methods):
            for j, directions in enumerate(method.at_each_r(moments, dimensions, train)):
                rule, basis = fit_reduced(fit, moments, directions)
                scores = _scores(rule, held @ np.asarray(basis))
                losses.errors[:, i, j] += (scores.argmin(axis=1) != truth) @ weights[is_held]
                losses.brier_scores[:, i, j] += _brier_scores(scores, truth) @ weights[is_held]
    return Losses(*(loss.round(10) for loss in losses))  # so that rounding breaks no tie
