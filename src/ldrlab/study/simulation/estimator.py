"""The errors of a scikit-learn classifier, which takes the training rows after any reduction."""

import math
from collections.abc import Iterable
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline

from ldrlab.core.folds import cross_validated, folds_in_turn, least
from ldrlab.core.linalg import Array
from ldrlab.core.rule import Rule
from ldrlab.estimators.baselines import BaselineFile, configured, load_candidates
from ldrlab.estimators.baselines._function import FunctionClassifier
from ldrlab.reduction.cross_validation import FOLDS
from ldrlab.study.keys import Plugin
from ldrlab.study.simulation.failures import FAILURES, attempt, no_failures
from ldrlab.study.simulation.kept import Results
from ldrlab.study.simulation.simulation import Block, Simulation
from ldrlab.study.simulation.stages import SELECTED
from ldrlab.utils import limits
from ldrlab.utils.global_generators import seeded_globals
from ldrlab.utils.plugins import BASELINES, blaming, declared

BATCH_NUMBERS = 2**14  # in the rows or covariances of the samples that are fitted at once


@runtime_checkable
class HasRule(Protocol):
    """A model whose error can be integrated, and so needs no test rows."""

    def reduced_rule(self) -> tuple[Rule, Array]:
        """Return the same calls as a quadratic rule on Fᵀx, and F."""


def selected_features(model: Any, p: int) -> Array:
    """Mark the features that a fitted model uses: all, unless a selector or its `coef_` tells."""
    *steps, last = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    kept = np.arange(p)
    for step in steps:
        if isinstance(step, SelectorMixin):
            kept = kept[step.get_support()]
        elif not isinstance(step, OneToOneFeatureMixin):  # it may mix the features
            break
    else:
        coefficients = np.atleast_2d(getattr(last, "coef_", np.ones(len(kept))))
        kept = kept[coefficients.any(axis=0)] if coefficients.shape[1] == len(kept) else kept
    return np.isin(np.arange(p), kept)


def _probabilities(model: Any, points: Array, m: int) -> Array:
    if hasattr(model, "predict_proba"):
        return model.predict_proba(points)
    return np.eye(m)[model.predict(points)]


