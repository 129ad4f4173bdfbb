"""Write epmc.csv, paired.csv, best.csv and skipped.csv."""

from itertools import groupby

import numpy as np

from ldrlab.io.archive import Archive
from ldrlab.io.tables import write_table
from ldrlab.results.errors import QUANTILES, Errors
from ldrlab.study.keys import CellKey
from ldrlab.study.study import PopulationFacts

Rows = list[tuple[CellKey, list[object]]]


def _write(path: str, columns: list[str], rows: Rows) -> None:
    """The classifier comes last, so that the other columns keep their released places."""
    *first, last = CellKey._fields
    write_table(path, [*first, *columns, last], ([*c[:-1], *row, c[-1]] for c, row in rows))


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
    means: Rows = []
    pairs: Rows = []
    contenders: Rows = []
    for _, group in groupby(cell_keys, key=lambda cell: (cell.population, cell.n)):
        own = list(group)
        means += [(c, [*_summary(errors, c), evaluation[c.population]]) for c in own]
        for a, b in errors.pairs(own):
            pairs.append((a, [b.method, b.r, *errors.difference(a, b), b.classifier]))
        for cell, standing, behind in errors.contenders(own):
            contenders.append((cell, [standing, errors.epmc(cell), *behind]))
    _write(epmc, ["epmc", "se", "replicates", "sd", *QUANTILES, "singular", "evaluation"], means)
    _write(paired, ["other_method", "other_r", "difference", "se", "other_classifier"], pairs)
    _write(best, ["standing", "epmc", "difference", "se"], contenders)
    _write(skipped, ["reason"], [(cell, [why]) for cell, why in undefined])
