"""Time the workflow and the engine against a plain scikit-learn loop, and against the floor."""

import csv
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from itertools import groupby
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
from ldrlab.plan.grid import Cell
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from benchmarks.common import CORES, ONE_THREAD, default_study, scratch_study, snakemake
from ldrlab.core.moments import Moments
from ldrlab.methods import FULL, load_method
from ldrlab.simulation.simulation import Simulation
from tests import textbook

FLOOR = Path(__file__).with_name("floor.smk").resolve()
LOOP_REPLICATES, TEST_POINTS, RUNS, RERUNS = 200, 1000, 3, 7


def plain_loop(cell: Cell, truth: Moments) -> float:
    """Seconds a replicate, for the loop that a researcher would write."""
    rng, priors = np.random.default_rng(0), truth.priors
    classes = list(zip(truth.means[0], truth.covariances[0], strict=True))
    errors, start = [], time.perf_counter()
    for _ in range(LOOP_REPLICATES):
        train, test = (
            [rng.multivariate_normal(*parameters, size) for parameters in classes]
            for size in (cell.n, TEST_POINTS)
        )
        x_train, x_test = np.vstack(train), np.vstack(test)
        if cell.method != FULL:
            means = np.array([x.mean(axis=0) for x in train])
            covariances = np.array([np.cov(x.T) for x in train])
            basis = textbook.directions(cell.method, means, covariances, priors)[0][:, : cell.r]
            x_train, x_test = x_train @ basis, x_test @ basis
        labels = np.arange(len(classes))
        model = QuadraticDiscriminantAnalysis(tol=0).fit(x_train, labels.repeat(cell.n))
        errors.append(np.mean(model.predict(x_test) != labels.repeat(TEST_POINTS)))
    return (time.perf_counter() - start) / LOOP_REPLICATES


def engine(cells: list[Cell], truths: dict[str, Moments], seed: int, replicates: int) -> float:
    """Seconds for every conditional error of the study, in this process and with no files."""
    errors, start = [], time.perf_counter()
    for (name, n), group in groupby(cells, key=lambda cell: (cell.population, cell.n)):
        simulation = Simulation(name, n, seed, replicates, truths[name])
        by_method = {method: list(own) for method, own in groupby(group, key=lambda c: c.method)}
        for block in simulation.blocks:
            draws = simulation.draw(block)
            errors.append(simulation.errors(block, draws, None))
            for method in by_method.keys() - {FULL}:
                directions, _ = load_method(method).reduce(simulation.moments(draws))
                for cell in by_method[method]:
                    errors.append(simulation.errors(block, draws, directions[..., : cell.r]))
    return time.perf_counter() - start


def make_floor(folder: Path) -> int:
    """Copy the finished study's DAG into `folder`, and count its jobs."""
    command = [sys.executable, "-m", "snakemake", "--detailed-summary"]
    summary = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    jobs: dict[str, dict[str, list[str]]] = {}
    for row in csv.DictReader(summary.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
        inputs = [file for file in row["input-file(s)"].split(",") if ".stamps" not in file]
        job = jobs.setdefault(row["log-file(s)"], {"input": inputs, "output": []})
        job["output"].append(row["output_file"])
    shutil.copytree("profiles", folder / "profiles")
    shutil.copy(FLOOR, folder / "Snakefile")
    (folder / "jobs.json").write_text(json.dumps(list(jobs.values())))
    return len(jobs)


def main() -> None:
    os.environ.update(ONE_THREAD)  # for the workers, as for Snakemake's jobs
    with scratch_study():
        plan, truths = default_study()
        seed, replicates = plan.study["seed"], plan.study["replicates"]
        runs = []
        for _ in range(RUNS):
            for folder in ("results", ".snakemake"):
                shutil.rmtree(folder)
            runs.append(snakemake())
        workflow = median(runs)
        with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
            each = pool.map(plain_loop, plan.cells, [truths[c.population] for c in plan.cells])
            loop = replicates * sum(each)
            alone = pool.submit(engine, plan.cells, truths, seed, replicates).result()
        jobs = make_floor(Path("floor"))
        with chdir("floor"):
            floor = snakemake()
        reruns = []
        for _ in range(RERUNS):
            ours = snakemake()
            with chdir("floor"):
                reruns.append((ours, snakemake()))
    rerun, floor_rerun = map(median, zip(*reruns, strict=True))
    print(f"{len(plan.cells)} cells, {jobs} jobs, {replicates:,} replicates, {CORES} cores")
    print(f"plain loop, one process  {loop:7.0f} s  (from {LOOP_REPLICATES} replicates a cell)")
    print(f"engine, one process      {alone:7.1f} s  {loop / alone:.0f} times the loop")
    print(f"plain loop, all cores    {loop / CORES:7.0f} s")
    print(
        f"whole workflow           {workflow:7.1f} s  {loop / CORES / workflow:.0f} times the loop"
    )
    print(f"  its runs               {', '.join(f'{seconds:.1f}' for seconds in runs)} s")
    print(f"floor                    {floor:7.1f} s")
    print(f"rerun with nothing to do {rerun:7.2f} s  {rerun / floor_rerun:.2f} times the floor's")


if __name__ == "__main__":
    main()
