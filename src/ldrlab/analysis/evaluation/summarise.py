"""Turn the results of a comparison's experiments into its findings and its saved model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ldrlab.analysis.checks import of_results
from ldrlab.analysis.evaluation import permutation, reductions
from ldrlab.analysis.evaluation.assemble import assemble
from ldrlab.analysis.evaluation.findings import ComparisonFindings
from ldrlab.analysis.evaluation.plan import Plan, PlanResults
from ldrlab.analysis.evaluation.reliance import Reliance, count_that_matter
from ldrlab.analysis.metrics.added_value import AddedValue, markers_p_value
from ldrlab.analysis.metrics.calibration import headline_measures, risks_by_class
from ldrlab.analysis.metrics.markers import importance_table, marker_table
from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.analysis.metrics.rivals import standings
from ldrlab.analysis.metrics.verdicts import discrimination_verdict, risks_verdict
from ldrlab.analysis.models.calls import BALANCED
from ldrlab.analysis.models.training_set import prepare
from ldrlab.core.intervals import Interval
from ldrlab.utils.errors import InputError

FIRST_FEATURE_COLUMNS = [
    *("feature", "importance", "direction", "stability", "importance_low", "importance_high"),
    *("same_direction", "picked"),
]


def _rests_on(plan: Plan, results: PlanResults, held_out: Predictions) -> list[Reliance]:
    """Return the sets of columns up to the last whose loss raises the saved model's error."""
    errors, left = [held_out.error.value], len(plan.data.cohort.features)
    for columns, experiment in plan.without_columns.items():
        left -= len(columns.used) + len(columns.stand_ins)
        if (error := results.error(experiment) if left else held_out.chance) is None:
            break
        errors.append(error)
    count = count_that_matter(errors, held_out.chance) if held_out.has_signal else 0
    return [*map(Reliance, plan.without_columns, errors[1:])][:count]


def _features(plan: Plan, results: PlanResults) -> pd.DataFrame:
    """Make features.csv, with the most important feature first."""
    data, in_folds = plan.data, results.cross_validations[plan.main].results
    importances = importance_table(
        results.final.importances,
        np.array([fold.importances for fold in in_folds]),
        [fold.panel for fold in in_folds if fold.panel],
    )
    table = marker_table(data.cohort, plan.normalised_values, plan.main.folds, data.positive)
    table = table.join(importances)
    first = [name for name in FIRST_FEATURE_COLUMNS if name in table]
    table, order = table[[*first, *table.columns.drop(first)]], ["importance", "importance_high"]
    table = table[[*table.columns.drop("nonzero"), "nonzero"]].sort_values("feature")
    return table.sort_values(order, ascending=False, kind="stable", ignore_index=True)


def _permutation_p(plan: Plan, results: PlanResults, balanced: Predictions) -> float | None:
    if not plan.shuffles:
        return None
    shuffles = [results.predictions(shuffle) for shuffle in plan.shuffles]
    # A shuffle that fails counts against the model.
    errors = [permutation.first_round_error(x) if x else 0 for x in shuffles]
    return permutation.p_value(permutation.first_round_error(balanced), errors)


def _panel_errors(plan: Plan, results: PlanResults, balanced: Predictions) -> dict[int, Interval]:
    by_size = {size: results.predictions(experiment) for size, experiment in plan.panels.items()}
    by_size |= {size: balanced} if (size := plan.data.options.panel) else {}
    return {size: held_out.error for size in sorted(by_size) if (held_out := by_size[size])}


def _added_value(plan: Plan, results: PlanResults, held_out: Predictions) -> AddedValue | None:
    if plan.covariates_alone is None:
        return None
    if not (alone := results.predictions(plan.covariates_alone)):
        raise InputError("--covariates: the model could not be fitted to them alone")
    cohort, recipe = plan.data.cohort, plan.main.procedure.recipe._replace(panel=None)
    prepared = prepare(cohort, np.arange(len(cohort.labels)), recipe)
    is_covariate = np.isin(prepared.preparation.sources, cohort.columns_of(cohort.covariates))
    covariates, markers = prepared.values[:, is_covariate], prepared.values[:, ~is_covariate]
    p_value = markers_p_value(covariates, markers, cohort.labels, cohort.groups, cohort.strata)
    return AddedValue.of(held_out, alone, p_value)


def summarise(plan: Plan, results: PlanResults) -> ComparisonFindings:
    """Compute the measures, settle the checks, and assemble the model that is handed over."""
    data, held_out = plan.data, results.predictions(plan.main)
    assert held_out
    folds, plane = results.cross_validations[plan.main], results.final.plane
    cuts, priors = folds.cuts_and_priors()
    balanced = held_out
    if plan.main.procedure.call != BALANCED:
        balanced = replace(held_out, predicted=(held_out.scores - np.log(priors)).argmax(axis=-1))
    measures = headline_measures(held_out, data.positive, data.prevalence, data.population)
    rests_on = _rests_on(plan, results, held_out)
    outcomes = [
        inspection.outcome(held_out.error.value, lambda x: results.error(plan.variants[x]))
        for inspection in plan.inspections
    ]
    known_sites, verdicts = results.predictions(plan.known_sites), {}
    risks = risks_by_class(held_out, data.cohort.classes, data.positive, data.population)
    if known_sites:
        known_sites = replace(known_sites, sites=held_out.sites)
        promised, source = {"auc": known_sites.auc}, "new rows of the known sites"
        verdicts = {
            "discrimination": discrimination_verdict(promised, held_out, None, source),
            "risks": risks_verdict(risks, held_out, None),
        }
    outcomes += of_results.confounded_sites(held_out, data.options)
    outcomes += of_results.shortcomings(data, held_out, risks)
    named = [name for reliance in rests_on for name in reliance.columns.used]
    model = assemble(data, results.final, held_out, measures, named, outcomes)
    dimensions = reductions.usual_dimensions(folds)
    dimensions |= {plan.contenders[0]: model.dimensions} if model.dimensions else {}
    return ComparisonFindings(
        data=data,
        model=model,
        held_out=held_out,
        measures=measures,
        outcomes=outcomes,
        final=results.final,
        fold_cuts=cuts,
        fold_priors=priors,
        verdicts=verdicts,
        known_sites=known_sites,
        standings=standings(
            {model: x for model, x in results.of_models.items() if isinstance(x, Predictions)}
        ),
        not_run={model: why for model, why in results.of_models.items() if isinstance(why, str)},
        features=_features(plan, results),
        normalised_values=plan.normalised_values,
        batches=plan.batches,
        rests_on=rests_on,
        added_value=_added_value(plan, results, held_out),
        panel_errors=_panel_errors(plan, results, balanced),
        permutation_p=_permutation_p(plan, results, balanced),
        plane=None if plane is None else reductions.held_out_plane(folds, plane),
        dimensions=dimensions,
        errors_by_dimension=reductions.errors_by_dimension(folds),
    )
