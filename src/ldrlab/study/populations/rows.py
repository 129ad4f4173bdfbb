"""A data set's own rows: train on some of each class, and test on the rest."""

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import row_labels, sample_moments
from ldrlab.core.row_error import held_out_error
from ldrlab.core.rule import Rule, after_projection
from ldrlab.errors import InputError
from ldrlab.study.populations import Draws, Population
from ldrlab.study.populations._prepared import (
    best_columns,
    prepared_test_rows,
    prepared_training_rows,
    training_part,
)
from ldrlab.study.populations._tested import tested_errors

MOST_TEST_ROWS = 5000  # per class, for a classifier that is no quadratic rule


def _training_set(rows: Array, n: int, copies: Array | None, rng: np.random.Generator) -> Array:
    """n of a class's rows, which leave some that are no copy of them."""
    chosen = rng.choice(rows, n, replace=False)
    if copies is not None and np.isin(copies[rows], copies[chosen]).all():
        rarest = np.bincount(copies)[copies[rows]] + rng.random(len(rows))
        rows = rows[copies[rows] != copies[rows[rarest.argmin()]]]
        return rng.choice(rows, n, replace=False)
    return chosen


def draw(population: Population, sizes: Array, count: int, rng: np.random.Generator) -> Draws:
    classes = list(zip(population.members, sizes, strict=True))
    for rows, n in classes:
        if n >= len(rows):
            raise InputError(f"a class has {len(rows)} rows, which leaves none to test on")
    splits = np.empty((count, sizes.sum()), dtype=np.int32)
    for split in splits:
        split[:] = np.concatenate([_training_set(*c, population.copies, rng) for c in classes])
    if keep := population.recipe.keep:
        kept = [best_columns(population.values[x], row_labels(sizes), keep) for x in splits]
        splits = np.hstack([splits, np.array(kept, dtype=np.int32)])

    def samples(numbers: Array) -> Array:
        if not _is_prepared(population):
            return population.values[splits[numbers]]
        return np.array([prepared_training_rows(population, split) for split in splits[numbers]])

    return Draws(sample_moments(samples, count, sizes, population.truth), splits)


def _is_prepared(population: Population) -> bool:
    return bool(population.recipe.fill or population.recipe.keep)


def _unseen(population: Population, split: Array) -> list[Array]:
    _, seen = _seen(population, training_part(population, split)[None])
    return [np.setdiff1d(rows, seen, True) for rows in population.members]


def _seen(population: Population, splits: Array) -> tuple[Array, Array]:
    """Each pair of a sample's number and a row that it must not be tested on."""
    if (copies := population.copies) is None:
        return np.arange(len(splits)).repeat(splits.shape[1]), splits.ravel()
    rows = [np.flatnonzero(np.isin(copies, copies[split], kind="table")) for split in splits]
    return np.arange(len(splits)).repeat([*map(len, rows)]), np.concatenate(rows)


def training_rows(population: Population, draws: Draws, i: int, rng: np.random.Generator) -> Array:
    return prepared_training_rows(population, draws.splits[i])


def test_rows(
    population: Population, draws: Draws, i: int, rng: np.random.Generator
) -> list[Array]:
    some = [rng.permutation(rows)[:MOST_TEST_ROWS] for rows in _unseen(population, draws.splits[i])]
    return prepared_test_rows(population, draws.splits[i], some)


def errors(
    population: Population,
    draws: Draws,
    rule: Rule,
    directions: Array | None,
    rng: np.random.Generator,
) -> Array:
    if _is_prepared(population):
        tests = (
            prepared_test_rows(population, split, _unseen(population, split))
            for split in draws.splits
        )
        return tested_errors(rule, directions, tests, population.truth.priors)
    rule = rule if directions is None else after_projection(rule, directions)
    seen, priors = _seen(population, draws.splits), population.truth.priors
    return held_out_error(rule, population.values, population.members, seen, priors)
