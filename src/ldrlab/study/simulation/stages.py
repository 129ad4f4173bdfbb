"""The stages of a replicate: draw its sample, find its directions, and score a classifier there.

A stage takes what it can from the files of the stages before it, and computes the rest again.
"""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from importlib import import_module
from typing import NamedTuple, Protocol

import numpy as np

from ldrlab.core.bayes import subspace_distances
from ldrlab.core.linalg import LARGE, Array
from ldrlab.core.moments import project
from ldrlab.reduction.classifiers import CLASSIFIERS
from ldrlab.reduction.fitting import Fit, Follower, uneven_samples
from ldrlab.reduction.methods import Method
from ldrlab.reduction.tuning import TunedMethod, tuned_for
from ldrlab.study.keys import STORED_DIMENSIONS, Plugin, Task
from ldrlab.study.populations import Draws
from ldrlab.study.simulation.failures import FAILURES, attempt, no_failures
from ldrlab.study.simulation.kept import Kept, Results
from ldrlab.study.simulation.simulation import Block, Simulation
from ldrlab.utils.errors import InputError

RECENT_BYTES = 28 * 10**6  # of one simulation's blocks, in memory
REPEATABLE = 1e-3  # as a share of a direction; an iterative solver may start at random
SELECTED = "selected"  # marks the features (R, p) that each rule uses


class CellClassifier(Follower, Protocol):
    """What follows a reduction, or runs in full dimension."""

    def results(self, block: Block, directions: Array | None) -> Results:
        """Return each sample's "error", whether it was "singular", and its FAILURES."""


class MomentRule:
    """A classifier that is a function of the sample's moments, and fits many samples at once."""

    def __init__(self, simulation: Simulation, plugin: Plugin) -> None:
        self._simulation, module = simulation, CLASSIFIERS.load(plugin.entry)
        self.fit: Fit = module.fit
        self.largest_r = module.largest_r

    def results(self, block: Block, directions: Array | None) -> Results:
        error, singular = self._simulation.errors(block, self.fit, directions)
        return {"error": error, "singular": singular, FAILURES: no_failures(len(error))}


def load_classifier(simulation: Simulation, plugin: Plugin) -> CellClassifier:
    if plugin.is_moment_rule:
        return MomentRule(simulation, plugin)
    # By name, so that only such a classifier's cells wait for scikit-learn, and depend on it.
    return import_module("ldrlab.study.simulation.estimator").RowEstimator(simulation, plugin)


@lru_cache(maxsize=2)
def _recent_blocks(draws_key: str) -> dict[int, Block]:
    """Return the blocks in memory. A worker tends to run several jobs on the same draws."""
    return {}


class Upstream(NamedTuple):
    """What the earlier stages have stored."""

    draws_key: str
    draws: Kept
    directions: Mapping[int | None, Kept]  # by their r, if the method fits each


