"""Classes that are drawn as rows: each is normal, times a random scale whose square averages 1."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ldrlab.core.linalg import Array, cholesky, pieces
from ldrlab.core.moments import is_wide, project, row_labels, sample_moments
from ldrlab.core.quadrature import normal_points
from ldrlab.core.rule import Rule, line_error
from ldrlab.study.populations import Draws, Population
from ldrlab.study.populations._normal_error import conditional_error

TEST_POINTS = 1000  # per class
REACH = 1e4  # standard deviations; by Chebyshev, at most 1e-8 of the mass lies beyond


class Tails(Protocol):
    """A spherical distribution with the covariance I. Each projection of it is of its kind."""

    def scales(self, count: int, rng: np.random.Generator) -> Array: ...

    def cdf(self, x: Array) -> Array:
        """Return the distribution function of one coordinate."""

    def radii(self, r: int, uniform: Array) -> Array:
        """Return lengths in r dimensions, from uniform numbers."""


@dataclass(frozen=True)
class Elliptical:
    """A sample is known by its seed, so that its rows need not be stored."""

    tails: Callable[..., Tails]  # of the population's `shape`

    def _rows(self, population: Population, sizes: Array, seeds: Array) -> Array:
        tails, (means,) = self.tails(*population.shape), population.truth.means
        rows = np.empty((len(seeds), sizes.sum(), means.shape[1]))
        for sample, rng in zip(rows, map(np.random.default_rng, seeds.tolist()), strict=True):
            classes = zip(population.forms, sizes, strict=True)
            np.concatenate([form.draw(rng, n) for form, n in classes], out=sample)
            sample *= tails.scales(len(sample), rng)[:, None]
        return rows + means[row_labels(sizes)]

    def draw(
        self, population: Population, sizes: Array, count: int, rng: np.random.Generator
    ) -> Draws:
        seeds = rng.integers(2**63, size=count)
        moments = sample_moments(
            lambda i: self._rows(population, sizes, seeds[i]), count, sizes, population.truth
        )
        return Draws(moments, seeds)

    def training_rows(
        self, population: Population, draws: Draws, i: int, rng: np.random.Generator
    ) -> Array:
        return self._rows(population, draws.moments.counts.astype(int), draws.splits[i : i + 1])[0]

    def test_rows(
        self, population: Population, draws: Draws, i: int, rng: np.random.Generator
    ) -> Iterator[Array]:
        """Yield evenly spread points, or for a wide sample plain draws, which are far cheaper."""
        tails, truth = self.tails(*population.shape), population.truth
        if is_wide(draws.moments.counts, population.p):
            for mean, form in zip(truth.means[0], population.forms, strict=True):
                rows = np.empty((TEST_POINTS, population.p))
                for piece in pieces(TEST_POINTS, population.p // 4):  # which bounds the copies
                    scales = tails.scales(len(rows[piece]), rng)
                    rows[piece] = mean + form.draw(rng, len(scales)) * scales[:, None]
                yield rows
        else:
            for mean, factor in zip(truth.means[0], cholesky(truth.covariances)[0], strict=True):
                yield mean + normal_points(population.p, TEST_POINTS, rng, tails.radii) @ factor.T

    def errors(
        self,
        population: Population,
        draws: Draws,
        rule: Rule,
        directions: Array | None,
        rng: np.random.Generator,
    ) -> Array:
        truth = population.truth if directions is None else project(population.truth, directions)
        tails = self.tails(*population.shape)
        if truth.means.shape[-1] == 1:
            return line_error(rule, truth, tails.cdf, REACH)
        return conditional_error(rule, truth, draws.places, rng, tails.radii)
