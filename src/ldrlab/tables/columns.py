"""Turn a column of text into numbers, remembering what was wrong with it."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from itertools import compress
from unicodedata import normalize

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.tables.column_names import ROW_NAME_HEADERS, is_id_name, names_rows
from ldrlab.tables.imputation import BELOW_DETECTION
from ldrlab.tables.numbers import (
    MISSING,
    MOST_GRADES,
    NUMBER,
    OTHER,
    SPREADSHEET_ERROR,
    UNSAVED_FORMULA,
    Marks,
    check_marks,
    plain_number,
    plain_numbers,
    units_in,
    without_units,
    written_number,
)
from ldrlab.tables.reading import Reading
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, counted, listed

FEWEST_CONSECUTIVE = 10  # whole numbers, for an unnamed column of them to count as an ID
PADDED_SHARE = 0.05  # of a column's numbers, from which their leading zeros are no slip
SUFFIXED = re.compile(r"\s*\d{1,2}[A-Z]\s*")


class Column:
    """A column is read in chunks, so that a large file's text is never all in memory."""

    def __init__(self, name: str, reading: Reading, keep_text: bool = False) -> None:
        self.name, self._missing_codes = name, reading.missing
        # Each chunk's cells as they stand in the file. A string for each would be six times as big.
        self._json_chunks: list[str] | None = [] if keep_text else None
        self.chunks: list[Array] = []  # NaN where a cell is no number
        self.marks = Marks(reading.decimal and OTHER[reading.decimal])
        # What the file declares: the levels of a category, which it need not list; that the column
        # is no feature; and the code that each value label stands for.
        self.declared_levels: frozenset[str] | None = None
        self.is_annotation = False
        self.codes: Mapping[str, str] = {}
        # Every row is missing, measured, censored (such as <0.5) or stray (any other text).
        self.missing_rows = self.measured_rows = self.censored_rows = self.stray_rows = 0
        self.fault: str | None = None  # about the first cell that is missing or stray
        self.stray: str | None = None  # about the first that is stray
        self.word: str | None = None  # that cell
        self._spreadsheet_error: str | None = None
        self._signs: dict[str, str] = {}  # a cell with each percent or currency sign, or with none
        self.units: list[str] = []  # that follow its numbers
        self.bare_rows = 0  # whose number lacks them
        self._has_fractions, self._has_suffixes = False, False
        self._padded_rows, self._widths = 0, set[int]()  # of its whole numbers, while they have one

    def extend(self, cells: list[str], rows: Array) -> None:
        if self._json_chunks is not None:
            self._json_chunks.append(json.dumps(cells))
        cells = self.without_missing_codes(cells, self._missing_codes)
        if self.codes:
            cells = [self.codes.get(cell, cell) for cell in cells]
        if self.missing_rows == self.rows:  # these are its first values
            self.units = units_in(cells)
            self._has_suffixes = bool(self.units) and any(map(SUFFIXED.fullmatch, cells))
        if self.units:
            self.bare_rows += sum(map(bool, map(NUMBER.fullmatch, cells)))
            cells = without_units(cells, self.units)
        cells = self.marks.without_thousands(cells)
        values = plain_numbers(cells)
        is_plain = np.abs(values) <= limits.MAGNITUDE
        self.measured_rows += int(is_plain.sum())
        if "" not in self._signs and len(nonzero := np.flatnonzero(is_plain & (values != 0))):
            self._signs[""] = cells[nonzero[0]].strip()
        for i in np.flatnonzero(~is_plain).tolist():
            values[i] = self._read_other(cells[i].strip(), rows[i])
        self._has_fractions = self._has_fractions or bool((values[is_plain] % 1).any())
        if not (self._has_fractions or self.units or len(self._widths) > 1):
            numbers = [cell.strip() for cell in compress(cells, is_plain)]
            self._widths |= {*map(len, numbers)}
            self._padded_rows += sum(number[0] == "0" and number != "0" for number in numbers)
        self.chunks.append(values)

    def _read_other(self, cell: str, row: int) -> float:
        if cell.lower() in MISSING:
            self.missing_rows += 1
            shown = f" ({cell!r})" if cell else ""
            self.fault = self.fault or f"has a missing value{shown} in row {row}"
            return np.nan
        number = written_number(cell)
        if number and (number.value == BELOW_DETECTION or abs(number.value) <= limits.MAGNITUDE):
            self.censored_rows += number.is_censored
            self.measured_rows += not number.is_censored
            if number.sign:
                self._signs.setdefault(number.sign, cell)
            return number.value
        self.stray_rows += 1
        self._spreadsheet_error = self._spreadsheet_error or spreadsheet_error(cell, row)
        if not self.stray:
            self.word, self.stray = cell, _stray(cell, row)
            self.fault = self.fault or self.stray
        return np.nan

    def without_missing_codes(self, cells: list[str], missing: Collection[str]) -> list[str]:
        """Empty the cells that hold one of the user's codes; -999.0 is -999."""
        if not missing:
            return cells
        numbers = {*map(plain_number, missing)}
        return [
            "" if c.strip() in missing or plain_number(self.codes.get(c, c)) + 0 in numbers else c
            for c in cells
        ]

    @cached_property
    def names(self) -> list[str]:
        """Return the cells as names of rows or subjects, to which no code for a missing value
        applies.
        """
        chunks = map(json.loads, self._json_chunks or ())
        return [normalize("NFC", cell.strip()) for cells in chunks for cell in cells]

    @cached_property
    def texts(self) -> list[str]:
        return self.without_missing_codes(self.names, self._missing_codes)

    @property
    def has_own_codes(self) -> bool:
        """Say whether the user has listed the codes for a missing value."""
        return bool(self._missing_codes)

    @property
    def is_category(self) -> bool:
        """Say whether the file declares it to be one, or it holds codes such as 071009 or 2A."""
        are_grades = self._has_suffixes and len(np.unique(self.values)) <= MOST_GRADES
        return self.declared_levels is not None or self.has_padded_codes or are_grades

    @property
    def has_padded_codes(self) -> bool:
        are_many = self._padded_rows > max(1, PADDED_SHARE * self.measured_rows)
        return are_many and len(self._widths) == 1 and not self._has_fractions

    @property
    def rows(self) -> int:
        return self.missing_rows + self.measured_rows + self.censored_rows + self.stray_rows

    @property
    def values(self) -> Array:
        return self.chunks[0] if len(self.chunks) == 1 else np.concatenate(self.chunks)

    @property
    def is_whole(self) -> bool:
        """Say whether every row is a whole number."""
        return not (
            self.fault or self.censored_rows or self._has_fractions or (self.values % 1).any()
        )

    def check_readable(self) -> None:
        """Refuse a column that is to be used, if some of it has no clear meaning."""
        if self._spreadsheet_error:
            raise InputError(f"column {self.name!r} {self._spreadsheet_error}")
        # Of 12% and 0.12, either could be meant; 12 among $12 can only be dollars.
        mixed = [cell for sign, cell in self._signs.items() if sign or "%" in self._signs]
        mixed = self.units if self.units[1:] else mixed
        if len(mixed) > 1 and not self.stray:
            raise InputError(
                f"column {self.name!r} mixes units, as in {mixed[0]!r} and {mixed[1]!r}; "
                "write all its numbers alike"
            )

    @property
    def is_named_as_id(self) -> bool:
        return is_id_name(self.name)

    def id_reason(self) -> str | None:
        """Say why a column of numbers seems to name the rows and not measure them, if it does."""
        if self.fault or not (self.name.lower() == "id" or self._has_id_numbers()):
            return None
        return "holds row names" if ROW_NAME_HEADERS.fullmatch(self.name) else "looks like an ID"

    def _has_id_numbers(self) -> bool:
        values = self.values
        if not (self.is_whole and (names_rows(self.name) or np.ptp(values) + 1 == len(values))):
            return False
        distinct = len(np.unique(values))
        is_consecutive = distinct == len(values) == np.ptp(values) + 1
        return bool(
            (names_rows(self.name) and distinct > 0.9 * len(values))
            or (is_consecutive and distinct >= FEWEST_CONSECUTIVE)
        )

    def not_a_measurement(self) -> str | None:
        """Say why the column as a whole is none, if it is not."""
        if self.is_annotation:
            return "describes the rows, and is no feature"
        if self.is_category:
            return "holds categories"
        if self.measured_rows or self._spreadsheet_error:
            return self.id_reason()
        if self.word:
            return f"holds text, such as {self.word[:40]!r}"
        return "has no measured value" if self.censored_rows else "is empty"

    def rising_warning(self) -> tuple[str, str] | None:
        """Warn for a column that is kept as a feature, and perhaps should not be."""
        if not (self.is_whole and (np.diff(self.values) > 0).all()):
            return None
        return (
            f"Column {self.name!r} looks like an ID: its whole numbers rise with the rows. It is "
            "used as a feature, so a model can learn the rows' order.",
            "--exclude leaves it out.",
        )


