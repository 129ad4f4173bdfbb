"""Minimise many smooth functions at once, each by its own L-BFGS."""

from collections.abc import Callable

import numpy as np

from ldrlab.core.linalg import Array

MEMORY = 4
# Given points (R, K, d) and which of the R problems they belong to: values (R, K) and gradients.
Objective = Callable[[Array, Array], tuple[Array, Array]]


def _direction(gradients: Array, history: list[tuple[Array, Array, Array]], scale: Array) -> Array:
    """Nocedal's two loops."""
    direction, shares = -gradients, []
    for step, change, inverse in reversed(history):
        shares.append(inverse * np.vecdot(step, direction))
        direction -= shares[-1][..., None] * change
    direction *= scale[..., None]
    for (step, change, inverse), share in zip(history, reversed(shares), strict=True):
        direction += (share - inverse * np.vecdot(change, direction))[..., None] * step
    return direction


def descend(objective: Objective, starts: Array, steps: int, flat: float) -> tuple[Array, Array]:
    """Where K starts of each of R problems get to, and the values there.

    A problem stops once none of its starts expects to gain `flat`, whatever the others do.
    """
    ends, active = starts.copy(), np.arange(len(starts))
    least, gradients = objective(ends, active)
    points, values = ends.copy(), least.copy()
    scale, length = 0.1 / (1 + np.linalg.norm(gradients, axis=-1)), np.ones_like(values)
    history: list[tuple[Array, Array, Array]] = []
    for count in range(steps):
        step = _direction(gradients, history, scale * length)
        slope = np.vecdot(step, gradients)
        if count >= MEMORY and not (going := (slope < -flat * length).any(axis=1)).all():
            ends[active], least[active] = points, values
            parts = active, points, values, gradients, scale, length, step, slope
            active, points, values, gradients, scale, length, step, slope = (
                x[going] for x in parts
            )
            history = [(s[going], y[going], inverse[going]) for s, y, inverse in history]
            if not len(active):
                break
        step *= length[..., None]
        tried, change = objective(points + step, active)
        change -= gradients
        # A failed step is not searched along: it informs the next, which is shorter.
        better = tried < values
        curvature = np.vecdot(step, change)
        is_convex = curvature > 1e-20
        inverse = is_convex / np.where(is_convex, curvature, 1)
        history = [*history[1 - MEMORY :], (step, change, inverse)]
        ideal = curvature / (np.vecdot(change, change) + 1e-30)
        scale = np.where(is_convex, ideal, np.where(better, 2 * scale, scale))
        length = np.where(better, 1, length / 3)
        values = np.where(better, tried, values)
        points += better[..., None] * step
        gradients += better[..., None] * change
    ends[active], least[active] = points, values
    return ends, least
