"""Minimise many smooth functions at once, each by its own L-BFGS."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ldrlab.core.linalg import Array

MEMORY = 4
# Given points (R, K, d) and which of the R problems they belong to: values (R, K) and gradients.
Objective = Callable[[Array, Array], tuple[Array, Array]]


def _dot(first: Array, second: Array) -> Array:
    return np.einsum("drk,drk->rk", first, second)


def _direction(gradients: Array, history: list[tuple[Array, Array, Array]], scale: Array) -> Array:
    """Find the direction of descent by Nocedal's two loops."""
    direction, shares = -gradients, []
    for step, change, inverse in reversed(history):
        shares.append(inverse * _dot(step, direction))
        direction -= shares[-1] * change
    direction *= scale
    for (step, change, inverse), share in zip(history, reversed(shares), strict=True):
        direction += (share - inverse * _dot(change, direction)) * step
    return direction


def descend(objective: Objective, starts: Array, steps: int, flat: float) -> tuple[Array, Array]:
    """Return where K starts of each of R problems get to, and the values there.

    A problem stops once none of its starts expects to gain `flat`, whatever the others do.
    """

    def at(points: Array) -> tuple[Array, Array]:
        """Evaluate the objective.

        Here the coordinates come first, (d, R, K), so that NumPy's inner loops are long.
        """
        values, gradients = objective(points.transpose(1, 2, 0).copy(), active)
        return values, gradients.transpose(2, 0, 1).copy()

    ends, active = starts.transpose(2, 0, 1).copy(), np.arange(len(starts))
    least, gradients = at(ends)
    points, values = ends.copy(), least.copy()
    scale, length = 0.1 / (1 + np.sqrt(_dot(gradients, gradients))), np.ones_like(values)
    history: list[tuple[Array, Array, Array]] = []
    for count in range(steps):
        step = _direction(gradients, history, scale * length)
        going = (_dot(step, gradients) < -flat * length).any(axis=1) | (count < MEMORY)
        if not going.all():
            ends[:, active], least[active] = points, values
            keep = partial(np.compress, going, axis=-2)
            points, values, gradients = map(keep, (points, values, gradients))
            scale, length, step = map(keep, (scale, length, step))
            history = [(keep(s), keep(y), keep(inverse)) for s, y, inverse in history]
            if not len(active := active[going]):
                break
        step *= length
        tried, change = at(points + step)
        change -= gradients
        # A failed step is not searched along: it informs the next, which is shorter.
        better, curvature = tried < values, _dot(step, change)
        is_convex = (curvature > 1e-12) & np.isfinite(tried)
        history = [*history[1 - MEMORY :], (step, change, is_convex / np.maximum(curvature, 1e-12))]
        ideal = curvature / (_dot(change, change) + 1e-30)
        scale = np.where(is_convex, ideal, np.where(better, 2 * scale, scale))
        length, values = np.where(better, 1, length / 3), np.where(better, tried, values)
        taken = better.astype(points.dtype)
        points += taken * step
        gradients += taken * change
    ends[:, active], least[active] = points, values
    return ends.transpose(1, 2, 0), least
