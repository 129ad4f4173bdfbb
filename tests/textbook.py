"""The methods for one sample, written straight from their definitions with no ldrlab code."""

from itertools import combinations

import numpy as np
from scipy import stats
from scipy.linalg import logm
from scipy.optimize import minimize


def inverse_root(matrix):
    values, vectors = np.linalg.eigh(matrix)
    return vectors / np.sqrt(values) @ vectors.T


def weighted(priors, terms):
    return sum(prior * term for prior, term in zip(priors, terms, strict=True))


def scatters(means, covariances, priors):
    centred = means - priors @ means
    return weighted(priors, covariances), weighted(priors, [np.outer(d, d) for d in centred])


def whitened(means, covariances, priors, scatter):
    root = inverse_root(scatter)
    return (means - priors @ means) @ root, root @ covariances @ root, root


def sy(means, covariances, priors):
    linear = [np.linalg.solve(s, x) for s, x in zip(covariances, means, strict=True)]
    columns = [v - linear[0] for v in linear[1:]] + [s - covariances[0] for s in covariances[1:]]
    return np.column_stack(columns), None


def be(means, covariances, priors):
    columns = [
        np.linalg.solve(covariances[i] + covariances[j], means[i] - means[j])
        for i, j in combinations(range(len(means)), 2)
    ]
    return np.column_stack(columns), None


def sir(means, covariances, priors):
    within, between = scatters(means, covariances, priors)
    root = inverse_root(within + between)
    return root @ between @ root, root


def save(means, covariances, priors):
    within, between = scatters(means, covariances, priors)
    first, root = sir(means, covariances, priors)
    inverse = np.linalg.inv(within + between)
    spread = weighted(priors, [(s - within) @ inverse @ (s - within) for s in covariances])
    return first @ first + root @ spread @ root, root


def lda(means, covariances, priors):
    within, between = scatters(means, covariances, priors)
    root = inverse_root(within)
    return root @ between @ root, root


def sy_whitened(means, covariances, priors):
    d, g, root = whitened(means, covariances, priors, weighted(priors, covariances))
    return sy(d, g, priors)[0], root


def oas(s, n):
    """Oracle approximating shrinkage, for n points of known mean."""
    p, trace, squares = len(s), np.trace(s), np.trace(s @ s)
    weight = ((1 - 2 / p) * squares + trace**2) / ((n + 1 - 2 / p) * (squares - trace**2 / p))
    return (1 - min(weight, 1)) * s + min(weight, 1) * trace / p * np.eye(p)


def chernoff(means, covariances, priors):
    d, g, root = whitened(means, covariances, priors, weighted(priors, covariances))
    matrix = 0
    for i, j in combinations(range(len(means)), 2):
        a = priors[i] / (priors[i] + priors[j])
        b = 1 - a
        pooled = a * g[i] + b * g[j]
        shift = inverse_root(pooled) @ (d[i] - d[j])
        logs = logm(pooled) - a * logm(g[i]) - b * logm(g[j])
        matrix = matrix + priors[i] * priors[j] * (np.outer(shift, shift) + logs / (a * b))
    return matrix, root


def dr(means, covariances, priors):
    d, g, root = whitened(means, covariances, priors, sum(scatters(means, covariances, priors)))
    k = weighted(priors, [np.outer(x, x) for x in d])
    seconds = [s + np.outer(x, x) for s, x in zip(g, d, strict=True)]
    squares = weighted(priors, [a @ a for a in seconds])
    return squares + k @ k + np.trace(k) * k - np.eye(len(k)), root


MATRICES = {f.__name__: f for f in (sy, be, sir, save, lda, sy_whitened, chernoff, dr)}


def directions(method, means, covariances, priors, n=None):
    """The directions, as columns, and the singular values."""
    if method == "sy_shrunk":
        method, covariances = "sy_whitened", np.array([oas(s, n - 1) for s in covariances])
    matrix, root = MATRICES[method](means, covariances, priors)
    vectors, values, _ = np.linalg.svd(matrix, full_matrices=False)
    return (vectors if root is None else root @ vectors), values


def lad_objective(samples, directions):
    """ln|FᵀΓF| − Σ αᵢ ln|FᵀSᵢF| and its gradient, for a list of each class's rows."""
    matrices = np.array([np.cov(rows.T, ddof=0) for rows in (np.vstack(samples), *samples)])
    return _log_determinants(directions.ravel(), matrices, _lad_weights(samples))


def _lad_weights(samples):
    return np.array([1, *(-len(rows) / sum(map(len, samples)) for rows in samples)])


def _log_determinants(flat, matrices, weights):
    directions = flat.reshape(matrices.shape[-1], -1)
    grams = directions.T @ (products := matrices @ directions)
    gradient = 2 * np.tensordot(weights, products @ np.linalg.inv(grams), 1)
    return weights @ np.linalg.slogdet(grams).logabsdet, gradient.ravel()


def lad_by_scipy(samples, r, rng):
    """The objective that L-BFGS-B reaches from one random start, on whitened rows."""
    root = np.linalg.inv(np.linalg.cholesky(np.cov(np.vstack(samples).T)))
    matrices = np.array([np.cov(root @ rows.T, ddof=0) for rows in (np.vstack(samples), *samples)])
    start = np.linalg.qr(rng.normal(size=(len(root), r))).Q.ravel()
    arguments = matrices, -_lad_weights(samples)
    return -minimize(_log_determinants, start, arguments, "L-BFGS-B", jac=True).fun


def classify(points, means, covariances, priors, basis):
    """SciPy's densities, for the rule that has these sample moments after projection."""
    densities = [
        np.log(prior)
        + stats.multivariate_normal(x @ basis, basis.T @ s @ basis).logpdf(points @ basis)
        for x, s, prior in zip(means, covariances, priors, strict=True)
    ]
    return np.argmax(densities, axis=0)
