"""Calibrate and weight candidates by how well they predict rows that they were not fitted to."""

import numpy as np
from scipy.special import softmax

from ldrlab.core.linalg import Array
from ldrlab.core.rows import balanced_weights

TEMPERATURES = 2.0 ** np.arange(-6, 1)
RESCALINGS = 2.0 ** np.linspace(-1, 1, 9)  # of the finished blend
RESCALING_SD = 0.2  # of the normal prior on a rescaling's logarithm
PROBABILITY_FLOOR = 0.02  # added before a logarithm, so that one outlier cannot decide
SCORE_WEIGHT = 1 / 3  # of a held-out log score; 1 is Bayes's rule, which is too quick to pick one


def row_weights(labels: Array, groups: Array) -> Array:
    """Weight the rows.

    Every class counts alike, and all rows together as much as Kish's effective sample size.
    """
    weights = balanced_weights(labels)
    return weights * weights.sum() / max((np.bincount(groups, weights) ** 2).sum(), 1e-300)


def log_scores(densities: Array, labels: Array, weights: Array, factors: Array) -> Array:
    """Return each factor's log score of softmax(factor × densities), which are (m, ..., N)."""
    gaps = np.maximum(densities - densities.max(axis=0), -1e4).astype(np.float32)
    of_true_class = np.moveaxis(gaps[labels, ..., np.arange(len(labels))], 0, -1).copy()
    scores = []
    for factor in factors.astype(np.float32):
        # Below e⁻⁶⁰ nothing changes but the speed.
        total = np.exp(np.maximum(factor * gaps, -60)).sum(axis=0)
        scores.append(
            np.log(np.exp(np.maximum(factor * of_true_class, -60)) / total + PROBABILITY_FLOOR)
            @ weights
        )
    return np.array(scores)


def weigh(densities: Array, labels: Array, weights: Array) -> tuple[Array, Array]:
    """Return the weights and temperatures (R, K), from held-out log densities (m, R, K, N).

    A temperature is a mean over the grid, not its best point, which with few rows is too bold.
    """
    scores = log_scores(densities, labels, weights, TEMPERATURES)
    temperatures = np.exp(np.tensordot(np.log(TEMPERATURES), softmax(scores / 2, axis=0), 1))
    shares = softmax(SCORE_WEIGHT * scores.max(axis=0), axis=1)
    blended = np.einsum("rk,mrkn->mrn", shares * temperatures, densities)
    logs = np.log(RESCALINGS)
    log_prior = -((logs[:, None] / RESCALING_SD) ** 2) / 2
    scores = log_scores(blended, labels, weights, RESCALINGS) + log_prior
    return shares, temperatures * np.exp(logs @ softmax(scores, axis=0))[:, None]


# A candidate's scores put each class's mean one unit ahead, so a temperature is the log odds there.
PART_TEMPERATURES = 2.0 ** np.arange(-0.5, 6)
PART_SCORE_WEIGHT = (
    0.6  # of a held-out log score; more than the blend's, as there are fewer candidates
)
STEPS = 8  # of the grid of shares
_COUNTS = np.array([(a, b, STEPS - a - b) for a in range(STEPS + 1) for b in range(STEPS + 1 - a)])
SHARES = (_COUNTS + 1 / 4) / (STEPS + 3 / 4)  # none is 0, so no part can make a class impossible
# A Dirichlet prior of (2, 1, 1), because on small tables the blend is the best part by itself.
LOG_PRIOR = np.log(SHARES[:, 0])


def weigh_candidates(scores: Array, labels: Array, weights: Array) -> tuple[Array, Array]:
    """Return each one's weight and temperature, from held-out scores (K, N, m)."""
    fits = log_scores(scores.transpose(2, 0, 1), labels, weights, PART_TEMPERATURES).astype(float)
    temperatures = np.exp(np.log(PART_TEMPERATURES) @ softmax(fits, axis=0))
    return softmax(PART_SCORE_WEIGHT * fits.max(axis=0)), temperatures


def weigh_parts(scores: Array, labels: Array, weights: Array) -> Array:
    """Return the parts' shares, from held-out scores (3, N, m): their posterior mean."""
    of_true_class = softmax(scores, axis=-1)[:, np.arange(len(labels)), labels]
    return (
        softmax(np.log(SHARES @ of_true_class + PROBABILITY_FLOOR) @ weights + LOG_PRIOR) @ SHARES
    )


# A normal prior on each offset keeps it near 0 where the classes barely overlap, and one wrong row
# would otherwise decide it.
OFFSET_SD, NEWTON_STEPS = 0.5, 8


def calibrating_offsets(scores: Array, labels: Array, counts: Array) -> Array:
    """Return what to add to the log odds, for the mean held-out risks to be the classes' shares.

    A model that counts its classes alike has overfitted a rare one the most, and so gives it too
    little risk in new rows. `scores` (N, m) are held out and assume equal priors, and `counts` are
    the training rows of each class. No stated prior plays a part, so none can move the call.
    """
    m, scored = len(counts), np.bincount(labels, minlength=len(counts))
    offsets = np.zeros(m)
    if not scored.all():  # a class could never be held out
        return offsets
    weights = (counts / scored)[labels]
    for _ in range(NEWTON_STEPS):
        risks = softmax(scores + np.log(counts) + offsets, axis=1)
        expected = weights @ risks
        curvature = np.diag(expected + OFFSET_SD**-2) - (weights * risks.T) @ risks
        step = np.linalg.solve(curvature, counts - expected - offsets / OFFSET_SD**2)
        offsets += step / max(1, np.abs(step).max())
    return offsets
