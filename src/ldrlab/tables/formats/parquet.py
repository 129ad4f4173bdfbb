"""Parquet, through pyarrow, which is large and so is an optional dependency."""

from pathlib import Path

import pandas as pd

from ldrlab import limits
from ldrlab.errors import InputError
from ldrlab.tables.formats import frame
from ldrlab.tables.formats._records import Records, expecting
from ldrlab.tables.reading import Reading


def read(file: Path, reading: Reading, most: limits.TableSize) -> list[Records]:
    try:
        from pyarrow.parquet import read_metadata
        from pyarrow.types import is_dictionary
    except ImportError:
        raise InputError("is Parquet, which needs one more package: pip install pyarrow") from None
    with expecting("Parquet file"):
        about = read_metadata(file)
        most.check_values(about.num_rows, about.num_columns - 1)  # one may be pandas's index
        table = pd.read_parquet(file)
        schema = about.schema.to_arrow_schema()
        # pandas restores a categorical column of text, but not one of numbers.
        described = (schema.pandas_metadata or {}).get("columns", [])
        declared = {x["name"] for x in described if x["pandas_type"] == "categorical"}
        declared |= {field.name for field in schema if is_dictionary(field.type)}
        table = table.astype(dict.fromkeys(declared & {*table}, "category"))
        return [frame.records(table, most)]
