"""Summarise the experiments into findings. Every file, page and line is a function of these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from ldrlab.analysis.checks import Caution, Outcome, of_results
from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.data.dataset import Dataset
from ldrlab.analysis.evaluation import experiments, reductions
from ldrlab.analysis.evaluation.plan import Plan, PlanResults
from ldrlab.analysis.evaluation.reliance import Reliance, count_that_matter
from ldrlab.analysis.evaluation.update import Update
from ldrlab.analysis.metrics.calibration import Risks, headline_measures, risks_by_class
from ldrlab.analysis.metrics.differences import AddedValue, Standing, markers_p_value, standings
from ldrlab.analysis.metrics.markers import importance_table, marker_table
from ldrlab.analysis.metrics.more_rows import Size, needed_sizes
from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.analysis.metrics.strata import (
    Site,
    SiteSpread,
    Subgroup,
    measures_by_site,
    site_spreads,
    subgroups,
)
from ldrlab.analysis.metrics.verdicts import Verdict, discrimination_verdict, risks_verdict
from ldrlab.analysis.models.calls import BALANCED, plausible_cutoffs
from ldrlab.analysis.models.classifier import kept_summary
from ldrlab.analysis.models.contenders import Contender
from ldrlab.analysis.models.equation import LEVEL, LOG, VALUE, Term, equation
from ldrlab.analysis.models.guards import Ranges
from ldrlab.analysis.models.procedure import FinalFit
from ldrlab.analysis.models.reduction import PLANE, ReducedRule
from ldrlab.analysis.models.saved import Recalibration, SavedModel, Training
from ldrlab.analysis.models.training_set import prepare
from ldrlab.analysis.options import Options
from ldrlab.core.disclosure import FEWEST_SUBJECTS, is_describable, is_rare, subject_count
from ldrlab.core.intervals import Interval
from ldrlab.core.linalg import Array
from ldrlab.core.moments import row_moments
from ldrlab.core.rows import class_means
from ldrlab.core.rule import fit_rule, scores
from ldrlab.estimators.formula import FormulaRule
from ldrlab.reduction.components import WIDE, Components
from ldrlab.tables.features import owners
from ldrlab.tables.preprocessing import with_low_values, with_medians
from ldrlab.utils.errors import InputError

# All that an analysis found. Its files, its page and its last lines are pure functions of this.


@dataclass(frozen=True)
class Findings:
    data: Dataset
    model: SavedModel
    held_out: Predictions
    measures: dict[str, Interval]
    outcomes: list[Outcome]  # of the checks
    verdicts: dict[
        str, Verdict
    ]  # on "discrimination" and "risks", for a cohort or site that is new

    @property
    def cohort(self) -> Cohort:
        return self.data.cohort

    @property
    def options(self) -> Options:
        return self.data.options

    @property
    def cautions(self) -> list[Caution]:
        return [caution for outcome in self.outcomes for caution in outcome.cautions]

    @property
    def new_model(self) -> SavedModel | None:
        """Return the model that this run hands over, if any."""
        return None

    @cached_property
    def equation(self) -> list[Term]:
        """Return the terms of that model, if it is a formula."""
        model = self.new_model
        bootstrap = self.final.bootstrap if isinstance(self, ComparisonFindings) else None
        return equation(model, bootstrap) if model and model.kind == "formula" else []

    @cached_property
    def may_draw_rows(self) -> bool:
        """Say whether the model's scores combine enough columns for each row's to be shown."""
        features = self.model.schema.features
        used = {features[place].name for place in owners(features)[self.model.preparation.sources]}
        return self.cohort.combines_enough(self.cohort.columns_of(used))

    @cached_property
    def risks(self) -> dict[str, Risks]:
        data = self.data
        return risks_by_class(self.held_out, self.cohort.classes, data.positive, data.population)

    @cached_property
    def sites(self) -> list[Site]:
        return measures_by_site(self.held_out, self.data.positive, self.data.population)

    @cached_property
    def site_spreads(self) -> dict[str, SiteSpread]:
        risks = None if self.data.positive is None else next(iter(self.risks.values()))
        return site_spreads(self.held_out, risks)

    @property
    def headlines(self) -> dict[str, Interval]:
        return {"balanced_error": self.held_out.error, **self.measures}

    @property
    def cuts(self) -> Array:
        """Return the cuts by which each row was called, as (repeats, N, m)."""
        return np.broadcast_to(self.model.call_rule.cuts, self.held_out.scores.shape)

    @property
    def fold_thresholds(self) -> tuple[float, float] | None:
        """Return the range of those that rows were called by, unless all had the model's own."""
        rule = self.model.call_rule
        if rule.positive is None or (self.cuts == rule.cuts).all():
            return None
        return float(self.cuts[..., rule.positive].min()), float(
            self.cuts[..., rule.positive].max()
        )

    @property
    def confidences(self) -> Array:
        """Return the mean probabilities (N, m), moved so that the called class is the likeliest."""
        multiples = self.held_out.probabilities / np.maximum(self.cuts.mean(axis=0), 1e-300)
        return multiples / multiples.sum(axis=1, keepdims=True)

    @cached_property
    def subgroups(self) -> list[Subgroup]:
        """Return the subgroups as the report and the summary give them."""
        rows = self.data.rows
        each = subgroups(self.held_out, rows.subgroups, self.data.positive, to_send=True)
        return [x._replace(value=rows.shown(x.column, x.value)) for x in each]

    @cached_property
    def shown_sites(self) -> list[Site]:
        """Return the sites as the report gives them."""
        shown = partial(self.data.rows.shown, self.options.site)
        return [x._replace(name=shown(x.name)) for x in self.sites if x.subjects >= FEWEST_SUBJECTS]


