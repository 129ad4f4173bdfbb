"""Put the saved model together, from the fit to all rows and what cross-validation found."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ldrlab.analysis.checks import Outcome
from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.data.dataset import Dataset
from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.analysis.models.cutoffs import plausible_cutoffs
from ldrlab.analysis.models.guards import Ranges
from ldrlab.analysis.models.private_rows import kept_summary
from ldrlab.analysis.models.procedure import FinalFit
from ldrlab.analysis.models.saved import Recalibration, SavedModel, Training
from ldrlab.core.class_weights import class_means
from ldrlab.core.disclosure import is_describable, is_rare, subject_count
from ldrlab.core.intervals import Interval
from ldrlab.core.linalg import Array
from ldrlab.estimators.formula import FormulaRule
from ldrlab.tables.imputation import with_low_values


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
