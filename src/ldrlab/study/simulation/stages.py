"""The simulation as three stages on disk: draws, directions and cells.

The first two files hold only the blocks that fit a fixed size. A later stage
computes the others again from their seeds.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ldrlab.core.bayes import subspace_distances
from ldrlab.core.linalg import LARGE, Array
from ldrlab.core.moments import Moments, project, some, written_out
from ldrlab.reduction.classifiers import CLASSIFIERS
from ldrlab.reduction.fitting import Fit, uneven_samples
from ldrlab.reduction.methods import NO_MATRICES, Method
from ldrlab.reduction.tuning import TunedMethod
from ldrlab.study.keys import CellKey, Plugin
from ldrlab.study.paths import ResultPaths
from ldrlab.study.populations import Draws, Population, load_population
from ldrlab.study.simulation.simulation import (
    FEWEST_REPLICATES,
    Block,
    Failures,
    Simulation,
    stored_failures,
)
from ldrlab.study.simulation.sizes import Size, as_size
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, prefixed
from ldrlab.utils.storage import Archive, write_archive

STORED_DRAWS_BYTES = 12 * 10**6
STORED_DIRECTIONS_BYTES = 48 * 10**6
# Fixed, so that a new r reruns no directions job. A cell with a larger r finds its own.
STORED_DIMENSIONS = 3
RECENT_BYTES = 28 * 10**6  # of one draws file, in memory
PARTS = ("means", "triangles", "splits", "singular")
# With many features, drawing a sample again would be most of a cell's work. So the directions
# file then holds the reduced moments too.
REDUCED = ("means", "covariances", "splits", "singular")

Arrays = Iterator[tuple[str, Array]]


def draw_arrays(simulation: Simulation) -> Arrays:
    if simulation.is_wide:  # rows are as quick to draw again as to read
        return
    rows, columns = np.tril_indices(simulation.population.p)
    size = 0
    for number in simulation.blocks:
        block = simulation.draw(number)
        moments, splits = block.draws
        parts = moments.means, moments.covariances[..., rows, columns], splits, block.singular
        if (size := size + sum(part.nbytes for part in parts)) > STORED_DRAWS_BYTES:
            return
        for name, part in zip(PARTS, parts, strict=True):
            yield f"{name}/{number}", np.ascontiguousarray(part)


def _block(simulation: Simulation, stored: Archive, number: int) -> Block:
    if f"means/{number}" not in stored:
        return simulation.draw(number)
    wanted = slice(simulation.replicates - number * simulation.block_size)
    means, triangles, splits, singular = (stored[f"{name}/{number}"][wanted] for name in PARTS)
    p = means.shape[-1]
    high, low = np.maximum(*np.indices((p, p))), np.minimum(*np.indices((p, p)))
    covariances = triangles.take(high * (high + 1) // 2 + low, axis=-1)
    return Block(number, Draws(simulation.moments(means, covariances), splits), singular)


@lru_cache(maxsize=2)
def _kept(path: str, written: int, replicates: int) -> list[Block]:
    """Return the blocks in memory.

    A worker tends to run jobs on the same draws in a row, so it keeps two files' blocks.
    """
    return []


def _kept_block(simulation: Simulation, stored: Archive, number: int) -> Block:
    kept = _kept(stored.path, Path(stored.path).stat().st_ctime_ns, simulation.replicates)
    block = kept[number] if number < len(kept) else _block(simulation, stored, number)
    moments, splits = block.draws
    size = moments.covariances.nbytes + moments.means.nbytes + splits.nbytes
    if number == len(kept) and (number + 1) * size <= RECENT_BYTES:
        kept.append(block)
    return block


def blocks(simulation: Simulation, stored: Archive) -> Iterator[Block]:
    return (_kept_block(simulation, stored, number) for number in simulation.blocks)


def direction_arrays(
    simulation: Simulation, stored: Archive, method: Method, r: int | None
) -> Arrays:
    """Yield each block's directions. `r` is for a method that fits each."""
    origin = first = second = np.zeros(1)
    size, is_large, failures = 0, simulation.population.p > LARGE, simulation.new_failures()
    for block in blocks(simulation, stored):
        reduction, spectrum = simulation.reduce(block, method, r, failures)
        parts = {"directions": np.ascontiguousarray(reduction[..., : r or STORED_DIMENSIONS])}
        if is_large and not len(uneven_samples(block.draws.moments)):
            reduced = project(block.draws.moments, parts["directions"])
            parts |= zip(REDUCED, (*reduced[:2], block.draws.splits, block.singular), strict=True)
        if (size := size + sum(part.nbytes for part in parts.values())) <= STORED_DIRECTIONS_BYTES:
            yield from ((f"{name}/{block.number}", part) for name, part in parts.items())
        origin = origin if block.number else spectrum[0]  # keeps the sums from cancelling
        shifted = (spectrum - origin)[~failures.mask(block.number, len(spectrum))]
        first, second = first + shifted.sum(axis=0), second + (shifted**2).sum(axis=0)
    yield from failures.arrays(simulation.replicates)
    count = simulation.replicates - len(failures.messages)
    yield "spectrum_mean", origin + first / count
    yield "spectrum_sd", np.sqrt(np.maximum(second - first**2 / count, 0) / (count - 1))


