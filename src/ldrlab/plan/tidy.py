"""Remove what an earlier run left and this study does not make, so that nothing stale shows."""

import re
from collections.abc import Collection
from pathlib import Path

OURS = re.compile(
    r"(figure\d|table\d|fidelity|claims|reference"
    r"|(errors|separability|features|roc|teaching|singular_values)_[\w-]+)\.(png|pdf|csv|md|tex)"
)


def remove_leftovers(wanted: Collection[str]) -> None:
    """Delete ldrlab's tables and figures that are not `wanted`, and half-written files."""
    results = Path("results")
    for file in (*results.glob("tables/*"), *results.glob("figures/*")):
        if OURS.fullmatch(file.name) and file.as_posix() not in wanted:
            file.unlink()
    for file in results.rglob(".*.partial"):
        file.unlink(missing_ok=True)
