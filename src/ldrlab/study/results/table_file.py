"""Write a result table, with columns at its end for the sweeps' factors and the user's labels."""

from collections.abc import Iterable, Sequence

from ldrlab.storage.csv_file import write_csv
from ldrlab.study.names import Names


def write_table(
    path: str, columns: Sequence[str], rows: Iterable[Sequence[object]], names: Names, late: int = 0
) -> None:
    """The last `late` columns go after those, so that every released column keeps its place."""
    cut = len(columns) - late
    factors = list(
        dict.fromkeys(name for point_factors in names.factors.values() for name, _ in point_factors)
    )
    factors = factors if "population" in columns else []
    labelled = {"population": names.population} if names.populations else {}
    labelled |= dict.fromkeys(["method", "other_method"] if names.methods else [], names.method)
    labelled = {column: label for column, label in labelled.items() if column in columns}

    def extended(row: Sequence[object]) -> list[object]:
        cells = dict(zip(columns, row, strict=True))
        point = dict(names.factors.get(str(cells.get("population")), ()))
        labels = (label(str(cells[column])) for column, label in labelled.items())
        return [*row[:cut], *map(point.get, factors), *labels, *row[cut:]]

    header = [
        *columns[:cut],
        *(f"sweep_{name}" if name in columns else name for name in factors),
        *(f"{column}_label" for column in labelled),
        *columns[cut:],
    ]
    write_csv(path, header, map(extended, rows))
