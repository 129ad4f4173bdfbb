"""The experiments that a comparison needs. Whatever can't be done is refused before any is run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ldrlab.analysis.checks import Context, Inspection, Variant, inspect
from ldrlab.analysis.checks.batches import batch_names
from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.data.dataset import Dataset
from ldrlab.analysis.data.folds import default_repeats, repeated_folds, site_folds
from ldrlab.analysis.evaluation import reliance
from ldrlab.analysis.evaluation.experiments import (
    CrossValidation,
    Experiment,
    Runner,
    run_experiments,
)
from ldrlab.analysis.evaluation.permutation import first_round_error, shuffled_experiments
from ldrlab.analysis.evaluation.reliance import ColumnSet
from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.analysis.models import panel
from ldrlab.analysis.models.calls import BALANCED, SENSITIVITY, THRESHOLD
from ldrlab.analysis.models.contenders import Contender
from ldrlab.analysis.models.procedure import FinalFit, Procedure, fitting
from ldrlab.analysis.models.reduction import largest_dimension
from ldrlab.analysis.models.training_set import PreparationSettings, unimputed_preparation
from ldrlab.analysis.options import LIKELIEST
from ldrlab.core.intervals import LEAST_RISE, has_risen
from ldrlab.core.linalg import Array
from ldrlab.reduction.methods import load_method
from ldrlab.reduction.sample import principal_components_for
from ldrlab.tables.columns import Column
from ldrlab.utils.errors import InputError, counted, prefixed
from ldrlab.utils.workers import WorkerDiedError

LEEWAY = LEAST_RISE / 3  # by which further repeats may move the first one's error
CURVE_REPEATS = 2  # for the error against a panel's size


@dataclass(frozen=True)
class Plan:
    data: Dataset  # with its rows in the order of their content
    normalised_values: Array  # of the whole table, for what describes it
    contenders: list[Contender]  # the first is saved
    inspections: list[Inspection]
    batches: tuple[str, Array] | None  # a column of sites or batches, and each row's
    main: Experiment
    # These have the saved model alone. An experiment is None if the rows do not allow it.
    variants: dict[Variant, Experiment | None]
    without_columns: dict[ColumnSet, Experiment | None]
    known_sites: Experiment | None
    covariates_alone: Experiment | None
    panels: dict[int, Experiment]  # by their size
    shuffles: list[Experiment]

    @property
    def doubts(self) -> list[Experiment]:
        """Return the experiments whose errors are reported only if they turn out to matter."""
        return [
            *dict.fromkeys(filter(None, [*self.without_columns.values(), *self.variants.values()]))
        ]

    @property
    def experiments(self) -> list[Experiment]:
        """Return all the others."""
        others = [self.known_sites, self.covariates_alone, *self.panels.values(), *self.shuffles]
        return [self.main, *filter(None, others)]


class PlanResults(NamedTuple):
    final: FinalFit
    cross_validations: Mapping[Experiment, CrossValidation]
    of_models: Mapping[Contender, Predictions | str]  # text is why one was not run

    def predictions(self, experiment: Experiment | None) -> Predictions | None:
        """Return the saved model's out-of-fold predictions, or None if it could not be fitted."""
        if experiment is None:
            return None
        held_out = self.cross_validations[experiment].predictions(
            experiment.procedure.contenders[0]
        )
        return held_out if isinstance(held_out, Predictions) else None

    def error(self, experiment: Experiment | None) -> float | None:
        held_out = self.predictions(experiment)
        return held_out.error.value if held_out else None


def _procedure(data: Dataset, saved: Contender) -> Procedure:
    options, call, level = data.options, BALANCED, 0.5
    if options.sensitivity:
        call, level = SENSITIVITY, options.sensitivity
    elif options.threshold == LIKELIEST:
        call = LIKELIEST
    elif options.threshold:
        call, level = THRESHOLD, float(options.threshold)
    recipe = PreparationSettings(options.normalize, options.panel, options.gap_features)
    return Procedure((saved,), recipe, call, level, data.positive)


def _training_sizes(experiment: Experiment) -> tuple[list[Array], int]:
    """Return the rows of each class in the final fit and in every fold, and the columns."""
    cohort, panel = experiment.cohort, experiment.procedure.recipe.panel
    in_folds = (np.bincount(cohort.labels[rows]) for _, rows, _ in experiment.splits())
    # A panel's categories may add columns. If that matters, the fit says so.
    p = panel + len(cohort.covariates) if panel else cohort.values.shape[1]
    return [cohort.counts, *in_folds], p


