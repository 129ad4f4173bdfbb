"""Turn a column of text into numbers, remembering what was wrong with it."""

import re
from dataclasses import dataclass, field
from unicodedata import normalize

import numpy as np
import pandas as pd

from ldrlab.core.linalg import Array
from ldrlab.errors import Caution, InputError
from ldrlab.io import limits

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", ".", "-"}
MARKED = {mark: re.compile(rf"^.*{re.escape(mark)}.*$", re.M) for mark in ".,"}
# In 1,234 or 1.234 the mark could separate thousands; in any other number it cannot.
SURELY_DECIMAL = re.compile(r"^(?!\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*$).*[.,]", re.M)
DRESSED_NUMBER = re.compile(r"[-−+$€£(]{0,2}\s?\d[\d.,'\s]*[%$€£)]?")
ID_NAME = re.compile(r"(?i:(.*[_ .-])?(id|index)|(id)[_ .-].*)|.*[a-z](ID|Id)")
ROW_NAMES = "row names"
ROW_NAME_HEADERS = re.compile(r"(?i)row[ ._]?(names?|labels?)|column 1|unnamed: 0|\.\.\.1")


@dataclass
class Column:
    name: str
    texts: list[str] | None = None  # the cells, if they are to be kept
    chunks: list[Array] = field(default_factory=list)  # NaN where a cell is no number
    fault: str | None = None  # about the first cell that is no finite number
    stray: str | None = None  # about the first of those that is not a missing value
    faulty_rows: int = 0
    stray_rows: int = 0
    word: str | None = None  # the first cell that is text
    has_numbers: bool = False
    marks: dict[str, str] = field(default_factory=dict)  # decimal mark: a cell that has it
    surely_decimal: bool = False

    def extend(self, cells: list[str], rows: Array) -> None:
        if self.texts is not None:
            self.texts += [normalize("NFC", cell.strip()) for cell in cells]
        joined = "\n".join(cells)
        for mark in ".,":
            if mark in joined and mark not in self.marks and (cell := MARKED[mark].search(joined)):
                self.marks[mark] = cell[0].strip()
        if self.marks and not self.surely_decimal:
            self.surely_decimal = bool(SURELY_DECIMAL.search(joined))
        plain = cells
        if "," in joined or "_" in joined:  # Python would read 1_2 as 12
            plain = [cell.replace(",", ".").replace("_", "?") for cell in cells]
        try:
            values = np.array(plain, dtype=float)
        except ValueError:
            values = pd.to_numeric(pd.Series(plain).str.strip(), errors="coerce").to_numpy(float)
        bad = np.flatnonzero(~(np.abs(values) <= limits.MAGNITUDE))
        strays = [i for i in bad if cells[i].strip().lower() not in MISSING]
        self.faulty_rows, self.stray_rows = (
            self.faulty_rows + len(bad),
            self.stray_rows + len(strays),
        )
        self.has_numbers |= len(bad) < len(values)
        self.chunks.append(values)
        if len(bad) and not self.fault:
            self.fault = _fault(cells[bad[0]].strip(), values[bad[0]], rows[bad[0]])
        if strays and not self.stray:
            self.word = cells[strays[0]].strip()
            self.stray = _fault(self.word, values[strays[0]], rows[strays[0]])

    @property
    def values(self) -> Array:
        return np.concatenate(self.chunks)

    def not_a_feature(self) -> str | None:
        """Why the column as a whole is no measurement, if it is not."""
        if self.fault is None:
            what = (
                "holds row names" if ROW_NAME_HEADERS.fullmatch(self.name) else "looks like an ID"
            )
            return what if self._is_id() else None
        if self.has_numbers or DRESSED_NUMBER.fullmatch(self.word or ""):
            return None
        return f"holds text, such as {self.word[:40]!r}" if self.word else "is empty"

    def _is_id(self) -> bool:
        values = self.values
        if self.name.lower() == "id":
            return True
        if (values % 1).any():
            return False
        distinct = len(np.unique(values))
        is_named = ID_NAME.fullmatch(self.name) or ROW_NAME_HEADERS.fullmatch(self.name)
        if is_named and distinct > 0.9 * len(values):
            return True
        return bool(distinct == len(values) == np.ptp(values) + 1 and distinct >= 10)

    def warning(self) -> str | None:
        """For a column that is kept as a feature, and perhaps should not be."""
        if self.fault or ((values := self.values) % 1).any() or not (np.diff(values) > 0).all():
            return None
        return Caution(
            f"Warning: column {self.name!r} looks like an ID: its whole numbers rise with the "
            "rows. It is used as a feature; --exclude leaves it out."
        )


def _fault(cell: str, value: float, row: int) -> str:
    if cell.lower() in MISSING:
        return f"has a missing value{f' ({cell!r})' if cell else ''} in row {row}"
    if np.isnan(value):
        return f"has the text {cell[:40]!r}, not a plain number, in row {row}"
    return f"has an infinite or enormous value ({cell!r}) in row {row}"


def check_decimal_marks(columns: list[Column], delimiter: str, decimal: str | None) -> None:
    """Refuse columns in which a point or comma might separate thousands."""
    seen = {mark: f"{c.marks[mark]!r} in column {c.name!r}" for c in columns for mark in c.marks}
    if len(seen) == 2:
        raise InputError(
            f"numbers have both points ({seen['.']}) and commas ({seen[',']}); "
            "save them with one decimal mark and no thousands separators"
        )
    for mark, example in seen.items():
        if decimal not in (None, mark):
            raise InputError(f"the decimal mark is given as {decimal!r}, but there is {example}")
        usual = decimal or ("," if delimiter == ";" else ".")
        if mark != usual and not any(column.surely_decimal for column in columns):
            raise InputError(
                f"{example} is ambiguous: {mark!r} may mark decimals or thousands. Save the file "
                f"without thousands separators, or give --decimal '{mark}' "
                f"(decimal: '{mark}' in a population file)"
            )


def stack(columns: list[Column], rows: int) -> Array:
    """The columns as one (N, k) array. They are emptied on the way, to halve the memory."""
    values = np.empty((len(columns), rows))
    for line, column in zip(values, columns, strict=True):
        np.concatenate(column.chunks, out=line)
        column.chunks.clear()
    return values.T
