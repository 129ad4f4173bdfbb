"""Normal classes: sample moments are drawn directly, and errors are integrated."""

import numpy as np

from ldrlab.core.linalg import Array, cholesky
from ldrlab.core.line import line_error
from ldrlab.core.moments import Moments, project
from ldrlab.core.normal_error import conditional_error
from ldrlab.core.rule import Rule
from ldrlab.populations import Draws, Population


def draw(population: Population, n: int, count: int, rng: np.random.Generator) -> Draws:
    """x̄ᵢ and Sᵢ, by Bartlett's decomposition."""
    truth = population.truth
    m, p = truth.means.shape[1:]
    factors = cholesky(truth.covariances)
    rank = min(p, n - 1)  # for n ≤ p the triangle loses its last columns
    rows, columns = np.tril_indices(p, -1, rank)
    diagonal = np.arange(rank)
    bartlett = np.zeros((count, m, p, rank))
    bartlett[..., rows, columns] = rng.standard_normal((count, m, len(rows)))
    bartlett[..., diagonal, diagonal] = np.sqrt(rng.chisquare(n - 1 - diagonal, (count, m, rank)))
    roots = factors / np.sqrt(n - 1) @ bartlett
    noise = (factors @ rng.standard_normal((count, m, p, 1)))[..., 0]
    means = truth.means + noise / np.sqrt(n)
    moments = Moments(means, roots @ roots.mT.copy(), truth.priors, np.full(m, float(n)))
    return Draws(moments, np.empty(0, dtype=np.int32))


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
    return conditional_error(rule, truth, rng)
