"""What the rule with the true parameters achieves."""

from functools import lru_cache

import numpy as np

from ldrlab.core.linalg import (
    Array,
    cholesky,
    random_rotations,
)
from ldrlab.core.line import line_error
from ldrlab.core.moments import Moments, project
from ldrlab.core.points import normal_points
from ldrlab.core.rule import fit_rule, posteriors, scores
from ldrlab.core.subspace import where_classes_differ


@lru_cache(maxsize=12)
def _standard_points(p: int, size: int) -> Array:
    return normal_points(p, size, np.random.default_rng(0))


def class_points(truth: Moments) -> list[Array]:
    """Evenly spread points of each normal class; always the same ones."""
    m, p = truth.means.shape[1:]
    size = 2**14 if p <= 3 else min(2**16, max(2**11, 2**21 // (m * p)))
    turns = random_rotations(np.random.default_rng(1).standard_normal((m, p, p)))
    maps = cholesky(truth.covariances)[0] @ turns
    return [
        mean + _standard_points(p, size) @ f.T for mean, f in zip(truth.means[0], maps, strict=True)
    ]


def true_scores(truth: Moments, points: Array) -> Array:
    """The Bayes rule's scores (m, N)."""
    rule = fit_rule(truth)
    chunks = np.array_split(points, 1 + points.size * len(truth.priors) // 2**17)
    return np.hstack([scores(rule, chunk)[0] for chunk in chunks])


def bayes_error(truth: Moments) -> float:
    """The BPMC: exact in one dimension, and otherwise the mean of 1 − the largest posterior."""
    white, _, vectors = where_classes_differ(truth)  # fewer dimensions integrate better
    if not vectors.size:
        return float(1 - truth.priors.max())
    truth = project(white, vectors)
    if truth.means.shape[-1] == 1:
        return float(line_error(fit_rule(truth), truth)[0])
    doubts = [1 - posteriors(true_scores(truth, x)).max(axis=0).mean() for x in class_points(truth)]
    return float(truth.priors @ doubts)
