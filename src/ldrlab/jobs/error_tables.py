"""Write epmc.csv, paired.csv, best.csv and skipped.csv."""

from itertools import groupby

import numpy as np

from ldrlab.plan.grid import Cell, defined_cells, grid
from ldrlab.store import Recipe
from ldrlab.tables.errors import QUANTILES, Errors
from ldrlab.tables.files import write_table


def _summary(errors: Errors, cell: Cell, evaluation: str) -> list[object]:
    each, singular = errors.of(cell), int(errors.archive(cell)["singular"].sum())
    sd, quantiles = each.std(ddof=1), np.quantile(each, list(QUANTILES.values()))
    se = sd / np.sqrt(len(each))
    return [*cell, errors.epmc(cell), se, len(each), sd, *quantiles, singular, evaluation]


def run(study: Recipe) -> None:
    errors = Errors(study)
    evaluation = {p["population"]: p["evaluation"] for p in study["populations"]}
    epmc, paired, best = [], [], []
    for (population, _), group in groupby(defined_cells(study), key=lambda cell: cell[:2]):
        cells = list(group)
        epmc += [_summary(errors, cell, evaluation[str(population)]) for cell in cells]
        paired += [[*a, b.method, b.r, *errors.difference(a, b)] for a, b in errors.pairs(cells)]
        for cell, standing, behind in errors.contenders(cells):
            best.append([*cell, standing, errors.epmc(cell), *behind])
    keys = Cell._fields
    spread = ["sd", *QUANTILES]
    write_table(
        "epmc", [*keys, "epmc", "se", "replicates", *spread, "singular", "evaluation"], epmc
    )
    write_table("paired", [*keys, "other_method", "other_r", "difference", "se"], paired)
    write_table("best", [*keys, "standing", "epmc", "difference", "se"], best)
    write_table("skipped", [*keys, "reason"], [[*cell, why] for cell, why in grid(study) if why])
