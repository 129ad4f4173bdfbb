"""Write fidelity.csv, claims.csv and reference.csv."""

from pathlib import Path

from ldrlab.storage.csv_file import read_csv, select
from ldrlab.study.keys import QUADRATIC, CellKey
from ldrlab.study.names import Names
from ldrlab.study.paper import fidelity as judge
from ldrlab.study.paper.claims import evaluate
from ldrlab.study.paper.design import Comparability
from ldrlab.study.populations import load_population
from ldrlab.study.results.error_rates import Errors
from ldrlab.study.results.table_file import write_table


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
    names: Names,
) -> None:
    theirs = {Path(file).stem: read_csv(file) for file in published}
    ours = [*map(load_population, populations)]
    check = Comparability(ours, theirs["fingerprints"], replicates, standardize)
    classes = {population.name: len(population.classes) for population in ours}
    judged = ["ours", "tolerance", "verdict", "note"]
    write_table(
        fidelity,
        ["table", *judge.SPECTRUM_KEYS, "published", *judged, "test", "corrected"],
        [
            *judge.ranks(read_csv(ranks), theirs["ranks"], classes, check),
            *judge.singular_values(read_csv(singular_values), theirs["singular_values"], check),
        ],
        names,
    )
    rates = judge.error_rates(
        select(read_csv(epmc), classifier=QUADRATIC), theirs["reference_epmc"], check
    )
    write_table(reference, [*judge.CELL_KEYS, "reference", *judged], rates, names)
    verdicts = evaluate(Errors(dict(zip(cell_keys, cells, strict=True))), check)
    columns = ["population", "claim", "verdict", "margin", "se", "note", "inferred"]
    write_table(claims, columns, verdicts, names, late=1)
