"""Error against sample size, and the n that reaches a stated error."""

import math
from collections.abc import Iterator

from ldrlab.reporting.csv_file import Row, grouped, read_csv
from ldrlab.study.labels import Names
from ldrlab.study.results.table_layout import write_table

EQUAL = "equal"
KEYS = ("population", "ratio", "method", "r", "classifier")
COLUMNS = [*KEYS[:4], "target_error", "n", "epmc", "interpolated_n", "classifier"]


def _sizes(n: str) -> list[int]:
    return [*map(int, n.split("+"))]


def ratio_of(n: str) -> str:
    """Return the ratio of the classes' sizes.

    Only sample sizes with the same ratio between classes lie on one curve.
    """
    sizes = _sizes(n)
    return (
        "classes as " + ":".join(str(k // math.gcd(*sizes)) for k in sizes) if sizes[1:] else EQUAL
    )


def place_of(n: str) -> int:
    """Count the observations per class; or in all, if the classes are unequal."""
    return sum(_sizes(n))


def with_ratios(epmc: list[Row]) -> list[Row]:
    return [row | {"ratio": ratio_of(row["n"])} for row in epmc]


def _between(above: Row, below: Row, target: float) -> str:
    """Return where the error crosses the target, if it is linear in log n between the two."""
    share = (float(above["epmc"]) - target) / (float(above["epmc"]) - float(below["epmc"]))
    pairs = zip(_sizes(above["n"]), _sizes(below["n"]), strict=True)
    return "+".join(str(math.ceil(a * (b / a) ** share - 1e-9)) for a, b in pairs)


def needed(epmc: list[Row], target: float) -> Iterator[Row]:
    """Find, for each curve, the least n of the study that reaches the target, if any does."""
    for key, rows in grouped(with_ratios(epmc), *KEYS).items():
        i = next((i for i, row in enumerate(rows) if float(row["epmc"]) <= target), None)
        yield dict(zip(KEYS, key, strict=True)) | {
            "target_error": f"{target:.12g}",
            "n": "" if i is None else rows[i]["n"],
            "epmc": "" if i is None else rows[i]["epmc"],
            "interpolated_n": _between(rows[i - 1], rows[i], target) if i else "",
        }


def soonest(rows: list[Row]) -> Row | None:
    reached = [row for row in rows if row["n"]]
    return min(
        reached,
        key=lambda row: (place_of(row["interpolated_n"] or row["n"]), float(row["epmc"])),
        default=None,
    )


def write_sample_size(epmc: str, sample_size: str, target_error: float, names: Names) -> None:
    rows = needed(read_csv(epmc), target_error)
    write_table(sample_size, COLUMNS, ([row[key] for key in COLUMNS] for row in rows), names)
