"""Cross-validate procedures. A task is one fold of one experiment, and all share the cores."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.evaluation.contenders import Contender
from ldrlab.analysis.evaluation.folds import splits
from ldrlab.analysis.evaluation.procedure import FoldResult, Procedure
from ldrlab.analysis.evaluation.workers import Task
from ldrlab.analysis.measures.predictions import Predictions
from ldrlab.analysis.model.threshold import decide
from ldrlab.core.linalg import Array
from ldrlab.progress import Progress

Runner = Callable[[Sequence[Task]], Iterator[tuple[int, Any]]]


@dataclass(frozen=True, eq=False)
class Experiment:
    procedure: Procedure
    cohort: Cohort
    folds: Array  # (repeats, N)

    def _score_fold(self, repeat: int, fold: int) -> FoldResult:
        is_tested = self.folds[repeat] == fold
        train, test = np.flatnonzero(~is_tested), np.flatnonzero(is_tested)
        return self.procedure.score_fold(self.cohort, train, test)

    def tasks(self) -> list[Task]:
        """In the order of `splits`."""
        return [
            partial(self._score_fold, repeat, fold)
            for repeat, folds in enumerate(self.folds)
            for fold in np.unique(folds).tolist()
        ]


@dataclass(frozen=True)
class CrossValidation:
    experiment: Experiment
    results: list[FoldResult]  # in the order of `splits`

    def predictions(self, contender: Contender) -> Predictions | str:
        """Each row's likeliest class while it was held out; or why the model has none."""
        cohort, folds = self.experiment.cohort, self.experiment.folds
        predicted, scores = np.empty_like(folds), np.empty((*folds.shape, len(cohort.classes)))
        for (repeat, _, test), result in zip(splits(folds), self.results, strict=True):
            if isinstance(scored := result.scored[contender], str):
                return scored
            predicted[repeat, test], scores[repeat, test] = scored
        return Predictions(predicted, scores, cohort.labels, cohort.groups, cohort.priors, folds)

    def of_the_lead(self) -> Predictions | str:
        """The leading model's, called at each fold's threshold if there is one."""
        plain = self.predictions(self.experiment.procedure.contenders[0])
        if isinstance(plain, str) or self.experiment.procedure.sensitivity is None:
            return plain
        called = np.empty_like(plain.predicted)
        for (repeat, _, test), result in zip(
            splits(self.experiment.folds), self.results, strict=True
        ):
            called[repeat, test] = decide(np.exp(plain.scores[repeat, test]), result.threshold)
        return replace(plain, predicted=called)

    def thresholds(self) -> Array:
        """(repeats, N): the one at which each row was called."""
        levels = np.full(self.experiment.folds.shape, np.nan)
        for (repeat, _, test), result in zip(
            splits(self.experiment.folds), self.results, strict=True
        ):
            levels[repeat, test] = result.threshold.probability if result.threshold else np.nan
        return levels


def run_experiments(
    experiments: Sequence[Experiment], runner: Runner, other_tasks: Sequence[Task] = ()
) -> tuple[dict[Experiment, CrossValidation], list[Any]]:
    """Also gives the results of the other tasks, which start first."""
    by_experiment = {experiment: experiment.tasks() for experiment in experiments}
    tasks = [*other_tasks, *(task for some in by_experiment.values() for task in some)]
    progress, finished = Progress(sys.stderr, shortest_silence=3), dict[int, Any]()
    for place, result in runner(tasks):
        finished[place] = result
        progress.show(len(finished), len(tasks))
    results = (finished[place] for place in range(len(tasks)))
    others = [next(results) for _ in other_tasks]
    return {
        experiment: CrossValidation(experiment, [next(results) for _ in some])
        for experiment, some in by_experiment.items()
    }, others
