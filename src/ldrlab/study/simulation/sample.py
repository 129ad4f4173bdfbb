"""Draw one replicate's training sample again, as a method got it."""

from pathlib import Path
from typing import NamedTuple

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments
from ldrlab.errors import InputError
from ldrlab.storage.archive import Archive
from ldrlab.study.paths import Results
from ldrlab.study.populations import load_population
from ldrlab.study.simulation.simulation import Simulation
from ldrlab.study.simulation.sizes import as_size


class TrainingSample(NamedTuple):
    moments: Moments
    rows: Array
    labels: Array


def training_sample(
    population: str, n: int | str, replicate: int, results: str | Path = "results"
) -> TrainingSample:
    """The sample of a row of failures.csv, or of any replicate of a study. They count from 0."""
    paths, replicate = Results(str(results)), int(replicate)
    if replicate < 0:
        raise InputError(f"replicates count from 0, so there is no replicate {replicate}")
    seed = Archive(paths.draws.format(population=population, n=n)).settings["seed"]
    classes = load_population(paths.population.format(population=population))
    simulation = Simulation(classes, as_size(str(n)), seed, replicate + 1)
    number, i = divmod(replicate, simulation.block_size)
    block = simulation.draw(number)
    every = block.draws.moments
    moments = every._replace(means=every.means[i], covariances=every.covariances[i])
    return TrainingSample(moments, simulation.training_rows(block, i), simulation.labels)
