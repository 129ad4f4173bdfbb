"""Write sample_size.csv."""

from ldrlab.io.tables import read_table, write_table
from ldrlab.results.sample_size import COLUMNS, needed


def write(epmc: str, sample_size: str, target_error: float) -> None:
    rows = needed(read_table(epmc), target_error)
    write_table(sample_size, COLUMNS, ([row[key] for key in COLUMNS] for row in rows))