class RowEstimator:
    def __init__(self, simulation: Simulation, plugin: Plugin) -> None:
        self.simulation, self.plugin, self.file = simulation, plugin, BASELINES.file(plugin.entry)
        self.candidates = load_candidates(plugin.entry, dict(plugin.parameters))
        self.batch_rules = declared(
            BaselineFile, BASELINES.load(plugin.entry)
        ).rules_for_normal_classes
        self.priors = simulation.population.truth.priors

    @property
    def fit(self) -> Self:
        return self

    def largest_r(self, counts: Array) -> float:
        return math.inf

    def _fitted(self, candidate: Any, rows: Array, labels: Array, seed: int) -> Any:
        model = configured(candidate, self.priors, np.bincount(labels), seed)
        model.fit(rows, labels)
        return model

    def _best_candidate(self, rows: Array, labels: Array, seed: int) -> int:
        """Pick by the error and then the Brier score, in the folds that tune a reduction."""
        weights, m = (self.priors / np.bincount(labels))[labels], len(self.priors)

        def losses_of(held: Array) -> Array:
            losses = []
            for candidate in self.candidates:
                model = self._fitted(candidate, rows[~held], labels[~held], seed)
                gaps = _probabilities(model, rows[held], m) - np.eye(m)[labels[held]]
                losses.append([model.predict(rows[held]) != labels[held], np.vecdot(gaps, gaps)])
            return np.array(losses) @ weights[held]

        return int(least(*cross_validated(losses_of, folds_in_turn(len(labels), FOLDS)).T))

    def tuned(self, rows: Array, labels: Array, seed: int) -> tuple[Any, int]:
        """Return the model of one training sample, and the place of its candidate."""
        pick = self._best_candidate(rows, labels, seed) if self.candidates[1:] else 0
        return self._fitted(self.candidates[pick], rows, labels, seed), pick

    def scores(self, rows: Array, labels: Array, points: Array) -> Array:
        with blaming(self.file), seeded_globals(self.simulation.seed):
            model, _ = self.tuned(rows, labels, self.simulation.seed % 2**31)
            probabilities = _probabilities(model, points, len(self.priors))
        return -2 * np.log(np.maximum(probabilities.T, np.finfo(float).tiny))

    def _tested(self, model: Any, tests: Iterable[Array]) -> float:
        """Return the error on each class's test rows. R fits anew for each prediction."""
        if isinstance(model, FunctionClassifier):
            classes = [*tests]
            called = np.split(
                model.predict(np.vstack(classes)), np.cumsum([*map(len, classes)])[:-1]
            )
        else:
            called = [*map(model.predict, tests)]
        return float(self.priors @ [np.mean(x != label) for label, x in enumerate(called)])

    def _one_sample(self, block: Block, axes: Array | None) -> tuple[float, int, Array]:
        """Return its error, the place of its candidate, and the inputs that its model uses."""
        simulation, rng = self.simulation, self.simulation.sample_generator("tests", block, 0)

        def reduced(rows: Array) -> Array:
            return rows if axes is None else rows @ axes

        rows, seed = reduced(simulation.training_rows(block, 0)), int(rng.integers(2**31))
        with blaming(self.file), seeded_globals(seed):
            model, pick = self.tuned(rows, simulation.labels, seed)
            rule, basis = model.reduced_rule() if isinstance(model, HasRule) else (None, rows)
            if rule and basis.shape[1] <= limits.MATRIX_FEATURES:
                basis = basis if axes is None else axes @ basis
                (error,) = simulation.rule_errors(block, rule, basis[None])
            else:
                tests = simulation.kind.test_rows(simulation.population, block.draws, 0, rng)
                error = self._tested(model, map(reduced, tests))
            return error, pick, selected_features(model, rows.shape[1])

    def results(self, block: Block, directions: Array | None) -> Results:
        """Return each replicate's error, with what it picked and selected."""
        simulation, count = self.simulation, len(block.singular)
        results = {"error": np.full(count, np.nan), "singular": np.zeros(count, dtype=bool)}
        is_plain = simulation.population.kind == "normal" and not simulation.is_wide
        if self.batch_rules and is_plain and not self.plugin.parameters:
            error = self._batch_errors(block, directions)
            return results | {"error": error, FAILURES: no_failures(count)}
        inputs = simulation.population.p if directions is None else directions.shape[-1]
        picks, is_selected = np.zeros(count, dtype=int), np.ones((count, inputs), dtype=bool)

        def work(samples: Array) -> None:
            for i in samples[np.isnan(results["error"][samples])].tolist():
                one, axes = block.some(np.array([i])), None if directions is None else directions[i]
                results["error"][i], picks[i], is_selected[i] = self._one_sample(one, axes)

        results |= {FAILURES: attempt(work, count), SELECTED: is_selected}
        return results | ({"pick": picks} if self.candidates[1:] else {})

    def _batch_errors(self, block: Block, directions: Array | None) -> Array:
        assert self.batch_rules
        simulation, (count, m, p) = self.simulation, block.draws.moments.means.shape
        step, rules = max(1, BATCH_NUMBERS // (p * max(m * p, len(simulation.labels)))), []
        for some in np.split(np.arange(count), range(step, count, step)):
            rows = np.array([simulation.training_rows(block, i) for i in some.tolist()])
            rows = rows if directions is None else rows @ directions[some]
            with blaming(self.file):
                rules.append(self.batch_rules(rows, simulation.labels, self.priors))
        rule = Rule(*map(np.concatenate, zip(*rules, strict=True)))
        return simulation.rule_errors(block, rule, directions)
