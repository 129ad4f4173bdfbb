"""R's write.table gives the row names no header, so its header is one field short.

An empty last column, or a header that a spreadsheet has padded, hides that. Were it missed, every
column would be read under its neighbour's name.
"""

from collections.abc import Collection

from ldrlab.tables.column_names import names_rows
from ldrlab.tables.header import Line, packed
from ldrlab.tables.numbers import NUMBER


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
