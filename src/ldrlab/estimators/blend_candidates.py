"""The blend's candidate rules, and the views of a training sample that they are fitted to."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import (
    RANK_TOLERANCE,
    Array,
    cholesky,
    eigen_descending,
    invert_lower,
    ridge,
)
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
    """Return each feature's pooled variance, and the evidence that its mean or spread tells the
    class.
    """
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
    """Return k directions: the class means, their ridge discriminants, then principal components.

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
    """Make the views of rows (R, N, q) in the order of their classes.

    `straight` picks the straightened ones.
    """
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


POOLINGS = (0, 0.5, 1)  # Friedman's λ
RIDGES = (0.003, 0.05, 0.25, 0.7, 1)  # his γ
CHERNOFF_RIDGES = (0.01, 0.3)
DIMENSIONS = (1, 2, 3, 5)
# The constants from here on are empirical, and were set on ten public sets; see docs/models.md.
# A class with f degrees of freedom borrows TINY_CLASS_PULL / f² more from the pooled covariance:
# four for a class of three rows, which say next to nothing of a shape, and none to speak of at ten.
TINY_CLASS_PULL = 16
LEAST_SQUARED_FREEDOM = 0.01  # keeps that finite for a class of one row
LIGHT_POOLING = 0.05  # of the covariances that the reductions start from
SY_RIDGE = 0.3
CHERNOFF_WHITE_SHARE = 0.2  # of the identity in a whitened covariance, to steady its logarithm
CHERNOFF_RULE_SHRINKAGE = 0.4  # the rule gets this share of the ridge that found its directions


class Rules(NamedTuple):
    """J rules with the same axes. Class i scores Σ precisions·(axesᵀ(x − x̄ᵢ))² + offsets."""

    family: str
    settings: list[str]
    axes: Array  # (B, m, k, c)
    precisions: Array  # (B, m, J, c)
    offsets: Array  # (B, m, J)


class Samples(NamedTuple):
    means: Array  # (B, m, k), centred
    covariances: Array  # (B, m, k, k)
    freedom: Array  # (B, m, 1, 1): each class's rows, less one

    @property
    def pooled(self) -> Array:
        weights = self.freedom + 1e-9
        return (weights * self.covariances).sum(axis=1, keepdims=True) / weights.sum(1)[:, None]

    def toward(self, target: Array, share: float) -> Array:
        """Move each covariance by `share` on average: more for a small class, less for a large."""
        borrowed = share * self.freedom.mean(axis=1, keepdims=True)
        borrowed = borrowed + TINY_CLASS_PULL / (self.freedom**2 + LEAST_SQUARED_FREEDOM)
        kept = (1 - share) * self.freedom
        return _mix(self.covariances, target, borrowed / (borrowed + kept))


def _mix(start: Array, target: Array, share: Array | float) -> Array:
    return start + share * (target - start)


def _regularised(samples: Samples, pooled: Array, pooling: float) -> Rules:
    """Fit Friedman's (1989) regularised discriminant analysis."""
    axes, values = eigen_descending(pooled if pooling == 1 else samples.toward(pooled, pooling))
    # With many rows the least ridge fades, so that the plain quadratic rule is a candidate.
    shares = np.array([min(RIDGES[0], 1 / (1 + samples.freedom.sum(axis=1).max())), *RIDGES[1:]])
    values = values[:, :, None]
    values = values + shares[:, None] * (values.mean(axis=-1, keepdims=True) - values)
    settings = [f"pooling {pooling:g}, ridge {share:.2g}" for share in shares]
    return Rules("full dimension", settings, axes, 1 / values, np.log(values).sum(axis=-1))


def _reduced(family: str, directions: Array, covariances: Array) -> Rules:
    """Return the rules on the first r directions: one Cholesky factor serves every r."""
    dimensions = np.unique(np.minimum(DIMENSIONS, directions.shape[-1]))
    directions = np.ascontiguousarray(directions[..., : dimensions[-1]])
    factors = cholesky(directions.mT @ covariances @ directions)
    kept = 1.0 * (np.arange(dimensions[-1]) < dimensions[:, None])
    offsets = 2 * np.log(np.diagonal(factors, axis1=-2, axis2=-1)) @ kept.T
    axes = directions @ invert_lower(factors).mT
    return Rules(family, [f"r = {r}" for r in dimensions], axes, kept[None, None], offsets)


def _log(matrices: Array) -> Array:
    values, vectors = np.linalg.eigh(matrices)
    return vectors * np.log(values)[..., None, :] @ vectors.mT


def _chernoff(samples: Samples, pooled: Array, between: Array, share: float) -> Rules:
    """Apply Loog and Duin's (2004) criterion, on shrunk covariances."""
    back = invert_lower(cholesky(ridge(pooled, share))).mT
    covariances = samples.toward(pooled, LIGHT_POOLING)
    shrunk = _mix(covariances, ridge(pooled, 1), share)
    white = _mix(back.mT @ shrunk @ back, np.eye(back.shape[-1]), CHERNOFF_WHITE_SHARE)
    mixture = white.mean(axis=1, keepdims=True) + back.mT @ between @ back
    vectors, _ = eigen_descending(_log(mixture) - _log(white).mean(axis=1, keepdims=True))
    for_the_rule = _mix(covariances, shrunk, CHERNOFF_RULE_SHRINKAGE)
    return _reduced(f"Chernoff, ridge {share:g}", back @ vectors, for_the_rule)


def candidates(samples: Samples) -> Iterator[Rules]:
    pooled, means = samples.pooled, samples.means
    between = (means.mT @ means / means.shape[1])[:, None]
    for pooling in POOLINGS:
        yield _regularised(samples, pooled, pooling)
    for share in CHERNOFF_RIDGES:
        yield _chernoff(samples, pooled, between, share)
    covariances = samples.toward(pooled, LIGHT_POOLING)
    linear = np.linalg.solve(ridge(covariances, SY_RIDGE), means[..., None])
    linear -= linear.mean(axis=1, keepdims=True)
    spread = covariances - pooled
    sy = (linear @ linear.mT + spread @ spread).sum(axis=1, keepdims=True)
    yield _reduced("SY", eigen_descending(sy)[0], covariances)
    yield _reduced("principal components", eigen_descending(pooled + between)[0], covariances)
