"""Fit a logistic regression of a few coefficients, for any number of classes."""

import numpy as np

from ldrlab.core.linalg import Array

MOST_STEPS, SHORTEST_STEP = 100, 1e-9
LONGEST_MOVE = 3  # of the log odds in one step, on average; a poor start would send it astray


def fit_logistic(
    terms: Array, labels: Array, weights: Array, ridge: Array | float, offsets: Array | float = 0
) -> Array:
    """Return the β for which softmax(terms @ β + offsets) is likeliest, by Newton's method.

    `terms` (N, m, d) and `offsets` (N, m) have a line for each row and class. The weighted log
    likelihood is penalised by ridge × β² / 2.
    """
    rows, d = np.arange(len(labels)), terms.shape[-1]
    flat, observed = terms.reshape(-1, d), weights @ terms[rows, labels]
    coefficients, step, least_loss = np.zeros(d), np.zeros(d), np.inf
    for _ in range(MOST_STEPS):
        tried = coefficients + step
        logs = (flat @ tried).reshape(len(rows), -1) + offsets
        logs -= np.logaddexp.reduce(logs, axis=1, keepdims=True)
        loss = (ridge * tried) @ tried / 2 - weights @ logs[rows, labels]
        if loss > least_loss * (1 + SHORTEST_STEP):  # it went too far
            step /= 2
            continue
        coefficients, least_loss, risks = tried, loss, np.exp(logs)
        expected = np.einsum("nm,nmd->nd", risks, terms)
        centred = (terms - expected[:, None]).reshape(-1, d)
        curvature = centred.T * (weights[:, None] * risks).ravel() @ centred + ridge * np.eye(d)
        step = np.linalg.solve(curvature, observed - weights @ expected - ridge * coefficients)
        if np.abs(step).max() < SHORTEST_STEP:
            break
        step /= max(1, np.abs(flat @ step).mean() / LONGEST_MOVE)
    return coefficients


def class_intercepts(rows: int, m: int) -> Array:
    """Return the terms (N, m, m) that give each class an intercept."""
    return np.tile(np.eye(m), (rows, 1, 1))
