"""Time the default study against the plain loop."""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import groupby
from multiprocessing import get_context
from statistics import median

from benchmarks.common import default_study, scratch_study, snakemake
from benchmarks.plain import plain_errors
from ldrlab.core.moments import Moments
from ldrlab.reduction.classifiers import quadratic
from ldrlab.reduction.methods import load_method
from ldrlab.study.keys import FULL, CellKey
from ldrlab.study.populations import Population
from ldrlab.study.simulation.simulation import Simulation
from ldrlab.study.study import Study
from ldrlab.utils.processes import CPUS, ONE_THREAD

LOOP_REPLICATES, TEST_POINTS, RUNS = 200, 1000, 3


def plain_loop(cell: CellKey, truth: Moments) -> float:
    """Seconds per replicate."""
    start = time.perf_counter()
    plain_errors(truth.means[0], truth.covariances[0], *cell[1:4], LOOP_REPLICATES, TEST_POINTS)
    return (time.perf_counter() - start) / LOOP_REPLICATES


def engine(study: Study, populations: dict[str, Population]) -> float:
    """Seconds for every conditional error of the study, in this process and with no files."""
    start = time.perf_counter()
    for (name, n), group in groupby(study.cells, key=lambda cell: cell[:2]):
        simulation = Simulation(populations[name], n, study.seed, study.replicates)
        by_method = {method: list(own) for method, own in groupby(group, key=lambda c: c.method)}
        for block in map(simulation.draw, simulation.blocks):
            simulation.errors(block, quadratic.fit, None)
            for method in by_method.keys() - {FULL}:
                directions, _ = load_method(method).reduce(block.draws.moments)
                for cell in by_method[method]:
                    simulation.errors(block, quadratic.fit, directions[..., : cell.r])
    return time.perf_counter() - start


def main() -> None:
    with scratch_study():
        snakemake("--dry-run")  # compiles the modules
        costs, rerun = [snakemake(afresh=True) for _ in range(RUNS)], snakemake().seconds
    os.environ.update(ONE_THREAD)
    study, populations = default_study()
    truths = [populations[cell.population].truth for cell in study.cells]
    populations = {name: replace(p, data=None) for name, p in populations.items()}
    with ProcessPoolExecutor(CPUS, get_context("spawn")) as pool:
        loop = study.replicates * sum(pool.map(plain_loop, study.cells, truths))
        alone = pool.submit(engine, study, populations).result()
    print(f"{len(study.cells)} cells, {study.replicates:,} replicates, {CPUS} cores")
    print(f"plain loop: {loop:.0f} s in one process, {loop / CPUS:.0f} s on all cores")
    print(f"engine: {alone:.1f} s in one process, {loop / alone:.0f} times the loop")
    seconds, memory, disk = map(median, zip(*costs, strict=True))
    print(f"workflow: {seconds:.1f} s, {memory:.0f} MB of memory, {disk:.0f} MB of results")
    print(f"rerun with nothing to do: {rerun:.1f} s")


if __name__ == "__main__":
    main()
