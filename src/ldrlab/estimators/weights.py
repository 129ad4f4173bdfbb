"""Weight candidates by how well they predict rows that they were not fitted to."""

import numpy as np
from scipy.special import softmax

from ldrlab.core.class_weights import balanced_weights
from ldrlab.core.linalg import Array
from ldrlab.estimators.calibration import PROBABILITY_FLOOR, log_scores, mean_temperature

TEMPERATURES = 2.0 ** np.arange(-6, 1)
RESCALINGS = 2.0 ** np.linspace(-1, 1, 9)  # of the finished blend
RESCALING_SD = 0.2  # of the normal prior on a rescaling's logarithm
SCORE_WEIGHT = 1 / 3  # of a held-out log score; 1 is Bayes's rule, which is too quick to pick one


def row_weights(labels: Array, groups: Array) -> Array:
    """Weight the rows.

    Every class counts alike, and all rows together as much as Kish's effective sample size.
    """
    weights = balanced_weights(labels)
    return weights * weights.sum() / max((np.bincount(groups, weights) ** 2).sum(), 1e-300)


def weigh(densities: Array, labels: Array, weights: Array) -> tuple[Array, Array]:
    """Return the weights and temperatures (R, K), from held-out log densities (m, R, K, N)."""
    scores = log_scores(densities, labels, weights, TEMPERATURES)
    temperatures = mean_temperature(TEMPERATURES, scores / 2)
    shares = softmax(SCORE_WEIGHT * scores.max(axis=0), axis=1)
    blended = np.einsum("rk,mrkn->mrn", shares * temperatures, densities)
    log_prior = -((np.log(RESCALINGS)[:, None] / RESCALING_SD) ** 2) / 2
    scores = log_scores(blended, labels, weights, RESCALINGS) + log_prior
    return shares, temperatures * mean_temperature(RESCALINGS, scores)[:, None]


# A candidate's scores put each class's mean one unit ahead, so a temperature is the log odds there.
PART_TEMPERATURES = 2.0 ** np.arange(-0.5, 6)
PART_SCORE_WEIGHT = 0.6  # of a held-out log score; above the blend's, as candidates are fewer
STEPS = 8  # of the grid of shares
_COUNTS = np.array([(a, b, STEPS - a - b) for a in range(STEPS + 1) for b in range(STEPS + 1 - a)])
SHARES = (_COUNTS + 1 / 4) / (STEPS + 3 / 4)  # none is 0, so no part can make a class impossible
# A Dirichlet prior of (2, 1, 1), because on small tables the blend is the best part by itself.
LOG_PRIOR = np.log(SHARES[:, 0])


def weigh_candidates(scores: Array, labels: Array, weights: Array) -> tuple[Array, Array]:
    """Return each one's weight and temperature, from held-out scores (K, N, m)."""
    fits = log_scores(scores.transpose(2, 0, 1), labels, weights, PART_TEMPERATURES).astype(float)
    temperatures = mean_temperature(PART_TEMPERATURES, fits)
    return softmax(PART_SCORE_WEIGHT * fits.max(axis=0)), temperatures


def weigh_parts(scores: Array, labels: Array, weights: Array) -> Array:
    """Return the parts' shares, from held-out scores (3, N, m): their posterior mean."""
    of_true_class = softmax(scores, axis=-1)[:, np.arange(len(labels)), labels]
    return (
        softmax(np.log(SHARES @ of_true_class + PROBABILITY_FLOOR) @ weights + LOG_PRIOR) @ SHARES
    )
