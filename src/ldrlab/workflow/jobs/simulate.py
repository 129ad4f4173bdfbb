"""The three stages of the simulation."""

from ldrlab.classifiers import CLASSIFIERS
from ldrlab.errors import prefixed
from ldrlab.storage.archive import Archive, write_archive
from ldrlab.study.keys import CellKey, Plugin
from ldrlab.study.populations import load_population
from ldrlab.study.simulation import stages
from ldrlab.study.simulation.simulation import Simulation
from ldrlab.study.simulation.sizes import Size


def settings(simulation: Simulation, method: Plugin | None = None) -> dict[str, object]:
    return {
        "population": simulation.population.name,
        "n": simulation.n,
        "seed": simulation.seed,
        "replicates": simulation.replicates,
        "precision": simulation.precision,
        "method": method and method.name,
        "method_entry": method and method.entry,
        "method_digest": method and method.digest,
        "method_parameters": method and dict(method.parameters),
    }


def _stored(population: str, n: Size, seed: int, replicates: int, is_adaptive: bool) -> Simulation:
    """Cells that stop at a precision may need few samples, so they draw any others themselves."""
    simulation = Simulation(load_population(population), n, seed, replicates)
    return simulation.first_blocks() if is_adaptive else simulation


def write_draws(
    population: str, draws: str, n: Size, seed: int, replicates: int, is_adaptive: bool = False
) -> None:
    simulation = _stored(population, n, seed, replicates, is_adaptive)
    with prefixed(f"population {simulation.population.name}, n {n}"):
        write_archive(draws, "draws", stages.draws(simulation), **settings(simulation))


def write_directions(
    population: str,
    draws: str,
    directions: str,
    n: Size,
    method: Plugin,
    seed: int,
    replicates: int,
    is_adaptive: bool = False,
    r: int | None = None,
) -> None:
    simulation = _stored(population, n, seed, replicates, is_adaptive)
    with prefixed(f"method {method.name}, population {simulation.population.name}, n {n}"):
        arrays = stages.directions(simulation, Archive(draws), method.load(), r)
        write_archive(directions, "directions", arrays, **settings(simulation, method))


def write_cell(
    population: str,
    draws: str,
    directions: list[str],
    cell: str,
    key: CellKey,
    method: Plugin | None,
    classifier: Plugin,
    seed: int,
    replicates: int,
    precision: float | None = None,
) -> None:
    simulation = Simulation(load_population(population), key.n, seed, replicates, precision)
    with prefixed(f"method {key.method}, population {key.population}, n {key.n}, r {key.r}"):
        loaded, archives = method.load() if method else None, [*map(Archive, directions)]
        fit = CLASSIFIERS.load(classifier.entry).fit
        arrays = stages.cell(simulation, Archive(draws), loaded, archives, key.r, fit).items()
        write_archive(cell, "cell", arrays, **settings(simulation, method) | key._asdict())
