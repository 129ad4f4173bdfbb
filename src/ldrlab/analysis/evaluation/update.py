"""Recalibrate a model to a second cohort, and cross-validate that within the cohort.

The intercept is always refitted, and the slope only where the rows show that it is not 1.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ldrlab.analysis.data.dataset import Dataset
from ldrlab.analysis.data.folds import repeated_folds, splits
from ldrlab.analysis.metrics.calibration import Risks, headline_measures
from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.analysis.models.calls import BALANCED, SENSITIVITY, CallRule
from ldrlab.analysis.models.cutoffs import plausible_cutoffs
from ldrlab.analysis.models.private_rows import PrivateRows, kept_summary
from ldrlab.analysis.models.saved import Recalibration, SavedModel
from ldrlab.analysis.options import LIKELIEST
from ldrlab.core.intervals import Interval
from ldrlab.core.linalg import Array
from ldrlab.core.logistic import class_intercepts, fit_logistic
from ldrlab.utils.errors import InputError, prefixed

SLOPES = (0.01, 10)  # one that is not positive would turn the model round
RIDGE = 1e-10  # it only keeps the fit to classes that do not overlap finite


class Update(NamedTuple):
    model: SavedModel
    step: Recalibration  # from the probabilities as they were issued
    held_out: Predictions
    measures: dict[str, Interval]


def fit_recalibration(issued: Predictions, priors: Array) -> Recalibration:
    """Fit by maximum likelihood, with the rows weighted to have the priors."""
    logs, labels, m = issued.scores[0], issued.labels, len(priors)
    slopes = [Risks.of(issued, i, priors).slope for i in (range(m) if m > 2 else [1])]
    needs_slope = any(not slope.low <= 1 <= slope.high for slope in slopes)
    weights, slope = (priors / np.bincount(labels))[labels], 1.0
    intercepts = class_intercepts(len(labels), m)[..., 1:]
    if needs_slope:
        free = fit_logistic(np.dstack([logs, intercepts]), labels, weights, RIDGE)
        slope = float(np.clip(free[0], *SLOPES))
    offsets = fit_logistic(intercepts, labels, weights, RIDGE, slope * logs)
    return Recalibration(slope, np.append(0, offsets))


def _updated_rule(model: SavedModel, step: Recalibration, priors: Array) -> CallRule:
    """Return the updated model's call.

    A threshold for a sensitivity moves, so that the same rows reach it. A stated one stays.
    """
    assert model.training
    rule = model.call_rule
    was_balanced = rule.kind == LIKELIEST and np.ptp(model.training.priors) < 1e-9
    if rule.kind == BALANCED or was_balanced:
        return CallRule(BALANCED, priors, rule.positive)
    if rule.kind == SENSITIVITY:
        return rule._replace(cuts=softmax(step(np.log(np.maximum(rule.cuts, 1e-300)))))
    return rule


def update_model(
    model: SavedModel, data: Dataset, issued: Predictions, warnings: Sequence[str]
) -> Update:
    if not (training := model.training):
        raise InputError("--update needs a model of format 2 or later; run `ldrlab compare` again")
    cohort, population = data.cohort, data.population
    with prefixed("--update"):
        folds = repeated_folds(cohort.labels, cohort.groups, cohort.classes, repeats=1)
    priors = issued.class_shares if population is None else population
    predicted, scores = np.empty_like(issued.predicted), np.empty_like(issued.scores)
    for _, train, test in splits(folds, cohort.groups):
        step = fit_recalibration(issued.of_rows(train), priors)
        scores[0, test] = step(issued.scores[0, test])
        predicted[0, test] = _updated_rule(model, step, priors)(np.exp(scores[0, test]))
    held_out = replace(issued, predicted=predicted, scores=scores, priors=priors, folds=folds)
    prevalence = None if training.positive is None else float(priors[training.positive])
    measures = headline_measures(held_out, training.positive, prevalence, population)

    step, before = fit_recalibration(issued, priors), model.recalibration
    training = replace(
        training,
        priors=priors,
        prevalence=None if population is None else prevalence,
        cutoffs=plausible_cutoffs(scores, cohort.labels, cohort.groups),
        measures={"balanced_error": held_out.error, **measures},
        cohorts=[*training.cohorts, kept_summary(PrivateRows.of(data, model).values, cohort)],
        fingerprints=None,
        fewest_subjects=min(training.fewest_subjects, int(cohort.subject_counts.min())),
        warnings=[*dict.fromkeys([*training.warnings, *warnings])],
    )
    both_steps = Recalibration(
        step.slope * before.slope, step.slope * before.offsets + step.offsets
    )
    updated = replace(
        model,
        recalibration=both_steps,
        call_rule=_updated_rule(model, step, priors),
        training=training,
    )
    return Update(updated, step, held_out, measures)
