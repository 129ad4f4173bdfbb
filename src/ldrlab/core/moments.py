"""Class means and covariances, and what every method computes from them."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from ldrlab.core.linalg import Array, cholesky, invert_lower, left_singular
from ldrlab.utils import limits


class Moments(NamedTuple):
    """R replicates of m classes in p dimensions. A population or a fitted model has R = 1."""

    means: Array  # (R, m, p)
    covariances: Array  # (R, m, p, p), with divisor n - 1; or ImplicitCovariances in their place
    priors: Array  # (m,)
    counts: Array  # (m,) training observations per class; infinite for a population


class ImplicitCovariances:
    """Covariances that are not written out, because there are many features."""

    def projected(self, directions: Array) -> Array:
        """Return FᵀΣᵢF as (R, m, r, r), for directions F of shape (R, p, r)."""
        raise NotImplementedError


def _centred_classes(rows: Array, sizes: Array) -> Iterator[tuple[Array, Array]]:
    """Yield each class's means (R, p) and its rows less those, from rows (R, N, p) by class."""
    for members in np.split(rows, sizes.cumsum()[:-1], axis=1):
        centred = members - members[:, :1]  # so that a constant column's variance is exactly zero
        shift = centred.mean(axis=1, keepdims=True)
        centred -= shift
        yield (members[:, :1] + shift)[:, 0], centred


@dataclass(frozen=True)
class RowCovariances(ImplicitCovariances):
    """The covariances of wide samples, held as their rows."""

    rows: Array  # (R, N, p), in the order of their classes
    sizes: Array

    def __getitem__(self, replicates: Array | slice) -> "RowCovariances":
        return RowCovariances(self.rows[replicates], self.sizes)

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes

    def _each_class(self, sums_of_squares: Callable[[Array], Array]) -> Array:
        classes = (centred for _, centred in _centred_classes(self.rows, self.sizes))
        return np.stack([sums_of_squares(x) / (x.shape[1] - 1) for x in classes], axis=1)

    def written_out(self) -> Array:
        return self._each_class(lambda centred: centred.mT @ centred)

    def variances(self) -> Array:
        return self._each_class(lambda centred: np.einsum("rni,rni->ri", centred, centred))

    def projected(self, directions: Array) -> Array:
        return RowCovariances(self.rows @ directions, self.sizes).written_out()


def is_wide(sizes: Array, p: int) -> bool:
    """Say whether such a sample is held as its rows, and not as p × p matrices."""
    return p > min(sizes.sum(), limits.MATRIX_FEATURES)


def written_out(moments: Moments) -> Moments:
    """Return a sample's moments with their p × p matrices."""
    if isinstance(moments.covariances, RowCovariances):
        return moments._replace(covariances=moments.covariances.written_out())
    return moments


def class_variances(moments: Moments) -> Array:
    """Return the diagonals (R, m, p) of a sample's covariances."""
    if isinstance(moments.covariances, RowCovariances):
        return moments.covariances.variances()
    return np.einsum("rmii->rmi", moments.covariances)


def population_moments(
    means: Array, covariances: Array | ImplicitCovariances, priors: Array
) -> Moments:
    stack = covariances if isinstance(covariances, ImplicitCovariances) else covariances[None]
    return Moments(means[None], cast(Array, stack), priors, np.full(len(priors), np.inf))


