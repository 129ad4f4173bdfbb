"""Text whose fields are parted by commas, semicolons, tabs, bars or spaces."""

import csv
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from ldrlab.tables.formats.records import Records, count_lines, open_text
from ldrlab.tables.reading import Reading
from ldrlab.utils import limits

DELIMITERS = ",;\t| "
CHECKED_LINES = 50
END = "\x1e"  # a line added after the last, which a quotation mark that is open would swallow


def split_lines(
    file: Path, delimiter: str, reading: Reading, skips_spaces: bool = True
) -> Iterator[list[str]]:
    # While a wrong delimiter is tried, a whole line is one field.
    csv.field_size_limit(max(csv.field_size_limit(), limits.DATA_FILE_BYTES))
    with open_text(file, reading) as lines:
        first = lines.readline().removeprefix("\ufeff")
        records = csv.reader(
            chain([first], lines, [END]), delimiter=delimiter, skipinitialspace=skips_spaces
        )
        for row, record in enumerate(records, 1):
            if record == [END]:
                return
            if record and record[-1].endswith(END):
                raise csv.Error(f"row {row}")
            yield record


def _has_single_spaces(file: Path, reading: Reading) -> bool:
    """Say whether each space parts two fields, as pandas and R have it, so that two are a gap."""
    lines = filter(None, split_lines(file, " ", reading, skips_spaces=False))
    try:
        header = next(lines, [])
        widths = {len(line) if line[0] else -len(line) for line in islice(lines, CHECKED_LINES)}
    except csv.Error:
        return False
    is_even = {*map(abs, widths)} == {len(header)} or widths == {len(header) + 1}
    return is_even and all(header[1:])


def read_delimited(file: Path, reading: Reading, most: limits.TableSize) -> list[Records]:
    count = count_lines(file, reading)
    is_aligned = reading.no_header or not _has_single_spaces(file, reading)
    by_spaces = partial(split_lines, file, " ", reading, is_aligned)
    return [
        *(Records(partial(split_lines, file, x, reading), count, x) for x in DELIMITERS.strip(" ")),
        Records(by_spaces, count, " ", is_aligned=is_aligned),
    ]
