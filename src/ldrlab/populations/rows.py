"""A data set's own rows: train on some of each class, and test on the rest."""

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import sample_moments
from ldrlab.core.row_error import held_out_error
from ldrlab.core.rule import Rule, after_projection
from ldrlab.errors import InputError
from ldrlab.populations import Draws, Population

MOST_TEST_ROWS = 5000  # per class, for a classifier that is no quadratic rule


def draw(population: Population, sizes: Array, count: int, rng: np.random.Generator) -> Draws:
    members = population.members
    for rows, n in zip(members, sizes, strict=True):
        if n >= len(rows):
            raise InputError(f"a class has {len(rows)} rows, which leaves none to test on")
    splits = np.empty((count, sizes.sum()), dtype=np.int32)
    for split in splits:
        chosen = [rng.choice(*own, replace=False) for own in zip(members, sizes, strict=True)]
        split[:] = np.concatenate(chosen)
    moments = sample_moments(lambda i: population.values[splits[i]], count, sizes, population.truth)
    return Draws(moments, splits)


def training_rows(population: Population, draws: Draws, i: int, rng: np.random.Generator) -> Array:
    return population.values[draws.splits[i]]


def test_rows(
    population: Population, draws: Draws, i: int, rng: np.random.Generator
) -> list[Array]:
    unseen = [np.setdiff1d(rows, draws.splits[i], True) for rows in population.members]
    return [population.values[rng.permutation(rows)[:MOST_TEST_ROWS]] for rows in unseen]


def errors(
    population: Population,
    draws: Draws,
    rule: Rule,
    directions: Array | None,
    rng: np.random.Generator,
) -> Array:
    rule = rule if directions is None else after_projection(rule, directions)
    splits = np.split(draws.splits, draws.moments.counts.cumsum()[:-1].astype(int), axis=1)
    priors = population.truth.priors
    return held_out_error(rule, population.values, population.members, splits, priors)
