"""All that an analysis found. Its files, its page and its last lines are pure functions of this."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ldrlab.analysis.checks import Caution, Outcome
from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.data.dataset import Dataset
from ldrlab.analysis.evaluation.contenders import Contender
from ldrlab.analysis.evaluation.procedure import FinalFit
from ldrlab.analysis.evaluation.reliance import Reliance
from ldrlab.analysis.measures.added_value import AddedValue
from ldrlab.analysis.measures.calibration import Risks
from ldrlab.analysis.measures.forecast import Forecast, forecasts
from ldrlab.analysis.measures.intervals import Interval
from ldrlab.analysis.measures.predictions import Predictions
from ldrlab.analysis.measures.sample_size import Size, needed_sizes
from ldrlab.analysis.measures.standings import Standing
from ldrlab.analysis.measures.subgroups import Subgroup, subgroups
from ldrlab.analysis.model.equation import Term, equation
from ldrlab.analysis.model.saved import SavedModel, priors_text
from ldrlab.analysis.options import Options
from ldrlab.core.linalg import Array


def measures_of(data: Dataset, held_out: Predictions) -> dict[str, Interval]:
    """By their keys in summary.json."""
    measures = {"auc": held_out.auc, "brier": held_out.brier}
    if data.positive is None:
        return measures | {"plain_brier": held_out.plain_brier}
    risks = Risks.of(held_out, data.positive, data.prevalence)
    measures |= held_out.diagnostic(data.positive, data.prevalence)
    measures["plain_brier"] = held_out.plain_brier
    return measures | {"calibration_slope": risks.slope, "calibration_intercept": risks.intercept}


@dataclass(frozen=True)
class Findings:
    data: Dataset
    model: SavedModel
    held_out: Predictions
    measures: dict[str, Interval]
    outcomes: list[Outcome]  # of the checks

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
    def priors(self) -> str:
        """In words."""
        if self.model.training is None:
            return "the priors that it was fitted with, which format 1 does not record"
        return priors_text(self.cohort.classes, self.model.training.priors)

    @cached_property
    def risks(self) -> Risks | None:
        positive = self.data.positive
        return None if positive is None else Risks.of(self.held_out, positive, self.data.prevalence)

    @cached_property
    def subgroups(self) -> list[Subgroup]:
        return subgroups(self.held_out, self.data.rows.subgroups, self.data.positive)


@dataclass(frozen=True)
class ComparisonFindings(Findings):
    final: FinalFit
    thresholds: Array  # (repeats, N): that of each row's fold, if there is one
    standings: list[Standing]
    not_run: dict[Contender, str]  # with the reason
    features: pd.DataFrame
    normalised_values: Array
    batches: tuple[str, Array] | None  # a column of sites or batches, and each row's
    rests_on: list[Reliance]
    added_value: AddedValue | None
    panel_errors: dict[int, Interval]  # by the panel's size
    permutation_p: float | None

    @property
    def panel(self) -> list[str]:
        return [self.cohort.names[place] for place in self.final.panel or ()]

    @cached_property
    def equation(self) -> list[Term]:
        return [] if self.final.bootstrap is None else equation(self.model, self.final.bootstrap)

    @cached_property
    def forecast(self) -> list[Forecast]:
        """For the model with no threshold, as the public tables had none."""
        return forecasts(self.standings[0].predictions)

    @cached_property
    def needed_sizes(self) -> list[Size]:
        return needed_sizes(self.held_out)


@dataclass(frozen=True)
class ValidationFindings(Findings):
    shifts: pd.DataFrame | None  # of each feature from the training rows; format 1 has none
    seen_rows: int | None  # that were also in training, if that can be told
