"""Write fidelity.csv, claims.csv and reference.csv."""

from pathlib import Path

from ldrlab.io.tables import read_table, select, write_table
from ldrlab.populations import load_population
from ldrlab.results.errors import Errors
from ldrlab.results.paper import fidelity as judge
from ldrlab.results.paper.claims import evaluate
from ldrlab.results.paper.design import Comparability
from ldrlab.study.keys import QUADRATIC, CellKey


def write(
    populations: list[str],
    cells: list[str],
    epmc: str,
    singular_values: str,
    ranks: str,
    published: list[str],
    fidelity: str,
    claims: str,
    reference: str,
    cell_keys: tuple[CellKey, ...],
    replicates: int,
    standardize: bool,
) -> None:
    theirs = {Path(file).stem: read_table(file) for file in published}
    ours = [*map(load_population, populations)]
    check = Comparability(ours, theirs["fingerprints"], replicates, standardize)
    classes = {population.name: len(population.classes) for population in ours}
    judged = ["ours", "tolerance", "verdict", "note"]
    write_table(
        fidelity,
        ["table", *judge.SPECTRUM_KEYS, "published", *judged, "test", "corrected"],
        [
            *judge.ranks(read_table(ranks), theirs["ranks"], classes, check),
            *judge.singular_values(read_table(singular_values), theirs["singular_values"], check),
        ],
    )
    rates = judge.error_rates(
        select(read_table(epmc), classifier=QUADRATIC), theirs["reference_epmc"], check
    )
    write_table(reference, [*judge.CELL_KEYS, "reference", *judged], rates)
    verdicts = evaluate(Errors(dict(zip(cell_keys, cells, strict=True))), check)
    write_table(claims, ["population", "claim", "verdict", "margin", "se", "note"], verdicts)
