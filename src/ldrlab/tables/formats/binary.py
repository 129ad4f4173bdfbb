"""Read data frames, and the files of Parquet, SPSS, Stata and SAS."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ldrlab.tables.formats.records import Records, expecting
from ldrlab.tables.numbers import NUMBER
from ldrlab.tables.reading import Reading
from ldrlab.tables.spelling import spelt
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, listed

VALUES_AT_A_TIME = 1_000_000


def _texts(column: pd.Series) -> list[str]:
    # As NumPy's scalars, single precision keeps its short digits: 1.1 and not 1.100000023.
    return [*map(spelt, column.to_numpy() if column.dtype == "float32" else column.tolist())]


def read_frame(frame: pd.DataFrame, most: limits.TableSize) -> Records:
    """Read a data frame.

    An index of names becomes a column, because it may say which rows belong together.
    """
    index_names = frozenset[str]()
    if any(frame.index.names) or not pd.api.types.is_numeric_dtype(frame.index):
        levels = {name or "row names": i for i, name in enumerate(frame.index.names)}
        index = {n: frame.index.get_level_values(i) for n, i in levels.items() if n not in frame}
        frame = pd.concat([pd.DataFrame(index), frame.reset_index(drop=True)], axis=1)
        index_names = frozenset(map(str, index))
    most.check_values(*frame.shape)
    names = [spelt(name).strip() for name in frame.columns]

    def read() -> Iterator[list[str]]:
        yield names
        step = max(1, VALUES_AT_A_TIME // max(1, len(names)))
        for start in range(0, len(frame), step):
            rows = frame.iloc[start : start + step]
            columns = (_texts(column) for _, column in rows.items())
            yield from map(list, zip(*columns, strict=True))

    categories = {
        name: frozenset(map(spelt, kind.categories))
        for name, kind in zip(names, frame.dtypes, strict=True)
        if isinstance(kind, pd.CategoricalDtype)
    }
    return Records(
        read, len(frame) + 1, is_typed=True, categories=categories, annotations=index_names
    )


def read_parquet(file: Path, reading: Reading, most: limits.TableSize) -> list[Records]:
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
        return [read_frame(table, most)]


# By suffix: the program, and pyreadstat's function.
STATISTICAL_READERS = {
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".dta": ("Stata", "read_dta"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
}
_GAP = (
    r"((system|user)[ -]?)?missing( (values?|data))?|unknown|(refus(ed|al)|declined)( to answer)?"
    r"|n/?a|d/?k|skip(ped)?|(do|does) ?n.?t know"
    r"|no (answer|response|data|result|sample|information)"
    r"|not (known|applicable|available|answered|asked|done|measured|recorded|reported|tested"
    r"|stated|assessed|ascertained|collected|performed)|inapplicable"
)
# A label that says nothing but that its code is missing. "No missing teeth" says more.
SAYS_MISSING = re.compile(rf"(?i)[\W\d]*(({_GAP})(\W+(or )?|$))+")


def _is_category(codes: set[str], labels: dict[str, str], measure: str | None) -> bool:
    """Tell a category by SPSS's level of measurement.

    Without one, or on an ordinal scale, by the labels.
    """
    if measure == "scale":
        return False
    is_labelled = bool(labels) and codes <= labels.keys()
    if measure == "nominal":  # which some programs write for every column
        is_code = len(codes) <= limits.LEVELS and not any("." in code for code in codes)
        return is_labelled or is_code
    return is_labelled


def read_statistical(file: Path, reading: Reading, most: limits.TableSize) -> list[Records]:
    import pyreadstat

    program, function = STATISTICAL_READERS[file.suffix.lower()]
    reader = getattr(pyreadstat, function)
    with expecting(f"{program} file"):
        _, about = reader(str(file), metadataonly=True, encoding=reading.encoding)
        columns = about.number_columns or 1
        most.check_values(about.number_rows or 0, columns)
        # Not every file states its rows. Missing codes become NaN.
        row_limit = most.values // columns + 1
        table, about = reader(str(file), encoding=reading.encoding, row_limit=row_limit)
    categories, codes_by_label, gappy = {}, {}, []
    for name, kind in about.readstat_variable_types.items():
        if kind == "float":
            table[name] = table[name].astype(np.float32)
        labels = {spelt(k): v.strip() for k, v in about.variable_value_labels.get(name, {}).items()}
        measure = about.variable_measure.get(name)
        if not labels and measure != "nominal":
            continue
        codes = [*map(spelt, table[name].to_numpy())]
        gaps = {code: label for code, label in labels.items() if SAYS_MISSING.fullmatch(label)}
        if _is_category({*codes} - {"", *reading.missing}, labels, measure):
            categories[name] = frozenset(labels.values())
        else:  # a label may stand for a number only if it leads back to it
            times = Counter(labels.values())
            labels = {k: v for k, v in labels.items() if times[v] == 1 and not NUMBER.fullmatch(v)}
            labels |= gaps
            if gaps.keys() & {*codes}:
                gappy.append(name)
        table[name] = pd.Series([labels.get(code, code) for code in codes], dtype=object)
        codes_by_label[name] = {
            label: "" if code in gaps else code for code, label in labels.items() if label
        }
    note = f"In {listed(gappy)}, a code whose label says that it is missing is taken as missing."
    records = read_frame(table, most)
    return [
        replace(
            records, categories=categories, codes=codes_by_label, notes=(note,) if gappy else ()
        )
    ]