@dataclass(frozen=True)
class ComparisonFindings(Findings):
    final: FinalFit
    fold_cuts: Array  # (repeats, N, m): those of each row's fold
    fold_priors: Array  # the same
    known_sites: Predictions | None  # for new rows of the sites that were trained on
    standings: list[Standing]
    not_run: dict[Contender, str]  # with the reason
    features: pd.DataFrame
    normalised_values: Array
    batches: tuple[str, Array] | None  # a column of sites or batches, and each row's
    rests_on: list[Reliance]
    added_value: AddedValue | None
    panel_errors: dict[int, Interval]  # by the panel's size
    permutation_p: float | None
    plane: Array | None  # (N, 1 or 2): each row, on the directions of a fold that never saw it
    dimensions: dict[Contender, int]  # each reduction's r
    errors_by_dimension: dict[str, Array]  # of each reduction, if the saved model is one

    @property
    def cuts(self) -> Array:
        return self.fold_cuts

    @property
    def panel(self) -> list[str]:
        return [self.cohort.names[place] for place in self.final.panel or ()]

    @property
    def new_model(self) -> SavedModel:
        return self.model

    @property
    def rare_features(self) -> list[str]:
        """Return those that a saved formula was given, and has no term of."""
        kept = {term.feature for term in self.equation if term.transform in (VALUE, LOG, LEVEL)}
        given = {*self.panel, *self.cohort.covariates} if self.panel else {*self.cohort.names}
        left_out = given - kept if self.equation else set()
        return [name for name in self.cohort.names if name in left_out]

    @property
    def is_wide(self) -> bool:
        """Say whether there are so many columns that every reduction starts from components."""
        return len(self.final.preparation.sources) > WIDE

    @cached_property
    def first_components(self) -> tuple[Array, Array]:
        """Return the rows on the first two standardized components, and their variance shares."""
        # The only subject who has some value would stand out from the rest.
        is_rare_column = is_rare(self.cohort.values, self.cohort.groups)
        rows = Components.fit(
            np.where(is_rare_column, 0, with_medians(self.normalised_values))
        ).axes.scores
        rows = np.column_stack([rows, np.zeros(len(rows))])
        return rows[:, :2], rows[:, :2].var(axis=0) / max(rows.var(axis=0).sum(), 1e-300)

    @cached_property
    def projected(self) -> dict[str, Array]:
        """Return a saved reduction's scores for the rows that it was fitted to."""
        return self.model.projected(self.cohort.values[:, self.final.preparation.needed_columns])

    @cached_property
    def separability(self) -> dict[str, reductions.Scatter]:
        """Measure the rows before a saved reduction, after it, and in its held-out picture."""
        labels, scores = self.cohort.labels, np.column_stack([*self.projected.values()])
        return {
            "before": reductions.Scatter.of(self.final.classifier.inputs, np.sort(labels)),
            "after": reductions.Scatter.of(scores, labels),
            "held_out": reductions.Scatter.of(np.asarray(self.plane), labels),
        }

    @cached_property
    def plane_error(self) -> float | None:
        """Return the balanced error of the picture's own boundaries on its held-out points."""
        if self.plane is None:
            return None
        wrong = self.leads_in_plane(self.plane).argmax(axis=0) != self.cohort.labels
        return float(self.held_out.units.balanced_weights @ wrong)

    @property
    def shows_saved_rule(self) -> bool:
        """Say whether the picture has all the dimensions of the saved model."""
        return 0 < (self.model.dimensions or 0) <= PLANE

    def leads_in_plane(self, points: Array) -> Array:
        """Return scores (m, N) for points of the picture. The greatest is the call."""
        if isinstance(saved := self.model.rule, ReducedRule) and self.shows_saved_rule:
            cuts = np.maximum(self.model.call_rule.cuts, 1e-300)
            return -saved.scores_of_points(points) / 2 - np.log(cuts)[:, None]
        m = len(self.cohort.classes)
        moments = row_moments(np.asarray(self.final.plane), self.cohort.labels, np.full(m, 1 / m))
        return -scores(fit_rule(moments), points)[0]

    @cached_property
    def needed_sizes(self) -> list[Size]:
        return needed_sizes(self.held_out)


