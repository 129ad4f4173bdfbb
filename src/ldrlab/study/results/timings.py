"""Write timings.csv. It differs from run to run, so no other job reads it."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, cast

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments, some
from ldrlab.reduction.methods import Method
from ldrlab.study.keys import FULL, CellKey, Plugin
from ldrlab.study.labels import Names
from ldrlab.study.populations import load_population
from ldrlab.study.results.table_layout import write_table
from ldrlab.study.simulation.simulation import Block, Simulation
from ldrlab.study.simulation.stages import load_classifier
from ldrlab.utils.errors import InputError
from ldrlab.utils.plugins import blaming

if TYPE_CHECKING:  # scikit-learn is slow to import
    from ldrlab.study.simulation.estimator import RowEstimator

COLUMNS = ["population", "n", "method", "r", "baseline", "seconds", "fits"]
BATCHES = (1, 4, 16, 64)  # of samples; a batched method is quicker on many at once
ENOUGH_SECONDS = 0.05
Fit = Callable[[Moments, Array | None], object]


def _seconds(
    fit: Fit, simulation: Simulation, block: Block, needs_rows: bool
) -> tuple[float | None, int]:
    """Return the time for one fit in the last batch that was timed, and that batch's size.

    The first warms up.
    """
    timing: tuple[float | None, int] = None, 0
    start = 0
    for size in BATCHES:
        samples, start = np.arange(start, start + size) % len(block.singular), start + size
        rows = [simulation.training_rows(block, i) for i in samples.tolist() if needs_rows]
        arguments = some(block.draws.moments, samples), np.array(rows) if rows else None
        with suppress(InputError):  # it is in failures.csv
            began = time.perf_counter()
            fit(*arguments)
            timing = (elapsed := time.perf_counter() - began) / size, size
            if elapsed > ENOUGH_SECONDS and size > 1:
                break
    return timing


def _reduce(method: Method, r: int | None, moments: Moments, rows: Array | None) -> None:
    method.reduce(moments, r, rows)


def _fit_classifier(estimator: "RowEstimator", _: Moments, rows: Array | None) -> None:
    with blaming(estimator.file):
        for sample in () if rows is None else rows:
            model, _pick = estimator.tuned(sample, estimator.simulation.labels, 0)
            if estimator.file.suffix != ".py":  # R fits only when it predicts
                model.predict(sample[:2])


def write_timings(
    populations: list[str],
    timings: str,
    cell_keys: tuple[CellKey, ...],
    methods: tuple[Plugin, ...],
    baselines: tuple[Plugin, ...],
    seed: int,
    names: Names,
) -> None:
    """Time each method, and each classifier that takes rows in full dimension."""
    classes = {
        loaded_population.name: loaded_population
        for loaded_population in map(load_population, populations)
    }
    loaded = {method.name: method.load() for method in methods}
    plugins = {baseline.name: baseline for baseline in baselines}
    lines = []
    for (name, n), group in groupby(cell_keys, lambda cell: cell[:2]):
        cells, simulation = list(group), Simulation(classes[name], n, seed, sum(BATCHES))
        block = simulation.draw(0)
        reductions = (cell for cell in cells if cell.method != FULL)
        fits = (
            (reduction.method, reduction.r if loaded[reduction.method].each_r else None)
            for reduction in reductions
        )
        for method, r in dict.fromkeys(fits):
            fit = partial(_reduce, loaded[method], r)
            timing = _seconds(fit, simulation, block, loaded[method].needs_rows)
            lines.append([name, n, method, r, None, *timing])
        for rival in (cell for cell in cells if cell.method == FULL and cell.classifier in plugins):
            estimator = cast("RowEstimator", load_classifier(simulation, plugins[rival.classifier]))
            timing = _seconds(partial(_fit_classifier, estimator), simulation, block, True)
            lines.append([name, n, FULL, rival.r, rival.classifier, *timing])
    write_table(timings, COLUMNS, lines, names)
