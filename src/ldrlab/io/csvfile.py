"""Read a CSV or TSV file into labels and numeric columns. Rows count as in a spreadsheet."""

import csv
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ldrlab.core.linalg import Array
from ldrlab.errors import InputError, suggestion
from ldrlab.io import limits
from ldrlab.io.columns import Column

DELIMITERS = ",;\t|"
CHUNK_CELLS = 300_000


class RowError(InputError):
    """A fault that editing some rows would mend."""


@dataclass(frozen=True)
class Table:
    delimiter: str
    columns: dict[str, Column]  # all but the label and those that select rows
    classes: list[str]
    labels: Array  # each row's place in `classes`
    other_rows: dict[str, int]  # rows of classes that were not asked for


@contextmanager
def naming(file: Path) -> Iterator[None]:
    """Start every message about a data file with its name."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{file}: {error}") from error
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{file}: is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except (pd.errors.ParserError, csv.Error) as error:
        raise InputError(f"{file}: the rows do not match the header: {error}".strip()) from error


def _header(file: Path, label: str) -> tuple[str, int, list[str]]:
    """The delimiter, the header's row and its names. The label tells which delimiter it is."""
    readings = []
    for delimiter in DELIMITERS:
        with file.open(encoding="utf-8-sig", newline="") as lines:
            records = enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1)
            filled = ((row, r) for row, r in records if "".join(r).strip(f"{DELIMITERS} "))
            row, names = next(filled, (0, []))
        readings.append((delimiter, row, [name.strip() for name in names]))
    delimiter, row, names = max(
        readings, key=lambda reading: (label in reading[2], len(reading[2]))
    )
    if not names:
        raise InputError("is empty")
    if label not in names:
        raise InputError(
            f"row {row} must be the header, but it has no column {label!r}; "
            f"{suggestion(label, names)}"
        )
    names = [name or f"column {j}" for j, name in enumerate(names, 1)]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"the header has the column {repeated[0]!r} twice")
    return delimiter, row, names


def _check_size(file: Path, columns: int) -> None:
    if columns > limits.DATA_COLUMNS:
        raise InputError(f"has {columns:,} columns; the limit is {limits.DATA_COLUMNS:,}")
    with file.open("rb") as data:
        pieces = iter(lambda: data.read(2**20), b"")
        rows = sum(piece.count(b"\n") or piece.count(b"\r") for piece in pieces) - 1
    if rows * columns > limits.DATA_VALUES:
        raise InputError(
            f"has {rows:,} rows of {columns} columns; the limit is {limits.DATA_VALUES:,} values"
        )


def _chunks(
    file: Path, delimiter: str, header_row: int, names: list[str]
) -> Iterator[pd.DataFrame]:
    """The rows below the header, as text, indexed by row number; blank ones are left out."""
    with pd.read_csv(
        file,
        sep=delimiter,
        encoding="utf-8-sig",
        header=None,
        names=[*names, ""],  # the spare column catches a row with too many fields
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        chunksize=CHUNK_CELLS // len(names),
    ) as reader:
        for chunk in reader:
            chunk.index += 1
            chunk = chunk[chunk.index > header_row]
            if len(long := chunk.index[chunk.pop("").str.strip() != ""]):
                raise InputError(f"row {long[0]} has more fields than the header's {len(names)}")
            suspects = chunk[chunk[names[0]].str.strip() == ""]
            yield chunk.drop(
                [row for row, *cells in suspects.itertuples() if not "".join(cells).strip()]
            )


def read_table(
    file: Path, label: str, classes: list[str] | None, where: Mapping[str, str]
) -> Table:
    """The rows of `classes` (None: of all, in sorted order) whose `where` columns match."""
    if file.stat().st_size > limits.DATA_FILE_BYTES:
        raise InputError(f"is larger than the limit of {limits.DATA_FILE_BYTES:,} bytes")
    delimiter, header_row, names = _header(file, label)
    _check_size(file, len(names))
    for name in where:
        if name not in names:
            raise InputError(f"has no column {name!r}; {suggestion(name, names)}")
    columns = {name: Column(name) for name in names if name != label and name not in where}
    found: Counter[str] = Counter()
    codes: list[Array] = []
    for chunk in _chunks(file, delimiter, header_row, names):
        for name, wanted in where.items():
            chunk = chunk[chunk[name].str.strip() == wanted]
        labels = chunk[label].str.strip().str.normalize("NFC")  # é is é, however it was typed
        if len(unlabelled := labels.index[labels == ""]):
            raise RowError(f"row {unlabelled[0]} has a missing label in column {label!r}")
        found.update(labels.tolist())
        if classes is None and len(found) > limits.CLASSES:
            raise InputError(
                f"column {label!r} has more than the limit of {limits.CLASSES} classes; "
                "is it the label?"
            )
        places = pd.Index(classes or list(found), dtype=object).get_indexer(pd.Index(labels))
        chunk = chunk[places >= 0]
        codes.append(places[places >= 0].astype(np.int8))
        for name, column in columns.items():
            column.extend(chunk[name].tolist(), chunk.index.to_numpy())
    if not found:
        raise InputError(f"has no rows{f' where {dict(where)}' if where else ' below its header'}")
    for name in classes or []:
        if name not in found:
            raise InputError(f"column {label!r} has no class {name!r}; {suggestion(name, found)}")
    chosen = classes or sorted(found)
    if len(chosen) < 2:
        raise InputError(f"column {label!r} has one class, {chosen[0]!r}; at least two are needed")
    order = np.array([chosen.index(name) for name in classes or found], dtype=np.int8)
    others = {name: rows for name, rows in found.items() if name not in chosen}
    return Table(delimiter, columns, chosen, order[np.concatenate(codes)], others)
