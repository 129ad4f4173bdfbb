"""Draw each population's separability, feature areas and ROC curves."""

from ldrlab.figures.roc import curve_figure, feature_figure
from ldrlab.figures.separability import separability_figure
from ldrlab.figures.style import method_styles
from ldrlab.population import load_population
from ldrlab.store import Recipe
from ldrlab.tables.files import read_table, select


def run(study: Recipe) -> None:
    styles = method_styles(study)
    tables = [read_table(name) for name in ("separability", "feature_roc", "roc_curves")]
    for population in map(load_population, study["populations"]):
        name = population.name
        separability, features, curves = (select(rows, population=name) for rows in tables)
        separability_figure(name, separability, styles).save(f"separability_{name}")
        feature_figure(population, features).save(f"features_{name}")
        if len(population.classes) == 2:
            curve_figure(population, curves, study["dimensions"], styles).save(f"roc_{name}")
