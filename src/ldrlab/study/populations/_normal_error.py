"""Integrate the conditional error of many rules when the classes are normal or elliptical.

A point of class i is μᵢ + Lᵢz with z spherical, so the difference of two scores is a quadratic in
z. A block of rules is then judged by one matrix product: the quadratics' coefficients times the
monomials of a set of points z.
"""

from functools import cache, lru_cache
from typing import Any

import numpy as np

from ldrlab.core.linalg import LARGE, TINY, Array, cholesky, pieces, random_rotations
from ldrlab.core.moments import Moments, some
from ldrlab.core.quadrature import Radii, normal_points, normal_radii
from ldrlab.core.rule import Rule

_upper = cache(np.triu_indices)


def score_forms(maps: Array, to_inputs: Array) -> Array:
    """Return each class's score, less its offset, as a quadratic in (z, 1): (m, monomials, R).

    `to_inputs` (R, k + 1, k + 1) takes (z, 1) to the (x, 1) that the rules' maps take.
    """
    count, m, r, size = maps.shape
    rows, columns = _upper(size)
    if size > TINY + 1:
        maps = (maps.reshape(count, m * r, size) @ to_inputs).reshape(maps.shape)
        forms = ((maps.mT if r > LARGE else maps.mT.copy()) @ maps).reshape(count, m, -1)
        return forms.take(rows * size + columns, axis=-1).transpose(1, 2, 0)
    first, second = (np.moveaxis(stack, 0, -1).copy() for stack in (maps, to_inputs))
    maps = np.einsum("makR,kbR->mabR", first, second)
    return np.einsum("mabR,macR->mbcR", maps, maps)[:, rows, columns]


def monomials(points: Array) -> Array:
    """Return the products of (z, 1) with itself, doubled off the diagonal, as (monomials, N)."""
    lifted = np.ones((points.shape[1] + 1, len(points)), dtype=np.float32)
    lifted[:-1] = points.T
    products, start = np.empty((len(_upper(len(lifted))[0]), len(points)), dtype=np.float32), 0
    for i, row in enumerate(lifted):
        terms = products[start : (start := start + len(lifted) - i)]
        np.multiply(lifted[i:], 2 * row, out=terms)
        terms[0] /= 2
    return products


CACHED_SCORES = 2**18  # float32 scores at a time: they stay in the processor's cache
MOST_MONOMIALS = 2**22  # float32 monomials at a time: 16 MB
MOST_GROWTH = 100  # of a map times its input; single precision then keeps five digits of a score


def points_per_class(r: int, priors: Array) -> int:
    """Return enough for 0.003 RMS at r ≤ 3 and 0.006 beyond. More classes share the work."""
    share = max(2 * float(priors @ priors), 0.5)
    return 64 * int(np.ceil((16 if r == 2 else 32) * share - 1e-9))


@lru_cache(maxsize=8)
def _rotations(count: int, m: int, r: int) -> Array:
    """Return a different view of a block's points for each replicate and class.

    Without them a block's integration errors would move together, and the
    standard error would be too small. They need not change from block to block,
    because the points themselves turn at random.
    """
    return random_rotations(np.random.default_rng(0).standard_normal((count, m, r, r)))


def _is_tame(rule: Rule, truth: Moments) -> Array:
    """Mark the rules for which single precision pays, and no product in it will cancel much."""
    sizes = np.sqrt(truth.covariances.max(axis=(1, 2, 3))), np.abs(truth.means).max(axis=(1, 2))
    inputs, gains = np.maximum(*sizes), np.abs(rule.maps[..., :-1]).max(axis=(1, 2, 3))
    return (inputs > 1e-9) & (inputs < 1e9) & (gains * inputs < MOST_GROWTH)


def _coefficients(rule: Rule, truth: Moments, places: Array, kind: type[np.floating[Any]]) -> Array:
    """Return each rival's score less the true class's, as (m − 1, m, R, monomials)."""
    count, m, r, _ = rule.maps.shape
    result = np.empty((m - 1, m, count, (r + 1) * (r + 2) // 2), dtype=np.float32)
    factors = np.broadcast_to(cholesky(truth.covariances).astype(kind), (count, m, r, r))
    means = np.broadcast_to(truth.means, (count, m, r))
    rotations = _rotations(2 ** int(places.max()).bit_length(), m, r)[places]
    tiny = np.finfo(kind).tiny
    for piece in pieces(count, m * (r + 1) ** 2):
        to_class = np.zeros((len(means[piece]), m, r + 1, r + 1), kind)  # (z, 1) ↦ (x, 1)
        to_class[..., :r, :r] = factors[piece] @ rotations[piece].astype(kind, copy=False)
        to_class[..., :r, r] = means[piece]
        to_class[..., r, r] = 1
        maps = rule.maps[piece].astype(kind, copy=False)
        for i in range(m):
            forms = score_forms(maps, to_class[:, i])
            forms[:, -1] += rule.offsets[piece].T
            for place, j in enumerate(j for j in range(m) if j != i):
                margins = forms[j] - forms[i]
                margins[-1] -= tiny * (j < i)  # a tie goes to the earlier class
                margins /= np.abs(margins).max(axis=0) + tiny  # to fit float32
                result[place, i, piece] = margins.T
    return result


def _count_losses(coefficients: Array, products: Array) -> Array:
    """Count, for each row of coefficients, the points at which some rival scores less."""
    _, rows, terms = coefficients.shape
    step = max(CACHED_SCORES // products.shape[1], terms)
    lost = np.empty((rows, products.shape[1] // 8), dtype=np.uint8)
    for start in range(0, rows, step):
        first, *others = coefficients[:, start : start + step]
        bits = np.packbits(first @ products < 0, axis=1)
        for rival in others:
            bits |= np.packbits(rival @ products < 0, axis=1)
        lost[start : start + step] = bits
    return np.bitwise_count(lost.view(np.uint64)).sum(axis=1)


def conditional_error(
    rule: Rule, truth: Moments, places: Array, rng: np.random.Generator, radii: Radii = normal_radii
) -> Array:
    """Return the error (R,) of each rule, given the true moments in its own r dimensions.

    An error depends on the rule's place in its block, and not on which other rules come with it.
    """
    count, m, r, _ = rule.maps.shape
    is_tame = _is_tame(rule, truth) if r > LARGE else np.zeros(count, dtype=bool)
    coefficients = _coefficients(rule, truth, places, np.float32 if is_tame.all() else np.float64)
    if 0 < len(tame := np.flatnonzero(is_tame)) < count:
        its_rule = Rule(*(part[tame] for part in rule))
        its_truth = some(truth, tame) if len(truth.means) > 1 else truth
        coefficients[:, :, tame] = _coefficients(its_rule, its_truth, places[tame], np.float32)
    coefficients = coefficients.reshape(m - 1, m * count, -1)
    points = normal_points(r, points_per_class(r, truth.priors), rng, radii)
    step = 64 * max(1, MOST_MONOMIALS // (64 * coefficients.shape[-1]))
    losses = sum(
        _count_losses(coefficients, monomials(points[start : start + step]))
        for start in range(0, len(points), step)
    )
    return (truth.priors[:, None] * np.reshape(losses, (m, count))).sum(axis=0) / len(points)
