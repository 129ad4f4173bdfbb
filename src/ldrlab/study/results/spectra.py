"""Write the paper's tables of singular values and ranks."""

from collections import defaultdict

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.reporting.typeset import write_typeset
from ldrlab.study.keys import Plugin
from ldrlab.study.labels import Names
from ldrlab.study.paths import TABLE_1
from ldrlab.study.populations import Population, load_population
from ldrlab.study.results.separability import PopulationReduction
from ldrlab.study.results.table_layout import write_table
from ldrlab.study.sizes import Size
from ldrlab.utils.storage import Archive

Spectra = dict[tuple[Size, str], tuple[Array, Array]]  # (n, method): means and standard deviations


def _spectra(directions: list[str]) -> dict[str, Spectra]:
    spectra: dict[str, Spectra] = defaultdict(dict)
    for archive in map(Archive, directions):
        if not np.isnan(means := archive["spectrum_mean"]).any():
            population, n, method = (archive.settings[key] for key in ("population", "n", "method"))
            spectra[population][n, method] = means, archive["spectrum_sd"]
    return spectra


def _write_spectrum_table(
    files: list[str], population: Population, spectra: Spectra, replicates: int, names: Names
) -> None:
    columns = [
        [f"{value:.2f}" if value >= 0.005 else "<0.01" for value in means]
        for means, _ in spectra.values()
    ]
    rows = [
        [str(i + 1), *(values[i] if i < len(values) else "" for values in columns)]
        for i in range(max(map(len, columns), default=0))
    ]
    header = ["Singular value", *(f"{names.method(method)}, n = {n}" for n, method in spectra)]
    caption = (
        f"Singular values of each method's matrix for {names.population(population.name)} "
        f"(classes: {'; '.join(population.classes)}): means over {replicates:,} training "
        "samples of n observations per class."
    )
    if len({*map(len, columns)}) > 1:
        caption += " A blank is a value that the method's matrix does not have."
    caption = caption if rows else "No method has singular values here."
    write_typeset(files, caption, header, rows)


def write_spectrum_tables(
    populations: list[str],
    directions: list[str],
    singular_values: str,
    ranks: str,
    table1: list[str],
    typeset: list[str],
    methods: tuple[Plugin, ...],
    names: Names,
) -> None:
    """Write the singular values and ranks. `typeset` has three files for each population."""
    replicates = {
        archive.settings["population"]: archive.settings["replicates"]
        for archive in map(Archive, directions)
    }
    values: list[list[object]] = []
    spectra, rank_rows, table1_rows = _spectra(directions), [], []
    for i, population in enumerate(map(load_population, populations)):
        name = population.name
        _write_spectrum_table(
            typeset[3 * i : 3 * i + 3], population, spectra[name], replicates.get(name, 0), names
        )
        for key, (means, sds) in spectra[name].items():
            values += [[name, *key, j + 1, means[j], sds[j]] for j in range(len(means))]
        by_method = {
            m.name: None
            if population.why_no_truth
            else PopulationReduction(m.load(), population.truth).rank
            for m in methods
        }
        rank_rows += [[name, method, rank] for method, rank in by_method.items()]
        if name in TABLE_1:
            counts = ["" if rank is None else str(rank) for rank in by_method.values()]
            shown = names.populations.get(name, name.removeprefix("config"))
            table1_rows.append([shown, str(len(population.classes)), *counts])
    write_table(
        singular_values, ["population", "n", "method", "index", "mean", "sd"], values, names
    )
    write_table(ranks, ["population", "method", "rank"], rank_rows, names)
    if table1:
        header = ["Configuration", "m", *(names.method(method.name) for method in methods)]
        table1_rows.sort()
        caption = "The number of classes, and the rank of each method's population matrix."
        if any("" in row for row in table1_rows):
            caption += " A blank is a method that has no such matrix."
        write_typeset(table1, caption, header, table1_rows)
