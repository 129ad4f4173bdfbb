"""All that the model of `compare` holds, and its predictions for rows that have been read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from ldrlab.analysis.data.cohort import check_not_negative
from ldrlab.analysis.data.new_rows import NewRows
from ldrlab.analysis.models.calls import BALANCED, CallRule
from ldrlab.analysis.models.guards import Guards, Ranges
from ldrlab.analysis.models.overlap import CohortSummary, Fingerprints
from ldrlab.analysis.models.preparation import Preparation
from ldrlab.analysis.models.reduction import ReducedRule
from ldrlab.analysis.options import LIKELIEST
from ldrlab.core.intervals import Interval
from ldrlab.core.linalg import Array
from ldrlab.estimators.base import SCORED_NUMBERS
from ldrlab.estimators.blend import BlendedRule
from ldrlab.estimators.formula import FormulaRule
from ldrlab.estimators.mixture import MixedRule
from ldrlab.tables.imputation import with_low_values
from ldrlab.tables.schema import SITE, Schema

Rule = MixedRule | BlendedRule | FormulaRule | ReducedRule
KINDS = {MixedRule: "mixture", BlendedRule: "blend", FormulaRule: "formula"}
NO_GUARDS = (
    "This model has format 1, which lacks the guards: it cannot say which classes are plausible or "
    "which values are unusual, nor which priors it assumes. Run `ldrlab compare` again to get them."
)


@dataclass(frozen=True)
class Training:
    """What a model knows of the rows that it was fitted to. Format 1 has none of it."""

    label: str
    positive: int | None
    counts: Array
    priors: Array
    cutoffs: Array  # the probability below which each class is ruled out
    ranges: Ranges
    cohorts: Sequence[CohortSummary]  # that of its development, and any that it was updated to
    measures: Mapping[str, Interval]  # in cross-validation; format 2 has the balanced error alone
    # Format 2 lacks these.
    prevalence: float | None = None  # of the positive class, if the user stated it
    rests_on: Sequence[str] = ()
    class_means: Array = field(default_factory=lambda: np.zeros((0, 0)))  # (m, p)
    missing_shares: Array = field(default_factory=lambda: np.zeros(0))  # (p,)
    is_normalised: bool = False  # whether the ranges and the means are of normalised values
    fingerprints: Fingerprints | None = None  # only formats 2 and 3 have them
    # A model that began before format 5 has none of these, and may not be sent.
    subjects: int = 0
    fewest_subjects: int = 0  # in a class of any of its cohorts
    warnings: Sequence[str] = ()  # what its analyses found wrong

    @property
    def updates(self) -> Sequence[CohortSummary]:
        return self.cohorts[1:]


class Recalibration(NamedTuple):
    """Each class's log probability is multiplied by the slope, and its offset is added."""

    slope: float
    offsets: Array

    def __call__(self, logs: Array) -> Array:
        return log_softmax(self.slope * logs + self.offsets, axis=-1)


class Prediction(NamedTuple):
    table: pd.DataFrame  # the columns that `predict` adds
    notes: list[str]  # on what was imputed, and on whole columns


def shares_text(classes: Sequence[str], shares: Array, positive: int | None) -> str:
    """Write a prevalence as, for instance, "7.5% 'late'"."""
    shown = range(len(classes)) if positive is None else [positive]
    return ", ".join(f"{100 * shares[i]:.3g}% {classes[i]!r}" for i in shown)


