"""All that the model of `compare` holds, and its predictions for rows that have been read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from ldrlab.analysis.data.cohort import check_not_negative
from ldrlab.analysis.data.new_rows import NewRows
from ldrlab.analysis.data.schema import Schema
from ldrlab.analysis.measures.intervals import Interval
from ldrlab.analysis.model import guards
from ldrlab.analysis.model.overlap import Fingerprints
from ldrlab.analysis.model.preparation import Preparation
from ldrlab.analysis.model.ranges import Ranges
from ldrlab.analysis.model.threshold import Threshold, decide
from ldrlab.blend.model import BlendedRule
from ldrlab.core.linalg import Array
from ldrlab.formula.model import FormulaRule
from ldrlab.mixture.model import MixedRule

Rule = MixedRule | BlendedRule | FormulaRule
KINDS = {MixedRule: "mixture", BlendedRule: "blend", FormulaRule: "formula"}
SCORED_NUMBERS = 2**21  # at a time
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
    fingerprints: Fingerprints
    measures: Mapping[str, Interval]  # in cross-validation; format 2 has the balanced error alone
    # Format 2 lacks these.
    prevalence: float | None = None  # of the positive class, if the user stated it
    rests_on: Sequence[str] = ()
    class_means: Array = field(default_factory=lambda: np.zeros((0, 0)))  # (m, p)
    missing_shares: Array = field(default_factory=lambda: np.zeros(0))  # (p,)


class Prediction(NamedTuple):
    table: pd.DataFrame  # the columns that `predict` adds
    notes: list[str]  # on what was imputed, and on whole columns


def priors_text(classes: Sequence[str], priors: Array) -> str:
    if np.ptp(priors) < 1e-9:
        return "equal priors"
    each = (f"{prior:.3g} for {name}" for name, prior in zip(classes, priors, strict=True))
    return f"priors of {', '.join(each)}"


@dataclass(frozen=True)
class SavedModel:
    classes: list[str]
    schema: Schema  # its features are those that the model needs
    preparation: Preparation
    rule: Rule
    threshold: Threshold | None = None
    training: Training | None = None

    @property
    def kind(self) -> str:
        return KINDS[type(self.rule)]

    def log_probabilities(self, rows: NewRows) -> Array:
        """(N, m)."""
        if normaliser := self.preparation.normaliser:
            names = [rows.names[j] for j in normaliser.columns]
            check_not_negative(rows.values[:, normaliser.columns], names, normaliser.method)
        values = self.preparation.of_new_rows(rows.values)
        pieces = np.array_split(values, 1 + values.size * len(self.classes) // SCORED_NUMBERS)
        return log_softmax(-np.hstack([*map(self.rule.scores, pieces)]).T / 2, axis=1)

    def predict(self, rows: NewRows) -> Prediction:
        probabilities, classes = (
            np.exp(self.log_probabilities(rows)),
            np.array(self.classes, object),
        )
        chosen, notes = decide(probabilities, self.threshold), rows.notes()
        table = pd.DataFrame(probabilities, columns=[f"probability_{name}" for name in classes])
        table.insert(0, "predicted", classes[chosen])
        if training := self.training:
            is_plausible = probabilities >= training.cutoffs
            is_plausible[np.arange(len(chosen)), chosen] = True
            is_plausible[rows.is_empty] = True  # nothing rules a class out
            table["plausible"] = [" or ".join(classes[of_row]) for of_row in is_plausible]
            table["unusual"] = guards.reasons(rows, training.ranges, training.rests_on)
            if text := guards.unit_warning(rows, training.ranges):
                notes.append(f"Warning: {text}")
        return Prediction(table, notes)
