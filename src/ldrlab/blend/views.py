"""Four views of a training sample. Shrinkage treats features alike, so their scale matters."""

from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import RANK_TOLERANCE, Array, eigen_descending
from ldrlab.core.moments import row_labels

SCALES = ("as given", "standardized", "straightened", "by relevance")
FLOOR = 1e-6  # added to every variance of a view, whose features have variance 1 on average
CONSTANT = 1e-120  # a variance below this is none; see limits.LEAST_SPREAD
# These are empirical, and were set on ten public sets; see docs/models.md.
TOTAL_SHARE = 0.01  # of the total variance, so that a feature constant in each class has a scale
LEAST_VARIANCE_RATIO = 0.1  # keeps the logarithm of a class with no spread from deciding
SPREAD_WEIGHT = 1 / 4  # evidence from variances is fragile where the tails are long
LEAST_RELEVANCE = 1e-3
SPAN_RIDGE = 0.1  # of the discriminants that a wide table keeps, as a share of the mean eigenvalue


class Basis(NamedTuple):
    """Orthonormal directions (R, p, k). Those of a wide table are rows.mT @ weights, and are
    formed only for the final rule. A tall table has no `rows`, and its weights are the directions.
    """

    weights: Array
    rows: Array | None

    def project(self, values: Array) -> Array:
        return (values if self.rows is None else values @ self.rows.mT) @ self.weights

    def directions(self) -> Array:
        return self.weights if self.rows is None else self.rows.mT @ self.weights


class View(NamedTuple):
    columns: Array  # (p,) among the extended features
    centre: Array  # (R, 1, p)
    scale: Array  # (R, 1, p)
    basis: Basis | None  # if there are too many features to keep
    means: Array  # (R, m, k)
    covariances: Array  # (R, m, k, k)

    def of(self, extended: Array) -> Array:
        scaled = (extended.take(self.columns, -1) - self.centre) * self.scale
        return scaled if self.basis is None else self.basis.project(scaled)


def _scales(means: Array, variances: Array, counts: Array) -> tuple[Array, Array]:
    """Each feature's pooled variance, and the evidence that its mean or spread tells the class."""
    between = counts @ means**2 / (len(counts) - 1)
    pooled = (counts - 1) @ variances / max(counts.sum() - len(counts), 1)
    total = pooled + between * (len(counts) - 1) / counts.sum()
    pooled += TOTAL_SHARE * total
    pooled[pooled < CONSTANT] = np.inf  # which gives the feature the scale 0
    logs = np.log(variances / pooled[:, None] + LEAST_VARIANCE_RATIO)
    logs -= (counts @ logs / counts.sum())[:, None]
    f_of_means = between / pooled
    f_of_spreads = (counts - 1) @ logs**2 / (2 * (len(counts) - 1))
    return pooled, f_of_means + SPREAD_WEIGHT * f_of_spreads + LEAST_RELEVANCE


def _span(rows: Array, members: Array, k: int) -> tuple[Basis, Array]:
    """k directions: the class means, their ridge discriminants, then principal components.

    Also gives the rows' coordinates on them. A wide table needs only its Gram matrix.
    """
    is_wide = rows.shape[1] < rows.shape[2]
    vectors, values = eigen_descending(rows @ rows.mT if is_wide else rows.mT @ rows)
    damped = vectors / (values + SPAN_RIDGE * values.mean(axis=1, keepdims=True) + FLOOR)[:, None]
    start = members[1:].T if is_wide else rows.mT @ members[1:].T
    start = np.broadcast_to(start, (len(rows), *start.shape[-2:]))
    columns = np.concatenate([start, damped @ (vectors.mT @ start), vectors], axis=-1)[..., :k]
    if not is_wide:
        basis = Basis(np.linalg.qr(columns).Q, None)
        return basis, basis.project(rows)
    lengths = np.sqrt(values * (values > RANK_TOLERANCE * values[:, :1]))[:, None]
    components = vectors * lengths  # the rows, on their principal axes
    rotation = np.linalg.qr(components.mT @ columns).Q
    weights = vectors / np.where(lengths > 0, lengths, np.inf) @ rotation
    return Basis(weights, rows), components @ rotation


def make_views(extended: Array, counts: Array, straight: Array, k: int) -> list[View]:
    """Of rows (R, N, q) in the order of their classes. `straight` picks the straightened ones."""
    labels, ends, p = row_labels(counts), np.cumsum(counts), len(straight)
    members, freedom = 1.0 * (np.arange(len(counts))[:, None] == labels), np.maximum(counts - 1, 1)
    # Measuring from a row makes a constant feature's variance exactly zero.
    centred = extended - extended[:, :1]
    shift = centred.mean(axis=1, keepdims=True)
    centred -= shift
    centre, means = extended[:, :1] + shift, members @ centred / counts[:, None]
    by_class = np.split(centred, ends[:-1], axis=1)
    deviations = (rows - means[:, i, None] for i, rows in enumerate(by_class))
    squares = np.stack([np.einsum("rij,rij->rj", x, x) for x in deviations], axis=1)
    pooled, relevance = _scales(means, squares / freedom[:, None], counts)

    def view(columns: Array, rows: Array, variances: Array) -> View:
        variances = variances[:, columns] / (variances[:, columns].mean(axis=1)[:, None] + 1e-200)
        scale, basis = np.sqrt(variances / pooled[:, columns])[:, None], None
        rows = rows * scale
        if k < p:
            basis, rows = _span(rows, members, k)
        centres = members @ rows / counts[:, None]
        residuals = np.split(rows - centres[:, labels], ends[:-1], axis=1)
        scatters = np.stack([x.mT @ x for x in residuals], axis=1)
        covariances = scatters / freedom[:, None, None] + FLOOR * np.eye(k)
        return View(columns, centre[..., columns], scale, basis, centres, covariances)

    given = np.where(np.isfinite(pooled), pooled, 0)
    plain, unit, plain_rows = np.arange(p), np.ones_like(given), centred[..., :p]
    is_straightened = extended.shape[-1] > p
    straight_rows = centred.take(straight, -1) if is_straightened else plain_rows
    standardized = view(plain, plain_rows, unit)
    return [
        view(plain, plain_rows, given),
        standardized,
        view(straight, straight_rows, unit) if is_straightened else standardized,
        view(straight, straight_rows, relevance),
    ]
