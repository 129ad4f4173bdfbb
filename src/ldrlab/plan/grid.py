"""The grid of cells: which are defined, and why the others are not."""

from collections.abc import Iterator
from typing import NamedTuple

from ldrlab.method import FULL
from ldrlab.store import Recipe


class Cell(NamedTuple):
    population: str
    n: int
    method: str
    r: int


def _obstacle(population: Recipe, n: int, method: Recipe, r: int) -> str | None:
    p, smallest = population["p"], population["smallest_class"]
    largest = method["largest_r"][population["population"]]
    if r > largest:
        return f"r is above the method's limit of {largest} for m = {population['m']}, p = {p}"
    if population["evaluation"] == "rows" and smallest is not None and n >= smallest:
        return f"the smallest class has {smallest} rows, so n = {n} leaves none to test on"
    if n <= p and not method["accepts_singular"]:
        return f"n ≤ p = {p}, so the sample covariances are singular"
    if n <= r:
        return "n ≤ r, so the reduced sample covariances are singular"
    return None


def grid(study: Recipe) -> Iterator[tuple[Cell, str | None]]:
    """Every cell, in the tables' order, with the reason if it is skipped."""
    for population in study["populations"]:
        name, p = population["population"], population["p"]
        full = {"largest_r": {name: p}, "accepts_singular": False}
        for n in study["sample_sizes"]:
            yield Cell(name, n, FULL, p), _obstacle(population, n, full, p)
            for method in study["methods"]:
                for r in study["dimensions"]:
                    yield Cell(name, n, method["method"], r), _obstacle(population, n, method, r)


def defined_cells(study: Recipe) -> list[Cell]:
    return [cell for cell, obstacle in grid(study) if obstacle is None]


def cell_settings(study: Recipe, cell: Cell) -> Recipe:
    """All that a cell depends on; `ldrlab.store.settings_of` picks an earlier stage's share."""
    population = next(p for p in study["populations"] if p["population"] == cell.population)
    method: Recipe = next((m for m in study["methods"] if m["method"] == cell.method), {})
    return {
        **cell._asdict(),
        **{key: study[key] for key in ("seed", "replicates", "engine_digest")},
        **{key: method.get(key) for key in ("method_entry", "method_digest")},
        "population_digest": population["population_digest"],
    }