def _with_components_if_needed(experiment: Experiment) -> Experiment:
    """Give a reduction principal components, if any fit has a class too small for its columns.

    All fits then get them, or else the folds would score another model than the one that is saved.
    """
    every, p = _training_sizes(experiment)

    def as_needed(model: Contender) -> Contender:
        if not model.is_reduction:
            return model
        method = load_method(model.entry)
        is_singular = np.min(every) <= p and not method.accepts_singular
        return replace(
            model, needs_components=is_singular or not all(method.can_run(x, p) for x in every)
        )

    models = tuple(map(as_needed, experiment.procedure.contenders))
    return replace(experiment, procedure=replace(experiment.procedure, contenders=models))


def _experiment(procedure: Procedure, cohort: Cohort, data: Dataset) -> Experiment:
    """Deal the folds that `compare` would deal if this cohort were the whole table."""
    repeats = data.options.repeats or default_repeats(*cohort.values.shape)
    folds = repeated_folds(cohort.labels, cohort.groups, cohort.classes, repeats)
    if cohort.sites is not None:
        folds = site_folds(cohort.sites)
        procedure = replace(procedure, assumes_training_shares=data.population is None)
    experiment = Experiment(procedure, cohort, folds)
    experiment.check_trainable()
    return _with_components_if_needed(experiment)


def _varied(variant: Variant, procedure: Procedure, data: Dataset) -> Experiment | None:
    """Return the experiment that the variant's flag would run. `data` is in the file's order."""
    cohort, recipe = variant.of(data.cohort), procedure.recipe._replace(**variant.recipe)
    if not cohort.features:
        return None
    if recipe.panel:
        markers = len({*cohort.names} - cohort.covariates)
        recipe = recipe._replace(panel=min(recipe.panel, markers))
    try:
        in_order = cohort.in_order(*cohort.content_order())
        return _experiment(replace(procedure, recipe=recipe), in_order, data)
    except InputError:
        return None


def _covariates_alone(saved_alone: Experiment) -> Experiment | None:
    """Plan the covariates' own experiment.

    It has the same rows and folds as the full model, so that their differences are paired.
    """
    cohort, procedure = saved_alone.cohort, saved_alone.procedure
    if not cohort.covariates:
        return None
    alone = cohort.without({*cohort.names} - cohort.covariates)
    alone = replace(alone, fitting_order=alone.content_order()[1])
    procedure = replace(procedure, recipe=procedure.recipe._replace(panel=None), call=BALANCED)
    return Experiment(procedure, alone, saved_alone.folds)


def _check_reduction(experiment: Experiment) -> None:
    """Refuse a saved reduction for which some fold has too few rows, or which lacks that r."""
    (saved,), cohort = experiment.procedure.contenders, experiment.cohort
    if not saved.is_reduction:
        return
    method, (every, p) = load_method(saved.entry), _training_sizes(experiment)
    components = [principal_components_for(method, x, p, saved.needs_components) for x in every]
    with prefixed(f"--save {saved.name}, in a training fold"), fitting(saved, cohort.classes):
        largest = min(
            largest_dimension(method, counts, p, count)
            for counts, count in zip(every, components, strict=True)
        )
    if (saved.dimensions or 0) > largest:
        raise InputError(
            f"--dimensions {saved.dimensions} is above the limit of {largest} for {saved.name}, "
            f"with {len(cohort.classes)} classes, {counted(p, 'column')}, and as few as "
            f"{np.min(every)} rows of a class to train on"
        )


def _other_panels(balanced: Experiment) -> dict[int, Experiment]:
    cohort, recipe, panels = balanced.cohort, balanced.procedure.recipe, {}
    markers = len(cohort.features) - len(cohort.covariates)
    for size in panel.sizes_around(recipe.panel, markers) if recipe.panel else []:
        other = recipe._replace(panel=size if size < markers else None)
        procedure = replace(balanced.procedure, recipe=other)
        panels[size] = Experiment(procedure, cohort, balanced.folds[:CURVE_REPEATS])
    return panels