class Stages:
    """Each public method gives the results of some replicates of one block, by their numbers."""

    def __init__(self, simulation: Simulation, task: Task, upstream: Upstream) -> None:
        self.simulation, self.task, self.upstream = simulation, task, upstream
        self._last: Block | None = None

    @cached_property
    def method(self) -> Method:
        assert self.task.method
        return self.task.method.load()

    @cached_property
    def classifiers(self) -> dict[str, CellClassifier]:
        return {x.name: load_classifier(self.simulation, x) for x in self.task.classifiers}

    def draws(self, replicates: Array) -> Results:
        block = self.samples(replicates)
        (means, covariances, *_), splits, _ = block.draws
        triangles = covariances[(..., *np.tril_indices(self.simulation.population.p))]
        return {
            "means": means,
            "triangles": triangles,
            "splits": splits,
            "singular": block.singular,
        }

    def _block(self, stored: Results, covariances: Array, replicates: Array) -> Block:
        moments = self.simulation.moments(stored["means"], covariances)
        numbers, places = np.divmod(replicates, self.simulation.block_size)
        return Block(int(numbers[0]), Draws(moments, stored["splits"], places), stored["singular"])

    def _whole_block(self, number: int) -> Block:
        simulation, recent = self.simulation, _recent_blocks(self.upstream.draws_key)
        if number in recent:
            return recent[number]
        replicates = number * simulation.block_size + np.arange(simulation.block_size)
        if stored := self.upstream.draws.all_of(replicates):
            indices = np.indices((simulation.population.p,) * 2)
            high, low = indices.max(axis=0), indices.min(axis=0)
            covariances = stored["triangles"].take(high * (high + 1) // 2 + low, axis=-1)
            block = self._block(stored, covariances, replicates)
        else:
            block = simulation.draw_whole(number)
        (means, covariances, *_), splits, _ = block.draws
        is_small = (len(recent) + 1) * (
            means.nbytes + covariances.nbytes + splits.nbytes
        ) <= RECENT_BYTES
        # A job must call a sampler itself, to learn what that reads.
        if is_small and (stored or not simulation.population.recipe.sampler):
            recent[number] = block
        return block

    def samples(self, replicates: Array) -> Block:
        numbers, places = np.divmod(replicates, self.simulation.block_size)
        if self._last is None or self._last.number != numbers[0]:
            self._last = self._whole_block(int(numbers[0]))
        return self._last.some(places)

    def _check_repeatable(self, block: Block, directions: Array) -> None:
        again, _, (failure,) = self.simulation.reduce(block, self.method, self.task.r)
        # Only the first direction, and not its sign: those beyond a matrix's rank are arbitrary.
        first, second = (np.abs(x[0, :, 0]) for x in (directions, again))
        if not failure and np.abs(first - second).max() > REPEATABLE * first.max():
            raise InputError(
                "the same sample gave other directions, so no result could be repeated; add the "
                "argument `rng`, and take every random number from it"
            )

    def directions(self, replicates: Array) -> Results:
        block, r = self.samples(replicates), self.task.r
        directions, spectrum, failures = self.simulation.reduce(block, self.method, r)
        if self.method.is_users and not replicates[0]:
            self._check_repeatable(block.some(np.arange(1)), directions[:1])
        directions = np.ascontiguousarray(directions[..., : r or STORED_DIMENSIONS])
        results = {"directions": directions, "spectrum": spectrum, FAILURES: failures}
        if self.simulation.population.p <= LARGE:
            return results
        # With many features, drawing a sample again would be most of a cell's work.
        moments = block.draws.moments
        means, covariances, *_ = project(moments, directions)
        is_uneven = np.isin(np.arange(len(replicates)), uneven_samples(moments))
        reduced = {"means": means, "covariances": covariances, "uneven": is_uneven}
        return results | reduced | {"splits": block.draws.splits, "singular": block.singular}

    def stored_directions(self, replicates: Array, r: int) -> Results | None:
        kept = self.upstream.directions.get(r if self.method.each_r else None)
        is_stored = kept and (self.method.each_r or r <= STORED_DIMENSIONS)
        return kept.all_of(replicates) if kept and is_stored else None

    def _tuned(self, block: Block, classifier: CellClassifier, r: int) -> Results:
        """Tune the method for this classifier and r, and return each sample's pick too."""
        method, count = tuned_for(self.method, classifier.fit), len(block.singular)
        assert isinstance(method, TunedMethod)
        directions = np.tile(np.eye(self.simulation.population.p, r), (count, 1, 1))
        picks = np.zeros(count, int)

        def work(samples: Array) -> None:
            for piece, moments, rows in self.simulation.in_pieces(block, samples):
                (directions[piece],), picked = method.tune(moments, [r], rows)
                picks[piece] = picked[:, 0]

        return {"directions": directions, "pick": picks, FAILURES: attempt(work, count)}

    def _reduced(self, replicates: Array, classifier: CellClassifier, r: int) -> Results:
        if isinstance(self.method, TunedMethod):
            found = self._tuned(self.samples(replicates), classifier, r)
        elif not (found := self.stored_directions(replicates, r) or {}):
            every, _, failures = self.simulation.reduce(self.samples(replicates), self.method, r)
            found = {"directions": every, FAILURES: failures}
        directions = found["directions"][..., :r]
        if isinstance(classifier, MomentRule) and "uneven" in found and not found["uneven"].any():
            reduced = found | {"means": found["means"][..., :r]}
            block = self._block(reduced, found["covariances"][..., :r, :r], replicates)
            rule = classifier.fit(block.draws.moments)
            error = self.simulation.rule_errors(block, rule, directions)
            results = {
                "error": error,
                "singular": block.singular | rule.singular,
                FAILURES: found[FAILURES],
            }
        else:
            results = classifier.results(self.samples(replicates), directions)
        results[FAILURES] = np.where(found[FAILURES] != "", found[FAILURES], results[FAILURES])
        is_used = results.get(SELECTED, np.ones((1, r), dtype=bool))
        results[SELECTED] = np.asarray((directions * is_used[:, None]).any(axis=2))
        if (basis := self.simulation.population.subspace) is not None:
            results["distance"] = subspace_distances(directions, basis)
        if "pick" in found:
            results |= {"classifier_pick": results["pick"]} if "pick" in results else {}
            results["pick"] = found["pick"]
        return results

    def cells(self, replicates: Array) -> Results:
        (classifier,) = self.classifiers.values()
        if self.task.method and self.task.r:
            results = self._reduced(replicates, classifier, self.task.r)
        else:
            results = classifier.results(self.samples(replicates), None)
        has_failed = results[FAILURES] != ""
        results["error"] = np.where(has_failed, np.nan, results["error"])
        results["singular"] = results["singular"] & ~has_failed
        is_selected = results.pop(SELECTED, None)
        if (
            is_selected is not None
            and (true_set := self.simulation.population.true_set) is not None
        ):
            results["size"] = is_selected.sum(axis=1, dtype=np.int16)
            results["true_selections"] = is_selected[:, true_set].sum(axis=1, dtype=np.int16)
        return results