@dataclass(frozen=True)
class ValidationFindings(Findings):
    shifts: pd.DataFrame | None  # of each feature from the training rows; format 1 has none
    seen_rows: int | None  # that were also in training, if that can be told
    update: Update | None

    @property
    def new_model(self) -> SavedModel | None:
        return self.update.model if self.update else None


# Put the saved model together, from the fit to all rows and its procedure's held-out scores.


def _class_means(values: Array, cohort: Cohort) -> Array:
    """Return the means (m, p). If one class's is withheld, the others' would give it away."""
    shares = class_means(~np.isnan(values), cohort.labels)
    is_kept = cohort.is_describable_by_class(values).all(axis=0)
    return class_means(np.nan_to_num(values), cohort.labels) / np.where(is_kept, shares, np.nan)


def assemble(
    data: Dataset,
    final: FinalFit,
    held_out: Predictions,
    measures: Mapping[str, Interval],
    rests_on: Sequence[str],
    outcomes: Sequence[Outcome],
) -> SavedModel:
    cohort, needed, rule = data.cohort, final.preparation.needed_columns, final.classifier.rule_
    preparation, given = final.preparation.of_needed_columns(), cohort.values[:, needed]
    values = preparation.normalised(given)
    ranges, means = Ranges.of(values, cohort.groups), _class_means(values, cohort)
    if isinstance(rule, FormulaRule):  # which may be sent, with columns that only normalise a row
        is_withheld = ~is_describable(given, cohort.groups) & is_rare(given, cohort.groups)
        ranges, means = ranges.withholding(is_withheld), np.where(is_withheld, np.nan, means)
    training = Training(
        label=data.options.label,
        positive=data.positive,
        counts=cohort.counts,
        priors=cohort.priors,
        cutoffs=plausible_cutoffs(held_out.scores, cohort.labels, cohort.groups),
        ranges=ranges,
        cohorts=[kept_summary(with_low_values(given, preparation.lows), cohort)],
        measures={"balanced_error": held_out.error, **measures},
        prevalence=None if isinstance(data.options.priors, str) else data.prevalence,
        rests_on=list(rests_on),
        class_means=means,
        missing_shares=np.isnan(given).mean(axis=0),
        is_normalised=preparation.normaliser is not None,
        subjects=subject_count(cohort.groups),
        fewest_subjects=int(cohort.subject_counts.min()),
        warnings=[caution.finding for outcome in outcomes for caution in outcome.cautions],
    )
    features = [cohort.features[place] for place in np.unique(cohort.owners[needed])]
    schema = replace(data.schema, features=features)
    unchanged = Recalibration(1.0, np.zeros(len(cohort.classes)))
    return SavedModel(
        cohort.classes, schema, preparation, rule, unchanged, final.call_rule, training
    )


# From the results of a comparison's experiments to its findings.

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
    errors = [experiments.first_round_error(x) if x else 0 for x in shuffles]
    return experiments.p_value(experiments.first_round_error(balanced), errors)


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
