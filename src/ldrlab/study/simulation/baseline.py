"""The errors of a classifier that takes training rows, on the samples that the reductions get."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline

from ldrlab.core.linalg import Array
from ldrlab.core.rule import Rule
from ldrlab.estimators.baselines import configured, load_candidates
from ldrlab.reduction.tuning import FOLDS
from ldrlab.study.keys import CellKey, Plugin
from ldrlab.study.populations import load_population
from ldrlab.study.simulation import stages
from ldrlab.study.simulation.simulation import Block, Simulation
from ldrlab.utils import limits
from ldrlab.utils.errors import prefixed
from ldrlab.utils.plugins import BASELINES, blaming
from ldrlab.utils.storage import Archive, write_archive

BATCH_NUMBERS = 2**14  # in the rows or covariances of the samples that are fitted at once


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


def _stacked(rules: dict[int, tuple[Rule, Array]], count: int) -> tuple[Rule, Array]:
    """Stack some samples' rules and directions. Zeros fill in for the others, and for rank."""
    (first, axes), r = next(iter(rules.values())), max(f.shape[1] for _, f in rules.values())
    m, directions = first.offsets.shape[1], np.zeros((count, len(axes), r))
    stack = Rule(np.zeros((count, m, r, r + 1)), np.zeros((count, m)), np.zeros(count, dtype=bool))
    for i, (rule, axes) in rules.items():
        rank = axes.shape[1]
        stack.maps[i][:, :rank, [*range(rank), r]], stack.offsets[i] = rule.maps[0], rule.offsets[0]
        directions[i, :, :rank] = axes
    return stack, directions


class Baseline:
    def __init__(self, simulation: Simulation, plugin: Plugin) -> None:
        self.simulation, self.plugin = simulation, plugin
        self.candidates = load_candidates(plugin.entry, dict(plugin.parameters))
        self.batch_rules = getattr(BASELINES.load(plugin.entry), "rules_for_normal_classes", None)
        self.failures = simulation.new_failures()

    def results(self, block: Block) -> dict[str, Array]:
        """Return each replicate's error, with what it picked and selected."""
        simulation, count = self.simulation, len(block.singular)
        result = {"error": np.full(count, np.nan), "singular": np.zeros(count, dtype=bool)}
        is_plain = simulation.population.kind == "normal" and not simulation.is_wide
        if self.batch_rules and is_plain and not self.plugin.parameters:
            with blaming(BASELINES.file(self.plugin.entry)):
                return result | {"error": self._batch_errors(block, count)}
        picks, is_done = np.zeros(count, dtype=int), np.zeros(count, dtype=bool)
        is_selected = np.ones((count, simulation.population.p), dtype=bool)
        rules: dict[int, tuple[Rule, Array]] = {}

        def work(samples: Array) -> None:
            with blaming(BASELINES.file(self.plugin.entry)):
                for i in samples[~is_done[samples]].tolist():
                    rng = simulation.generator("tests", block.number, i)
                    rows = simulation.training_rows(block, i)
                    model, picks[i] = self.fitted(rows, int(rng.integers(2**31)))
                    reduced = model.reduced_rule() if hasattr(model, "reduced_rule") else None
                    if reduced and reduced[1].shape[1] <= limits.MATRIX_FEATURES:
                        rules[i] = reduced
                    else:
                        result["error"][i] = self._tested(model, block, i, rng)
                    is_selected[i], is_done[i] = selected_features(model, rows.shape[1]), True

        self.failures.attempt(work, block.number, count)
        if rules:
            integrated = simulation.rule_errors(block, *_stacked(rules, count))
            result["error"][[*rules]] = integrated[[*rules]]
        result |= {"pick": picks} if self.candidates[1:] else {}
        return result | stages.selection_arrays(simulation.population, is_selected)

    def _batch_errors(self, block: Block, count: int) -> Array:
        assert self.batch_rules
        simulation, (means, _, priors, _) = self.simulation, block.draws.moments
        m, p = means.shape[1:]
        step, rules = max(1, BATCH_NUMBERS // (p * max(m * p, len(simulation.labels)))), []
        for start in range(0, count, step):
            rows = [simulation.training_rows(block, i) for i in range(count)[start : start + step]]
            rules.append(self.batch_rules(np.array(rows), simulation.labels, priors))
        rule = Rule(*map(np.concatenate, zip(*rules, strict=True)))
        return simulation.rule_errors(block, rule, None)

    def _fit(self, estimator: Any, rows: Array, labels: Array, seed: int) -> Any:
        priors = self.simulation.population.truth.priors
        model = configured(estimator, priors, np.bincount(labels), seed)
        model.fit(rows, labels)
        return model

    def _held_out_losses(self, estimator: Any, rows: Array, seed: int) -> tuple[float, float]:
        """Return the error and the Brier score, in the folds that tune a reduction."""
        labels, sizes = self.simulation.labels, self.simulation.sizes
        weights = (self.simulation.population.truth.priors / sizes)[labels]
        folds, error, brier_score = np.arange(len(labels)) % FOLDS, 0.0, 0.0
        for held in (folds == fold for fold in range(FOLDS)):
            model = self._fit(estimator, rows[~held], labels[~held], seed)
            error += (model.predict(rows[held]) != labels[held]) @ weights[held]
            if hasattr(model, "predict_proba"):
                gaps = model.predict_proba(rows[held]) - np.eye(len(sizes))[labels[held]]
                brier_score += np.vecdot(gaps, gaps) @ weights[held]
        return round(error, 10), round(brier_score, 10)

    def fitted(self, rows: Array, seed: int) -> tuple[Any, int]:
        """Return the model of one training sample, and the place of its candidate."""
        pick = 0
        if self.candidates[1:]:
            losses = [self._held_out_losses(candidate, rows, seed) for candidate in self.candidates]
            pick = losses.index(min(losses))
        return self._fit(self.candidates[pick], rows, self.simulation.labels, seed), pick

    def _tested(self, model: Any, block: Block, i: int, rng: np.random.Generator) -> float:
        population = self.simulation.population
        tests = self.simulation.kind.test_rows(population, block.draws, i, rng)
        rates = [np.mean(model.predict(rows) != label) for label, rows in enumerate(tests)]
        return float(population.truth.priors @ rates)


def write_baseline(
    population: str,
    draws: str,
    cell: str,
    key: CellKey,
    baseline: Plugin,
    seed: int,
    replicates: int,
    precision: float | None,
    most_replicates: int,
) -> None:
    whole = Simulation(load_population(population), key.n, seed, replicates, precision)
    simulation = replace(whole, replicates=min(replicates, most_replicates))
    with prefixed(f"baseline {baseline.name}, population {key.population}, n {key.n}"):
        runner, blocks = Baseline(simulation, baseline), stages.blocks(simulation, Archive(draws))
        arrays = stages.gathered(simulation, map(runner.results, blocks))
        arrays = stages.with_selections_if_sparse(simulation.population, arrays)
        arrays.update(runner.failures.arrays(len(arrays["error"])))
        write_archive(cell, "cell", arrays.items(), **stages.settings(whole) | key._asdict())
