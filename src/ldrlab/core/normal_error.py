"""The conditional error of many rules when the classes are normal or elliptical, for r ≥ 2.

A point of class i is μᵢ + Lᵢz with z spherical, so the difference of two
scores is a quadratic in z. A block of rules is then judged by one matrix
product: the quadratics' coefficients times the monomials of a set of points z.
"""

from functools import cache, lru_cache

import numpy as np

from ldrlab.core.linalg import TINY, Array, cholesky, random_rotations
from ldrlab.core.moments import Moments
from ldrlab.core.points import Radii, normal_points, normal_radii
from ldrlab.core.rule import Rule

CACHED_SCORES = 2**18  # float32 scores at a time: they stay in the processor's cache
MOST_MONOMIALS = 2**22  # float32 monomials at a time: 16 MB
_upper = cache(np.triu_indices)


def points_per_class(r: int, priors: Array) -> int:
    """Enough for 0.003 RMS at r ≤ 3 and 0.006 beyond. More classes share the work."""
    share = max(2 * float(priors @ priors), 0.5)
    return 64 * int(np.ceil((16 if r == 2 else 32) * share - 1e-9))


@lru_cache(maxsize=8)
def _rotations(count: int, m: int, r: int) -> Array:
    """A different view of a block's points for each replicate and class.

    Without them a block's integration errors would move together, and the
    standard error would be too small. They need not change from block to block,
    because the points themselves turn at random.
    """
    return random_rotations(np.random.default_rng(0).standard_normal((count, m, r, r)))


def _forms(rule: Rule, to_class: Array) -> Array:
    """Each class's score, less its offset, as a quadratic in (z, 1): (m, monomials, R)."""
    count, m, r, _ = rule.maps.shape
    rows, columns = _upper(r + 1)
    if r > TINY:
        maps = (rule.maps.reshape(count, m * r, r + 1) @ to_class).reshape(rule.maps.shape)
        forms = (maps.mT.copy() @ maps).reshape(count, m, -1)
        return forms.take(rows * (r + 1) + columns, axis=-1).transpose(1, 2, 0)
    first, second = (np.moveaxis(stack, 0, -1).copy() for stack in (rule.maps, to_class))
    maps = np.einsum("makR,kbR->mabR", first, second)
    return np.einsum("mabR,macR->mbcR", maps, maps)[:, rows, columns]


def _coefficients(rule: Rule, truth: Moments) -> Array:
    """Each rival's score less the true class's, as (m − 1, m·R, monomials)."""
    count, m, r, _ = rule.maps.shape
    to_class = np.zeros((count, m, r + 1, r + 1))  # (z, 1) ↦ (x, 1)
    to_class[..., :r, :r] = cholesky(truth.covariances) @ _rotations(count, m, r)
    to_class[..., :r, r] = truth.means
    to_class[..., r, r] = 1
    result = np.empty((m - 1, m, count, (r + 1) * (r + 2) // 2), dtype=np.float32)
    for i in range(m):
        forms = _forms(rule, to_class[:, i])
        forms[:, -1] += rule.offsets.T
        for place, j in enumerate(j for j in range(m) if j != i):
            margins = forms[j] - forms[i]
            margins[-1] -= 1e-200 * (j < i)  # a tie goes to the earlier class
            margins /= np.abs(margins).max(axis=0) + 1e-300  # to fit float32
            result[place, i] = margins.T
    return result.reshape(m - 1, m * count, -1)


def _monomials(points: Array) -> Array:
    """The products of (z, 1) with itself, doubled off the diagonal, as (monomials, N)."""
    lifted = np.vstack([points.T, np.ones(len(points))], dtype=np.float32)
    rows, columns = _upper(len(lifted))
    products = lifted[rows]
    products *= np.vstack([lifted, 2 * lifted])[columns + len(lifted) * (rows != columns)]
    return products


def _count_losses(coefficients: Array, monomials: Array) -> Array:
    """For each row of coefficients, the number of points at which some rival scores less."""
    _, rows, terms = coefficients.shape
    step = max(CACHED_SCORES // monomials.shape[1], terms)
    lost = np.empty((rows, monomials.shape[1] // 8), dtype=np.uint8)
    for start in range(0, rows, step):
        first, *others = coefficients[:, start : start + step]
        bits = np.packbits(first @ monomials < 0, axis=1)
        for rival in others:
            bits |= np.packbits(rival @ monomials < 0, axis=1)
        lost[start : start + step] = bits
    return np.bitwise_count(lost.view(np.uint64)).sum(axis=1)


def conditional_error(
    rule: Rule, truth: Moments, rng: np.random.Generator, radii: Radii = normal_radii
) -> Array:
    """The error (R,) of each rule, given the true moments in that rule's own r dimensions."""
    count, m, r, _ = rule.maps.shape
    coefficients = _coefficients(rule, truth)
    points = normal_points(r, points_per_class(r, truth.priors), rng, radii)
    step = 64 * max(1, MOST_MONOMIALS // (64 * coefficients.shape[-1]))
    losses = sum(
        _count_losses(coefficients, _monomials(points[start : start + step]))
        for start in range(0, len(points), step)
    )
    return truth.priors @ np.reshape(losses, (m, count)) / len(points)
