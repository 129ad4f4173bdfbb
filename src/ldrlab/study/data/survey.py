"""Look through a table for `add`: which columns are features, and what they need."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ldrlab import limits
from ldrlab.errors import InputError, counted, listed
from ldrlab.parameters import check_class_sizes, split_moments
from ldrlab.preprocessing.detection import with_medians
from ldrlab.tables.column_names import names_subjects
from ldrlab.tables.columns import Column, censored_notes, check_numbers, stack
from ldrlab.tables.features import MOST_MISSING, Feature, feature_of, level_numbers
from ldrlab.tables.labelled import RowError, Table, open_labelled, read_table
from ldrlab.tables.reading import Reading

UNASKED = "not asked for"
GROUPING = "names subjects (--features would keep it)"
KEPT = 50  # features of a wide table, in each training sample


@dataclass(frozen=True)
class Wishes:
    features: Sequence[str]
    exclude: Sequence[str]
    classes: Sequence[str]
    reading: Reading


@dataclass(frozen=True)
class Survey:
    label: str
    counts: dict[str, int]  # rows per class
    features: list[Feature]
    has_gaps: bool
    left_out: list[str]  # what, and why
    notes: list[str]

    @property
    def categories(self) -> dict[str, list[str]]:
        return {feature.name: list(feature.levels) for feature in self.features if feature.levels}

    @property
    def columns(self) -> int:
        """With categories coded."""
        return sum(max(1, len(feature.levels) - 1) for feature in self.features)

    @property
    def keep(self) -> int | None:
        return KEPT if self.columns > limits.FEATURES else None


def _read(file: Path, label: str, wishes: Wishes) -> Table:
    """Text takes far more memory than numbers, so only the columns that need it keep theirs."""

    def read(with_text: Collection[str]) -> Table:
        raw = open_labelled(file, label, wishes.reading, limits.DATA)
        return read_table(raw, label, list(dict.fromkeys(wishes.classes)) or None, {}, with_text)

    table = read(())
    wordy = {name for name, x in table.columns.items() if x.stray or x.is_category}
    wordy |= {name for name, column in table.columns.items() if not column.measured_rows}
    return read(wordy) if wordy else table


def _repeats_subjects(column: Column) -> bool:
    if not (names_subjects(column.name) and (column.stray or column.is_whole)):
        return False
    return bool(2 < level_numbers(column).max() + 1 < column.rows)


def _feature(column: Column, is_asked_for: bool) -> Feature | str:
    """Or why it is none."""
    if not is_asked_for and _repeats_subjects(column):
        return GROUPING
    column.check_readable()
    try:
        verdict = feature_of(column, is_asked_for)
    except InputError as error:
        raise RowError(str(error)) from None
    is_nearly_empty = column.missing_rows > MOST_MISSING * column.rows
    if isinstance(verdict, Feature) and is_nearly_empty and not is_asked_for:
        return f"is missing in over {MOST_MISSING:.0%} of the rows"
    return verdict


def _redundant(columns: list[Column], table: Table) -> dict[str, str]:
    """The measurements that would make a class's covariance singular in every sample."""
    values, m = with_medians(stack(columns, len(table.labels))), len(table.classes)
    _, faults = split_moments(values, table.labels, table.classes, np.full(m, 1 / m))
    return {columns[j].name: fault for j, fault in faults.items()}


def _has_gaps(feature: Feature, column: Column) -> bool:
    return (
        None in feature.levels_in(column)
        if feature.levels
        else not np.isfinite(column.values).all()
    )


def _notes(survey: Survey, reasons: dict[str, str]) -> list[str]:
    notes = []
    if survey.has_gaps:
        notes.append(
            "Missing values are imputed within each training sample, from its other values."
        )
    if survey.categories:
        notes.append(f"Coded the categories of {listed([*survey.categories])} as indicators.")
    if survey.keep:
        notes.append(
            f"A study takes up to {limits.FEATURES} features, so each training sample keeps the "
            f"{survey.keep} of these {survey.columns:,} that part its classes best. `keep` in the "
            "population file sets that number."
        )
    for name in (name for name, reason in reasons.items() if reason == GROUPING):
        notes.append(
            f"Warning: rows that share {name!r} may be of one subject. A study takes rows as "
            "independent, so its errors would be too low; `ldrlab compare` keeps them together."
        )
    return notes


def survey(file: Path, label: str, wishes: Wishes) -> Survey:
    table, asked = _read(file, label, wishes), set(wishes.features)
    unasked = dict.fromkeys(table.unasked(wishes.features, wishes.exclude), UNASKED)
    verdicts = {
        name: unasked.get(name) or _feature(column, name in asked)
        for name, column in table.columns.items()
    }
    features = [feature for feature in verdicts.values() if isinstance(feature, Feature)]
    gappy = {
        feature.name for feature in features if _has_gaps(feature, table.columns[feature.name])
    }
    numeric = [table.columns[feature.name] for feature in features if not feature.levels]
    check_numbers(numeric, table.delimiter, wishes.reading.decimal)
    warnings = filter(None, (column.rising_warning() for column in numeric))
    notes = [*table.notes, *censored_notes(numeric), *(f"Warning: {text}" for text in warnings)]
    counts = np.bincount(table.labels)
    try:
        if 0 < len(numeric) <= limits.FEATURES:
            verdicts |= _redundant(numeric, table)
        else:
            check_class_sizes(counts, table.classes, 3, "training on some and testing on others")
    except InputError as error:
        raise InputError(f"{error}. Choose other --classes") from None
    reasons = {name: why for name, why in verdicts.items() if isinstance(why, str)}
    left_out = [f"column {name!r} {why}" for name, why in reasons.items() if why != UNASKED]
    left_out += [f"{listed([*unasked], 30)} ({UNASKED})"] if unasked else []
    if not (features := [feature for feature in features if feature.name not in reasons]):
        raise InputError(f"has no usable feature: {'; '.join(left_out[:5]) or 'only the label'}")
    if len(left_out) > 12:
        left_out[10:] = [f"{counted(len(left_out) - 10, 'more column')}, for such reasons"]
    rows = dict(zip(table.classes, counts.tolist(), strict=True))
    result = Survey(label, rows, features, bool(gappy - reasons.keys()), left_out, notes)
    notes += _notes(result, reasons)
    return result