def make_plan(as_read: Dataset, columns: Mapping[str, Column], contenders: list[Contender]) -> Plan:
    """Run the checks on the rows in the file's order, and plan what they and the flags ask."""
    order, fitting_order = as_read.cohort.content_order()
    context = Context(columns, as_read.schema, as_read.cohort, as_read.options, order)
    inspections, site, sites = inspect(context), as_read.options.site, as_read.cohort.sites
    if site is None or sites is None:
        batches = batch_names(context)
    else:
        batches = site, np.array([as_read.rows.shown(site, name) for name in sites])
    data = as_read.in_order(order, fitting_order)
    cohort, procedure = data.cohort, _procedure(data, contenders[0])
    try:
        saved_alone = _experiment(procedure, cohort, data)
    except InputError as error:  # a class of one or two rows is often a slip in typing
        slips = (x for x in inspections if x.kind == "similar_labels")
        hints = [" ".join(y.text(math.nan) or ()) for x in slips for y in x.suspicions]
        raise InputError(". ".join([str(error), *hints])) from None
    _check_reduction(saved_alone)
    of_all = replace(saved_alone.procedure, contenders=tuple(contenders))
    contenders = [
        *_with_components_if_needed(replace(saved_alone, procedure=of_all)).procedure.contenders
    ]
    built_in = tuple(contender for contender in contenders if not contender.is_users)
    of_all = replace(saved_alone.procedure, contenders=built_in, describes_fits=True)
    balanced = replace(saved_alone, procedure=replace(saved_alone.procedure, call=BALANCED))

    preparation = unimputed_preparation(cohort, slice(None), procedure.recipe.normalize)
    normalised_values = preparation.normalised(cohort.values)
    column_sets = reliance.sets_that_may_matter(
        cohort, normalised_values, procedure.recipe, saved_alone.folds
    )
    without = [Variant(without=names) for names in reliance.cumulative_names(column_sets)]
    suspected = [x for inspection in inspections for y in inspection.suspicions for x in y.variants]
    by_key = {variant.key: variant for variant in (*without, *suspected)}
    varied = {key: _varied(variant, procedure, as_read) for key, variant in by_key.items()}

    has_sites = cohort.sites is not None
    return Plan(
        data=data,
        normalised_values=normalised_values,
        contenders=contenders,
        inspections=inspections,
        batches=batches and (batches[0], np.asarray(batches[1])[order]),
        main=replace(saved_alone, procedure=of_all),
        variants={variant: varied[variant.key] for variant in suspected},
        without_columns={x: varied[y.key] for x, y in zip(column_sets, without, strict=True)},
        known_sites=_experiment(procedure, replace(cohort, sites=None), data)
        if has_sites
        else None,
        covariates_alone=_covariates_alone(saved_alone),
        panels=_other_panels(balanced),
        shuffles=shuffled_experiments(balanced, data.options.permutations or 0),
    )


def _score_users_rival(rival: Contender, main: Experiment, runner: Runner) -> Predictions | str:
    """Score a user's rival.

    It has tasks of its own, so that it takes nothing with it if its process dies.
    """
    procedure = replace(main.procedure, contenders=(rival,), describes_fits=False)
    experiment = replace(main, procedure=procedure)
    try:
        return run_experiments([experiment], runner)[0][experiment].predictions(rival)
    except WorkerDiedError:
        return "its process died; it may need more memory"


def _live_doubts(plan: Plan, first: PlanResults) -> list[Experiment]:
    """Return those that might yet be reported, to judge by the first repeat of their folds."""
    main = first.predictions(plan.main)
    assert main
    error, live = main.error.value, []

    def error_of(experiment: Experiment | None, leeway: float) -> float | None:
        if (held_out := first.predictions(experiment)) is None:
            return None
        # Where the folds are the same, their luck is shared.
        is_paired = experiment is not None and np.array_equal(
            experiment.folds[0], plan.main.folds[0]
        )
        return held_out.error.value + (error - first_round_error(main)) * is_paired + leeway

    for suspicion in (x for inspection in plan.inspections for x in inspection.suspicions):
        own = [plan.variants[variant] for variant in suspicion.variants]
        if any(suspicion.text(error, *(error_of(x, y) for x in own)) for y in (-LEEWAY, LEEWAY)):
            live += own
    without = [*plan.without_columns.values()]
    errors = [error, *(error_of(x, 0) or 0 if x else main.chance for x in without)]
    steps = range(1, len(errors))
    count = max((i for i in steps if has_risen(errors[i - 1], errors[i] + LEEWAY)), default=0)
    return [x for x in dict.fromkeys([*live, *without[:count]]) if x]


def run_plan(plan: Plan, runner: Runner) -> PlanResults:
    saved = plan.contenders[0]
    saved_alone = replace(plan.main.procedure, contenders=(saved,))
    fit_final = partial(saved_alone.fit_final, plan.data.cohort)
    firsts = {doubt: replace(doubt, folds=doubt.folds[:1]) for doubt in plan.doubts}
    cross_validations, (final,) = run_experiments(
        [*plan.experiments, *firsts.values()], runner, [fit_final]
    )
    cross_validations |= {doubt: cross_validations[first] for doubt, first in firsts.items()}
    main = cross_validations[plan.main]
    for outcome in (main.predictions(saved), final):
        if isinstance(outcome, str):
            raise InputError(f"the {saved.noun} could not be fitted: {outcome}")
    live = _live_doubts(plan, PlanResults(final, cross_validations, {}))
    if rests := {
        doubt: replace(doubt, folds=doubt.folds[1:]) for doubt in live if len(doubt.folds) > 1
    }:
        later, _ = run_experiments([*rests.values()], runner)
        for doubt, rest in rests.items():
            results = cross_validations[doubt].results + later[rest].results
            cross_validations[doubt] = CrossValidation(doubt, results)
    of_models = {
        model: _score_users_rival(model, plan.main, runner)
        if model.is_users
        else main.predictions(model)
        for model in plan.contenders
    }
    return PlanResults(final, cross_validations, of_models)
