"""LAD against a dozen random starts of SciPy's optimiser, and the sizes of the tests of dimension.

An argument names a folder of tables, as in the contest.
"""

import sys
import time
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.tables import tables
from ldrlab import LinearReduction
from ldrlab.reduction.criteria import CRITERIA, Problem
from ldrlab.reduction.methods import load_method
from ldrlab.study.paths import PAPER_TABLES
from ldrlab.study.simulation.simulation import Simulation
from tests.samples import normal, population, shipped
from tests.textbook import lad_by_scipy, lad_objective

STARTS, SAMPLES, TOLERANCE = 12, 20, 0.005


def shortfall(samples, directions, rng):
    """Of the objective; and the seconds of one of SciPy's starts."""
    start = time.perf_counter()
    best = max(lad_by_scipy(samples, directions.shape[1], rng) for _ in range(STARTS))
    return best - lad_objective(samples, directions)[0], (time.perf_counter() - start) / STARTS


def tell(what, gaps):
    close = np.sum(np.array(gaps) <= TOLERANCE)
    print(
        f"{what}: {close} of {len(gaps)} within {TOLERANCE}; at worst {max(gaps):.4f}", flush=True
    )


def in_a_study(rng):
    for r in (1, 2, 3):
        found, seconds = [], []
        for name in PAPER_TABLES:
            simulation = Simulation(population(shipped(name)), 25, 2015, 500)
            block, start = simulation.draw(0), time.perf_counter()
            directions, *_ = simulation.reduce(block, load_method("lad"), r)
            seconds.append((time.perf_counter() - start) / len(directions))
            for i in range(SAMPLES):
                samples = np.split(simulation.training_rows(block, i), len(simulation.sizes))
                found.append(shortfall(samples, directions[i], rng))
        gaps, theirs = np.transpose(found)
        ratio = theirs.mean() / np.mean(seconds)
        tell(f"r = {r}, {1e6 * np.mean(seconds):.0f} µs a fit, {ratio:.0f} times SciPy's", gaps)


def on_real_rows(folder, rng):
    gaps = []
    for x, y in tables(folder).values():
        # The likelihood has no maximum if a feature is constant within a class.
        x = x[:, np.min([x[y == i].std(axis=0) for i in set(y)], axis=0) > 0]
        for r in (r for r in (1, 2, 3, 5) if r < x.shape[1]):
            directions = LinearReduction("lad", r).fit(x, y).components_.T
            gaps.append(shortfall([x[y == i] for i in sorted(set(y))], directions, rng)[0])
    tell("real rows", gaps)


def sizes():
    """Three classes in five dimensions, which differ in none of them or in one."""
    print("test                true r  n = 25  n = 200")
    for name, criterion in (
        ("lad", "lrt"),
        ("sir", "li"),
        ("sir", "permutation"),
        ("save", "permutation"),
        ("sy", "permutation"),
    ):
        for r in (0, 1):
            truth, shares = (
                normal(
                    np.outer([-2, 0, 2], np.eye(5)[0]) * r,
                    [np.diag([1 + r * i, 1, 1, 1, 1]) for i in range(3)],
                ),
                [],
            )
            for n in (25, 200):
                simulation, chosen = Simulation(population(truth), n, 2015, 1000), []
                for block in map(simulation.draw, simulation.blocks):
                    rows = partial(simulation.training_rows, block)
                    problem = Problem(
                        load_method(name), block.draws.moments, rows, r + 1, block.number
                    )
                    chosen.append(CRITERIA.load(criterion).choose(problem))
                shares.append(np.mean(np.concatenate(chosen) > r))
            print(f"{f'{criterion}, {name}':20}{r:6}{shares[0]:8.3f}{shares[1]:9.3f}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        in_a_study(np.random.default_rng(0))
        on_real_rows(sys.argv[1] if sys.argv[1:] else None, np.random.default_rng(0))
        sizes()
