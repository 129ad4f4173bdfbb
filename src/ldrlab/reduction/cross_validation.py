"""Cross-validation within a stack of training samples, all at once.

A class's rows come in random order, so a row's place can decide its fold. Every sample then has
the same folds, and a fold is one more stack of moments.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from ldrlab.core.folds import cross_validated, folds_in_turn
from ldrlab.core.linalg import Array, stabilise
from ldrlab.core.moments import Moments, row_labels, sample_moments, written_out
from ldrlab.core.rule import Rule
from ldrlab.reduction.classifiers import quadratic
from ldrlab.reduction.fitting import Fit, RowClassifier, fit_reduced, prepare
from ldrlab.reduction.methods import Method
from ldrlab.utils.errors import InputError

FOLDS = 5
TOO_FEW = "holding out a row of each class would leave the method too few to train on"


class Losses(NamedTuple):
    """On held-out rows, with classes weighted by their priors. Each is (R, methods, dimensions)."""

    errors: Array
    brier_scores: Array


def fewest_rows(counts: Array, folds: int) -> Array:
    """Return the fewest rows of each class, in the training part of any fold."""
    return counts - np.ceil(counts / folds)


def fold_count(method: Method, counts: Array, p: int) -> int | None:
    """Return five; or more, where five would leave the method too few rows; or None if no number
    does.
    """

    def is_enough(folds: int) -> bool:
        left = fewest_rows(counts, folds)
        return left.min() >= 2 and method.can_run(left, p)

    most = int(counts.max())
    return next(filter(is_enough, range(min(FOLDS, most), most + 1))) if is_enough(most) else None


def folds_by_place(method: Method, counts: Array, p: int) -> Array:
    """Deal the rows into folds in turn, so that each class is spread evenly over them."""
    if (count := fold_count(method, counts, p)) is None:
        raise InputError(TOO_FEW)
    return folds_in_turn(int(counts.sum()), count)


def _mapped(rule: Rule, points: Array) -> Array:
    """Apply each rule's maps to its own points (R, T, r), which gives (R, m, r, T)."""
    return rule.maps[..., :-1] @ points.mT[:, None] + rule.maps[..., -1:]


def scores_at_each_r(
    method: Method,
    dimensions: Sequence[int],
    fit: Fit | RowClassifier,
    moments: Moments,
    rows: Array,
    points: Array,
) -> Array:
    """Fit to samples, and score each one's points (R, T, p) at each r: (dimensions, R, m, T)."""
    each_r = method.at_each_r(moments, dimensions, rows)
    if isinstance(fit, RowClassifier):
        labels = row_labels(moments.counts)
        return np.array([[*map(fit.scores, rows @ x, repeat(labels), points @ x)] for x in each_r])
    if fit is quadratic.fit and not method.each_r and dimensions[1:]:
        rule, basis = fit_reduced(fit, moments, each_r[int(np.argmax(dimensions))])
        if not rule.singular.any():  # its maps are triangular, so each direction adds one term
            pivots = np.einsum("rmii->rmi", rule.maps[..., :-1])[..., None]
            terms = _mapped(rule, points @ np.asarray(basis)) ** 2 - 2 * np.log(pivots)
            nested = np.moveaxis(terms.cumsum(axis=2), 2, 0)[np.array(dimensions) - 1]
            return nested - 2 * np.log(moments.priors)[:, None]
    scores = []
    for rule, basis in (fit_reduced(fit, moments, directions) for directions in each_r):
        squares = _mapped(rule, points @ np.asarray(basis)) ** 2
        scores.append(squares.sum(axis=2) + rule.offsets[..., None])
    return np.array(scores)


def held_out_scores(
    methods: Sequence[Method],
    dimensions: Sequence[int],
    fit: Fit | RowClassifier,
    whole: Moments,
    rows: Array,
    is_held: Array,
) -> Iterator[Array]:
    """Yield each method's scores for the rows that one fold holds out."""
    labels, (count, _, p) = row_labels(whole.counts), rows.shape
    train, held, sizes = rows[:, ~is_held], rows[:, is_held], np.bincount(labels[~is_held])
    moments, _ = prepare(sample_moments(train.__getitem__, count, sizes, whole))
    if not methods[0].can_run(sizes, p):  # whole groups were held out
        moments = moments._replace(covariances=stabilise(written_out(moments).covariances)[0])
    for method in methods:
        yield scores_at_each_r(method, dimensions, fit, moments, train, held)


def _brier_scores(scores: Array, labels: Array) -> Array:
    weights = np.exp((scores.min(axis=-2, keepdims=True) - scores) / 2)
    indicators = np.eye(scores.shape[-2])[:, labels]
    return ((weights / weights.sum(axis=-2, keepdims=True) - indicators) ** 2).sum(axis=-2)


def held_out_losses(
    methods: Sequence[Method],
    dimensions: Sequence[int],
    fit: Fit | RowClassifier,
    whole: Moments,
    rows: Array,
    folds: Array | None = None,
) -> Losses:
    """Cross-validate on `rows` (R, N, p), which are in the order of their classes.

    `whole` has their moments, and `folds` any folds that are to be used in place of the usual ones.
    """
    labels, (count, _, p) = row_labels(whole.counts), rows.shape
    if folds is None:
        neediest = max(methods, key=lambda method: fold_count(method, whole.counts, p) or math.inf)
        folds = folds_by_place(neediest, whole.counts, p)
    weights = (whole.priors / whole.counts)[labels]
    shape = (len(Losses._fields), count, len(methods), len(dimensions))

    def losses_of(is_held: Array) -> Array:
        truth, losses = labels[is_held], np.empty(shape)
        for i, each_r in enumerate(held_out_scores(methods, dimensions, fit, whole, rows, is_held)):
            of_rows = np.array([each_r.argmin(axis=2) != truth, _brier_scores(each_r, truth)])
            losses[:, :, i] = (of_rows @ weights[is_held]).mT
        return losses

    return Losses(*(np.zeros(shape) + cross_validated(losses_of, folds)))
