"""Write epmc.csv, paired.csv, best.csv and skipped.csv."""

from itertools import groupby

import numpy as np

from ldrlab.io.archive import Archive
from ldrlab.io.tables import write_table
from ldrlab.results.errors import QUANTILES, Errors
from ldrlab.study.keys import CellKey
from ldrlab.study.study import PopulationFacts

KEYS = CellKey._fields[:4]


def _summary(errors: Errors, cell: CellKey) -> list[object]:
    each, singular = errors.of(cell), int(Archive(errors.files[cell])["singular"].sum())
    sd, quantiles = each.std(ddof=1), np.quantile(each, list(QUANTILES.values()))
    return [errors.epmc(cell), sd / np.sqrt(len(each)), len(each), sd, *quantiles, singular]


def write(
    cells: list[str],
    epmc: str,
    paired: str,
    best: str,
    skipped: str,
    cell_keys: tuple[CellKey, ...],
    undefined: tuple[tuple[CellKey, str], ...],
    facts: tuple[PopulationFacts, ...],
) -> None:
    errors = Errors(dict(zip(cell_keys, cells, strict=True)))
    evaluation = {p.population: p.evaluation for p in facts}
    means, pairs, contenders = [], [], []
    for _, group in groupby(cell_keys, key=lambda cell: (cell.population, cell.n)):
        own = list(group)
        means += [[*c[:4], *_summary(errors, c), evaluation[c.population]] for c in own]
        pairs += [[*a[:4], b.method, b.r, *errors.difference(a, b)] for a, b in errors.pairs(own)]
        for cell, standing, behind in errors.contenders(own):
            contenders.append([*cell[:4], standing, errors.epmc(cell), *behind])
    columns = ["epmc", "se", "replicates", "sd", *QUANTILES, "singular", "evaluation"]
    write_table(epmc, [*KEYS, *columns], means)
    write_table(paired, [*KEYS, "other_method", "other_r", "difference", "se"], pairs)
    write_table(best, [*KEYS, "standing", "epmc", "difference", "se"], contenders)
    write_table(skipped, [*KEYS, "reason"], [[*cell[:4], why] for cell, why in undefined])
