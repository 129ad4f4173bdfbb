"""Write singular_values.csv, ranks.csv, and their typeset forms: the paper's Tables 1-7."""

import numpy as np

from ldrlab.method import display_name
from ldrlab.plan.grid import cell_settings, defined_cells
from ldrlab.plan.outputs import spectrum_table, table1_populations
from ldrlab.population import Population, load_population
from ldrlab.stats.linalg import Array
from ldrlab.store import Archive, Recipe
from ldrlab.tables.files import write_table
from ldrlab.tables.reduction import PopulationReduction
from ldrlab.tables.typeset import write_typeset

Spectra = dict[tuple[int, str], tuple[Array, Array]]  # (n, method): means and standard deviations


def _spectra(study: Recipe, population: str) -> Spectra:
    cells = {(c.n, c.method): c for c in defined_cells(study) if c.population == population}
    found = {}
    for key, cell in cells.items():
        if (settings := cell_settings(study, cell))["method_entry"]:
            archive = Archive("directions", settings)
            if not np.isnan(means := archive["spectrum_mean"]).any():
                found[key] = means, archive["spectrum_sd"]
    return found


def _write_spectrum_table(population: Population, spectra: Spectra, replicates: int) -> None:
    columns = [
        [f"{value:.2f}" if value >= 0.005 else "<0.01" for value in means]
        for means, _ in spectra.values()
    ]
    rows = [
        [str(i + 1), *(values[i] if i < len(values) else "" for values in columns)]
        for i in range(max(map(len, columns), default=0))
    ]
    header = ["Singular value", *(f"{display_name(method)}, n = {n}" for n, method in spectra)]
    caption = (
        f"Singular values of each method's matrix for {population.name} "
        f"(classes: {'; '.join(population.classes)}): means of {replicates:,} replicates."
    )
    write_typeset(spectrum_table(population.name), caption, header, rows)


def run(study: Recipe) -> None:
    values: list[list[object]] = []
    ranks, table1 = [], []
    for facts in study["populations"]:
        population = load_population(facts)
        spectra = _spectra(study, population.name)
        _write_spectrum_table(population, spectra, study["replicates"])
        for key, (means, sds) in spectra.items():
            values += [[population.name, *key, i + 1, means[i], sds[i]] for i in range(len(means))]
        found = {
            method["method"]: PopulationReduction(method["method_entry"], population.truth).rank
            for method in study["methods"]
        }
        ranks += [[population.name, method, rank] for method, rank in found.items()]
        if population.name in table1_populations(study):
            counts = (
                "" if count is None else str(count) for count in (facts["m"], *found.values())
            )
            table1.append([population.name.removeprefix("config"), *counts])
    write_table("singular_values", ["population", "n", "method", "index", "mean", "sd"], values)
    write_table("ranks", ["population", "method", "rank"], ranks)
    if table1:
        header = ["Configuration", "m", *(display_name(m["method"]) for m in study["methods"])]
        caption = "The number of classes, and the rank of each method's population matrix."
        write_typeset("table1", caption, header, sorted(table1))
