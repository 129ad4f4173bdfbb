"""A permutation test for any method, after Cook and Yin (2001).

If r directions hold all that tells the classes apart, what they leave unexplained of each row
can be shuffled among the rows. The statistic is the likelihood that one more direction gains, so
the method need have no eigenvalues.
"""

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments, project, sample_moments
from ldrlab.reduction.criteria import LEVEL, Problem
from ldrlab.reduction.criteria._likelihood import log_likelihood_gain
from ldrlab.reduction.fitting import prepare

PERMUTATIONS, AT_A_TIME = 99, 20
PIECE_NUMBERS = 2**21


def _statistics(problem: Problem, rows: Array, r: int) -> tuple[Array, Array]:
    """Return the statistic of each sample (B, N, p), and its first r directions."""
    sizes, method = problem.moments.counts.astype(int), problem.method
    moments, _ = prepare(sample_moments(rows.__getitem__, len(rows), sizes, problem.moments))
    more = method.reduce(moments, r + 1, rows)[0][..., : r + 1]
    fewer = method.reduce(moments, r, rows)[0] if r and method.each_r else more[..., :r]
    return _gain(moments, more) - _gain(moments, fewer), fewer


def _gain(moments: Moments, directions: Array) -> Array:
    return log_likelihood_gain(project(moments, directions)) if directions.size else np.zeros(1)


def _rejects(problem: Problem, rows: Array, r: int) -> bool:
    (observed,), (directions,) = _statistics(problem, rows[None], r)
    centred = rows - rows.mean(axis=0)
    basis = np.linalg.qr(centred @ directions).Q
    unexplained = centred - basis @ (basis.T @ centred)
    rng, as_large = np.random.default_rng([problem.seed, r]), 0
    m, p = problem.moments.means.shape[1:]
    step = int(np.clip(PIECE_NUMBERS // (rows.size + m * p * p), 1, AT_A_TIME))
    for start in range(0, PERMUTATIONS, step):
        orders = [rng.permutation(len(rows)) for _ in range(min(step, PERMUTATIONS - start))]
        shuffled, _ = _statistics(problem, rows - unexplained + unexplained[np.array(orders)], r)
        as_large += int((shuffled >= observed - 1e-9).sum())
        if 1 + as_large > LEVEL * (1 + PERMUTATIONS):  # the rest cannot change the answer
            return False
    return True


def choose(problem: Problem) -> Array:
    return problem.in_turn(
        lambda samples, r: np.array(
            [_rejects(problem, problem.rows(i), r) for i in samples.tolist()]
        )
    )
