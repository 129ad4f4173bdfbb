"""Evenly spread points that stand in for a standard normal sample.

A point is a radius times a direction. The radii take one value from each of N equally likely
shells, and the directions follow a Halton sequence on the sphere. After a uniformly random
rotation, a mean over the points is unbiased.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import count, islice

import numpy as np

from ldrlab.core.linalg import (
    Array,
    random_rotations,
)

Radii = Callable[[int, Array], Array]  # in r dimensions, from uniform numbers


def _distribution(grid: Array, log_density: Array) -> Array:
    """Return the distribution function on `grid`, by trapezoids, for `np.interp` to invert."""
    density = np.exp(log_density - log_density.max())
    cumulative = np.append(0, np.cumsum((density[1:] + density[:-1]) * np.diff(grid)))
    return cumulative / cumulative[-1]


@lru_cache(maxsize=12)
def _chi_distribution(r: int) -> tuple[Array, Array]:
    grid = np.linspace(1e-9, np.sqrt(r) + 7, 8192)
    return _distribution(grid, (r - 1) * np.log(grid) - grid**2 / 2), grid


def _halton(size: int, dimensions: int) -> list[Array]:
    """Return Halton's coordinates, with digits shuffled so that large bases do not move in step."""
    rng = np.random.default_rng(0)
    primes = (b for b in count(2) if all(b % d for d in range(2, int(b**0.5) + 1)))
    coordinates = []
    for base in islice(primes, dimensions):
        coordinate, place = np.zeros(size), 1
        while place < size:
            coordinate += rng.permutation(base)[np.arange(size) // place % base] / (place * base)
            place *= base
        coordinates.append(coordinate + 0.5 / place)
    return coordinates


@lru_cache(maxsize=12)
def _sphere(r: int, size: int) -> Array:
    if r == 1:
        return np.resize([1.0, -1.0], (size, 1))
    turn, *others = _halton(size, r - 1)
    directions = np.zeros((r, size))
    directions[:2] = np.cos(2 * np.pi * turn), np.sin(2 * np.pi * turn)
    grid = np.linspace(1e-9, np.pi - 1e-9, 4096)
    for axis, uniform in enumerate(others, start=2):
        latitude = np.interp(uniform, _distribution(grid, (axis - 1) * np.log(np.sin(grid))), grid)
        directions[:axis] *= np.sin(latitude)
        directions[axis] = np.cos(latitude)
    return directions.T


def normal_radii(r: int, uniform: Array) -> Array:
    return np.interp(uniform, *_chi_distribution(r))


def normal_points(
    r: int, size: int, rng: np.random.Generator, radii: Radii = normal_radii
) -> Array:
    """Return a fresh (size, r) point set. Other radii give another spherical distribution."""
    lengths = radii(r, (np.arange(size) + rng.random(size)) / size)
    return _sphere(r, size) @ random_rotations(rng.standard_normal((r, r))) * lengths[:, None]