def _stray(cell: str, row: int) -> str:
    if np.isnan(plain_number(cell)):
        return f"has the text {cell[:40]!r}, not a plain number, in row {row}"
    return f"has an infinite or enormous value ({cell!r}) in row {row}"


def spreadsheet_error(cell: str, row: int) -> str | None:
    """Say what is wrong and what to do, if a spreadsheet could not compute the cell."""
    if not (error := SPREADSHEET_ERROR.match(cell)):
        return None
    where = cell.removeprefix(error[0]).strip() or f"in row {row}"
    if error[0] == UNSAVED_FORMULA:
        return (
            f"has a formula with no saved value {where}. Open the workbook in a spreadsheet "
            "program and save it, which computes the values"
        )
    return (
        f"has the spreadsheet's error {error[0]} {where}. Mend the formula, or give "
        f"--missing '{error[0]}' to count such cells as missing"
    )


def check_numbers(columns: Iterable[Column], delimiter: str, decimal: str | None) -> None:
    """Refuse columns of numbers whose cells or decimal marks are not clear."""
    columns = list(columns)
    for column in columns:
        column.check_readable()
    check_marks({column.name: column.marks for column in columns}, delimiter, decimal)


def censored_notes(columns: Iterable[Column]) -> list[str]:
    if not (counts := {c.name: c.censored_rows for c in columns if c.censored_rows}):
        return []
    return [
        f"Kept {counted(sum(counts.values()), 'value')} beyond a detection limit as numbers, in "
        f"{listed([*counts])}. One below a limit is half of it, or if no limit is given, half of "
        "the least value."
    ]


def stack(columns: list[Column], rows: int) -> Array:
    """Return the columns as one (N, k) array. They are emptied on the way, to halve the memory."""
    values = np.empty((len(columns), rows))
    for line, column in zip(values, columns, strict=True):
        np.concatenate(column.chunks, out=line)
        column.chunks.clear()
    return values.T
