"""Look through a table for `add`: which columns can be used, and what the user should know."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ldrlab.core.parameters import check_class_sizes, split_moments
from ldrlab.tables.columns import Column, censored_notes, check_numbers, stack
from ldrlab.tables.features import (
    Feature,
    MixedColumnError,
    code_notes,
)
from ldrlab.tables.imputation import with_medians
from ldrlab.tables.labelled import RowError, Table, open_labelled, read_table
from ldrlab.tables.reading import TableOptions
from ldrlab.tables.schema import FEATURE, LABEL, decide_schema
from ldrlab.tables.subjects import SubjectRule, may_identify
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, counted, listed

KEPT = 50  # features of a wide table, in each training sample


@dataclass(frozen=True)
class Survey:
    label: str
    counts: dict[str, int]  # rows per class
    features: list[Feature]
    has_gaps: bool
    left_out: list[str]  # what, and why
    notes: list[str]
    missing: tuple[str, ...]  # the codes for a missing value

    @property
    def categories(self) -> dict[str, list[str]]:
        return {feature.name: list(feature.levels) for feature in self.features if feature.levels}

    @property
    def columns(self) -> int:
        """Count the columns, with categories coded."""
        return sum(max(1, len(feature.levels) - 1) for feature in self.features)

    @property
    def keep(self) -> int | None:
        return KEPT if self.columns > limits.DATASET_FEATURES else None


def _read(file: Path, options: TableOptions) -> Table:
    """Read the table.

    Text takes far more memory than numbers, so only the columns that need it keep theirs.
    """

    def read(with_text: Collection[str]) -> Table:
        raw = open_labelled(file, options.label, options.reading, limits.DATA)
        return read_table(raw, options.label, list(options.classes) or None, {}, with_text)

    table = read(())
    wordy = {name for name, x in table.columns.items() if x.stray or x.is_category}
    wordy |= {name for name, column in table.columns.items() if not column.measured_rows}
    wordy |= set(filter(may_identify, table.columns))
    return read(wordy) if wordy else table


def _redundant(columns: list[Column], table: Table) -> dict[str, str]:
    """Return the measurements that would make a class's covariance singular in every sample."""
    values, m = with_medians(stack(columns, len(table.labels))), len(table.classes)
    _, faults = split_moments(values, table.labels, table.classes, np.full(m, 1 / m))
    return {columns[j].name: fault for j, fault in faults.items()}


def _has_gaps(feature: Feature, column: Column) -> bool:
    return (
        None in feature.levels_in(column)
        if feature.levels
        else not np.isfinite(column.values).all()
    )


def _notes(survey: Survey, subjects: SubjectRule | None) -> list[str]:
    notes = []
    if survey.has_gaps:
        notes.append(
            "Missing values are imputed within each training sample, from its other values."
        )
    if survey.categories:
        notes.append(f"Coded the categories of {listed([*survey.categories])} as indicators.")
    if survey.keep:
        notes.append(
            f"A study takes up to {limits.DATASET_FEATURES} columns of a data set, so each "
            f"training sample keeps the {survey.keep} of these {survey.columns:,} that part its "
            "classes best. `keep` in the "
            "population file sets that number."
        )
    if subjects:
        notes.append(
            f"Warning: rows that {subjects.rows_that} may be of one subject. A study takes rows as "
            "independent, so its errors would be too low; `ldrlab compare` keeps them together."
        )
    return notes


def _missing_codes(features: list[Feature], table: Table) -> tuple[str, ...]:
    """Return those that the features have. A population file has one list for all its columns."""
    codes = sorted({code for feature in features for code in feature.missing_codes})
    for feature in features:
        values = table.columns[feature.name].values
        for code in (
            x for x in codes if x not in feature.missing_codes and (values == x).sum() > 1
        ):
            raise InputError(
                f"{code:.0f} seems to mean a missing value in one column, and to be measured in "
                f"{feature.name!r}. Empty the cells where it is a code, or give --missing NA"
            )
    return tuple(f"{code:.0f}" for code in codes)


def survey(file: Path, options: TableOptions) -> Survey:
    """Find the features by the schema, and leave out those that a study could not use."""
    table = _read(file, options)
    try:
        schema = decide_schema(table, options, pools_rare_levels=False)
    except MixedColumnError as error:
        raise RowError(str(error)) from None
    unasked, features = table.unasked(options.features, options.exclude), schema.features
    if codes := _missing_codes(features, table):
        found = survey(file, replace(options, reading=replace(options.reading, missing=codes)))
        found.notes.extend(code_notes(features))
        return found
    reasons = {
        spec.column: spec.reason
        for spec in schema.columns
        if spec.role not in (LABEL, FEATURE) and spec.column not in unasked
    }
    gappy = {
        feature.name for feature in features if _has_gaps(feature, table.columns[feature.name])
    }
    numeric = [table.columns[feature.name] for feature in features if not feature.levels]
    check_numbers(numeric, table.delimiter, options.reading.decimal)
    warnings = map(" ".join, filter(None, (column.rising_warning() for column in numeric)))
    notes = [*table.notes, *censored_notes(numeric), *(f"Warning: {text}" for text in warnings)]
    counts = np.bincount(table.labels)
    try:
        if 0 < len(numeric) <= limits.DATASET_FEATURES:
            reasons |= _redundant(numeric, table)
        else:
            check_class_sizes(counts, table.classes, 3, "training on some and testing on others")
    except InputError as error:
        raise InputError(f"{error}. Choose other --classes") from None
    left_out = [f"column {name!r} {why}" for name, why in reasons.items()]
    left_out += [f"{listed([*unasked], 30)} (not asked for)"] if unasked else []
    if not (features := [feature for feature in features if feature.name not in reasons]):
        raise InputError(f"has no usable feature: {'; '.join(left_out[:5]) or 'only the label'}")
    if len(left_out) > 12:
        left_out[10:] = [f"{counted(len(left_out) - 10, 'more column')}, for such reasons"]
    rows = dict(zip(table.classes, counts.tolist(), strict=True))
    result = Survey(
        options.label,
        rows,
        features,
        bool(gappy - reasons.keys()),
        left_out,
        notes,
        options.reading.missing,
    )
    notes += _notes(result, schema.subjects)
    return result
