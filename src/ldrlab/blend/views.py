"""Four views of a training sample. Shrinkage treats features alike, so their scale matters."""

from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array, eigen_descending
from ldrlab.core.moments import row_labels

SCALES = ("as given", "standardized", "straightened", "by relevance")
FLOOR = 1e-6  # added to every variance of a view, whose features have variance 1 on average


class View(NamedTuple):
    columns: Array  # (p,) among the extended features
    centre: Array  # (R, 1, p)
    scale: Array  # (R, 1, p)
    basis: Array | None  # (R, p, k), if there are too many features to keep
    means: Array  # (R, m, k)
    covariances: Array  # (R, m, k, k)

    def of(self, extended: Array) -> Array:
        scaled = (extended[..., self.columns] - self.centre) * self.scale
        return scaled if self.basis is None else scaled @ self.basis


def _scales(means: Array, variances: Array, counts: Array) -> tuple[Array, Array]:
    """Each feature's pooled variance, and the evidence that its mean or spread tells the class."""
    between = counts @ means**2 / (len(counts) - 1)
    pooled = (counts - 1) @ variances / max(counts.sum() - len(counts), 1)
    pooled += 0.01 * (pooled + between * (len(counts) - 1) / counts.sum())
    pooled[pooled < 1e-120] = np.inf  # a constant feature gets the scale 0
    logs = np.log(variances / pooled[:, None] + 0.1)
    logs -= (counts @ logs / counts.sum())[:, None]
    spread = (counts - 1) @ logs**2 / (2 * (len(counts) - 1))
    return pooled, between / pooled + spread / 4 + 1e-3  # two F statistics; the second is fragile


def _span(rows: Array, members: Array, k: int) -> Array:
    """k directions: the class means, their ridge discriminants, then principal components."""
    is_wide = rows.shape[1] < rows.shape[2]  # then the cost is N²p
    vectors, values = eigen_descending(rows @ rows.mT if is_wide else rows.mT @ rows)
    damped = vectors / (values + 0.1 * values.mean(axis=1, keepdims=True) + FLOOR)[:, None]
    start = members[1:].T if is_wide else rows.mT @ members[1:].T
    start = np.broadcast_to(start, (len(rows), *start.shape[-2:]))
    columns = np.concatenate([start, damped @ (vectors.mT @ start), vectors], axis=-1)[..., :k]
    return np.linalg.qr(rows.mT @ columns if is_wide else columns).Q


def make_views(extended: Array, counts: Array, straight: Array, k: int) -> list[View]:
    """Of rows (R, N, q) in the order of their classes. `straight` picks the straightened ones."""
    labels, ends, p = row_labels(counts), np.cumsum(counts), len(straight)
    members, freedom = 1.0 * (np.arange(len(counts))[:, None] == labels), np.maximum(counts - 1, 1)
    # Measuring from a row makes a constant feature's variance exactly zero.
    rows = extended - extended[:, :1]
    shift = rows.mean(axis=1, keepdims=True)
    rows -= shift
    centre, means = extended[:, :1] + shift, members @ rows / counts[:, None]
    rows -= means[:, labels]
    pooled, relevance = _scales(means, members @ rows**2 / freedom[:, None], counts)
    given = np.where(np.isfinite(pooled), pooled, 0)
    plain, unit = np.arange(p), np.ones_like(given)
    wanted = [(plain, given), (plain, unit), (straight, unit), (straight, relevance)]
    views = []
    for columns, variances in wanted:
        variances = variances[:, columns] / (variances[:, columns].mean(axis=1)[:, None] + 1e-200)
        scale = np.sqrt(variances / pooled[:, columns])[:, None]
        residuals, centres, basis = rows[..., columns] * scale, means[..., columns] * scale, None
        if k < p:
            basis = _span(residuals + centres[:, labels], members, k)
            residuals, centres = residuals @ basis, centres @ basis
        scatters = np.stack([x.mT @ x for x in np.split(residuals, ends[:-1], axis=1)], axis=1)
        covariances = scatters / freedom[:, None, None] + FLOOR * np.eye(k)
        views.append(View(columns, centre[..., columns], scale, basis, centres, covariances))
    return views
