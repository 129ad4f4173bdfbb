"""Turn a column of text into numbers, remembering what was wrong with it."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ldrlab.core.linalg import Array
from ldrlab.errors import InputError
from ldrlab.io import limits

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", ".", "-"}
MARKED = {mark: re.compile(rf"^.*{re.escape(mark)}.*$", re.M) for mark in ".,"}
# In 1,234 or 1.234 the mark could separate thousands; in any other number it cannot.
SURELY_DECIMAL = re.compile(r"^(?!\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*$).*[.,]", re.M)
DRESSED_NUMBER = re.compile(r"[-−+$€£(]{0,2}\s?\d[\d.,'\s]*[%$€£)]?")
ID_NAME = re.compile(r"(?i:(.*[_ .-])?(id|index)|(id)[_ .-].*|unnamed: 0)|.*[a-z](ID|Id)")


@dataclass
class Column:
    name: str
    chunks: list[Array] = field(default_factory=list)
    fault: str | None = None  # about the first cell that is no finite number
    faulty_rows: int = 0
    word: str | None = None  # the first cell that is text
    has_numbers: bool = False
    marks: dict[str, str] = field(default_factory=dict)  # decimal mark: a cell that has it
    surely_decimal: bool = False

    def extend(self, cells: list[str], rows: Array) -> None:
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
        self.faulty_rows += len(bad)
        self.has_numbers |= len(bad) < len(values)
        if not len(bad):
            self.chunks.append(values)
            return
        words = (cells[i].strip() for i in bad)
        self.word = self.word or next((w for w in words if w.lower() not in MISSING), None)
        if self.fault is None:
            cell, value = cells[bad[0]].strip(), values[bad[0]]
            if cell.lower() in MISSING:
                what = f"a missing value{f' ({cell!r})' if cell else ''}"
            elif np.isnan(value):
                what = f"the text {cell[:40]!r}, not a plain number,"
            else:
                what = f"an infinite or enormous value ({cell!r})"
            self.fault = f"has {what} in row {rows[bad[0]]}"

    def not_a_feature(self) -> str | None:
        """Why the column as a whole is no measurement, if it is not."""
        if self.fault is None:
            return "looks like an ID" if self._is_id() else None
        if self.has_numbers or DRESSED_NUMBER.fullmatch(self.word or ""):
            return None
        return f"holds text, such as {self.word[:40]!r}" if self.word else "is empty"

    def _is_id(self) -> bool:
        values = np.concatenate(self.chunks)
        if self.name.lower() == "id":
            return True
        if (values % 1).any():
            return False
        distinct = len(np.unique(values))
        if ID_NAME.fullmatch(self.name) and distinct > 0.9 * len(values):
            return True
        return bool(distinct == len(values) == np.ptp(values) + 1 and distinct >= 10)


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
                f"without thousands separators, or give --decimal '{mark}' to `ldrlab add` "
                f"(decimal: '{mark}' in a population file)"
            )


def stack(columns: list[Column], rows: int) -> Array:
    """The columns as one (N, k) array. They are emptied on the way, to halve the memory."""
    values = np.empty((len(columns), rows))
    for line, column in zip(values, columns, strict=True):
        np.concatenate(column.chunks, out=line)
        column.chunks.clear()
    return values.T
