"""Where a cohort's rows came from, what they are called, and the subgroups that they are in."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ldrlab.analysis.options import Options
from ldrlab.core.linalg import Array
from ldrlab.tables.column_names import names_subjects
from ldrlab.tables.columns import Column
from ldrlab.tables.features import levels_of, may_be_named, pooled_category
from ldrlab.tables.formats import Source
from ldrlab.tables.labelled import Table
from ldrlab.tables.schema import Schema
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError
from ldrlab.utils.storage import checksum

NOT_RECORDED = "(missing)"


def _subgroups(table: Table, name: str, groups: Array) -> Array:
    column = table.columns[name]
    if len(levels := levels_of(column)) > limits.LEVELS:
        raise InputError(
            f"--subgroups: column {name!r} has {len(levels):,} values, and the limit is "
            f"{limits.LEVELS}; cut it into ranges in a column of its own"
        )
    return np.array([x or NOT_RECORDED for x in pooled_category(column, groups).levels_in(column)])


def aliases(column: Column, groups: Array, options: Options) -> dict[str, str]:
    """Return what a report calls each level, if it may not name them: the commonest is no. 1."""
    feature = pooled_category(column, groups)
    if may_be_named(feature, column, groups, column.name in options.categories):
        return {}
    sizes = Counter(feature.levels_in(column))
    by_size = sorted(feature.levels, key=lambda level: -sizes[level])
    return {level: f"no. {place}" for place, level in enumerate(by_size, 1)}


def subject_names(schema: Schema, columns: Mapping[str, Column]) -> list[str]:
    """Return the subjects' names.

    A column such as `patient` names subjects even where each has one row.
    """
    if schema.subjects and schema.subjects.column in columns:
        return schema.subjects.names(columns[schema.subjects.column])
    name = schema.id_column or ""
    is_of_subjects = name in columns and names_subjects(name) and name.lower() != "id"
    return columns[name].names if is_of_subjects else []


class Rows(NamedTuple):
    source: str  # the file's name
    sha256: str | None
    numbers: Array  # as in a spreadsheet
    frame_index: pd.Index | None  # if they came in a data frame
    ids: list[str] | None
    subject_names: list[str]  # empty if the table names no subjects
    subgroups: dict[str, Array]  # by column, each row's value
    aliases: dict[str, dict[str, str]]  # of the sites and subgroups, by column
    left_out: int  # rows of the file with no label, or of other classes
    censored: int  # values of the features that are beyond a detection limit

    @classmethod
    def of(
        cls, source: Source, table: Table, schema: Schema, options: Options, groups: Array
    ) -> Self:
        columns, id_column = table.columns, schema.id_column
        if isinstance(source, pd.DataFrame):
            name, sha256 = "The data frame", None
            index = None if options.reading.transpose else source.index[table.row_numbers - 2]
        else:
            name, sha256, index = source.name, checksum(source), None
        return cls(
            name,
            sha256,
            table.row_numbers,
            index,
            columns[id_column].names if id_column in columns else None,
            subject_names(schema, columns),
            {name: _subgroups(table, name, groups) for name in options.subgroups},
            {
                x: aliases(columns[x], groups, options)
                for x in (options.site, *options.subgroups)
                if x
            },
            table.unlabelled_rows + sum(table.other_rows.values()),
            sum(columns[f.name].censored_rows for f in schema.features if not f.levels),
        )

    def in_order(self, rows: Array) -> Self:
        return self._replace(
            numbers=self.numbers[rows],
            frame_index=None if self.frame_index is None else self.frame_index[rows],
            ids=self.ids and [self.ids[i] for i in rows],
            subject_names=self.subject_names and [self.subject_names[i] for i in rows],
            subgroups={name: values[rows] for name, values in self.subgroups.items()},
        )

    def shown(self, column: str | None, level: str) -> str:
        """Return what a report calls a site or a subgroup."""
        return self.aliases[column or ""].get(level, level)

    @property
    def file_order(self) -> Array:
        """Return the order that puts the rows back as they stood in the file."""
        return np.argsort(self.numbers)
