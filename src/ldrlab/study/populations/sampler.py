"""Classes that a user's function draws. With no formula to integrate, a rule is tested on rows.

A sample is known by its seed, which gives its test rows too. So all methods get the same ones, and
no two samples do, which lets the standard error cover the testing as well.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import sample_moments
from ldrlab.core.rule import Rule
from ldrlab.study.populations import Draws, Population
from ldrlab.study.populations._elliptical import TEST_POINTS
from ldrlab.study.populations._row_error import tested_errors

TRAINING, TESTING = range(2)


def _classes(
    population: Population, seed: int, purpose: int, sizes: Sequence[int]
) -> Iterator[Array]:
    rng = np.random.default_rng([seed, purpose])
    return (population.sampler.rows(rng, i, int(n)) for i, n in enumerate(sizes))


def draw(population: Population, sizes: Array, count: int, rng: np.random.Generator) -> Draws:
    seeds = rng.integers(2**63, size=count)

    def samples(numbers: Array) -> Array:
        each = ([*_classes(population, seed, TRAINING, [*sizes])] for seed in seeds[numbers])
        return np.array([*map(np.vstack, each)])

    return Draws(sample_moments(samples, count, sizes, population.truth), seeds)


def training_rows(population: Population, draws: Draws, i: int, rng: np.random.Generator) -> Array:
    return np.vstack([*_classes(population, draws.splits[i], TRAINING, [*draws.moments.counts])])


def test_rows(
    population: Population, draws: Draws, i: int, rng: np.random.Generator
) -> Iterator[Array]:
    return _classes(population, draws.splits[i], TESTING, [TEST_POINTS] * len(population.classes))


def errors(
    population: Population,
    draws: Draws,
    rule: Rule,
    directions: Array | None,
    rng: np.random.Generator,
) -> Array:
    tests = (test_rows(population, draws, i, rng) for i in range(len(draws.splits)))
    return tested_errors(rule, directions, tests, population.truth.priors)
