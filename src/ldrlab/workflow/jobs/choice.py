"""A cell whose r is chosen from each training sample."""

from functools import partial

from ldrlab.classifiers import CLASSIFIERS
from ldrlab.errors import prefixed
from ldrlab.io.archive import Archive, write_archive
from ldrlab.populations import load_population
from ldrlab.simulation import stages
from ldrlab.simulation.choice import choose
from ldrlab.simulation.simulation import Simulation
from ldrlab.study.keys import ChoiceKey, Plugin
from ldrlab.workflow.jobs.simulate import settings


def write(
    population: str,
    draws: str,
    choice: str,
    key: ChoiceKey,
    method: Plugin,
    classifier: Plugin,
    seed: int,
    replicates: int,
    precision: float | None,
) -> None:
    simulation = Simulation(load_population(population), key.n, seed, replicates, precision)
    with prefixed(f"method {key.method}, population {key.population}, n {key.n}, {key.criterion}"):
        fit = CLASSIFIERS.load(classifier.entry).fit
        of = partial(choose, simulation, method.load(), key.criterion, key.largest, fit)
        arrays = stages.gathered(simulation, map(of, stages.blocks(simulation, Archive(draws))))
        write_archive(
            choice, "choice", arrays.items(), **settings(simulation, method) | key._asdict()
        )
