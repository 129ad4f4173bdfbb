"""Minimise Σ wⱼ ln|FᵀMⱼF| over p × r matrices F, for a stack of problems at once.

The weights add up to 0 and the last M is the identity, so only the span of F counts. There are
local minima, so several starts race for a few steps, and the leaders go on.
"""

from functools import partial

import numpy as np

from ldrlab.core.descent import descend
from ldrlab.core.linalg import Array

MOST_STEPS, FLAT = 2000, 1e-5


def _inverses_and_logs(grams: Array) -> tuple[Array, Array]:
    """Invert by the sweep operator, which for tiny matrices is far quicker than a LAPACK call for
    each.
    """
    swept, logs = np.moveaxis(grams, (-2, -1), (0, 1)).copy(), np.zeros_like(grams[..., 0, 0])
    for k in range(len(swept)):
        pivot = swept[k, k].copy()
        row = swept[k] / pivot
        swept -= swept[k][:, None] * row
        swept[k], swept[:, k], swept[k, k] = row, row, -1 / pivot
        logs += np.log(pivot)
    return -np.moveaxis(swept, (0, 1), (-2, -1)), logs


def _objective(matrices: Array, weights: Array, points: Array, which: Array) -> tuple[Array, Array]:
    """Return values and gradients. A point is Fᵀ, flattened."""
    (count, starts, size), p = points.shape, matrices.shape[1]
    active, r = matrices if count == len(matrices) else matrices[which], size // p
    products = (points.reshape(count, -1, p) @ active).reshape(count * starts, -1, p)
    grams = (products @ points.reshape(-1, r, p).mT.copy()).reshape(len(products), r, -1, r)
    inverses, logs = _inverses_and_logs(grams.swapaxes(1, 2))
    factors = (inverses * 2 * weights[:, None, None]).transpose(0, 2, 3, 1)
    gradients = factors.reshape(len(products), r, -1) @ products
    values = np.vecdot(logs, weights)
    # Where the columns are all but dependent, rounding decides.
    is_void = ~(np.isfinite(values) & (np.abs(gradients).sum(axis=(1, 2)) < 1e12))
    values[is_void], gradients[is_void] = np.inf, 0
    return values.reshape(count, starts), gradients.reshape(points.shape)


def _greedy(matrices: Array, weights: Array, pool: Array, r: int, count: int) -> Array:
    """Return sets of r unit vectors of the pool (R, c, p): each of the best few, then what adds
    most.
    """
    every = np.arange(len(pool))[:, None]
    products = (pool @ matrices).reshape(*pool.shape[:2], len(weights), -1).swapaxes(1, 2)
    lengths = np.maximum(np.vecdot(products, pool[:, None]), 1e-15)[:, None]
    chosen = [np.argsort(weights @ np.log(lengths[:, 0]), axis=1)[:, :count]]
    factors: list[Array] = []  # columns of a Cholesky factor, so that `lengths` are what is left
    for _ in range(r - 1):
        last = chosen[-1][..., None, None]
        column = (pool[every, chosen[-1]][:, None] @ products.mT).swapaxes(1, 2)
        for factor in factors:
            column = column - factor * np.take_along_axis(factor, last, -1)
        factors.append(column / np.sqrt(np.take_along_axis(lengths, last, -1)))
        lengths = np.maximum(lengths - factors[-1] ** 2, 1e-15)
        is_new = lengths[:, :, -1] > 1e-3
        chosen.append(np.where(is_new, weights @ np.log(lengths), np.inf).argmin(axis=-1))
    return pool[every[..., None], np.stack(chosen, axis=-1)]


def _leaders(points: Array, values: Array, count: int) -> Array:
    """Return the lowest points.

    One with its neighbour's value is the same span, so it goes last.
    """
    order = np.argsort(values)
    is_repeat = np.diff(np.take_along_axis(values, order, 1), prepend=-np.inf) < FLAT
    order = np.take_along_axis(order, np.argsort(is_repeat, kind="stable"), 1)
    return np.take_along_axis(points, order[:, :count, None], 1)


@np.errstate(all="ignore")  # a point that fails gets the value infinity
def least_log_determinants(matrices: Array, weights: Array, bases: Array, r: int) -> Array:
    """Return an orthonormal F (R, p, r), for matrices (R, J, p, p).

    `bases` (R, K, p, p) are orthogonal, with likely columns first. The starts come from them.
    """
    count, terms, p, _ = matrices.shape
    side_by_side = matrices.swapaxes(1, 2).reshape(count, p, -1)
    effort = min(p * r // 10 + max(terms - 4, 0), 20)  # larger problems have more minima
    # The race needs only single precision, given a ridge that keeps its determinants positive.
    rough = (side_by_side + 1e-5 * np.tile(np.eye(p), terms)).astype(np.float32)
    bases, signs = bases.astype(np.float32), weights.astype(np.float32)
    mixed = _greedy(rough, signs, bases.mT.reshape(count, -1, p), r, 3 + effort)
    points = np.concatenate([bases[..., :r].mT, mixed], axis=1).reshape(count, -1, r * p)
    race = partial(_objective, rough, signs)
    points = _leaders(points, race(points, np.arange(count))[0], max(4, 2 + effort))
    points = _leaders(*descend(race, points, 7 + effort, FLAT), 2 + effort // 4).astype(float)
    points, values = descend(partial(_objective, side_by_side, weights), points, MOST_STEPS, FLAT)
    points = points[np.arange(count), values.argmin(axis=1)]
    return np.linalg.qr(points.reshape(count, r, p).mT).Q
