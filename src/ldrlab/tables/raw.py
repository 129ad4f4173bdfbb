"""The table in a file, as named columns of text. Rows count as in a spreadsheet."""

import re
from collections.abc import Collection, Iterator
from itertools import islice, takewhile

import pandas as pd

from ldrlab.tables import header
from ldrlab.tables.column_names import ANNOTATION, ROW_NAMES, made_distinct, spelt_as
from ldrlab.tables.columns import Column, spreadsheet_error
from ldrlab.tables.formats import Source, read_records
from ldrlab.tables.header import (
    SAMPLE_ROWS,
    FirstRows,
    Line,
    find_header,
    has_unnamed_row_names,
    looks_like_data,
    packed,
    trimmed,
)
from ldrlab.tables.numbers import MISSING, NUMBER, written_number
from ldrlab.tables.reading import Reading
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, listed, suggestion

CHUNK_CELLS, CHUNK_ROWS = 300_000, 150  # at least
MOST_UNITS_ROWS = 10
QUALTRICS_OWN = re.compile(
    r'{"ImportId":"(\w+Date|status|ipAddress|progress|duration|finished|_recordId|recipient\w+'
    r'|externalDataReference|location\w+|distributionChannel|userLanguage)"'
)
NO_HEADER = "if the file has no header, give --no-header, and columns are named 1, 2, …"


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or written_number(cell.strip()))