@dataclass(frozen=True)
class SavedModel:
    classes: list[str]
    schema: Schema  # its features are those that the model needs
    preparation: Preparation
    rule: Rule
    recalibration: Recalibration
    call_rule: CallRule
    training: Training | None

    @property
    def kind(self) -> str:
        return self.rule.method if isinstance(self.rule, ReducedRule) else KINDS[type(self.rule)]

    @property
    def dimensions(self) -> int | None:
        """Return r, if the model is a reduction."""
        return len(self.rule.origin) if isinstance(self.rule, ReducedRule) else None

    @property
    def promises(self) -> Mapping[str, Interval]:
        """Return the measures that a validation may be held to.

        Before format 5 those of several sites were pooled, which no one site can match.
        """
        if not self.training or (self.schema.with_role(SITE) and not self.training.subjects):
            return {}
        return self.training.measures

    def projected(self, values: Array) -> dict[str, Array]:
        """Return a reduction's scores z1, z2, … for coded rows. Any other model has none."""
        if not isinstance(self.rule, ReducedRule):
            return {}
        scores = self.rule.projection(self.preparation.of_new_rows(values))
        return {f"z{j}": column for j, column in enumerate(scores.T, 1)}

    @property
    def prevalence_text(self) -> str:
        """Say in whole sentences which prevalence the probabilities assume."""
        if not (training := self.training):
            return "A model of format 1 does not record which prevalence its probabilities assume."
        shares, counts = (
            shares_text(self.classes, training.priors, training.positive),
            training.cohorts[-1].counts,
        )
        start = f"The probabilities assume a prevalence of {shares}"
        if not np.allclose(training.priors, counts / counts.sum()):
            return f"{start}, which was set by hand. They are risks only where that holds."
        return (
            f"{start}, as in the table that the model was "
            f"{'updated' if training.updates else 'built'} "
            "from. If that was a case-control table, its shares are not a population's, and nor "
            "are these risks."
        )

    @property
    def call_text(self) -> str:
        rule = self.call_rule
        if rule.kind == LIKELIEST:
            return "A row is called its likeliest class."
        if rule.positive is None:
            return (
                "A row is called the class whose probability is the greatest multiple of its "
                "prevalence, which gives the least balanced error."
            )
        why = ", which gives the least balanced error" if rule.kind == BALANCED else ""
        return (
            f"A row is called {self.classes[rule.positive]!r} from a probability of "
            f"{rule.threshold:.3g}{why}."
        )

    def log_probabilities(self, rows: NewRows) -> Array:
        """Return each row's log probabilities, as (N, m)."""
        if normaliser := self.preparation.normaliser:
            names = [rows.names[j] for j in normaliser.columns]
            check_not_negative(rows.values[:, normaliser.columns], names, normaliser.method)
        values = self.preparation.of_new_rows(rows.values)
        pieces = np.array_split(values, 1 + values.size * len(self.classes) // SCORED_NUMBERS)
        return self.recalibration(-np.hstack([*map(self.rule.scores, pieces)]).T / 2)

    def on_training_scale(self, values: Array) -> Array:
        """Return coded values on the scale of the training rows' ranges and means."""
        if self.training and self.training.is_normalised:
            return self.preparation.normalised(values)
        return with_low_values(values, self.preparation.lows)

    def guards(self, rows: NewRows) -> Guards:
        assert self.training
        values = np.where(np.isfinite(rows.values), self.on_training_scale(rows.values), np.nan)
        columns, lacks_scale = set[int](), np.zeros(len(values), dtype=bool)
        if normaliser := self.preparation.normaliser:
            columns = {*normaliser.columns.tolist()} if self.training.is_normalised else columns
            lacks_scale = np.isnan(normaliser.centres_and_scales(rows.values)[1])
        return Guards(rows, self.training.ranges, values, columns, lacks_scale)

    def predict(self, rows: NewRows) -> Prediction:
        probabilities = np.exp(self.log_probabilities(rows))
        classes, chosen, notes = (
            np.array(self.classes, object),
            self.call_rule(probabilities),
            rows.notes(),
        )
        table = pd.DataFrame(probabilities, columns=[f"probability_{name}" for name in classes])
        table.insert(0, "predicted", classes[chosen])
        if training := self.training:
            guards, is_plausible = self.guards(rows), probabilities >= training.cutoffs
            is_plausible[np.arange(len(chosen)), chosen] = True
            is_plausible[guards.is_empty | guards.lacks_scale] = True  # nothing rules a class out
            table["plausible"] = [" or ".join(classes[of_row]) for of_row in is_plausible]
            table["unusual"] = guards.reasons(training.rests_on)
            if text := guards.unit_warning():
                notes.append(f"Warning: {text}")
        return Prediction(table.assign(**self.projected(rows.values)), notes)
