"""Tables that have a column for each sample, as those of genes and spectra do."""

from collections.abc import Collection
from itertools import dropwhile, zip_longest

from ldrlab import limits
from ldrlab.errors import listed
from ldrlab.tables.column_names import made_distinct
from ldrlab.tables.formats import Records
from ldrlab.tables.header import SAMPLE_ROWS, filled_lines, find_header, packed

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
    """Whether the first column has names that the header should have."""
    return any(cells and cells[0].strip() in names for cells in records.read())
