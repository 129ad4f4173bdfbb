"""Normal classes: sample moments are drawn directly, and errors are integrated.

A wide sample has fewer numbers in its rows than in its moments, so it is drawn as rows.
"""

import numpy as np

from ldrlab.core.linalg import (
    Array,
    cholesky,
    eigen_descending,
    gram,
    pieces,
    random_rotations,
    times_lower,
)
from ldrlab.core.moments import Moments, is_wide, project
from ldrlab.core.quadrature import normal_radii
from ldrlab.core.rule import Rule, line_error, normal_cdf
from ldrlab.study.populations import Draws, Population
from ldrlab.study.populations._elliptical import Elliptical
from ldrlab.study.populations._normal_error import conditional_error


class NormalTails:
    cdf, radii = staticmethod(normal_cdf), staticmethod(normal_radii)

    def scales(self, count: int, rng: np.random.Generator) -> Array:
        return np.ones(count)


AS_ROWS = Elliptical(NormalTails)
test_rows = AS_ROWS.test_rows


def _covariances(factors: Array, below: Array, diagonal: Array, is_used: Array) -> Array:
    """Return (LA)(LA)ᵀ, for triangles A with these entries. For n ≤ p, A loses its last columns."""
    (count, m, rank), p = diagonal.shape, factors.shape[-1]
    places = np.flatnonzero(np.tri(p, rank, -1))
    covariances = np.empty((count, m, p, p))
    for piece in pieces(count, m * p * p):
        flat = np.zeros((len(below[piece]), m, p * rank))
        flat[..., places], flat[..., : rank * rank : rank + 1] = below[piece], diagonal[piece]
        bartlett = flat.reshape(-1, m, p, rank)
        bartlett = bartlett if is_used.all() else bartlett * is_used[:, None]
        covariances[piece] = gram(times_lower(factors, bartlett))
    return covariances


def draw(population: Population, sizes: Array, count: int, rng: np.random.Generator) -> Draws:
    """Draw x̄ᵢ and Sᵢ, by Bartlett's decomposition."""
    if is_wide(sizes, population.p):
        return AS_ROWS.draw(population, sizes, count, rng)
    truth, n = population.truth, sizes[:, None]
    m, p = truth.means.shape[1:]
    factors = cholesky(truth.covariances)
    rank = min(p, n.max() - 1)
    freedom = n - 1 - np.arange(rank)
    below = rng.standard_normal((count, m, rank * (2 * p - rank - 1) // 2))
    diagonal = np.sqrt(rng.chisquare(np.maximum(freedom, 1), (count, m, rank)))
    covariances = _covariances(factors / np.sqrt(n - 1)[..., None], below, diagonal, freedom > 0)
    noise = (factors @ rng.standard_normal((count, m, p, 1)))[..., 0]
    means = truth.means + noise / np.sqrt(n)
    return Draws(
        Moments(means, covariances, truth.priors, 1.0 * sizes), np.empty((count, 0), dtype=np.int32)
    )


def training_rows(population: Population, draws: Draws, i: int, rng: np.random.Generator) -> Array:
    """Draw rows with exactly the sample's moments.

    Given those, normal rows are a random rotation.
    """
    means, covariances, _, sizes = draws.moments
    rows = []
    for mean, covariance, n in zip(means[i], covariances[i], sizes.astype(int), strict=True):
        scales, rank = np.sqrt(np.diag(covariance)), min(len(mean), n - 1)
        vectors, values = eigen_descending(covariance / scales / scales[:, None])
        gaussian = rng.standard_normal((n, rank))
        turn = random_rotations(gaussian - gaussian.mean(axis=0))
        rows.append(mean + turn @ (vectors * np.sqrt((n - 1) * values))[:, :rank].T * scales)
    return np.vstack(rows)


def errors(
    population: Population,
    draws: Draws,
    rule: Rule,
    directions: Array | None,
    rng: np.random.Generator,
) -> Array:
    truth = population.truth if directions is None else project(population.truth, directions)
    if truth.means.shape[-1] == 1:
        return line_error(rule, truth)
    return conditional_error(rule, truth, draws.places, rng)