class RawTable:
    """`wanted` are names that the header should have. They tell it from a title.

    These names, and those that it `may_have`, are found in any letter case.
    """

    def __init__(
        self,
        source: Source,
        wanted: Collection[str],
        reading: Reading,
        most: limits.TableSize,
        may_have: Collection[str] = (),
    ) -> None:
        self.reading, self._most = reading, most
        ways = read_records(source, reading, most)
        if reading.transpose:
            ways = [header.transposed(ways, wanted, most)]
        # The sampled lines above the header, the header itself, and those below it.
        self._above: list[Line] = []
        self._header = Line(0, [])
        self._body: list[Line] = []
        self._is_aligned = False  # by tabs or spaces, so that several in a row are one delimiter
        if ways[0].is_typed:
            self._records = ways[0]
            self._header = Line(1, next(iter(self._records.read())))
            names = self._typed_names()
        else:
            sample, place = find_header(ways, () if reading.no_header else wanted)
            if not reading.no_header:
                sample, place = header.with_two_rows_joined(sample, place, wanted)
            names = self._sampled_names(sample, place, wanted)
        # The exact number of rows is known only once they are read.
        most.check(self._records.count - SAMPLE_ROWS, len(names), self._records.count - 1)
        names = [name.strip() or f"column {j}" for j, name in enumerate(names, 1)]
        self.written_names, self.repeated_names = made_distinct(names)
        self.names = spelt_as(self.written_names, {*wanted, *may_have})
        self.delimiter, self.notes = self._records.delimiter, list(self._records.notes)
        self._written_name = dict(zip(self.names, self.written_names, strict=True))
        if respelt := [name for name, written in self._written_name.items() if name != written]:
            self.notes.append(f"Found {listed(respelt)} in another letter case.")
        self._check_names(wanted)
        if self.repeated_names:
            self.notes.append(
                f"The header has {listed(self.repeated_names)} twice or more. Such columns are "
                "told apart by their position alone: "
                f"the second is {self.repeated_names[0] + ' (2)'!r}."
            )
        self._annotations = {
            *self._records.annotations,
            *filter(ANNOTATION.fullmatch, self.written_names),
        }
        self._below = self._qualtrics_rows() or self._units_rows(wanted)  # more rows of the header
        if skipped := [*(line.number for line in self._above), *self._below]:
            self.notes.append(
                f"Skipped as titles or units: row {', row '.join(map(str, skipped))}."
            )

    def _typed_names(self) -> list[str]:
        names = self._header.cells
        if not self.reading.no_header:
            return names
        if not self.reading.transpose:
            raise InputError("names its own columns, so leave out --no-header")
        self._header = Line(0, [])
        return [str(j) for j in range(1, len(names) + 1)]

    def _sampled_names(self, sample: FirstRows, place: int, wanted: Collection[str]) -> list[str]:
        self._records, self._above = sample.records, sample.lines[:place]
        self._is_aligned = self._records.is_aligned
        if self.reading.no_header:
            self._body = sample.lines[place:]
            widths = [len(packed(x.cells) if self._is_aligned else x.cells) for x in self._body]
            is_even = len({line.fields for line in self._body}) == 1
            width = max(widths) if is_even else sample.usual_width
            return [str(j) for j in range(1, width + 1)]
        self._header, *self._body = sample.lines[place:]
        header, body = self._header, self._body
        if self._records.delimiter == "\t" and not all(map(str.strip, header.cells[1:])):
            self._is_aligned = any(line.fields != header.fields for line in body) and all(
                len(packed(line.cells)) == len(packed(header.cells)) for line in body
            )
        if self._is_aligned:
            header, *body = (
                Line(line.number, cells := packed(line.cells), len(cells))
                for line in (header, *body)
            )
        if has_unnamed_row_names(header, body, wanted):
            return [ROW_NAMES, *header.cells]
        # A last column may have a field in the header, but no name.
        width = min(header.fields, max(len(line.cells) for line in (header, *body)))
        return header.cells + [""] * (width - len(header.cells))

    def _check_names(self, wanted: Collection[str]) -> None:
        known = set(self.names)
        absent = [name for name in wanted if name not in known]
        for name in self.names:
            if error := spreadsheet_error(name, self._header.number):
                raise InputError(f"the header {error}")
        # The classes stand in the header if the samples are columns.
        has_classes = self.names[0] in wanted and 2 * len({*self._header.cells}) < len(self.names)
        if has_classes and self.repeated_names and not self.reading.transpose:
            name = self.repeated_names[0]
            raise InputError(f"the header has the column {name!r} twice; {header.ADVICE}")
        if not absent:
            return
        is_turned = not self.reading.transpose and header.has_rows_named(self._records, absent)
        if is_turned:
            advice = header.ADVICE
        elif not self._records.is_typed and looks_like_data(self._header.cells):
            advice = NO_HEADER
        else:
            advice = suggestion(absent[0], self.names)
        more = f" (nor {len(absent) - 1} more that are needed)" if absent[1:] else ""
        is_guess = self._header.number and not self._records.is_typed
        where = f"row {self._header.number} must be the header, but it " if is_guess else ""
        raise InputError(f"{where}has no column {absent[0]!r}{more}; {advice}")

    def _qualtrics_rows(self) -> list[int]:
        """Find the rows of its questions and their IDs.

        The columns that it adds itself are annotations.
        """
        for place, line in enumerate(self._body[:2]):
            if all(cell.startswith('{"ImportId"') for cell in line.cells):
                cells = zip(self.written_names, line.cells, strict=False)
                self._annotations |= {name for name, cell in cells if QUALTRICS_OWN.match(cell)}
                return [line.number for line in self._body[: place + 1]]
        return []

    def _units_rows(self, wanted: Collection[str]) -> list[int]:
        """Return the first rows, if they have words above the numbers, and no class above the
        classes.
        """
        if self.reading.no_header:
            return []
        wordy = list(takewhile(lambda line: not any(map(_is_number, line.cells)), self._body))
        if len(wordy) > MOST_UNITS_ROWS or not (below := self._body[len(wordy) :]):
            return []
        places = [j for j, name in enumerate(self.names) if name in wanted]
        gaps = {*MISSING, *map(str.lower, self.reading.missing)}

        def is_header(line: Line) -> bool:
            pairs = zip(line.cells, below[0].cells, strict=False)
            has_words = any(x.strip().lower() not in gaps for x, y in pairs if NUMBER.fullmatch(y))
            classes = [(j, line.cells[j : j + 1]) for j in places if any(line.cells[j : j + 1])]
            recurs = any(other.cells[j : j + 1] == cell for j, cell in classes for other in below)
            return has_words and not recurs

        return [line.number for line in takewhile(is_header, wordy)]

    def check_header(self, label: str) -> None:
        """Refuse a header that is a row of data, in which the label is one of the classes."""
        if label in self.repeated_names:
            raise InputError(f"the header has the label {label!r} twice; rename one of them")
        j, header = self.names.index(label), self._header.cells
        others = (line.cells for line in self._body if line.cells != header)
        recurs = any(cells[j : j + 1] == header[j : j + 1] for cells in others)
        follows = any(len(c) == len(header) and looks_like_data(c) for _, c, _ in self._above)
        if looks_like_data(header) and (recurs or follows):
            raise InputError(f"{label!r} looks like a class and not a column's name; {NO_HEADER}")

    def column(self, name: str, keep_text: bool) -> Column:
        """Return an empty column, which knows what the file declares of it."""
        column, written = Column(name, self.reading, keep_text), self._written_name.get(name, name)
        column.declared_levels = self._records.categories.get(written)
        column.is_annotation = written in self._annotations
        column.codes = self._records.codes.get(written, {})
        return column

    def _lines(self, with_empty_rows: bool) -> Iterator[Line]:
        if self._records.is_typed:
            yield from islice(
                (Line(*x) for x in enumerate(self._records.read(), 1)), self._header.number, None
            )
            return
        width = len(self.names)
        start = max([self._header.number, *self._below, *(line.number for line in self._above)])
        for row, fields in islice(enumerate(self._records.read(), 1), start, None):
            if not (cells := trimmed(fields)):
                # A blank line is no row, but one of delimiters alone is.
                if with_empty_rows and len(fields) >= min(width, 2) and not self._is_aligned:
                    yield Line(row, [""] * width)
                continue
            if cells == self._header.cells:
                if (note := f"Skipped row {row}, which repeats the header.") not in self.notes:
                    self.notes.append(note)
                continue
            has_doubled_tabs = self.delimiter == "\t" and len(cells) > width == len(packed(cells))
            if self._is_aligned or has_doubled_tabs:
                cells = packed(cells)
            if len(cells) > width or (self._is_aligned and len(cells) < width):
                side = "more" if len(cells) > width else "fewer"
                raise InputError(f"row {row} has {side} fields than the header's {width}")
            yield Line(row, cells + [""] * (width - len(cells)))

    def chunks(self, with_empty_rows: bool = False) -> Iterator[pd.DataFrame]:
        """Yield the rows of data, as text, indexed by row number."""
        lines, rows = self._lines(with_empty_rows), 0
        while chunk := list(islice(lines, max(CHUNK_ROWS, CHUNK_CELLS // len(self.names)))):
            rows += len(chunk)
            self._most.check(rows, len(self.names), self._records.count - 1)
            numbers, cells, _ = zip(*chunk, strict=True)
            yield pd.DataFrame(list(cells), list(numbers), self.names, dtype=object)


def extend(columns: Collection[Column], chunk: pd.DataFrame) -> None:
    texts = chunk[[column.name for column in columns]].to_numpy().T
    rows = chunk.index.to_numpy()
    for column, cells in zip(columns, texts, strict=True):
        column.extend(cells.tolist(), rows)
