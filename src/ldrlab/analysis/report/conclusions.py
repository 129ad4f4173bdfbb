"""From the results of a comparison's experiments to its findings."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ldrlab.analysis.checks import Caution, Outcome
from ldrlab.analysis.data.dataset import Dataset
from ldrlab.analysis.evaluation import permutation
from ldrlab.analysis.evaluation.design import Design, Results
from ldrlab.analysis.evaluation.reliance import Reliance, count_that_matter
from ldrlab.analysis.measures.added_value import AddedValue
from ldrlab.analysis.measures.importance import importance_table
from ldrlab.analysis.measures.intervals import Interval
from ldrlab.analysis.measures.markers import marker_table
from ldrlab.analysis.measures.predictions import Predictions
from ldrlab.analysis.measures.standings import standings
from ldrlab.analysis.model.assembly import assemble
from ldrlab.analysis.report.findings import ComparisonFindings, measures_of
from ldrlab.errors import InputError

FIRST_FEATURE_COLUMNS = [
    *("feature", "importance", "direction", "stability", "importance_low", "importance_high"),
    *("same_direction", "picked"),
]


def _shortcomings(data: Dataset, held_out: Predictions) -> Iterator[Outcome]:
    """Of what was asked for."""
    if data.options.panel and not held_out.has_signal:
        text = (
            "The panel can't be told from guessing, so its features may be noise. Do not report "
            "them as markers; try again without --panel to see whether the table has any signal."
        )
        yield Outcome("other", "a panel of noise", cautions=[Caution("other", (), text)])
    if target := data.options.sensitivity:
        needed = math.ceil(1 / (1 - target) - 1e-9)
        if (
            count := len(np.unique(data.cohort.groups[data.cohort.labels == data.positive]))
        ) < needed:
            text = (
                f"A sensitivity of {target:g} takes about {needed} independent positive rows to "
                f"set, and there are {count}. Expect less on new rows, "
                "or give a lower --sensitivity."
            )
            yield Outcome("other", "too few positive rows", cautions=[Caution("other", (), text)])


def _rests_on(design: Design, results: Results, held_out: Predictions) -> list[Reliance]:
    errors = [held_out.error.value]
    for variant in design.without_strongest:
        is_all = len(variant.without) == len(design.data.cohort.features)
        error = held_out.chance if is_all else results.error(design.variants[variant])
        if error is None:
            break
        errors.append(error)
    if len(errors) == 1:
        rise = design.quick_errors[1] - design.quick_errors[0]
        return [
            Reliance(design.strongest[0], float(np.clip(errors[0] + rise, 0, 1)), is_estimate=True)
        ]
    count = count_that_matter(errors, held_out.chance) if held_out.has_signal else 1
    return [*map(Reliance, design.strongest, errors[1:])][: max(1, count)]


def _features(design: Design, results: Results) -> pd.DataFrame:
    """features.csv, with the most important feature first."""
    data, in_folds = design.data, results.cross_validations[design.main].results
    importances = importance_table(
        results.final.importances,
        np.array([fold.importances for fold in in_folds]),
        [fold.panel for fold in in_folds if fold.panel],
    )
    table = marker_table(data.cohort, design.normalised_values, design.folds, data.positive)
    table = table.join(importances)
    first = [name for name in FIRST_FEATURE_COLUMNS if name in table]
    table, order = table[[*first, *table.columns.drop(first)]], ["importance", "importance_high"]
    return table.sort_values(order, ascending=False, kind="stable", ignore_index=True)


def _permutation_p(design: Design, results: Results, plain: Predictions) -> float | None:
    if not design.shuffles:
        return None
    shuffles = [results.predictions(shuffle) for shuffle in design.shuffles]
    # A shuffle that fails counts against the model.
    errors = [permutation.first_round_error(x.predicted, x.labels) if x else 0 for x in shuffles]
    return permutation.p_value(permutation.first_round_error(plain.predicted, plain.labels), errors)


def _panel_errors(design: Design, results: Results, plain: Predictions) -> dict[int, Interval]:
    by_size = {size: results.predictions(experiment) for size, experiment in design.panels.items()}
    by_size |= {design.recipe.panel: plain} if design.recipe.panel else {}
    return {size: held_out.error for size in sorted(by_size) if (held_out := by_size[size])}


def _added_value(design: Design, results: Results, held_out: Predictions) -> AddedValue | None:
    if design.covariates_alone is None:
        return None
    if not (alone := results.predictions(design.variants[design.covariates_alone])):
        raise InputError("--covariates: the model could not be fitted to them alone")
    return AddedValue.of(held_out, alone)


def conclude(design: Design, results: Results) -> ComparisonFindings:
    data, held_out = design.data, results.predictions(design.main)
    assert held_out
    # Rivals and curves have no threshold, so they are set against the model without its own.
    scored = {model: x for model, x in results.of_models.items() if isinstance(x, Predictions)}
    plain, measures = scored[design.contenders[0]], measures_of(data, held_out)
    rests_on = _rests_on(design, results, held_out)
    outcomes = [
        inspection.outcome(held_out.error.value, lambda x: results.error(design.variants[x]))
        for inspection in design.inspections
    ]
    return ComparisonFindings(
        data=data,
        model=assemble(data, results.final, held_out, measures, [x.column for x in rests_on]),
        held_out=held_out,
        measures=measures,
        outcomes=[*outcomes, *_shortcomings(data, held_out)],
        final=results.final,
        thresholds=results.cross_validations[design.main].thresholds(),
        standings=standings(scored),
        not_run={model: why for model, why in results.of_models.items() if isinstance(why, str)},
        features=_features(design, results),
        normalised_values=design.normalised_values,
        batches=design.batches,
        rests_on=rests_on,
        added_value=_added_value(design, results, held_out),
        panel_errors=_panel_errors(design, results, plain),
        permutation_p=_permutation_p(design, results, plain),
    )
