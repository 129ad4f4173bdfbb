"""Cross-validate procedures. A task is one fold of one experiment, and all share the cores."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.data.folds import splits
from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.analysis.models.calls import SENSITIVITY
from ldrlab.analysis.models.contenders import Contender
from ldrlab.analysis.models.procedure import FoldResult, Procedure, threshold_splits
from ldrlab.core.linalg import Array
from ldrlab.utils.errors import InputError
from ldrlab.utils.progress import Progress
from ldrlab.utils.workers import Call

Runner = Callable[[Sequence[Call]], Iterator[tuple[int, Any]]]
FEW_GROUPS = "If the groups are sites or batches, name them with --site in place of --group"


@dataclass(frozen=True, eq=False, slots=True)
class Experiment:
    procedure: Procedure
    cohort: Cohort
    folds: Array  # (repeats, N)

    def splits(self) -> Iterator[tuple[int, Array, Array]]:
        return splits(self.folds, self.cohort.groups)

    def _score_fold(self, repeat: int, fold: int) -> FoldResult:
        _, train, test = next(islice(splits(self.folds[[repeat]], self.cohort.groups), fold, None))
        return self.procedure.score_fold(self.cohort, train, test)

    def tasks(self) -> list[Call]:
        """Return a task for each fold, in the order of `splits`."""
        return [
            partial(self._score_fold, repeat, fold)
            for repeat, folds in enumerate(self.folds)
            for fold in range(len(np.unique(folds)))
        ]

    def check_trainable(self) -> None:
        """Refuse, with its cause, a fold whose training rows no model could be fitted to."""
        procedure, cohort = self.procedure, self.cohort
        for _, train, test in self.splits():
            if fault := _training_fault(cohort, train):
                if cohort.sites is None:
                    raise InputError(f"holding out a fold leaves {fault}. {FEW_GROUPS}")
                spanning = len(cohort.labels) - len(train) - len(test)
                raise InputError(
                    f"holding out the site {str(cohort.sites[test[0]])!r} leaves {fault}, so "
                    "the class can't be told from the site"
                    + f". {spanning:,} rows at other sites are of its subjects too; if each site "
                    "numbers its own, give them distinct IDs" * bool(spanning)
                )
            if procedure.call != SENSITIVITY:
                continue
            inner = [rows for rows, _ in threshold_splits(cohort, train, procedure.positive or 0)]
            faults = [_training_fault(cohort, rows) for rows in inner]
            if fault := next(filter(None, faults), None if inner else "no positive row to test"):
                raise InputError(
                    f"--sensitivity sets its threshold in folds within the folds, which leaves "
                    f"{fault}. Leave it out, or give --threshold"
                )


def _training_fault(cohort: Cohort, rows: Array) -> str | None:
    labels, groups = cohort.labels[rows], cohort.groups[rows]
    counts = np.bincount(labels, minlength=len(cohort.classes))
    if counts.min() < 2:
        name, total = cohort.classes[counts.argmin()], cohort.counts[counts.argmin()]
        return f"class {name!r} {counts.min()} of its {total:,} rows to train on"
    if all(np.ptp(groups[labels == i]) == 0 for i in range(len(counts))):
        return "each class a single group to train on, and none to tune with"
    return None


@dataclass(frozen=True)
class CrossValidation:
    experiment: Experiment
    results: list[FoldResult]  # in the order of `splits`

    def _by_fold(self) -> Iterator[tuple[int, Array, FoldResult]]:
        for (repeat, _, test), result in zip(self.experiment.splits(), self.results, strict=True):
            yield repeat, test, result

    def predictions(self, contender: Contender) -> Predictions | str:
        """Return each row's call and scores while it was held out, or why the model has none."""
        cohort, folds = self.experiment.cohort, self.experiment.folds
        predicted, scores = np.empty_like(folds), np.empty((*folds.shape, len(cohort.classes)))
        for repeat, test, result in self._by_fold():
            if isinstance(scored := result.scored[contender], str):
                return scored
            predicted[repeat, test], scores[repeat, test] = scored.predicted, scored.scores
        return Predictions(
            predicted, scores, cohort.labels, cohort.groups, cohort.priors, folds, cohort.sites
        )

    def cuts_and_priors(self) -> tuple[Array, Array]:
        """Return those of the leading model in each row's fold, as (repeats, N, m)."""
        experiment = self.experiment
        cuts, priors = np.empty((2, *experiment.folds.shape, len(experiment.cohort.classes)))
        for repeat, test, result in self._by_fold():
            scored = result.scored[experiment.procedure.contenders[0]]
            assert not isinstance(scored, str)
            cuts[repeat, test], priors[repeat, test] = scored.call_rule.cuts, result.priors
        return cuts, priors


def run_experiments(
    experiments: Sequence[Experiment], runner: Runner, other_tasks: Sequence[Call] = ()
) -> tuple[dict[Experiment, CrossValidation], list[Any]]:
    """Run the experiments, and also return the results of the other tasks, which start first."""
    by_experiment = {experiment: experiment.tasks() for experiment in experiments}
    tasks = [*other_tasks, *(task for some in by_experiment.values() for task in some)]
    progress, finished = Progress(sys.stderr, shortest_silence=3, says_done=False), dict[int, Any]()
    for place, result in runner(tasks):
        finished[place] = result
        progress.show(len(finished), len(tasks))
    results = (finished[place] for place in range(len(tasks)))
    others = [next(results) for _ in other_tasks]
    return {
        experiment: CrossValidation(experiment, [next(results) for _ in some])
        for experiment, some in by_experiment.items()
    }, others
