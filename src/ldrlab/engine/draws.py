"""The moments of a block of training samples."""

import numpy as np

from ldrlab.errors import InputError
from ldrlab.stats.linalg import Array, cholesky
from ldrlab.stats.moments import Moments


def draw_normal(truth: Moments, n: int, count: int, rng: "np.random.Generator") -> Moments:
    """Draw x̄ᵢ and Sᵢ of normal samples directly, by Bartlett's decomposition."""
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
    return Moments(means, roots @ roots.mT.copy(), truth.priors, np.full(m, float(n)))


def draw_splits(members: list[Array], n: int, count: int, rng: "np.random.Generator") -> Array:
    """Row numbers (count, m, n) of training sets, drawn from each class without replacement."""
    if n >= (smallest := min(map(len, members))):
        raise InputError(f"the smallest class has {smallest} rows, which leaves none to test on")
    splits = np.empty((count, len(members), n), dtype=np.int32)
    for split in splits:
        split[:] = [rng.choice(rows, n, replace=False) for rows in members]
    return splits


def split_moments(values: Array, splits: Array, priors: Array) -> Moments:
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