class CellArrays:
    """A cell's arrays, as its blocks come in."""

    def __init__(self, precision: float | None) -> None:
        self._precision, self._blocks = precision, list[Mapping[str, Array]]()
        self._count, self._sum, self._squares = 0, 0.0, 0.0

    def add(self, result: Mapping[str, Array]) -> None:
        self._blocks.append(result)
        errors = result["error"][~np.isnan(result["error"])]
        self._count += len(errors)
        self._sum += errors.sum()
        self._squares += errors @ errors

    @property
    def is_precise(self) -> bool:
        if not self._precision or self._count < FEWEST_REPLICATES:
            return False
        variance = (self._squares - self._sum**2 / self._count) / (self._count - 1)
        return variance / self._count < self._precision**2

    def joined(self) -> dict[str, Array]:
        return {
            name: np.concatenate([block[name] for block in self._blocks])
            for name in self._blocks[0]
        }


def gathered(simulation: Simulation, blocks: Iterable[Mapping[str, Array]]) -> dict[str, Array]:
    """Join the blocks' results, up to the first at which the mean "error" is precise enough."""
    results = CellArrays(simulation.precision)
    for result in blocks:
        results.add(result)
        if results.is_precise:
            break
    return results.joined()


def selection_arrays(population: Population, is_selected: Array) -> dict[str, Array]:
    """Count the features (R, p) that each rule uses, and the true ones among them."""
    if (true_set := population.true_set) is None:
        return {}
    return {
        "size": is_selected.sum(axis=1),
        "true_selections": is_selected[:, true_set].sum(axis=1),
    }


def with_selections_if_sparse(population: Population, arrays: dict[str, Array]) -> dict[str, Array]:
    """Leave those counts out of a cell whose rules all use every feature."""
    if "size" in arrays and (arrays["size"][~np.isnan(arrays["error"])] < population.p).any():
        return arrays | {"true_size": np.asarray(population.true_set).sum()}
    return {name: x for name, x in arrays.items() if name not in ("size", "true_selections")}


def _reduced_results(
    simulation: Simulation,
    stored: Archive,
    method: Method,
    found: Archive,
    r: int,
    fit: Fit,
    failures: Failures,
) -> Iterator[dict[str, Array]]:
    """Yield each block's errors, which replicates were singular, and its directions."""
    failures.messages |= stored_failures(found)
    for number in simulation.blocks:
        name = f"directions/{number}"
        is_stored = name in found and (method.each_r or r <= STORED_DIMENSIONS)
        if is_stored and f"{REDUCED[0]}/{number}" in found:
            means, covariances, splits, singular = (found[f"{part}/{number}"] for part in REDUCED)
            sample = simulation.moments(means[..., :r], covariances[..., :r, :r])
            block, rule = Block(number, Draws(sample, splits), singular), fit(sample)
            leading = found[name][..., :r]
            error, singular = simulation.rule_errors(block, rule, leading), singular | rule.singular
        else:
            block = _kept_block(simulation, stored, number)
            every = found[name] if is_stored else simulation.reduce(block, method, r, failures)[0]
            leading = every[..., :r]
            error, singular = simulation.errors(block, fit, leading)
        yield {"error": error, "singular": singular, "directions": leading}


