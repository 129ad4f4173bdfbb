"""The blend's candidate rules, for a stack of B training samples in k dimensions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array, cholesky, eigen_descending, invert_lower, ridge

POOLINGS = (0, 0.5, 1)  # Friedman's λ
RIDGES = (0.003, 0.05, 0.25, 0.7, 1)  # his γ
CHERNOFF_RIDGES = (0.01, 0.3)
DIMENSIONS = (1, 2, 3, 5)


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
        pull = share * self.freedom.mean(axis=1, keepdims=True)
        pull = pull + 16 / (self.freedom**2 + 0.01)  # a few rows say next to nothing of a shape
        return self.covariances + pull / (pull + (1 - share) * self.freedom) * (
            target - self.covariances
        )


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
    covariances, sphere = samples.toward(pooled, 0.05), ridge(pooled, 1)
    shrunk = covariances + share * (sphere - covariances)
    white = 0.8 * back.mT @ shrunk @ back + 0.2 * np.eye(back.shape[-1])
    mixture = white.mean(axis=1, keepdims=True) + back.mT @ between @ back
    vectors, _ = eigen_descending(_log(mixture) - _log(white).mean(axis=1, keepdims=True))
    return _reduced(f"Chernoff, ridge {share:g}", back @ vectors, 0.6 * covariances + 0.4 * shrunk)


def candidates(samples: Samples) -> Iterator[Rules]:
    pooled, means = samples.pooled, samples.means
    between = (means.mT @ means / means.shape[1])[:, None]
    for pooling in POOLINGS:
        yield _regularised(samples, pooled, pooling)
    for share in CHERNOFF_RIDGES:
        yield _chernoff(samples, pooled, between, share)
    covariances = samples.toward(pooled, 0.05)
    linear = np.linalg.solve(ridge(covariances, 0.3), means[..., None])
    linear -= linear.mean(axis=1, keepdims=True)
    spread = covariances - pooled
    sy = (linear @ linear.mT + spread @ spread).sum(axis=1, keepdims=True)
    yield _reduced("SY", eigen_descending(sy)[0], covariances)
    yield _reduced("principal components", eigen_descending(pooled + between)[0], covariances)
