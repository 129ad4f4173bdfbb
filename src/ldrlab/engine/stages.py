"""The simulation as three stages on disk: draws, directions and cells.

The first two files hold only the blocks that fit a fixed size. A later stage
computes the others again from their seeds, to the same bits.
"""

from collections.abc import Iterator

import numpy as np

from ldrlab.engine.simulation import Draws, Rows, Simulation
from ldrlab.method import FULL, load_method
from ldrlab.population import load_population
from ldrlab.stats.linalg import Array
from ldrlab.store import Archive, Recipe, write_archive

STORED_DRAWS_BYTES = 32 * 10**6
STORED_DIRECTIONS_BYTES = 48 * 10**6
# Fixed, so that a new r reruns no directions job. A cell with a larger r finds its own.
STORED_DIMENSIONS = 5


def _simulation(recipe: Recipe) -> Simulation:
    population = load_population(recipe)
    rows = None
    if population.evaluation == "rows":
        rows = Rows(population.archive["values"], population.archive["labels"])
    settings = recipe["n"], recipe["seed"], recipe["replicates"]
    return Simulation(population.name, *settings, population.truth, rows)


def _read_draws(simulation: Simulation, recipe: Recipe) -> Iterator[tuple[int, Draws]]:
    archive = Archive("draws", recipe)
    for block in simulation.blocks:
        if f"means/{block}" in archive:
            yield block, Draws(*(archive[f"{field}/{block}"] for field in Draws._fields))
        else:
            yield block, simulation.draw(block)


def write_draws(recipe: Recipe) -> None:
    simulation = _simulation(recipe)

    def arrays() -> Iterator[tuple[str, Array]]:
        for block in simulation.blocks:
            draws = simulation.draw(block)
            if (block + 1) * sum(part.nbytes for part in draws) > STORED_DRAWS_BYTES:
                return
            yield from ((f"{field}/{block}", part) for field, part in draws._asdict().items())

    write_archive("draws", recipe, arrays())


def write_directions(recipe: Recipe) -> None:
    simulation, method = _simulation(recipe), load_method(recipe["method_entry"])

    def arrays() -> Iterator[tuple[str, Array]]:
        origin = first = second = np.zeros(1)
        for block, draws in _read_draws(simulation, recipe):
            directions, spectrum = method.reduce(simulation.moments(draws))
            leading = np.ascontiguousarray(directions[..., :STORED_DIMENSIONS])
            if (block + 1) * leading.nbytes <= STORED_DIRECTIONS_BYTES:
                yield f"directions/{block}", leading
            origin = spectrum[0] if block == 0 else origin  # keeps the sums from cancelling
            shifted = spectrum[: simulation.replicates - block * simulation.block_size] - origin
            first, second = first + shifted.sum(axis=0), second + (shifted**2).sum(axis=0)
        count = simulation.replicates
        yield "spectrum_mean", origin + first / count
        yield "spectrum_sd", np.sqrt(np.maximum(second - first**2 / count, 0) / (count - 1))

    write_archive("directions", recipe, arrays())


def write_cell(recipe: Recipe) -> None:
    simulation, r = _simulation(recipe), recipe["r"]
    stored = None if recipe["method"] == FULL else Archive("directions", recipe)
    method = None
    shape = len(simulation.blocks), simulation.block_size
    errors, singular = np.empty(shape), np.empty(shape, dtype=bool)
    for block, draws in _read_draws(simulation, recipe):
        if stored is None:
            directions = None
        elif r <= STORED_DIMENSIONS and f"directions/{block}" in stored:
            directions = stored[f"directions/{block}"][..., :r]
        else:
            method = method or load_method(recipe["method_entry"])
            directions = method.reduce(simulation.moments(draws))[0][..., :r]
        errors[block], singular[block] = simulation.errors(block, draws, directions)
    kept = slice(simulation.replicates)
    arrays = {"error": errors.ravel()[kept], "singular": singular.ravel()[kept]}
    write_archive("cell", recipe, arrays.items())
