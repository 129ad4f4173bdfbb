"""Estimate covariances and their inverses more steadily than the sample's own do."""

import numpy as np

from ldrlab.core.linalg import Array, ridge


def oas_share(covariances: Array, counts: Array) -> Array:
    """Return the share of oracle approximating shrinkage (Chen, Wiesel, Eldar and Hero 2010), as
    (R, m, 1, 1).

    Their n counts observations of known mean, so here it is the n − 1 degrees of
    freedom. A population, whose n is infinite, is not shrunk.
    """
    p = covariances.shape[-1]
    trace = np.einsum("rmii->rm", covariances)
    trace_of_square = np.einsum("rmij,rmij->rm", covariances, covariances)
    numerator = ((1 - 2 / p) * trace_of_square + trace**2) / np.maximum(counts - 2 / p, 1)
    spread = trace_of_square - trace**2 / p
    partial = spread > numerator
    return np.divide(numerator, spread, out=np.ones_like(spread), where=partial)[..., None, None]


def shrunk(covariances: Array, counts: Array, scales: Array) -> Array:
    """Shrink by `oas_share`, on features multiplied by `scales` (R, p)."""
    outer = scales[:, None, :, None] * scales[:, None, None, :]
    return ridge(covariances * outer, oas_share(covariances * outer, counts)) / outer


MOST_STEPS, SETTLED = 1000, 1e-4


def haff(covariances: Array, counts: Array, least_freedom: float) -> Array:
    """Return Haff's (1979) precision. His constants are for the sum of squares, (n − 1)S."""
    p, n = covariances.shape[-1], counts[:, None, None]
    trace = np.einsum("rmii->rm", covariances)[..., None, None]
    evenness = p * np.exp(np.linalg.slogdet(covariances).logabsdet / p)[..., None, None] / trace
    freedom = np.maximum(n - p - 2, least_freedom)
    with np.errstate(divide="ignore"):
        share = np.minimum(4 * (p * p - 1) / p**2 / freedom, 1) if p > 1 else 0 * freedom
    share = share * evenness ** (1 / p)
    inverse = (1 - share) * freedom * np.linalg.inv(covariances)
    return (inverse + share * (n * p - p - 2) / trace * np.eye(p)) / (n - 1)


def ledoit_wolf_share(rows: Array) -> Array:
    """Return Ledoit and Wolf's (2004) weight on the identity, as (R, 1, 1), for one class's (R, n,
    p).
    """
    n, p = rows.shape[1:]
    rows = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.vecdot(rows, rows)
    square = ((rows @ rows.mT if n < p else rows.mT @ rows) ** 2).sum(axis=(1, 2)) / n**2
    noise, spread = ((lengths**2).mean(axis=1) - square) / n, square - lengths.mean(axis=1) ** 2 / p
    return np.divide(noise, spread, out=np.ones_like(noise), where=noise < spread)[:, None, None]


def graphical_lasso(correlations: Array, penalties: Array) -> Array:
    """Return the Θ (B, p, p) that minimises tr(CΘ) − ln|Θ| + penalty × Σ|Θᵢⱼ| over i ≠ j.

    By ADMM (Boyd and others 2011, section 6.5). Each matrix stops when it has settled.
    """
    identity, active = np.eye(correlations.shape[-1]), np.arange(len(correlations))
    rho = np.maximum(penalties, 0.01)[:, None, None]
    cut = penalties[:, None, None] / rho * (1 - identity)
    sparse, dual = identity + 0 * correlations, np.zeros_like(correlations)
    result = sparse.copy()
    for _ in range(MOST_STEPS):
        values, vectors = np.linalg.eigh(rho * (sparse - dual) - correlations[active])
        values = values[:, None]
        dense = vectors * ((values + np.sqrt(values**2 + 4 * rho)) / (2 * rho)) @ vectors.mT
        result[active], wanted = dense, 1.5 * dense - 0.5 * sparse + dual  # over-relaxed
        dual, before = np.clip(wanted, -cut, cut), sparse
        sparse = wanted - dual
        moved = (np.abs(dense - sparse) + np.abs(sparse - before)).max(axis=(1, 2))
        going = moved > SETTLED * dense.max(axis=(1, 2))
        active, sparse, dual, rho, cut = (x[going] for x in (active, sparse, dual, rho, cut))
        if not len(active):
            break
    return result
