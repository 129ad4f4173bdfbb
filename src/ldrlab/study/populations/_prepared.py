"""Real rows with gaps, or with too many features. Each training sample mends them by itself.

A sample's `split` has its row numbers, and then those of the columns that it kept, if it chose any.
"""

import numpy as np

from ldrlab.core.f_statistics import f_statistics
from ldrlab.core.linalg import Array, spreads
from ldrlab.preprocessing.detection import low_values, with_low_values, with_medians
from ldrlab.preprocessing.imputation import Imputer
from ldrlab.study.populations import Population


def best_columns(values: Array, labels: Array, count: int) -> Array:
    """Those whose class means differ most for their spread, in the table's order."""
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
    """With the columns that the sample keeps, and its missing values drawn."""
    values = _taken(population, split, training_part(population, split))
    if not population.recipe.fill:
        return values
    values = with_low_values(values)
    return Imputer.fit(values).with_draws(values) if np.isnan(values).any() else values


def prepared_test_rows(population: Population, split: Array, parts: list[Array]) -> list[Array]:
    """Each part's rows, with the columns and the imputation that the training rows decide."""
    tests = [_taken(population, split, rows) for rows in parts]
    if not population.recipe.fill:
        return tests
    training = _taken(population, split, training_part(population, split))
    lows = low_values(training)
    imputer = Imputer.fit(with_low_values(training, lows))
    return [imputer.with_means(with_low_values(values, lows)) for values in tests]
