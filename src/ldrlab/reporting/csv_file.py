"""Write ldrlab's own CSV tables, and read them back. A table of a user's is read by `tables`.

This uses the standard library, so that a job need not import pandas.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ldrlab.reporting.maths import with_dollars
from ldrlab.utils.storage import write_text

Row = dict[str, str]
# Text that a spreadsheet would run gets an apostrophe before it. A plain number is safe.
FORMULA = re.compile(r"(?![-+]?[\d.,]+([eE][-+]?\d+)?\Z)'*[-+=@\t\r]")


def _cell(value: object) -> str:
    if isinstance(value, str):
        value = with_dollars(value)
        return f"'{value}" if FORMULA.match(value) else value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value + 0:.12g}"
    return "" if value is None else str(value)


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in (columns, *rows))
    return text.getvalue()


def write_csv(path: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_text(path, csv_text(columns, rows))


def _unescaped(text: str) -> str:
    """Take away the apostrophe that kept a spreadsheet from running the text."""
    return text[1:] if text[:1] == "'" and FORMULA.match(text) else text


def read_records(path: str | Path) -> Iterator[list[str]]:
    """Yield the header and then each row, as they were before they were written."""
    with Path(path).open(encoding="utf-8", newline="") as file:
        yield from ([*map(_unescaped, record)] for record in csv.reader(file) if record)


def read_csv(path: str | Path) -> list[Row]:
    records = read_records(path)
    header = next(records, [])
    return [dict(zip(header, record, strict=True)) for record in records]


def select(rows: Iterable[Row], **wanted: object) -> list[Row]:
    pairs = [(key, str(value)) for key, value in wanted.items()]
    return [row for row in rows if all(row[key] == value for key, value in pairs)]


def grouped(rows: list[Row], *keys: str) -> dict[Any, list[Row]]:
    """Group rows by the value of one key, or by a tuple of several, in the order that they come."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        values = tuple(row[key] for key in keys)
        groups.setdefault(values if len(keys) > 1 else values[0], []).append(row)
    return groups


def column(rows: Iterable[Row], name: str) -> list[float]:
    return [float(row[name]) for row in rows]
