"""The blend's candidate rules, for a stack of B training samples in k dimensions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array, cholesky, eigen_descending, invert_lower, ridge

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
    """Friedman's (1989) regularised discriminant analysis."""
    axes, values = eigen_descending(pooled if pooling == 1 else samples.toward(pooled, pooling))
    # With many rows the least ridge fades, so that the plain quadratic rule is a candidate.
    shares = np.array([min(RIDGES[0], 1 / (1 + samples.freedom.sum(axis=1).max())), *RIDGES[1:]])
    values = values[:, :, None]
    values = values + shares[:, None] * (values.mean(axis=-1, keepdims=True) - values)
    settings = [f"pooling {pooling:g}, ridge {share:.2g}" for share in shares]
    return Rules("full dimension", settings, axes, 1 / values, np.log(values).sum(axis=-1))


def _reduced(family: str, directions: Array, covariances: Array) -> Rules:
    """The rules on the first r directions: one Cholesky factor serves every r."""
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
    """Loog and Duin's (2004) criterion, on shrunk covariances."""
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
