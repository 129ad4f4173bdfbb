"""Scores as quadratic forms, so that one matrix product applies many rules at many points."""

from functools import cache

import numpy as np

from ldrlab.core.linalg import LARGE, TINY, Array

_upper = cache(np.triu_indices)


def score_forms(maps: Array, to_inputs: Array) -> Array:
    """Each class's score, less its offset, as a quadratic in (z, 1): (m, monomials, R).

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
    """The products of (z, 1) with itself, doubled off the diagonal, as (monomials, N)."""
    lifted = np.ones((points.shape[1] + 1, len(points)), dtype=np.float32)
    lifted[:-1] = points.T
    products, start = np.empty((len(_upper(len(lifted))[0]), len(points)), dtype=np.float32), 0
    for i, row in enumerate(lifted):
        terms = products[start : (start := start + len(lifted) - i)]
        np.multiply(lifted[i:], 2 * row, out=terms)
        terms[0] /= 2
    return products
