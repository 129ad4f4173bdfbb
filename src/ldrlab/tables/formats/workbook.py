"""Read Excel workbooks, through openpyxl."""

import posixpath
import warnings
from contextlib import closing
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.worksheet.cell_range import CellRange

from ldrlab.tables.column_names import merged_names
from ldrlab.tables.formats.records import Records, expecting
from ldrlab.tables.numbers import NUMBER, UNSAVED_FORMULA
from ldrlab.tables.reading import Reading
from ldrlab.tables.spelling import spelt
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, suggestion

Grid = list[list[str]]
SPARE_CELLS = 1_000_000  # for the titles and the header, which the limit on values does not count


def _sheet_name(book: Any, reading: Reading) -> tuple[str, list[str]]:
    """Return the sheet to read, and a note if there were others to choose from."""
    names = [sheet.title for sheet in book.worksheets]
    if reading.sheet:
        if reading.sheet not in names:
            raise InputError(f"has no sheet {reading.sheet!r}; {suggestion(reading.sheet, names)}")
        return reading.sheet, []
    name = next((name for name in names if book[name].sheet_state == "visible"), names[0])
    which = f"the first of {len(names)} sheets" + (
        " that is not hidden" if name != names[0] else ""
    )
    return name, [f"Read {which}, {name!r}; --sheet picks another."] if names[1:] else []


def _text(cell: Any, reading: Reading) -> str:
    if cell.data_type == "e" and cell.value not in ("#N/A", *reading.missing):
        return f"{cell.value} in cell {cell.coordinate}"
    return spelt(cell.value)


def _values(sheet: Any, reading: Reading, most: limits.TableSize) -> tuple[Grid, bool]:
    """Return the saved values, up to the last cell that has one; and whether any stored cell has
    none.
    """
    sheet.reset_dimensions()  # some programs state them wrongly
    filled, width, has_valueless = dict[int, list[str]](), 0, False
    for i, row in enumerate(sheet.iter_rows()):
        stored = [cell for cell in row if cell is not EMPTY_CELL]
        has_valueless = has_valueless or any(map(_is_valueless, stored))
        if last := max((cell.column for cell in stored if cell.value is not None), default=0):
            width = max(width, last)
            if (i + 1) * width > SPARE_CELLS + most.values:
                most.check_values(i + 1, width)
            filled[i] = [_text(cell, reading) for cell in row[:last]]
    rows = (filled.get(i, []) for i in range(max(filled, default=-1) + 1))
    return [row + [""] * (width - len(row)) for row in rows], has_valueless


def _is_valueless(cell: Any) -> bool:
    """Say whether it is like a formula that was never computed.

    One that gives an empty text is not.
    """
    return bool(cell.value is None and cell.data_type == "n")


def _mark_unsaved_formulas(grid: Grid, values: Any, formulas: Any) -> None:
    formulas.reset_dimensions()
    for row, of_values, of_formulas in zip(grid, values.rows, formulas.rows, strict=False):
        for j, (value, formula) in enumerate(zip(of_values[: len(row)], of_formulas, strict=False)):
            if formula.data_type == "f" and _is_valueless(value):
                row[j] = f"{UNSAVED_FORMULA} in cell {formula.coordinate}"


def _merged_ranges(file: Path, sheet_name: str) -> list[Any]:
    """Read the merged ranges from the sheet's XML. openpyxl shows them only after making an object
    for each cell.
    """
    with ZipFile(file) as archive:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        sheet = next(sheet for sheet in sheets if sheet.get("name") == sheet_name)
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(element.attrib["Target"] for element in links if element.get("Id") == link)
        ranges = []
        with archive.open(posixpath.join("xl", target).lstrip("/")) as content:
            for _, element in ElementTree.iterparse(content):
                if element.tag.endswith("}mergeCell"):
                    ranges.append(CellRange(element.get("ref")))
                element.clear()
    return ranges


def _fill_merged(grid: Grid, ranges: list[Any]) -> list[str]:
    """Fill in merged cells.

    A cell merged over rows stands in each. One merged over columns heads the names below it.
    """
    notes, headings = [], dict[int, list[Any]]()
    for merged in ranges:
        left, top, right, bottom = merged.bounds
        if top > len(grid) or left > len(grid[0]):
            continue
        for row in grid[top:bottom]:
            row[left - 1] = grid[top - 1][left - 1]
        if right > left and bottom <= len(grid):
            headings.setdefault(bottom - 1, []).append(merged)
    for i, merges in sorted(headings.items()):
        upper, lower = grid[i], grid[i + 1] if i + 1 < len(grid) else []
        if sum(map(bool, upper)) < 2:  # a title
            continue
        cells = ", ".join(merged.coord for merged in merges[:6])
        if not any(lower) or 2 * sum(map(bool, map(NUMBER.fullmatch, lower))) > len(lower) - 2:
            raise InputError(
                f"has the merged cells {cells}, so it is not clear what each column there holds. "
                "Unmerge them, and give each column its own name or value"
            )
        for merged in merges:
            for j in range(merged.min_col, min(merged.max_col, len(upper))):
                upper[j] = upper[merged.min_col - 1]
        grid[i + 1] = merged_names(upper, lower)
        grid[i] = []
        notes.append(f"Read the merged cells {cells} and row {i + 2} as one header.")
    return notes


def read_workbook(file: Path, reading: Reading, most: limits.TableSize) -> list[Records]:
    # openpyxl warns of each feature of Excel that it would lose on saving.
    with expecting("Excel workbook"), warnings.catch_warnings(action="ignore"):
        with ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.DATA_FILE_BYTES:
                raise InputError(
                    f"unpacks to more than the limit of {limits.DATA_FILE_BYTES:,} bytes"
                )
        with closing(load_workbook(file, read_only=True, data_only=True)) as book:
            name, notes = _sheet_name(book, reading)
            grid, has_valueless = _values(book[name], reading, most)
            if has_valueless:
                with closing(load_workbook(file, read_only=True)) as with_formulas:
                    _mark_unsaved_formulas(grid, book[name], with_formulas[name])
        if not all(map(all, grid)):
            notes += _fill_merged(grid, _merged_ranges(file, name))
    return [Records(lambda: grid, sum(map(any, grid)), notes=tuple(notes))]
