"""A data set's own rows: train on some of each class, and test on the rest.

Each training sample fills its own gaps, and picks its own features if there are too many. Its
`split` has its row numbers, and then those of any columns that it picked.
"""

import numpy as np

from ldrlab.core.columns import f_statistics
from ldrlab.core.linalg import Array, spreads
from ldrlab.core.moments import row_labels, sample_moments
from ldrlab.core.rule import Rule, after_projection
from ldrlab.study.populations import Draws, Population
from ldrlab.study.populations._row_error import held_out_error, tested_errors
from ldrlab.tables.imputation import Imputer, low_values, with_low_values, with_medians
from ldrlab.utils.errors import InputError


def best_columns(values: Array, labels: Array, count: int) -> Array:
    """Return the columns whose class means differ most for their spread, in the table's order."""
    values = with_medians(values)
    f = f_statistics(values / spreads(values), labels)
    return np.sort(np.argsort(-f, kind="stable")[:count])


def training_part(population: Population, splits: Array) -> Array:
    return splits[..., : splits.shape[-1] - population.p * bool(population.recipe.keep)]


def _taken(population: Population, split: Array, rows: Array) -> Array:
    if not population.recipe.keep:
        return population.values[rows]
    return population.values[rows[:, None], split[-population.p :]]


def prepared_training_rows(population: Population, split: Array) -> Array:
    """Return the rows with the columns that the sample keeps, and its missing values drawn."""
    values = _taken(population, split, training_part(population, split))
    if not population.recipe.fill:
        return values
    values = with_low_values(values)
    return Imputer.fit(values).with_draws(values) if np.isnan(values).any() else values


def prepared_test_rows(population: Population, split: Array, parts: list[Array]) -> list[Array]:
    """Return each part's rows, with the columns and imputation that the training rows decide."""
    tests = [_taken(population, split, rows) for rows in parts]
    if not population.recipe.fill:
        return tests
    training = _taken(population, split, training_part(population, split))
    lows = low_values(training)
    imputer = Imputer.fit(with_low_values(training, lows))
    return [imputer.with_means(with_low_values(values, lows)) for values in tests]


MOST_TEST_ROWS = 5000  # per class, for a classifier that is no quadratic rule


def _training_set(rows: Array, n: int, copies: Array | None, rng: np.random.Generator) -> Array:
    """Pick n of a class's rows, which leave some that are no copy of them."""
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
    """Return each pair of a sample's number and a row that it must not be tested on."""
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
