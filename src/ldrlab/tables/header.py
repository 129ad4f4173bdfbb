"""Find a file's delimiter and its header, from a sample of its first rows."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, compress, dropwhile, islice, zip_longest
from typing import NamedTuple

from ldrlab.tables.column_names import made_distinct, merged_names, names_rows
from ldrlab.tables.formats import Records
from ldrlab.tables.formats.text import DELIMITERS
from ldrlab.tables.numbers import NUMBER
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, listed

SAMPLE_ROWS, SAMPLE_CELLS = 200, 1_000_000  # a sample ends at either


class Line(NamedTuple):
    number: int  # as in a spreadsheet
    cells: list[str]  # less the empty ones at the end
    fields: int = 0  # with those


class FirstRows(NamedTuple):
    """The first lines of a file, as one delimiter splits them."""

    records: Records
    lines: list[Line]

    @property
    def usual_width(self) -> int:
        times = Counter(len(line.cells) for line in self.lines)
        return max(times, key=lambda width: (times[width], width))


def trimmed(fields: list[str]) -> list[str]:
    """Drop the empty cells at the end, which leaves none if the line has only delimiters."""
    end = len(fields)
    while end and not fields[end - 1].strip(DELIMITERS + "\r\n\xa0"):
        end -= 1
    return fields[:end]


def filled_lines(records: Iterable[list[str]]) -> Iterator[Line]:
    for number, fields in enumerate(records, 1):
        if cells := trimmed(fields):
            yield Line(number, cells, len(fields))


def packed(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def looks_like_data(cells: list[str]) -> bool:
    """Say whether at least half of the cells are numbers, allowing one more for a label."""
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) >= max(len(cells) - 1, 1)


class _Match(NamedTuple):
    """How well a line would do as the header. An earlier field counts for more than a later."""

    wanted_names: int
    is_split: bool
    is_not_by_spaces: bool  # spaces are a last resort, because names have them too
    width: int


class _Regularity(NamedTuple):
    """How well a delimiter splits a file. An earlier field counts for more than a later."""

    is_split: bool
    is_not_by_spaces: bool
    share_of_usual_width: float
    width: int


def _match(sample: FirstRows, line: Line, wanted: set[str]) -> _Match:
    matches = wanted.intersection(map(str.casefold, map(str.strip, line.cells)))
    is_not_by_spaces = sample.records.delimiter != " "
    return _Match(len(matches), len(line.cells) > 1, is_not_by_spaces, len(line.cells))


def _regularity(sample: FirstRows) -> _Regularity:
    # Empty last cells count, or gaps in the last columns would make the true delimiter irregular.
    times, delimiter = Counter(line.fields for line in sample.lines), sample.records.delimiter
    width, share = sample.usual_width, max(times.values()) / len(sample.lines)
    # Decimal commas split a file of semicolons into up to one field more.
    return _Regularity(width > 1, delimiter != " ", round(share, 1), width + (delimiter == ";"))


def _is_rectangular(sample: FirstRows) -> bool:
    """Say whether every line has the same few fields, so that any spaces are part of the cells."""
    widths = {line.fields for line in sample.lines}
    return len(widths) == 1 and min(widths) > 1


def _naming_row(lines: list[Line], first: int) -> int:
    """Of several header rows, return the place of the first whose names mostly differ."""
    for place, line in enumerate(lines[first:], first):
        if place > first and looks_like_data(line.cells):
            break
        if 2 * len({*line.cells}) > len(line.cells):
            return place
    return first


def _is_title(cells: list[str], usual_width: int) -> bool:
    if looks_like_data(cells):
        return len(cells) == 1 < usual_width
    # R leaves the row names without a header, which makes that line one field short.
    return len(cells) < (usual_width - 1 if usual_width > 2 else usual_width)


def _first_lines(records: Records) -> Iterator[Line]:
    cells = 0
    for line in islice(filled_lines(records.read()), SAMPLE_ROWS):
        yield line
        if (cells := cells + line.fields) > SAMPLE_CELLS:
            return


def find_header(ways: list[Records], wanted: Collection[str]) -> tuple[FirstRows, int]:
    """Return the best way to read a file, and the header's place among the lines of its sample.

    The header is the line with the most `wanted` names, or else the first that is no title.
    """
    samples = [FirstRows(way, [*_first_lines(way)]) for way in ways]
    if not all(sample.lines for sample in samples):
        raise InputError("is empty")
    if any(x.records.delimiter != " " and _is_rectangular(x) for x in samples):
        samples = [sample for sample in samples if sample.records.delimiter != " "]
    names = {name.casefold() for name in wanted}
    matches = (
        (_match(sample, line, names), sample, place)
        for sample in samples
        for place, line in enumerate(sample.lines)
    )
    match, sample, place = max(matches, key=lambda candidate: candidate[0])  # the first of equals
    if match.wanted_names:
        return sample, place
    sample = max(samples, key=_regularity)
    titles = [_is_title(line.cells, sample.usual_width) for line in sample.lines]
    return sample, _naming_row(sample.lines, titles.index(False))


def _under_headings(upper: Line, lower: Line, below: Line) -> list[str] | None:
    """Return the names of a header of two rows, as merged cells leave it when saved as text."""
    rows = zip_longest(upper.cells, lower.cells, below.cells, fillvalue="")
    headings, names, cells = ([cell.strip() for cell in row] for row in zip(*rows, strict=True))
    filled: list[str] = [*accumulate(headings, lambda last, heading: heading or last)]
    is_spanned = [
        bool(x and not own and name) for x, own, name in zip(filled, headings, names, strict=True)
    ]
    has_numbers = any(map(NUMBER.fullmatch, compress(cells, is_spanned)))
    if not has_numbers or any(map(NUMBER.fullmatch, names)) or len(packed(headings)) < 2:
        return None
    return merged_names(filled, names)


def with_two_rows_joined(
    sample: FirstRows, place: int, wanted: Collection[str]
) -> tuple[FirstRows, int]:
    """Join the header at that place with the row below or above it, if they are one header."""
    lines, found = (
        sample.lines,
        len({*wanted} & {cell.strip() for cell in sample.lines[place].cells}),
    )
    for first, needed in ((place, found), (place - 1, found + 1)):
        names = _under_headings(*lines[first : first + 3]) if 0 <= first < len(lines) - 2 else None
        if names and len({*wanted} & {*names}) >= needed:
            joined = Line(lines[first + 1].number, names, max(lines[first].fields, len(names)))
            note = f"Read rows {lines[first].number} and {joined.number} as one header."
            records = replace(sample.records, notes=(*sample.records.notes, note))
            return FirstRows(records, [*lines[:first], joined, *lines[first + 2 :]]), first
    return sample, place


# R's write.table gives the row names no header, so its header is one field short.
#
# An empty last column, or a header that a spreadsheet has padded, hides that. Were it missed, every
# column would be read under its neighbour's name.


def _could_name_rows(cells: list[str]) -> bool:
    is_measured = any(NUMBER.fullmatch(cell) and not cell.strip().isdigit() for cell in cells)
    return len(packed(cells)) == len({*cells}) == len(cells) and not is_measured


def has_unnamed_row_names(header: Line, body: list[Line], wanted: Collection[str]) -> bool:
    names, rows = header.cells, [line for line in body if line.cells != header.cells]
    width = len(names) + 1
    if not rows or not names[0].strip():
        return False
    if not all(len(line.cells) <= width <= line.fields for line in rows):
        return False
    first, second = ([[*line.cells, ""][j] for line in rows] for j in (0, 1))
    is_plain = header.fields < width and any(len(packed(line.cells)) == width for line in rows)
    if is_plain:  # the extra field can be nothing else
        return len({*first}) == len(rows) > 1 or _could_name_rows(first)
    # It may be a delimiter that ends each row, a doubled tab, or a last column with no name.
    filled = [len(line.cells) == width for line in rows]
    if header.fields >= width and not all(filled):
        return False
    if not any(filled) and names[-1].strip() in wanted:
        return False
    is_first_named = names_rows(names[0].strip()) and not _could_name_rows(second)
    return _could_name_rows(first) and not is_first_named


ADVICE = "if each column is a sample and each row a feature, give --transpose"


def transposed(ways: list[Records], wanted: Collection[str], most: limits.TableSize) -> Records:
    sample, _ = find_header(ways, wanted)
    records, width = sample.records, sample.usual_width
    most.check_values(width - 1, max(0, records.count - SAMPLE_ROWS))
    lines = (line.cells for line in filled_lines(records.read()))
    rows: list[list[str]] = []
    for cells in dropwhile(lambda cells: 2 * len(cells) < width, lines):  # titles
        most.check_values(width - 1, len(rows))
        rows.append(cells)
    if records.is_aligned:
        rows = [*map(packed, rows)]
    if len(rows[0]) == width - 1 and rows[0][0].strip() not in wanted:
        rows[0] = ["", *rows[0]]  # R gives the features' names no header
    header, *samples = map(list, zip_longest(*rows, fillvalue=""))
    header, repeated = made_distinct([name.strip() for name in header])
    notes = [*records.notes, "Read each column as a sample, so a row's number is its column's."]
    if repeated:
        notes.append(f"Numbered the rows that share a name: {listed(repeated)}.")
    return Records(
        lambda: (header, *samples), len(samples) + 1, records.delimiter, True, notes=tuple(notes)
    )


def has_rows_named(records: Records, names: Collection[str]) -> bool:
    """Say whether the first column has names that the header should have."""
    return any(cells and cells[0].strip() in names for cells in records.read())
