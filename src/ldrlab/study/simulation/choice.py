"""The r that criteria pick from each training sample, and the errors that follow."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.reduction.criteria import Problem, load_criterion
from ldrlab.reduction.tuning import TunedMethod, tuned_for
from ldrlab.study.keys import ChoiceKey
from ldrlab.study.simulation.failures import FAILURES, attempt
from ldrlab.study.simulation.kept import Results
from ldrlab.study.simulation.simulation import Block
from ldrlab.study.simulation.stages import CellClassifier, Stages
from ldrlab.utils.errors import InputError


def _errors(block: Block, problem: Problem, classifier: CellClassifier, chosen: Array) -> Array:
    """Return the errors at the picked r. A pick of 0 takes one direction, as the estimators do."""
    used, errors = np.maximum(chosen, 1), np.empty(len(chosen))
    for r in np.unique(used).tolist():
        at_r = np.flatnonzero(used == r)
        results = classifier.results(block.some(at_r), problem.directions(at_r, r))
        for message in filter(None, results[FAILURES]):
            raise InputError(message)
        errors[at_r] = results["error"]
    return errors


def _picks(stages: Stages, shared: Problem) -> Iterator[tuple[ChoiceKey, Problem, Array]]:
    """Yield each key's picks. A criterion picks once for all classifiers, unless they take part."""
    known: dict[str, Array] = {}
    for key in stages.task.choices:
        criterion, classifier = load_criterion(key.criterion), stages.classifiers[key.classifier]
        problem = replace(shared, classifier=classifier)
        if is_tuned := isinstance(shared.method, TunedMethod):
            problem = replace(problem, method=tuned_for(shared.method, classifier.fit), fitted={})
        if is_tuned or criterion.USES_CLASSIFIER or key.criterion not in known:
            known[key.criterion] = criterion.choose(problem)
        yield key, problem, known[key.criterion]


def choices(stages: Stages, replicates: Array) -> Results:
    """Return the picks and errors of all the task's keys, which share every fit."""
    whole, count, keys = stages.samples(replicates), len(replicates), stages.task.choices
    results = {key.array("r"): np.zeros(count, int) for key in keys}
    results |= {key.array("error"): np.full(count, np.nan) for key in keys}
    seed = int(stages.simulation.generator("permutations", whole.number).integers(2**63))

    def work(samples: Array) -> None:
        block = whole.some(samples)

        def rows(i: int) -> Array:
            return stages.simulation.training_rows(block, i)

        shared = Problem(
            stages.method, block.draws.moments, rows, keys[0].largest, seed, keys[0].wanted
        )
        for r in filter(None, stages.upstream.directions):
            stored = stages.stored_directions(replicates[samples], r)
            if stored and not any(stored[FAILURES]):  # or else they are mere stand-ins
                shared.fitted[r] = stored["directions"]
        outcomes = [
            (key, chosen, _errors(block, problem, stages.classifiers[key.classifier], chosen))
            for key, problem, chosen in _picks(stages, shared)
        ]
        for key, chosen, errors in outcomes:
            results[key.array("r")][samples], results[key.array("error")][samples] = chosen, errors

    return results | {FAILURES: attempt(work, count)}
