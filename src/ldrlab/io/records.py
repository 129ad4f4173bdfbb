"""A data file's records, as lists of text: from delimited text, a workbook or ARFF."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from ldrlab.errors import InputError, suggestion

END = "\x1e"


@dataclass(frozen=True)
class Reading:
    """What a file cannot say for itself."""

    no_header: bool = False
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None

    @property
    def codec(self) -> str:
        return self.encoding or "utf-8-sig"


@contextmanager
def naming(file: Path) -> Iterator[None]:
    """Start every message about a data file with its name."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{file}: {error}") from error
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(
            f"{file}: is not {getattr(error, 'encoding', 'such').upper()} text; name its encoding "
            "with --encoding, such as cp1252, cp850 or utf-16"
        ) from error
    except csv.Error as error:
        raise InputError(f"{file}: is no table, or a quotation mark is open: {error}") from error


def delimited(file: Path, delimiter: str, reading: Reading) -> Iterator[list[str]]:
    try:
        "".encode(reading.codec)
    except LookupError:
        raise InputError(f"--encoding {reading.encoding!r} is no known encoding") from None
    with file.open(encoding=reading.codec, newline="") as lines:
        first = lines.readline().removeprefix("\ufeff")
        records = csv.reader(
            chain([first], lines, [END]), delimiter=delimiter, skipinitialspace=True
        )
        for row, record in enumerate(records, 1):
            if record == [END]:
                return
            if record and record[-1].endswith(END):
                raise csv.Error(f"row {row}")
            yield record


def workbook(file: Path, reading: Reading) -> tuple[list[list[str]], list[str]]:
    """The sheet's records, and a note if there were others to choose from."""
    import pandas as pd

    try:
        with pd.ExcelFile(file, engine="openpyxl") as book:
            names = [str(name) for name in book.sheet_names]
            if (sheet := reading.sheet or names[0]) not in names:
                raise InputError(f"has no sheet {sheet!r}; {suggestion(sheet, names)}")
            cells = pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False)
    except (InputError, OSError):
        raise
    except Exception as error:  # a damaged workbook fails in any number of ways
        raise InputError(f"is damaged, or no Excel workbook ({error})") from error
    note = f"Read the first of {len(names)} sheets, {sheet!r}; --sheet picks another."
    return [[*map(str, row)] for row in cells.to_numpy()], [note] * (
        len(names) > 1 and not reading.sheet
    )


def arff(file: Path, reading: Reading) -> list[list[str]]:
    from scipy.io.arff import loadarff

    try:
        with file.open(encoding=reading.codec) as lines:
            data, about = loadarff(lines)
    except (UnicodeDecodeError, FileNotFoundError):
        raise
    except Exception as error:
        raise InputError(f"is ARFF that SciPy cannot read ({error!r}); save it as CSV") from error
    rows = ([x.decode() if isinstance(x, bytes) else str(x) for x in row] for row in data.tolist())
    return [about.names(), *rows]
