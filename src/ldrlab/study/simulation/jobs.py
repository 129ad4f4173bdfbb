"""The simulation's jobs. Each gathers one stage's replicates, and writes them to its file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments, some, written_out
from ldrlab.reduction.methods import NO_MATRICES
from ldrlab.study.keys import CellKey, Task
from ldrlab.study.paths import KEPT, ResultPaths
from ldrlab.study.populations import Population, load_population
from ldrlab.study.simulation import failures
from ldrlab.study.simulation.choice import choices
from ldrlab.study.simulation.failures import FAILURES
from ldrlab.study.simulation.kept import Kept, Results, Store, joined
from ldrlab.study.simulation.simulation import Simulation
from ldrlab.study.simulation.stages import Stages, Upstream
from ldrlab.study.sizes import FEWEST_REPLICATES, as_size
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, prefixed
from ldrlab.utils.storage import Archive, Arrays, checksum, write_archive


def _settings(task: Task) -> dict[str, object]:
    method = task.method
    return {
        "population": task.population,
        "n": task.n,
        "seed": task.seed,
        "replicates": task.replicates,
        "precision": task.precision,
        "method": method and method.name,
        "method_entry": method and method.entry,
        "method_digest": method and method.digest,
        "method_parameters": method and dict(method.parameters),
    }


class Work(NamedTuple):
    population: Population
    store: Store
    blocks: Iterator[Results]


@contextmanager
def _working_on(
    task: Task,
    population: str,
    draws: Sequence[str] = (),
    directions: Sequence[str] = (),
    parts: Sequence[str] = (),
) -> Iterator[Work]:
    with prefixed(task.description):
        simulation = Simulation(load_population(population), task.n, task.seed, task.replicates)
        content = str(checksum(population))
        fitted = {Archive(file).settings["r"]: file for file in directions}
        upstream = Upstream(
            task.draws_key(content),
            Kept(draws, task.draws_key(content)),
            {r: Kept([file], task.directions_key(content, r)) for r, file in fitted.items()},
        )
        stages = Stages(simulation, task, upstream)
        by_stage: dict[str, Callable[[Array], Results]] = {
            "draws": stages.draws,
            "directions": stages.directions,
            "cells": stages.cells,
            "choices": partial(choices, stages),
        }
        store = Store(
            Path(population).parents[1] / KEPT / task.name, task.key(content), task, parts
        )
        yield Work(
            simulation.population, store, store.results(by_stage[task.stage], simulation.block_size)
        )


def write_part(
    population: str, draws: list[str], directions: list[str], part: str, task: Task
) -> None:
    with _working_on(task, population, draws, directions) as (_, store, blocks):
        store.keep(blocks, part)


def write_draws(population: str, draws: str, task: Task) -> None:
    with _working_on(task, population) as (_, store, blocks):
        store.keep(blocks, draws, (), **_settings(task))


class Spectra:
    """The running mean and standard deviation of the spectra that pass through."""

    def __init__(self) -> None:
        self._origin: Array | None = None  # keeps the sums from cancelling
        self._count, self._sum, self._squares = 0, np.zeros(1), np.zeros(1)

    def add(self, results: Results) -> Results:
        self._origin = results["spectrum"][0] if self._origin is None else self._origin
        shifted = (results["spectrum"] - self._origin)[results[FAILURES] == ""]
        self._count, self._sum = self._count + len(shifted), self._sum + shifted.sum(axis=0)
        self._squares = self._squares + (shifted**2).sum(axis=0)
        return results

    def arrays(self) -> Arrays:
        assert self._origin is not None
        yield "spectrum_mean", self._origin + self._sum / self._count
        squares = np.maximum(self._squares - self._sum**2 / self._count, 0)
        yield "spectrum_sd", np.sqrt(squares / (self._count - 1))


def write_directions(
    population: str, draws: str, parts: list[str], directions: str, task: Task
) -> None:
    with _working_on(task, population, [draws], [], parts) as (_, store, blocks):
        spectra = Spectra()
        store.keep(
            map(spectra.add, blocks), directions, spectra.arrays(), r=task.r, **_settings(task)
        )


def _until_precise(
    work: Work, names: list[str], precision: float | None
) -> tuple[Results, list[int]]:
    """Gather blocks until each named error's mean is precise. Return the count that each needs."""
    blocks, counts, needs, sums = [], 0, dict[str, int](), np.zeros((len(names), 3))
    for block in work.blocks:
        blocks.append(block)
        counts += len(block[FAILURES])
        for name, totals in zip(names if precision else (), sums, strict=False):
            errors = block[name][~np.isnan(block[name])]
            totals += np.array([len(errors), errors.sum(), errors @ errors])
            count, total, squares = totals
            if (
                precision
                and count >= FEWEST_REPLICATES
                and (squares - total**2 / count) / (count - 1) / count < precision**2
            ):
                needs.setdefault(name, counts)
        if len(needs) == len(names):
            break
    work.store.keep([results := joined(blocks)])
    return results, [needs.get(name, counts) for name in names]