def row_moments(values: Array, labels: Array, priors: Array) -> Moments:
    """Return the moments of rows (N, p) whose classes are numbered from 0."""
    m, p = len(priors), values.shape[1]
    means, covariances = np.zeros((m, p)), np.zeros((m, p, p))
    counts = np.bincount(labels, minlength=m)
    for i in range(m):
        members = np.flatnonzero(labels == i)
        chunks = np.array_split(members, 1 + len(members) * p // 2**21)  # bounds the copies
        # Measuring from a member makes a constant column's variance exactly zero.
        origin = values[members[0]]
        shift = sum((values[chunk] - origin).sum(axis=0) for chunk in chunks) / counts[i]
        for chunk in chunks:
            centred = values[chunk] - origin - shift
            covariances[i] += centred.T @ centred / (counts[i] - 1)
        means[i] = origin + shift
    return Moments(means[None], covariances[None], priors, counts.astype(float))


def sample_moments(
    samples: Callable[[Array], Array], count: int, sizes: Array, truth: Moments
) -> Moments:
    """Return the moments of `count` samples.

    `samples` gives those that it is asked for, as (R, N, p) by class.
    """
    m, p = truth.means.shape[1:]
    if is_wide(sizes, p):
        held = RowCovariances(samples(np.arange(count)), sizes)
        means = np.stack([mean for mean, _ in _centred_classes(held.rows, sizes)], axis=1)
        return Moments(means, cast(Array, held), truth.priors, 1.0 * sizes)
    means, covariances = np.empty((count, m, p)), np.empty((count, m, p, p))
    pieces = min(count, 1 + count * sizes.sum() * p // 2**22)  # bounds the copies
    for piece in np.array_split(np.arange(count), pieces):
        for i, (mean, rows) in enumerate(_centred_classes(samples(piece), sizes)):
            means[piece, i], covariances[piece, i] = mean, rows.mT @ rows / (sizes[i] - 1)
    return Moments(means, covariances, truth.priors, 1.0 * sizes)


def project(moments: Moments, directions: Array) -> Moments:
    """Return the moments of Fᵀx, for directions F of shape (R, p, r)."""
    directions = np.ascontiguousarray(directions)
    if isinstance(moments.covariances, ImplicitCovariances):
        covariances = moments.covariances.projected(directions)
        return moments._replace(means=moments.means @ directions, covariances=covariances)
    count, p, r = directions.shape
    # The classes side by side, for few products; a population needs one for all replicates.
    rows = directions.mT.reshape(len(moments.means), -1, p)
    halfway = rows @ moments.covariances.reshape(len(rows), -1, p).mT
    covariances = (
        (halfway.reshape(count, -1, p) @ directions).reshape(count, r, -1, r).swapaxes(1, 2)
    )
    return moments._replace(means=moments.means @ directions, covariances=covariances)


def centred_means(moments: Moments) -> Array:
    """Return x̄ᵢ − x̄, which is exactly zero if the means are equal."""
    offsets = moments.means - moments.means[:, :1]
    return offsets - (moments.priors @ offsets)[:, None]


def between_root(moments: Moments) -> Array:
    """Return the (R, p, m) matrix A with AAᵀ = S_B."""
    return centred_means(moments).mT * np.sqrt(moments.priors)


def within(moments: Moments) -> Array:
    """Return S_W = Σ αᵢSᵢ."""
    return np.einsum("m,rmij->rij", moments.priors, moments.covariances)


def between(moments: Moments) -> Array:
    """Return S_B = Σ αᵢ(x̄ᵢ − x̄)(x̄ᵢ − x̄)ᵀ."""
    root = between_root(moments)
    return root @ root.mT


def total(moments: Moments) -> Array:
    """Return Γ = S_W + S_B."""
    return within(moments) + between(moments)


def whitener(scatter: Array) -> Array:
    """Return a stack of W with Wᵀ·scatter·W = I.

    The methods are written with the symmetric root. W differs from it by a
    rotation that cancels in their directions and spectra, and a Cholesky factor
    is both quicker and indifferent to the units of the features.
    """
    return invert_lower(cholesky(scatter[:, None])[:, 0]).mT


def whiten(moments: Moments, scatter: Array) -> tuple[Moments, Array]:
    """Return the moments centred and whitened by `scatter`, and the W that maps directions back."""
    back = whitener(scatter)
    return project(moments._replace(means=centred_means(moments)), back), back


def mean_directions(moments: Moments, scatter: Array) -> tuple[Array, Array]:
    """Return eigenvectors, mapped back, and eigenvalues of S_B whitened by `scatter`."""
    back = whitener(scatter)
    vectors, values = left_singular(back.mT @ between_root(moments))
    return back @ vectors, values**2


def _pooling_weights(moments: Moments) -> Array:
    if np.isinf(moments.counts).any():
        return moments.priors
    return (moments.counts - 1) / (moments.counts - 1).sum()


def pooled(moments: Moments) -> Array:
    """Return the classes' covariances, weighted by their degrees of freedom."""
    return within(moments._replace(priors=_pooling_weights(moments)))


def pooled_is_invertible(counts: Array, p: int) -> bool:
    return bool((counts - 1).sum() >= p)


def as_rows(moments: Moments) -> Moments:
    """Weight the moments as the rows stand: by their shares, with the divisor n.

    A population's stay.
    """
    if np.isinf(counts := moments.counts).any():
        return moments
    covariances = moments.covariances * (1 - 1 / counts)[:, None, None]
    return moments._replace(covariances=covariances, priors=counts / counts.sum())


def row_labels(counts: Array) -> Array:
    """Return the labels of rows that are in the order of their classes."""
    return np.arange(len(counts)).repeat(counts.astype(int))


def some(moments: Moments, replicates: Array | slice) -> Moments:
    means, covariances = moments.means[replicates], moments.covariances[replicates]
    return moments._replace(means=means, covariances=covariances)


def sample_seeds(moments: Moments) -> list[int]:
    """Return a seed for each sample that follows from the sample itself, whatever comes with it."""
    # Single precision keeps the last digits of another processor out of it.
    numbers = np.hstack([moments.means, np.sqrt(class_variances(moments))]).astype(np.float32)
    return [int.from_bytes(hashlib.sha256(each.tobytes()).digest()[:8]) for each in numbers]


def unit_scales(moments: Moments) -> Array:
    """Return (R, p) factors for a pooled variance of 1; or a total one, where no class has any."""
    variances = np.einsum("m,rmi->ri", _pooling_weights(moments), class_variances(moments))
    variances = np.where(variances > 0, variances, moments.priors @ centred_means(moments) ** 2)
    return np.where(variances > 0, variances, 1) ** -0.5


def rescaled(moments: Moments, scales: Array) -> Moments:
    means, held = moments.means * scales[:, None], moments.covariances
    if isinstance(held, RowCovariances):
        scaled = RowCovariances(held.rows * scales[:, None], held.sizes)
        return moments._replace(means=means, covariances=scaled)
    outer = scales[:, None, :, None] * scales[:, None, None, :]
    return moments._replace(means=means, covariances=held * outer)
