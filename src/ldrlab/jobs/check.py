"""Write fidelity.csv, claims.csv and reference.csv."""

from ldrlab.paper import claims, fidelity
from ldrlab.paper.design import Comparability
from ldrlab.plan.grid import defined_cells
from ldrlab.store import Recipe
from ldrlab.tables.errors import Errors
from ldrlab.tables.files import read_table, write_table


def run(study: Recipe) -> None:
    check = Comparability(study)
    classes = {p["population"]: p["m"] for p in study["populations"]}
    judged = ["ours", "tolerance", "verdict", "note"]
    write_table(
        "fidelity",
        ["table", *fidelity.SPECTRUM_KEYS, "published", *judged],
        [
            *fidelity.ranks(read_table("ranks"), classes, check),
            *fidelity.singular_values(read_table("singular_values"), check, study["replicates"]),
        ],
    )
    write_table(
        "reference",
        [*fidelity.CELL_KEYS, "reference", *judged],
        fidelity.error_rates(read_table("epmc"), check),
    )
    write_table(
        "claims",
        ["population", "claim", "verdict", "margin", "se", "note"],
        claims.evaluate(Errors(study), defined_cells(study), check),
    )
