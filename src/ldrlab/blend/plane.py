"""The plane in which a fitted blend's log odds change most, and its decisions there."""

from typing import NamedTuple

import numpy as np

from ldrlab.blend.model import BlendedRule
from ldrlab.core.linalg import Array

GRID, KNOTS = 241, 41


class Plane(NamedTuple):
    points: Array  # (N, 2)
    axes: Array  # (2, GRID)
    scores: Array  # (m, GRID, GRID); the least wins


def best_plane(rule: BlendedRule, values: Array) -> Plane:
    """Off the plane, the rule is given the features that are typical of each place in it."""
    p, straight = values.shape[1], values.copy()
    straight[:, rule.columns] = rule.extend(values)[:, p:]
    centre = straight.mean(axis=0)
    spread = np.where(np.ptp(straight, axis=0) > 0, straight.std(axis=0), 1)
    standard, slopes = (straight - centre) / spread, rule.gradients(values)
    directions = np.zeros((2, p))
    directions[: min(2, p)] = np.linalg.svd(slopes, full_matrices=False).Vh[:2]
    points = standard @ directions.T
    back = np.linalg.lstsq(points, standard, rcond=1e-9)[0]

    margins = 0.06 * np.ptp(points, axis=0) + (np.ptp(points, axis=0) < 1e-9)
    ends = points.min(axis=0) - margins, points.max(axis=0) + margins
    knots, axes = (np.linspace(*ends, size).T for size in (KNOTS, GRID))
    rows = []
    for y in knots[1]:
        typical = centre + spread * (np.column_stack([knots[0], np.full(KNOTS, y)]) @ back)
        typical[:, rule.columns] = rule.centres + rule.widths * np.sinh(
            typical[:, rule.columns].clip(-30, 30)
        )
        rows.append(rule.scores(typical))
    # The scores are smooth, so few are computed and the rest interpolated.
    between = np.array([np.interp(axes[0], knots[0], unit) for unit in np.eye(KNOTS)])
    return Plane(points, axes, between.T @ np.stack(rows, axis=1) @ between)