def _tuned_block(
    simulation: Simulation, block: Block, method: TunedMethod, r: int, failures: Failures
) -> dict[str, Array]:
    """Tune and score a block, and return each replicate's pick too.

    It depends on the classifier, so no stage precedes.
    """
    count = len(block.singular)
    leading, picks = (
        np.tile(np.eye(simulation.population.p, r), (count, 1, 1)),
        np.zeros(count, int),
    )

    def work(samples: Array) -> None:
        for piece, moments, rows in simulation.in_pieces(block, samples):
            (leading[piece],), picked = method.tune(moments, [r], rows)
            picks[piece] = picked[:, 0]

    failures.attempt(work, block.number, count)
    error, singular = simulation.errors(block, method.fit, leading)
    return {"error": error, "singular": singular, "directions": leading, "pick": picks}


def cell_arrays(
    simulation: Simulation,
    stored: Archive,
    method: Method | None,
    found: Sequence[Archive],
    r: int,
    fit: Fit,
) -> dict[str, Array]:
    """Compute a cell.

    Without a method, the full dimension. `found` has its stored directions, if it has any.
    """
    if not method:
        each_block = (simulation.errors(block, fit, None) for block in blocks(simulation, stored))
        return gathered(simulation, ({"error": e, "singular": s} for e, s in each_block))
    failures, basis = simulation.new_failures(), simulation.population.subspace
    results: Iterator[dict[str, Array]]
    if isinstance(method, TunedMethod):
        tuned, every = replace(method, fit=fit), blocks(simulation, stored)
        results = (_tuned_block(simulation, block, tuned, r, failures) for block in every)
    else:
        results = _reduced_results(simulation, stored, method, found[0], r, fit, failures)

    def measured(number: int, result: dict[str, Array]) -> dict[str, Array]:
        leading = result.pop("directions")
        has_failed = failures.mask(number, len(leading))
        result["error"] = np.where(has_failed, np.nan, result["error"])
        result["singular"] = result["singular"] & ~has_failed
        result |= selection_arrays(simulation.population, np.asarray(leading.any(axis=2)))
        return result | ({} if basis is None else {"distance": subspace_distances(leading, basis)})

    arrays = gathered(simulation, map(measured, simulation.blocks, results))
    arrays = with_selections_if_sparse(simulation.population, arrays)
    if basis is not None:
        each = arrays.pop("distance")[~np.isnan(arrays["error"])]
        arrays["subspace"] = np.array([basis.shape[1], each.mean(), each.std(ddof=1)])
    return arrays | dict(failures.arrays(len(arrays["error"])))


# The jobs of the three stages.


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
    """Return the part of a simulation that is stored.

    Cells that stop at a precision may need few samples, so they draw any others themselves.
    """
    simulation = Simulation(load_population(population), n, seed, replicates)
    return simulation.first_blocks() if is_adaptive else simulation


def write_draws(
    population: str, draws: str, n: Size, seed: int, replicates: int, is_adaptive: bool = False
) -> None:
    simulation = _stored(population, n, seed, replicates, is_adaptive)
    with prefixed(f"population {simulation.population.name}, n {n}"):
        write_archive(draws, "draws", draw_arrays(simulation), **settings(simulation))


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
        arrays = direction_arrays(simulation, Archive(draws), method.load(), r)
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
        arrays = cell_arrays(simulation, Archive(draws), loaded, archives, key.r, fit).items()
        write_archive(cell, "cell", arrays, **settings(simulation, method) | key._asdict())


# Draw one replicate's training sample again, as a method got it.


class TrainingSample(NamedTuple):
    moments: Moments
    rows: Array
    labels: Array


def training_sample(
    population: str, n: int | str, replicate: int, results: str | Path = "results"
) -> TrainingSample:
    """Return the sample of a row of failures.csv, or of any replicate of a study.

    They count from 0.
    """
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
