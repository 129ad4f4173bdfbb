"""A data set's own rows: train on some of each class, and test on the rest."""

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments
from ldrlab.core.row_error import held_out_error
from ldrlab.core.rule import Rule, after_projection
from ldrlab.errors import InputError
from ldrlab.populations import Draws, Population


def draw(population: Population, n: int, count: int, rng: np.random.Generator) -> Draws:
    members = population.members
    if n >= (smallest := min(map(len, members))):
        raise InputError(f"the smallest class has {smallest} rows, which leaves none to test on")
    splits = np.empty((count, len(members), n), dtype=np.int32)
    for split in splits:
        split[:] = [rng.choice(rows, n, replace=False) for rows in members]
    return Draws(_split_moments(population.values, splits, population.truth.priors), splits)


def errors(
    population: Population,
    draws: Draws,
    rule: Rule,
    directions: Array | None,
    rng: np.random.Generator,
) -> Array:
    rule = rule if directions is None else after_projection(rule, directions)
    priors = population.truth.priors
    return held_out_error(rule, population.values, population.members, draws.splits, priors)


def _split_moments(values: Array, splits: Array, priors: Array) -> Moments:
    """The moments of the training rows that `splits` picks from `values`."""
    m, n = splits.shape[1:]
    means, covariances = [], []
    pieces = min(len(splits), 1 + splits.size * values.shape[1] // 2**22)  # bounds the copies
    for piece in np.array_split(splits, pieces):
        # Measuring from a member makes a constant column's variance exactly zero.
        origin = values[piece[..., :1]]
        rows = values[piece] - origin
        shift = rows.mean(axis=2, keepdims=True)
        rows -= shift
        means.append((origin + shift)[:, :, 0])
        covariances.append(rows.mT @ rows / (n - 1))
    return Moments(np.concatenate(means), np.concatenate(covariances), priors, np.full(m, float(n)))
