"""Read a labelled table for an analysis: its cohort, its positive class, and its rows' names."""

import re
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

import pandas as pd

from ldrlab.analysis.data.cohort import Cohort, coding_notes, make_cohort
from ldrlab.analysis.data.folds import can_be_split
from ldrlab.analysis.data.positive_class import positive_class
from ldrlab.analysis.data.row_names import Rows
from ldrlab.analysis.options import SHARES, Options
from ldrlab.core.linalg import Array
from ldrlab.reduction.methods import is_number
from ldrlab.tables.columns import Column
from ldrlab.tables.formats import Source
from ldrlab.tables.labelled import Table, open_labelled, read_table
from ldrlab.tables.normalisation import NORMALISATION_DESCRIPTIONS
from ldrlab.tables.schema import Schema, decide_schema, readable_columns
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, flag

# What tidyr, pandas and instruments call the two columns. Visits of a patient have the same form.
KEY_NAME = re.compile(
    r"(?i)(analyte|variable|feature|key|gene|probe|metabolite|protein|compound|(bio)?marker"
    r"|parameter|measure)([ _.]?(name|id))?"
)
VALUE_NAME = re.compile(r"(?i)values?")


def check_not_long(table: Table, schema: Schema) -> None:
    measured = [feature.name for feature in schema.features if not feature.levels]
    values = [name for name in measured if VALUE_NAME.fullmatch(name)] or measured
    if len(values) != 1:
        return
    others = [column for name, column in table.columns.items() if name != values[0]]
    for key in (column for column in others if column.stray):
        if not (KEY_NAME.fullmatch(key.name) or VALUE_NAME.fullmatch(values[0])):
            continue
        for sample in others:
            samples, keys = len(set(sample.names)), len(set(key.names))
            pairs = len({*zip(sample.names, key.names, strict=True)})
            has_one_class = len({*zip(sample.names, table.labels, strict=True)}) == samples
            if has_one_class and max(samples, keys) < pairs == key.rows > samples * keys / 2:
                raise InputError(
                    f"is in long form, with a row for each {sample.name!r} and {key.name!r}. "
                    f"Pivot it to a row for each {sample.name!r} and a column for each "
                    f"{key.name!r}. If the rows are meant as they stand, give "
                    f"{flag('group', sample.name)}"
                )


@dataclass(frozen=True)
class Dataset:
    options: Options
    schema: Schema
    cohort: Cohort
    rows: Rows
    positive: int | None
    prevalence: float | None  # of the positive class, at which predictive values are given
    # Each class's share of the population that the rows are weighted to; None if all count alike.
    population: Array | None
    notes: list[str]  # on what was done to the file

    def in_order(self, rows: Array, columns: Array) -> Self:
        return replace(
            self, cohort=self.cohort.in_order(rows, columns), rows=self.rows.in_order(rows)
        )


def _check_options(options: Options, cohort: Cohort) -> None:
    if len(cohort.classes) > 2 and (options.sensitivity or is_number(options.threshold)):
        raise InputError(
            f"--{'sensitivity' if options.sensitivity else 'threshold P'} needs two classes, and "
            f"there are {len(cohort.classes)}; --classes picks two"
        )
    if (options.panel or 0) > (markers := len(cohort.features) - len(cohort.covariates)):
        raise InputError(f"--panel {options.panel} is more than its {markers} features")


def _option_notes(options: Options, cohort: Cohort, positive: int | None) -> list[str]:
    notes = []
    if options.group is not None:
        groups = cohort.groups.max() + 1
        notes.append(f"Rows with the same {options.group!r} stay together: {groups:,} groups.")
    if cohort.sites is not None:
        notes.append(
            f"Each value of {options.site!r} is held out whole: {len({*cohort.sites}):,} sites."
        )
    if options.normalize:
        notes.append(
            f"Normalised {len(cohort.measurements):,} measurements: each row is "
            f"{NORMALISATION_DESCRIPTIONS[options.normalize]}. The model needs all of them, even "
            "with a panel."
        )
    if positive is not None and options.positive is None:
        notes.append(f"The positive class is {cohort.classes[positive]!r}; --positive changes it.")
    return notes


def as_source(table: object) -> Source:
    if isinstance(table, pd.DataFrame):
        return table
    if not isinstance(table, str | PathLike):
        raise InputError(f"the table must be a data frame or a path, not {type(table).__name__}")
    return Path(table)


def source_name(source: Source) -> str:
    return "the data frame" if isinstance(source, pd.DataFrame) else str(source)


def read_dataset(source: Source, options: Options) -> tuple[Dataset, dict[str, Column]]:
    """Read a table for `compare`, and return it with the columns that a check may read."""
    raw = open_labelled(
        source,
        options.label,
        options.reading,
        limits.COMPARED,
        options.group,
        may_have=options.named_columns,
    )
    table = read_table(raw, options.label, list(options.classes) or None, {}, keep_text=True)
    schema = decide_schema(table, options, can_be_split)
    if options.group is None and not options.independent:
        check_not_long(table, schema)
    cohort = make_cohort(table, schema, options)
    _check_options(options, cohort)
    positive = positive_class(cohort.classes, options.positive, table.class_codes, cohort.counts)
    notes = [*table.notes, *schema.notes(), *coding_notes(table, cohort)]
    are_shares = isinstance(options.priors, str) and options.priors == SHARES
    return Dataset(
        options,
        schema,
        cohort,
        Rows.of(source, table, schema, options, cohort.groups),
        positive,
        None if positive is None else float(cohort.priors[positive]),
        None if are_shares else cohort.priors,
        [*notes, *_option_notes(options, cohort, positive)],
    ), readable_columns(table, options)