def _failure_arrays(messages: Array, name: str) -> Arrays:
    if failed := failures.by_replicate(messages, np.arange(len(messages))):
        failures.check_few(failed, len(messages))
        yield name, failures.as_stored(messages)


def _cell_arrays(results: Results, population: Population) -> Arrays:
    has_finished = results[FAILURES] == ""
    names = ["error", "singular", "pick", "classifier_pick"]
    if "size" in results and (results["size"][has_finished] < population.p).any():
        names += ["size", "true_selections"]
        yield "true_size", np.asarray(population.true_set).sum()
    yield from ((name, results[name]) for name in names if name in results)
    if "distance" in results and population.subspace is not None:
        each = results["distance"][has_finished]
        yield "subspace", np.array([population.subspace.shape[1], each.mean(), each.std(ddof=1)])
    yield from _failure_arrays(results[FAILURES], FAILURES)


def write_cell(
    population: str,
    draws: str,
    directions: list[str],
    parts: list[str],
    cell: str,
    key: CellKey,
    task: Task,
) -> None:
    with _working_on(task, population, [draws], directions, parts) as work:
        results, _ = _until_precise(work, ["error"], task.precision)
        arrays = _cell_arrays(results, work.population)
        write_archive(cell, "cell", arrays, **_settings(task) | key._asdict())


def write_choice(
    population: str, draws: str, directions: list[str], parts: list[str], choice: str, task: Task
) -> None:
    with _working_on(task, population, [draws], directions, parts) as work:
        names = [key.array("error") for key in task.choices]
        results, counts = _until_precise(work, names, task.precision)
        arrays: list[tuple[str, Array]] = []
        for key, count in zip(task.choices, counts, strict=True):
            arrays += [(name, results[name][:count]) for name in map(key.array, ("r", "error"))]
            arrays += _failure_arrays(results[FAILURES][:count], key.array(FAILURES))
        write_archive(choice, "choice", arrays, **_settings(task))


class TrainingSample(NamedTuple):
    moments: Moments
    rows: Array
    labels: Array


def training_sample(
    population: str, n: int | str, replicate: int, results: str | Path = "results"
) -> TrainingSample:
    """Return the sample of a row of failures.csv, or of any replicate. They count from 0."""
    paths, replicate = ResultPaths(str(results)), int(replicate)
    if replicate < 0:
        raise InputError(f"replicates count from 0, so there is no replicate {replicate}")
    seed = Archive(paths.draws.format(population=population, n=n)).settings["seed"]
    classes = load_population(paths.population.format(population=population))
    simulation = Simulation(classes, as_size(str(n)), seed, replicate + 1)
    number, i = divmod(replicate, simulation.block_size)
    block = simulation.draw(number)
    sample = some(block.draws.moments, slice(i, i + 1))
    covariances = (
        NO_MATRICES if classes.p > limits.MATRIX_FEATURES else written_out(sample).covariances[0]
    )
    moments = sample._replace(means=sample.means[0], covariances=covariances)
    return TrainingSample(moments, simulation.training_rows(block, i), simulation.labels)
