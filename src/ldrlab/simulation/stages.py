"""The simulation as three stages on disk: draws, directions and cells.

The first two files hold only the blocks that fit a fixed size. A later stage
computes the others again from their seeds, to the same bits.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments
from ldrlab.fitting import Fit
from ldrlab.io.archive import Archive
from ldrlab.methods import Method
from ldrlab.populations import Draws
from ldrlab.simulation.simulation import Block, Simulation

STORED_DRAWS_BYTES = 12 * 10**6
STORED_DIRECTIONS_BYTES = 48 * 10**6
# Fixed, so that a new r reruns no directions job. A cell with a larger r finds its own.
STORED_DIMENSIONS = 3
RECENT_BYTES = 28 * 10**6  # of one draws file, in memory
PARTS = ("means", "triangles", "splits", "singular")

Arrays = Iterator[tuple[str, Array]]


def draws(simulation: Simulation) -> Arrays:
    rows, columns = np.tril_indices(len(simulation.population.features))
    size = 0
    for number in simulation.blocks:
        block = simulation.draw(number)
        moments, splits = block.draws
        parts = moments.means, moments.covariances[..., rows, columns], splits, block.singular
        if (size := size + sum(part.nbytes for part in parts)) > STORED_DRAWS_BYTES:
            return
        for name, part in zip(PARTS, parts, strict=True):
            yield f"{name}/{number}", np.ascontiguousarray(part)


def _block(simulation: Simulation, stored: Archive, number: int) -> Block:
    if f"means/{number}" not in stored:
        return simulation.draw(number)
    means, triangles, splits, singular = (stored[f"{name}/{number}"] for name in PARTS)
    p = means.shape[-1]
    high, low = np.maximum(*np.indices((p, p))), np.minimum(*np.indices((p, p)))
    covariances = triangles.take(high * (high + 1) // 2 + low, axis=-1)
    moments = Moments(
        means, covariances, simulation.population.truth.priors, 1.0 * simulation.sizes
    )
    return Block(number, Draws(moments, splits), singular)


@lru_cache(maxsize=2)
def _kept(path: str, written: int) -> list[Block]:
    """A worker tends to run jobs on the same draws in a row, so it keeps two files' blocks."""
    return []


def _blocks(simulation: Simulation, stored: Archive) -> Iterator[Block]:
    kept = _kept(stored.path, Path(stored.path).stat().st_ctime_ns)
    for number in simulation.blocks:
        block = kept[number] if number < len(kept) else _block(simulation, stored, number)
        moments, splits = block.draws
        size = moments.covariances.nbytes + moments.means.nbytes + splits.nbytes
        if number == len(kept) and (number + 1) * size <= RECENT_BYTES:
            kept.append(block)
        yield block


def directions(simulation: Simulation, stored: Archive, method: Method) -> Arrays:
    origin = first = second = np.zeros(1)
    size = 0
    for block in _blocks(simulation, stored):
        found, spectrum = method.reduce(block.draws.moments)
        leading = np.ascontiguousarray(found[..., :STORED_DIMENSIONS])
        if (size := size + leading.nbytes) <= STORED_DIRECTIONS_BYTES:
            yield f"directions/{block.number}", leading
        origin = origin if block.number else spectrum[0]  # keeps the sums from cancelling
        shifted = spectrum - origin
        first, second = first + shifted.sum(axis=0), second + (shifted**2).sum(axis=0)
    count = simulation.replicates
    yield "spectrum_mean", origin + first / count
    yield "spectrum_sd", np.sqrt(np.maximum(second - first**2 / count, 0) / (count - 1))


def errors(
    simulation: Simulation, stored: Archive, of: Callable[[Block], tuple[Array, Array]]
) -> Arrays:
    """A cell's arrays. `of` gives a block's errors, and which replicates were singular."""
    results = map(of, _blocks(simulation, stored))
    return zip(("error", "singular"), map(np.concatenate, zip(*results, strict=True)), strict=True)


def cell(
    simulation: Simulation,
    stored: Archive,
    reduction: tuple[Method, Archive] | None,
    r: int,
    fit: Fit,
) -> Arrays:
    """`reduction` is a method with its stored directions, or None for the full dimension."""

    def of(block: Block) -> tuple[Array, Array]:
        found = None
        if reduction:
            (method, archive), name = reduction, f"directions/{block.number}"
            kept = r <= STORED_DIMENSIONS and name in archive
            found = (archive[name] if kept else method.reduce(block.draws.moments)[0])[..., :r]
        return simulation.errors(block, fit, found)

    return errors(simulation, stored, of)
