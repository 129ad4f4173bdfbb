"""Where a cohort's rows came from, what they are called, and the subgroups that they are in."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ldrlab import limits
from ldrlab.analysis.data.schema import Schema
from ldrlab.analysis.options import Options
from ldrlab.core.linalg import Array
from ldrlab.errors import InputError
from ldrlab.storage.checksum import checksum
from ldrlab.tables.features import Feature, levels_of
from ldrlab.tables.formats import Source
from ldrlab.tables.labelled import Table

NOT_RECORDED = "(missing)"


def _subgroups(table: Table, name: str) -> Array:
    column = table.columns[name]
    if len(levels := levels_of(column)) > limits.LEVELS:
        raise InputError(
            f"--subgroups: column {name!r} has {len(levels):,} values, and the limit is "
            f"{limits.LEVELS}; cut it into ranges in a column of its own"
        )
    return np.array([x or NOT_RECORDED for x in Feature(name, tuple(levels)).levels_in(column)])


class Rows(NamedTuple):
    source: str  # the file's name
    sha256: str | None
    numbers: Array  # as in a spreadsheet
    frame_index: pd.Index | None  # if they came in a data frame
    ids: list[str] | None
    subgroups: dict[str, Array]  # by column, each row's value
    left_out: int  # rows of the file with no label, or of other classes
    censored: int  # values of the features that are beyond a detection limit

    @classmethod
    def of(cls, source: Source, table: Table, schema: Schema, options: Options) -> Self:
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
            {name: _subgroups(table, name) for name in options.subgroups},
            table.unlabelled_rows + sum(table.other_rows.values()),
            sum(columns[f.name].censored_rows for f in schema.features if not f.levels),
        )

    def name(self, i: int) -> str:
        return self.ids[i] if self.ids else str(self.numbers[i])
