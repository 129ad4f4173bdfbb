"""A baseline's cell."""

from ldrlab.errors import prefixed
from ldrlab.storage.archive import Archive, write_archive
from ldrlab.study.keys import CellKey, Plugin
from ldrlab.study.populations import load_population
from ldrlab.study.simulation import stages
from ldrlab.study.simulation.baseline import Baseline
from ldrlab.study.simulation.simulation import Simulation
from ldrlab.workflow.jobs.simulate import settings


def write(
    population: str,
    draws: str,
    cell: str,
    key: CellKey,
    baseline: Plugin,
    seed: int,
    replicates: int,
    precision: float | None,
) -> None:
    simulation = Simulation(load_population(population), key.n, seed, replicates, precision)
    with prefixed(f"baseline {baseline.name}, population {key.population}, n {key.n}"):
        runner = Baseline(simulation, baseline.entry)
        arrays = stages.errors(simulation, Archive(draws), runner.errors)
        arrays.update(runner.failures.arrays(len(arrays["error"])))
        write_archive(cell, "cell", arrays.items(), **settings(simulation) | key._asdict())
