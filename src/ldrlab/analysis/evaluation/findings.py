"""All that an analysis found. Its files, its page and its last lines are pure functions of this."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from ldrlab.analysis.checks import Caution, Outcome
from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.data.dataset import Dataset
from ldrlab.analysis.evaluation import reductions
from ldrlab.analysis.evaluation.reliance import Reliance
from ldrlab.analysis.evaluation.update import Update
from ldrlab.analysis.metrics.added_value import AddedValue
from ldrlab.analysis.metrics.calibration import Risks, risks_by_class
from ldrlab.analysis.metrics.more_rows import Size, needed_sizes
from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.analysis.metrics.rivals import Standing
from ldrlab.analysis.metrics.strata import (
    Site,
    SiteSpread,
    Subgroup,
    measures_by_site,
    site_spreads,
    subgroups,
)
from ldrlab.analysis.metrics.verdicts import Verdict
from ldrlab.analysis.models.contenders import Contender
from ldrlab.analysis.models.equation import LEVEL, LOG, VALUE, Term, equation
from ldrlab.analysis.models.procedure import FinalFit
from ldrlab.analysis.models.reduction import PLANE, ReducedRule
from ldrlab.analysis.models.saved import SavedModel
from ldrlab.analysis.options import Options
from ldrlab.core.disclosure import FEWEST_SUBJECTS, is_rare
from ldrlab.core.intervals import Interval
from ldrlab.core.linalg import Array
from ldrlab.core.moments import row_moments
from ldrlab.core.rule import fit_rule, scores
from ldrlab.reduction.components import WIDE, Components
from ldrlab.tables.features import owners
from ldrlab.tables.imputation import with_medians


@dataclass(frozen=True)
class Findings:
    data: Dataset
    model: SavedModel
    held_out: Predictions
    measures: dict[str, Interval]
    outcomes: list[Outcome]  # of the checks
    verdicts: dict[str, Verdict]  # on "discrimination" and "risks", at a new cohort or site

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
        thresholds = self.cuts[..., rule.positive]
        return float(thresholds.min()), float(thresholds.max())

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
