"""The checks of `validate`: is the cohort new, is it like the first, and did the model hold?"""

from collections.abc import Iterator, Mapping

import numpy as np

from ldrlab.analysis.checks._context import Caution, Outcome
from ldrlab.analysis.data.dataset import Dataset
from ldrlab.analysis.metrics.verdicts import FALLS_SHORT, Verdict, judge_fall
from ldrlab.analysis.models.guards import UNTIL_CONVERTED, Guards
from ldrlab.analysis.models.overlap import Fingerprints, Overlap
from ldrlab.analysis.models.saved import SavedModel
from ldrlab.core.intervals import Interval, complement
from ldrlab.tables.schema import Schema
from ldrlab.utils.errors import listed

LOOKS_FOR = {
    "repeated_rows": "rows with the values of a training row",
    "shortfall": "measures that are clearly worse than in training, and risks that are clearly off",
    "other": "a column in another unit, and many unusual rows",
}
NO_PRIVATE_FILES = (
    "the model holds nothing of its training rows, and their private files, rows.csv and "
    "held_out.csv, were not found beside it. If you have them, name their folder with --training"
)
MOST_UNUSUAL = 0.15  # of the rows; the limits are set to flag a few in a hundred
MOST_SUSPECTS = 4
PROMISES = {
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "auc": "AUC",
    "balanced_error": "balanced error",
}


def met_rows(data: Dataset, overlap: Overlap) -> Outcome:
    kind, looks_for, count = "repeated_rows", LOOKS_FOR["repeated_rows"], len(data.rows.numbers)
    if overlap.seen:
        text = (
            f"{overlap.seen:,} of the {count:,} rows were also in training, so the error is too "
            "low, and this is no independent validation."
        )
        advice = "Remove those rows, and run it again."
        return Outcome(kind, looks_for, cautions=[Caution(kind, (), text, advice)])
    if overlap.seen is None:
        obstacle = (
            f"{overlap.matches:,} of the {count:,} rows have the values of a training row, but the "
            "features are so coarse that new rows would too"
        )
        return Outcome(kind, looks_for, obstacle)
    more = f", beyond the {overlap.matches:,} that tie by chance" if overlap.matches else ""
    return Outcome(kind, looks_for + more)


def met_subjects(data: Dataset, schema: Schema, fingerprints: Fingerprints) -> Iterator[Outcome]:
    """Yield nothing if training had no subjects to meet again. The schema is the model's."""
    kind, looks_for, names = (
        "repeated_rows",
        "subjects who were in training",
        data.rows.subject_names,
    )
    if not len(fingerprints.subject_fingerprints):
        if schema.subjects:
            yield Outcome(kind, looks_for, "the training rows' subjects have no names")
    elif not names:
        yield Outcome(kind, looks_for, "this table does not name its subjects as training did")
    elif not (is_known := fingerprints.is_known_subject(names)).any():
        yield Outcome(kind, looks_for)
    else:
        column = schema.subjects.column if schema.subjects else str(schema.id_column)
        text = (
            f"{len({*np.array(names)[is_known]}):,} of the {len({*names}):,} subjects, such as "
            f"that of row {data.rows.numbers[is_known].min()}, were also "
            "in training. The error is then too low, and this is no independent validation."
        )
        advice = (
            "Remove their rows. If each cohort numbers its own subjects, rename them in "
            f"{column!r}."
        )
        yield Outcome(kind, looks_for, cautions=[Caution(kind, (column,), text, advice)])


def unlike_rows(guards: Guards) -> Outcome:
    cautions, names, is_unlike = [], guards.rows.names, guards.unlike_cells()
    count = int((is_unlike.any(axis=1) | guards.is_empty).sum())
    if text := guards.unit_finding():
        columns = tuple(names[j] for j in guards.ranges.other_units(guards.values))
        cautions.append(Caution("other", columns, text, UNTIL_CONVERTED))
    elif count > MOST_UNUSUAL * len(is_unlike):
        times = is_unlike.sum(axis=0)
        commonest = [names[j] for j in np.argsort(-times, kind="stable")[:3] if times[j]]
        where = f"most often in {listed(commonest)}" if commonest else "as they are empty"
        text = (
            f"{count:,} of the {len(is_unlike):,} rows are unlike the training rows, {where}. The "
            "error may come from that difference."
        )
        cautions.append(Caution("other", (), text, "`ldrlab predict` gives each row's reason."))
    return Outcome("other", LOOKS_FOR["other"], cautions=cautions)


def _broken_promises(
    model: SavedModel, data: Dataset, measures: Mapping[str, Interval]
) -> Iterator[str]:
    promised = dict(model.promises)
    if data.positive != model.call_rule.positive and "sensitivity" in promised:
        promised["sensitivity"], promised["specificity"] = (
            promised["specificity"],
            promised["sensitivity"],
        )
    for key in (key for key in PROMISES if key in promised and key in measures):
        pair = promised[key], measures[key]
        if judge_fall(*(map(complement, pair) if key == "balanced_error" else pair)) == FALLS_SHORT:
            yield (
                f"the {PROMISES[key]} is {measures[key].text(2)}, where cross-validation gave "
                f"{promised[key].value:.2f}"
            )


def shortfall(
    model: SavedModel,
    data: Dataset,
    measures: Mapping[str, Interval],
    verdicts: Mapping[str, Verdict],
    suspects: Mapping[str, str] | None,
) -> Outcome:
    looks_for, sentences, advice, columns = LOOKS_FOR["shortfall"], [], [], tuple[str, ...]()
    if not data.cohort.counts.all():
        return Outcome(
            "shortfall", looks_for, "the cohort lacks a class, so its measures are others"
        )
    if broken := list(_broken_promises(model, data, measures)):
        sentences.append(f"The model falls short of what was promised: {'; '.join(broken)}.")
        if suspects is not None:
            columns = tuple(suspects)[:MOST_SUSPECTS]
            seen = "; ".join(suspects[name] for name in columns)
            sentences.append(
                f"Beside the failures, {seen or 'no one column has moved far or gone missing'}."
            )
    if verdicts["risks"].state == FALLS_SHORT:
        sentences.append(
            "The risks are off for rows like these, so do not quote them as they stand."
        )
        if data.population is None and data.positive is not None:
            advice.append("If this cohort was sampled by class, give --prevalence.")
    if not sentences:
        return Outcome("shortfall", looks_for)
    if verdicts["discrimination"].state == FALLS_SHORT:
        advice.append(
            "No recalibration mends that; find what differs, or run `ldrlab compare` on both "
            "cohorts."
        )
    elif not data.options.update:
        advice.append("--update writes a model that is recalibrated to this cohort.")
    caution = Caution("shortfall", columns, " ".join(sentences), " ".join(advice))
    return Outcome("shortfall", looks_for, cautions=[caution])
