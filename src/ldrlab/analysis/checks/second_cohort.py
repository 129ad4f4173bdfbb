"""The checks of `validate`: is the cohort new, is it like the first, and did the model hold?"""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from ldrlab.analysis.checks._outcome import Caution, Outcome
from ldrlab.analysis.data.dataset import Dataset
from ldrlab.analysis.data.new_rows import NewRows
from ldrlab.analysis.measures.intervals import LEAST_RISE, Interval
from ldrlab.analysis.model import guards
from ldrlab.analysis.model.overlap import Overlap
from ldrlab.analysis.model.saved import SavedModel, Training

LOOKS_FOR = {
    "repeated_rows": "rows with the values of a training row",
    "shortfall": "measures that are clearly worse than in training",
    "other": "a column in another unit, and many unusual rows",
}
MOST_UNUSUAL = 0.15  # of the rows; the limits are set to flag a few in a hundred
MOST_SUSPECTS = 4
# By measure: its name, its ideal value, and the least shortfall that matters.
PROMISES = {
    "sensitivity": ("sensitivity", 1, LEAST_RISE),
    "specificity": ("specificity", 1, LEAST_RISE),
    "auc": ("AUC", 1, LEAST_RISE),
    "balanced_error": ("balanced error", 0, LEAST_RISE),
    "calibration_slope": ("calibration slope", 1, 0.2),
    "calibration_intercept": ("calibration intercept", 0, 0.5),
}


def met_rows(data: Dataset, overlap: Overlap) -> Outcome:
    kind, looks_for, count = "repeated_rows", LOOKS_FOR["repeated_rows"], len(data.rows.numbers)
    if overlap.seen:
        text = (
            f"{overlap.seen:,} of the {count:,} rows were also in training, so the error is too "
            "low, and this is no independent validation. Remove those rows, and run it again."
        )
        return Outcome(kind, looks_for, cautions=[Caution(kind, (), text)])
    if overlap.seen is None:
        obstacle = (
            f"{overlap.matches:,} of the {count:,} rows have the values of a training row, but the "
            "features are so coarse that new rows would too"
        )
        return Outcome(kind, looks_for, obstacle)
    more = f", beyond the {overlap.matches:,} that tie by chance" if overlap.matches else ""
    return Outcome(kind, looks_for + more)


def met_subjects(data: Dataset, model: SavedModel) -> Iterator[Outcome]:
    """Nothing, if training had no subjects to meet again."""
    assert model.training
    kind, looks_for, names = "repeated_rows", "subjects who were in training", data.subject_names
    fingerprints, schema = model.training.fingerprints, model.schema
    if not len(fingerprints.subject_fingerprints):
        if schema.subjects:
            yield Outcome(kind, looks_for, "the model holds no names of subjects")
    elif not names:
        yield Outcome(kind, looks_for, "this table does not name its subjects as training did")
    elif not (is_known := fingerprints.is_known_subject(names)).any():
        yield Outcome(kind, looks_for)
    else:
        known = np.array(names)[is_known].tolist()
        column = schema.subjects.column if schema.subjects else str(schema.id_column)
        text = (
            f"{len({*known}):,} of the {len({*names}):,} subjects, such as {known[0]!r}, were also "
            "in training. The error is then too low, and this is no independent validation: remove "
            f"their rows. If each cohort numbers its own subjects, rename them in {column!r}."
        )
        yield Outcome(kind, looks_for, cautions=[Caution(kind, (column,), text)])


def unlike_rows(rows: NewRows, training: Training) -> Outcome:
    cautions, ranges = [], training.ranges
    if text := guards.unit_warning(rows, ranges):
        names = tuple(rows.names[j] for j in ranges.other_units(rows.values))
        cautions.append(Caution("other", names, text))
    elif len(reasons := [*filter(None, guards.reasons(rows, ranges))]) > MOST_UNUSUAL * len(
        rows.values
    ):
        text = (
            f"{len(reasons):,} of the {len(rows.values):,} rows are unlike the training rows; in "
            f"one, {reasons[0]}. The error may come from that difference. `ldrlab predict` gives "
            "each row's reason."
        )
        cautions.append(Caution("other", (), text))
    return Outcome("other", LOOKS_FOR["other"], cautions=cautions)


def _falls_short(key: str, promised: Interval, observed: Interval) -> bool:
    """Whether it is further from the ideal than promised, by more than both intervals explain."""
    _, ideal, least = PROMISES[key]
    if key == "calibration_slope" and observed.value > ideal:  # cautious risks mislead no one
        return False
    is_low = observed.value < ideal
    # A promise that erred to the other side of the ideal counts as the ideal itself.
    expected = min(promised.value, ideal) if is_low else max(promised.value, ideal)
    margins = (
        (promised.value - promised.low, observed.high - observed.value)
        if is_low
        else (promised.high - promised.value, observed.value - observed.low)
    )
    gap = expected - observed.value if is_low else observed.value - expected
    return gap > max(least, math.hypot(*margins))


def shortfall(
    model: SavedModel,
    data: Dataset,
    measures: Mapping[str, Interval],
    suspects: Mapping[str, str] | None,
) -> Outcome:
    assert model.training
    promised, looks_for = dict(model.training.measures), LOOKS_FOR["shortfall"]
    if data.positive != model.training.positive and "sensitivity" in promised:
        value, low, high = promised["calibration_intercept"]
        promised["calibration_intercept"] = Interval(-value, -high, -low)
        promised["sensitivity"], promised["specificity"] = (
            promised["specificity"],
            promised["sensitivity"],
        )
    if not data.cohort.counts.all():
        return Outcome(
            "shortfall", looks_for, "the cohort lacks a class, so its measures are others"
        )
    short = [
        f"the {name} is {measures[key].text(2)}, "
        f"where cross-validation gave {promised[key].value:.2f}"
        for key, (name, _, _) in PROMISES.items()
        if key in promised and key in measures and _falls_short(key, promised[key], measures[key])
    ]
    if not short:
        known = ", ".join(name for key, (name, _, _) in PROMISES.items() if key in promised)
        return Outcome("shortfall", f"{looks_for} ({known})")
    columns = tuple(suspects or ())[:MOST_SUSPECTS]
    causes = ""
    if suspects is not None:
        seen = "; ".join(suspects[name] for name in columns)
        causes = f" Beside the failures, {seen or 'no one column has moved far or gone missing'}."
    text = (
        f"The model falls short of what was promised: {'; '.join(short)}.{causes} "
        "Do not use it on rows like these as it stands; find what differs, or run "
        "`ldrlab compare` on both cohorts."
    )
    return Outcome("shortfall", looks_for, cautions=[Caution("shortfall", columns, text)])
