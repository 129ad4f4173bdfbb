"""Linear algebra over stacks of matrices, careful about scale and singularity."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]

# A covariance is numerically singular if, with the features scaled to unit
# variance, it has an eigenvalue below this.
SINGULAR = 1e-12
# A singular value counts toward a rank if it is above this share of the largest.
RANK_TOLERANCE = 1e-12
# Matrices up to this size go quicker an entry at a time, over the whole stack, than through BLAS.
TINY = 3
# Beyond this size, LAPACK's routines for triangles repay a call for each matrix.
LARGE = 20
CACHED_NUMBERS = 2**16  # a few arrays of this size stay in the processor's cache
OVERWRITE = {"dpotrf": "overwrite_a", "dtrtri": "overwrite_c"}


def pieces(count: int, numbers_each: int) -> list[slice]:
    """Return runs of replicates, or of columns, that are small enough for the cache."""
    step = max(1, CACHED_NUMBERS // max(1, numbers_each))
    return [slice(start, start + step) for start in range(0, count, step)]


def stabilise(covariances: Array) -> tuple[Array, Array]:
    """Add a tiny ridge to each singular matrix of a stack (R, m, p, p).

    Returns the stack and, for each replicate, whether any of its m matrices was
    singular. The units of the features do not matter.
    """
    variances = np.einsum("rmii->ri", covariances) / covariances.shape[1]
    variances = np.where(variances > 0, variances, 1.0)[:, None, None, :]
    try:
        for piece in pieces(len(covariances), covariances[0].size):
            lowered = covariances[piece].copy()
            np.einsum("rmii->rmi", lowered)[:] -= SINGULAR * variances[piece, 0]
            _factor(lowered)
    except np.linalg.LinAlgError:
        scales = np.sqrt(variances)
        lowest = np.linalg.eigvalsh(covariances / scales / scales.mT)[..., 0]
        singular = lowest < SINGULAR
        ridge = singular * (SINGULAR + np.maximum(-lowest, 0))
        diagonal = variances * np.eye(covariances.shape[-1])
        return covariances + ridge[..., None, None] * diagonal, np.asarray(singular.any(axis=1))
    return covariances, np.zeros(len(covariances), dtype=bool)


def _each(routine: str, lower: Array) -> Array:
    """Apply a LAPACK routine to each triangle, in place. To Fortran, a lower one is an upper."""
    from scipy.linalg import lapack  # slow to import

    result = np.array(lower, dtype=float, order="C")
    for matrix in result.reshape(-1, *result.shape[-2:]):
        if getattr(lapack, routine)(matrix.T, **{OVERWRITE[routine]: True})[1]:
            raise np.linalg.LinAlgError("Matrix is not positive definite")
    return result


def _factor(matrices: Array) -> Array:
    if (p := matrices.shape[-1]) > LARGE:
        return _each("dpotrf", matrices)
    if p > TINY:
        return np.linalg.cholesky(matrices)
    factors = np.zeros(matrices.shape)
    for j in range(p):
        for i in range(j, p):
            rest = matrices[..., i, j] - sum(
                factors[..., i, k] * factors[..., j, k] for k in range(j)
            )
            if i == j and not rest.min() > 0:
                raise np.linalg.LinAlgError("Matrix is not positive definite")
            factors[..., i, j] = np.sqrt(rest) if i == j else rest / factors[..., j, j]
    return factors


def cholesky(covariances: Array) -> Array:
    """Return lower Cholesky factors of (R, m, p, p), even if rounding left one indefinite."""
    try:
        return _factor(covariances)
    except np.linalg.LinAlgError:
        return _factor(stabilise(covariances)[0])


def invert_lower(factors: Array) -> Array:
    """Invert lower triangular matrices, a row at a time over the whole stack."""
    if factors.shape[-1] > LARGE:
        return _each("dtrtri", factors)
    inverse = np.zeros_like(factors)
    for i in range(factors.shape[-1]):
        pivot = 1 / factors[..., i, i]
        inverse[..., i, i] = pivot
        row = np.einsum("...j,...jk->...k", factors[..., i, :i], inverse[..., :i, :i])
        inverse[..., i, :i] = -pivot[..., None] * row
    return inverse


def inverse_factors(covariances: Array) -> tuple[Array, Array, Array]:
    """Return L and L⁻¹, where LLᵀ is each stabilised covariance, and which replicates were
    singular.
    """
    with suppress(np.linalg.LinAlgError), np.errstate(over="ignore", invalid="ignore"):
        inverse = invert_lower(factors := _factor(covariances))
        # tr(S⁻¹), in units of the features' variances, bounds the inverse of the least eigenvalue.
        variances = np.einsum("rmii->ri", covariances)
        if (np.einsum("rmij,rmij->rj", inverse, inverse) * variances).sum(1).max() < 0.5 / SINGULAR:
            return factors, inverse, np.zeros(len(inverse), dtype=bool)
    covariances, singular = stabilise(covariances)
    return (factors := cholesky(covariances)), invert_lower(factors), singular


def solve_definite(covariances: Array, columns: Array) -> Array:
    """Return S⁻¹ × columns, for stacks."""
    if covariances.shape[-1] <= LARGE:
        return np.linalg.solve(covariances, columns)
    from scipy.linalg.lapack import dposv

    result = np.empty(columns.shape)
    for i in np.ndindex(columns.shape[:-2]):
        _, result[i], failed = dposv(covariances[i].T, columns[i])
        if failed:
            result[i] = np.linalg.solve(covariances[i], columns[i])
    return result


def times_lower(factors: Array, matrices: Array) -> Array:
    """Return Lᵢ × matrices (R, m, p, k), for lower triangular Lᵢ (1, m, p, p).

    It may overwrite them.
    """
    if factors.shape[-1] <= LARGE:
        return factors @ matrices
    from scipy.linalg.blas import dtrmm

    for i in np.ndindex(matrices.shape[:2]):
        matrices[i] = dtrmm(1, factors[0, i[1]].T, matrices[i].T, side=1, overwrite_b=True).T
    return matrices


def gram(matrices: Array) -> Array:
    """Return MMᵀ. Without a copy, NumPy computes half of it, which pays only for large matrices."""
    return matrices @ (matrices.mT if matrices.shape[-2] > LARGE else matrices.mT.copy())


def eigen_descending(symmetric: Array) -> tuple[Array, Array]:
    """Return eigenvectors (as columns) and eigenvalues of a semi-definite stack, largest first."""
    values, vectors = np.linalg.eigh(symmetric)
    return vectors[..., ::-1], np.maximum(values[..., ::-1], 0)


def left_singular(matrices: Array) -> tuple[Array, Array]:
    """Return left singular vectors and singular values of a stack (R, p, k), largest first."""
    if matrices.shape[-1] < matrices.shape[-2]:
        return np.linalg.svd(matrices, full_matrices=False)[:2]
    vectors, squares = eigen_descending(matrices @ matrices.mT)
    values = np.sqrt(squares)
    # MMᵀ is quicker but squares the condition number: redo the replicates where that shows.
    if (inexact := squares[:, -1] < 1e-10 * squares[:, 0]).any():
        vectors[inexact], values[inexact], _ = np.linalg.svd(matrices[inexact], full_matrices=False)
    return vectors, values


def differences_from_first(*terms: Array) -> Array:
    """Return every later class's matrix less the first's, side by side, for each stack (R, m, p,
    k).
    """
    differences = [term[:, i] - term[:, 0] for term in terms for i in range(1, term.shape[1])]
    return np.concatenate(differences, axis=-1)


def numerical_rank(spectrum: Array) -> int:
    return int(np.count_nonzero(spectrum > RANK_TOLERANCE * spectrum.max()))


def random_rotations(gaussian: Array) -> Array:
    """Make uniformly distributed orthogonal matrices, from square standard normal ones."""
    q, r = np.linalg.qr(gaussian)
    return q * np.sign(np.diagonal(r, axis1=-2, axis2=-1))[..., None, :]


def ridge(covariances: Array, share: Array | float) -> Array:
    """Move each matrix by `share` toward the multiple of the identity that has its trace."""
    p = covariances.shape[-1]
    level = np.einsum("...ii->...", covariances)[..., None, None] / p
    return (1 - share) * covariances + share * level * np.eye(p)


def spreads(values: Array) -> Array:
    """Return each column's standard deviation.

    That of a constant is infinite, which scales it to 0.
    """
    return np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)


class PrincipalAxes(NamedTuple):
    scores: Array  # (N, k): the rows on the axes, greatest variance first
    # The axes (p, k) are rows.T @ weights, which for a wide table is slow to form. For a tall one
    # there are no `rows`, and the weights are the axes.
    weights: Array
    rows: Array | None

    def project(self, values: Array) -> Array:
        return (values if self.rows is None else values @ self.rows.T) @ self.weights

    def directions(self, coordinates: Array) -> Array:
        """Return the directions (p, c) that have these coordinates (k, c) on the axes."""
        combined = self.weights @ coordinates
        return combined if self.rows is None else self.rows.T @ combined


def principal_axes(rows: Array) -> PrincipalAxes:
    """Return all the axes that have any variance, and at least one."""
    is_wide = rows.shape[0] < rows.shape[1]
    vectors, squares = eigen_descending(rows @ rows.T if is_wide else rows.T @ rows)
    rank = max(1, int(np.count_nonzero(squares > RANK_TOLERANCE * squares[0])))
    vectors, lengths = vectors[:, :rank], np.sqrt(squares[:rank])
    if is_wide:
        return PrincipalAxes(vectors * lengths, vectors / np.maximum(lengths, 1e-300), rows)
    return PrincipalAxes(rows @ vectors, vectors, None)
