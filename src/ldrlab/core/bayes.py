"""The Bayes rule of normal classes: the subspace that it depends on, and its error."""

from functools import lru_cache

import numpy as np

from ldrlab.core.linalg import (
    Array,
    cholesky,
    differences_from_first,
    invert_lower,
    left_singular,
    random_rotations,
)
from ldrlab.core.moments import Moments, project, whiten, within
from ldrlab.core.quadrature import normal_points
from ldrlab.core.rule import fit_rule, line_error, posteriors, scores


def where_classes_differ(truth: Moments) -> tuple[Moments, Array, Array]:
    """Return the whitened moments, the W that maps back, and those directions there: (1, p, q)."""
    white, back = whiten(truth, within(truth))
    vectors, values = left_singular(
        differences_from_first(white.means[..., None], white.covariances)
    )
    return white, back, vectors[..., : np.count_nonzero(values > 1e-9)]


def true_subspace(truth: Moments) -> Array:
    """Return an orthonormal basis (p, q) of all that the normal Bayes rule depends on."""
    _, back, vectors = where_classes_differ(truth)
    return np.linalg.qr((back @ vectors)[0]).Q


def subspace_distances(directions: Array, basis: Array) -> Array:
    """Return the Frobenius norm (R,) of the difference between the two orthogonal projections."""
    inverse = invert_lower(cholesky((directions.mT @ directions)[:, None])[:, 0])
    shared = ((inverse @ (directions.mT @ basis)) ** 2).sum(axis=(1, 2))
    # A zero or dependent direction adds no dimension.
    ranks = np.rint(((inverse @ directions.mT) ** 2).sum(axis=(1, 2)))
    return np.sqrt(np.maximum(ranks + basis.shape[-1] - 2 * shared, 0))


@lru_cache(maxsize=12)
def _standard_points(p: int, size: int) -> Array:
    return normal_points(p, size, np.random.default_rng(0))


def class_points(truth: Moments) -> list[Array]:
    """Return evenly spread points of each normal class; always the same ones."""
    m, p = truth.means.shape[1:]
    size = 2**14 if p <= 3 else min(2**16, max(2**11, 2**21 // (m * p)))
    turns = random_rotations(np.random.default_rng(1).standard_normal((m, p, p)))
    maps = cholesky(truth.covariances)[0] @ turns
    return [
        mean + _standard_points(p, size) @ f.T for mean, f in zip(truth.means[0], maps, strict=True)
    ]


def true_scores(truth: Moments, points: Array) -> Array:
    """Return the Bayes rule's scores (m, N)."""
    rule = fit_rule(truth)
    chunks = np.array_split(points, 1 + points.size * len(truth.priors) // 2**17)
    return np.hstack([scores(rule, chunk)[0] for chunk in chunks])


def bayes_error(truth: Moments) -> float:
    """Return the BPMC: exact in one dimension, or else the mean of 1 − the largest posterior."""
    white, _, vectors = where_classes_differ(truth)  # fewer dimensions integrate better
    if not vectors.size:
        return float(1 - truth.priors.max())
    truth = project(white, vectors)
    if truth.means.shape[-1] == 1:
        return float(line_error(fit_rule(truth), truth)[0])
    doubts = [1 - posteriors(true_scores(truth, x)).max(axis=0).mean() for x in class_points(truth)]
    return float(truth.priors @ doubts)
