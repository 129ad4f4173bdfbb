"""Refuse a table that has a row for each sample and analyte, where a row for each sample is due."""

import re

from ldrlab.analysis.data.schema import Schema
from ldrlab.errors import InputError, flag
from ldrlab.tables.labelled import Table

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
