"""Find the table in a data file: its delimiter, its header, and the rows that are data.

Rows count as in a spreadsheet.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd

from ldrlab.errors import InputError, suggestion
from ldrlab.io import limits, records
from ldrlab.io.columns import MISSING, ROW_NAMES

DELIMITERS = ",;\t|"
SAMPLE_ROWS, CHUNK_CELLS = 200, 300_000
NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*")
NO_HEADER = "if the file has no header, give --no-header, and columns are named 1, 2, …"
Record = tuple[int, list[str]]


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _filled(every: Iterable[list[str]]) -> Iterator[Record]:
    rows = enumerate(map(_trimmed, every), 1)
    return ((row, cells) for row, cells in rows if "".join(cells).strip(f"{DELIMITERS} "))


def _packed(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _is_data(cells: list[str]) -> bool:
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) >= max(len(cells) - 1, 1)


def _usual_width(sample: list[Record]) -> int:
    return max(Counter(len(cells) for _, cells in sample).items(), key=lambda x: x[::-1])[0]


def _check_size(file: Path, columns: int, most: limits.TableSize, rows: int | None) -> None:
    if columns > most.columns:
        raise InputError(f"has {columns:,} columns; the limit is {most.columns:,}")
    if rows is None:
        with file.open("rb") as data:
            pieces = iter(lambda: data.read(2**20), b"")
            rows = sum(piece.count(b"\n") or piece.count(b"\r") for piece in pieces) - 1
    if rows * columns > most.values:
        raise InputError(
            f"has {rows:,} rows of {columns} columns; the limit is {most.values:,} values"
        )


class Cells:
    """`wanted` are names that the header should have. They tell it from a title."""

    def __init__(
        self, file: Path, wanted: Collection[str], reading: records.Reading, most: limits.TableSize
    ) -> None:
        if file.stat().st_size > limits.DATA_FILE_BYTES:
            raise InputError(f"is larger than the limit of {limits.DATA_FILE_BYTES:,} bytes")
        self.notes: list[str] = []
        sources, rows = self._sources(file, reading)
        samples = {mark: [*islice(_filled(read()), SAMPLE_ROWS)] for mark, read in sources.items()}
        if not all(samples.values()):
            raise InputError("is empty")
        self.delimiter, place = self._header(samples, set() if reading.no_header else set(wanted))
        self._read, sample = sources[self.delimiter], samples[self.delimiter]
        self._start, header = sample[place][0], sample[place][1]
        if not reading.no_header:  # a last column may have a field in the header, and no name
            width = len(next(islice(self._read(), self._start - 1, None)))
            header = header + [""] * (
                min(width, max(len(c) for _, c in sample[place:])) - len(header)
            )
        self._above, self._body = sample[:place], sample[place + (not reading.no_header) :]
        self._header_cells = [] if reading.no_header else sample[place][1]
        if reading.no_header:
            self._start, header = self._start - 1, [*map(str, range(1, _usual_width(sample) + 1))]
        self.names = self._names([name.strip() for name in header])
        self._require(wanted, sample[place][0], not reading.no_header and _is_data(header))
        _check_size(file, len(self.names), most, rows)
        skipped = [row for row, _ in self._above]
        if not reading.no_header and self._has_units(wanted):
            self._start = self._body[0][0]
            skipped.append(self._start)
        if skipped:
            self.notes.append(
                f"Skipped as titles or units: row {', row '.join(map(str, skipped))}."
            )

    def _sources(
        self, file: Path, reading: records.Reading
    ) -> tuple[dict[str, Callable[[], Iterable[list[str]]]], int | None]:
        """A way to read the records for each possible delimiter, and their number if known."""
        if (suffix := file.suffix.lower()) in (".xlsx", ".xlsm"):
            every, self.notes = records.workbook(file, reading)
        elif suffix in (".xls", ".ods"):
            raise InputError(
                "is a kind of workbook that ldrlab cannot read; save it as .xlsx or CSV"
            )
        elif reading.sheet:
            raise InputError("has no sheets, so leave out --sheet")
        elif suffix == ".arff":
            every = records.arff(file, reading)
        else:
            return {d: partial(records.delimited, file, d, reading) for d in f"{DELIMITERS} "}, None
        return {"": lambda: map(list, every)}, len(every) - 1

    @staticmethod
    def _header(samples: dict[str, list[Record]], wanted: set[str]) -> tuple[str, int]:
        """The delimiter, and the header's place in its sample. Spaces are a last resort."""
        found = [
            (
                len(wanted & {c.strip() for c in cells}),
                len(cells) > 1,
                mark != " ",
                len(cells),
                -place,
                mark,
            )
            for mark, sample in samples.items()
            for place, (_, cells) in enumerate(sample)
        ]
        if (best := max(found, key=lambda one: one[:5]))[0]:
            return best[5], -best[4]

        def merit(mark: str) -> tuple[bool, bool, float, int]:
            widths = [len(cells) for _, cells in samples[mark]]
            usual = _usual_width(samples[mark])
            return (
                usual > 1,
                mark != " ",
                round(widths.count(usual) / len(widths), 1),
                usual + (mark == ";"),
            )

        mark = max(samples, key=merit)
        least = _usual_width(samples[mark]) - 1
        full = (
            len(c) >= least + (_is_data(c) or least < 2) or (_is_data(c) and len(c) > 1)
            for _, c in samples[mark]
        )
        return mark, next(place for place, is_full in enumerate(full) if is_full)

    def _names(self, header: list[str]) -> list[str]:
        body, width = [cells for _, cells in self._body], len(_packed(header))
        is_ragged = self.delimiter == "\t" and any(len(cells) != len(header) for cells in body)
        # Where tabs or spaces align the columns, several in a row are one delimiter.
        self._is_aligned = self.delimiter == " " or (
            is_ragged and all(len(_packed(cells)) == width for cells in body)
        )
        header = _packed(header) if self._is_aligned else header
        firsts = {cells[0] for cells in body if len(cells) == len(header) + 1}
        if len(firsts) == len(body) > 1:  # R's write.table gives the row names no header
            header = [ROW_NAMES, *header]
        names = [name or f"column {j}" for j, name in enumerate(header, 1)]
        if repeated := [name for name, times in Counter(names).items() if times > 1]:
            raise InputError(f"the header has the column {repeated[0]!r} twice")
        return names

    def _require(self, wanted: Collection[str], row: int, is_data: bool) -> None:
        names = set(self.names)
        if missing := [name for name in wanted if name not in names]:
            more = f" (nor {len(missing) - 1} more that are needed)" if missing[1:] else ""
            advice = NO_HEADER if is_data else suggestion(missing[0], self.names)
            raise InputError(
                f"row {row} must be the header, but it has no column {missing[0]!r}{more}; {advice}"
            )

    def _has_units(self, wanted: Collection[str]) -> bool:
        """Whether the first row has words above the numbers, and no class above the classes."""
        if len(self._body) < 2 or any(NUMBER.fullmatch(cell) for cell in self._body[0][1]):
            return False
        units, *below = (cells for _, cells in self._body)
        above = [u for u, cell in zip(units, below[0], strict=False) if NUMBER.fullmatch(cell)]
        places = [j for j, name in enumerate(self.names[: len(units)]) if name in wanted]
        recurs = any(cells[j : j + 1] == [units[j]] != [""] for j in places for cells in below)
        return not recurs and any(unit.strip().lower() not in MISSING for unit in above)

    def check_header(self, label: str) -> None:
        """Refuse a header that is a row of data, in which the label is one of the classes."""
        j, header = self.names.index(label), self._header_cells
        recurs = any(
            cells[j : j + 1] == header[j : j + 1] for _, cells in self._body if cells != header
        )
        follows = any(len(cells) == len(header) and _is_data(cells) for _, cells in self._above)
        if _is_data(header) and (recurs or follows):
            raise InputError(f"{label!r} looks like a class and not a column's name; {NO_HEADER}")

    def _rows(self) -> Iterator[Record]:
        width = len(self.names)
        for row, cells in _filled(self._read()):
            if row <= self._start:
                continue
            if cells == self._header_cells:
                self.notes.append(f"Skipped row {row}, which repeats the header.")
                continue
            if self._is_aligned or (len(cells) > width and self.delimiter == "\t"):
                cells = (
                    packed if len(packed := _packed(cells)) == width or self._is_aligned else cells
                )
            if len(cells) > width or (self._is_aligned and len(cells) < width):
                side = "more" if len(cells) > width else "fewer"
                raise InputError(f"row {row} has {side} fields than the header's {width}")
            yield row, cells + [""] * (width - len(cells))

    def chunks(self) -> Iterator[pd.DataFrame]:
        """The rows of data, as text, indexed by row number."""
        rows = self._rows()
        while chunk := list(islice(rows, max(100, CHUNK_CELLS // len(self.names)))):
            numbers, cells = zip(*chunk, strict=True)
            yield pd.DataFrame(list(cells), list(numbers), self.names, dtype=object)
