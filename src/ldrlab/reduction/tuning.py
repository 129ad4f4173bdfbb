"""Choose a method's parameters, or its r, by cross-validation within each training sample."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product, repeat
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array, stabilise
from ldrlab.core.moments import Moments, row_labels, sample_moments, some, written_out
from ldrlab.core.rows import NEVER
from ldrlab.core.rule import Rule
from ldrlab.reduction.classifiers import quadratic
from ldrlab.reduction.fitting import Fit, RowClassifier, fit_reduced, prepare
from ldrlab.reduction.methods import Method, Value, load_method
from ldrlab.utils.errors import InputError

# Cross-validation within a stack of training samples, all at once.
#
# A class's rows come in random order, so a row's place can decide its fold. Every sample then has
# the same folds, and a fold is one more stack of moments.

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
    return np.arange(int(counts.sum())) % count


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
    folds: Array,
) -> Iterator[tuple[Array, int, Array]]:
    """Yield each fold's held-out rows, with each method's place and its scores for them."""
    labels, (count, _, p) = row_labels(whole.counts), rows.shape
    for fold in np.unique(folds[folds != NEVER]):
        is_held = folds == fold
        train, held, sizes = rows[:, ~is_held], rows[:, is_held], np.bincount(labels[~is_held])
        moments, _ = prepare(sample_moments(train.__getitem__, count, sizes, whole))
        if not methods[0].can_run(sizes, p):  # whole groups were held out
            moments = moments._replace(covariances=stabilise(written_out(moments).covariances)[0])
        for i, method in enumerate(methods):
            yield is_held, i, scores_at_each_r(method, dimensions, fit, moments, train, held)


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
    losses = Losses(*np.zeros((2, count, len(methods), len(dimensions))))
    for is_held, i, each_r in held_out_scores(methods, dimensions, fit, whole, rows, folds):
        truth, held_weights = labels[is_held], weights[is_held]
        losses.errors[:, i] += ((each_r.argmin(axis=2) != truth) @ held_weights).T
        losses.brier_scores[:, i] += (_brier_scores(each_r, truth) @ held_weights).T
    return Losses(*(loss.round(10) for loss in losses))  # so that rounding breaks no tie


# A method whose parameters each training sample picks for itself.

Parameters = Mapping[str, Value | tuple[Value, ...]]  # a tuple holds the values to pick from


@dataclass(frozen=True)
class TunedMethod(Method):
    """It is tuned for one r and one classifier, since the best value depends on both."""

    candidates: tuple[Method, ...] = ()
    fit: Fit | RowClassifier = quadratic.fit

    @property
    def needs_rows(self) -> bool:
        return True

    @property
    def each_r(self) -> bool:
        return True

    def can_run(self, counts: Array, p: int) -> bool:
        return all(fold_count(candidate, counts, p) for candidate in self.candidates)

    def largest_r(self, m: int, p: int) -> int:
        return min(candidate.largest_r(m, p) for candidate in self.candidates)

    @property
    def most_features(self) -> int:
        return min(candidate.most_features for candidate in self.candidates)

    def tune(
        self, moments: Moments, dimensions: Sequence[int], rows: Array
    ) -> tuple[list[Array], Array]:
        """Return each r's directions (R, p, r), and the picked candidates' places (R, dimensions).

        Few rows give many ties in error. The Brier score breaks them, so that the order in which
        the values are listed does not.
        """
        errors, brier_scores = held_out_losses(self.candidates, dimensions, self.fit, moments, rows)
        picks = np.lexsort((brier_scores, errors), axis=1)[:, 0]
        directions = [np.empty((len(rows), rows.shape[-1], r)) for r in dimensions]
        for pick in np.unique(picks).tolist():
            samples = np.flatnonzero((picks == pick).any(axis=1))
            fitted = self.candidates[pick].at_each_r(
                some(moments, samples), dimensions, rows[samples]
            )
            for kept, candidate, is_picked in zip(
                directions, fitted, (picks == pick).T, strict=True
            ):
                kept[is_picked] = candidate[is_picked[samples]]
        return directions, picks

    def at_each_r(self, moments: Moments, dimensions: Sequence[int], rows: Array) -> list[Array]:
        return self.tune(moments, dimensions, rows)[0]

    def reduce(
        self, moments: Moments, r: int | None = None, rows: Array | None = None
    ) -> tuple[Array, Array]:
        if rows is None or r is None:
            raise InputError("is tuned on training rows")
        return self.at_each_r(moments, [r], rows)[0], np.full((len(rows), r), np.nan)


def combinations(parameters: Parameters) -> list[dict[str, Value]]:
    """Return the combinations of the tuned parameters' values, in the order of the candidates."""
    tuned = {name: value for name, value in sorted(parameters.items()) if isinstance(value, tuple)}
    return [dict(zip(tuned, values, strict=True)) for values in product(*tuned.values())]


def load_setting(entry: str, parameters: Parameters) -> Method:
    """Return the method, which is tuned if any parameter has values to pick from."""
    fixed = {name: value for name, value in parameters.items() if not isinstance(value, tuple)}
    if len(fixed) == len(parameters):
        return load_method(entry, **fixed)
    candidates = tuple(
        load_method(entry, **fixed, **candidate) for candidate in combinations(parameters)
    )
    first, components = candidates[0], max(c.principal_components for c in candidates)
    return TunedMethod(
        first.file, first.module, {}, principal_components=components, candidates=candidates
    )


def tuned_for(method: Method, fit: Fit | RowClassifier) -> Method:
    return replace(method, fit=fit) if isinstance(method, TunedMethod) else method
