"""Write separability.csv, feature_roc.csv, roc.csv and roc_curves.csv."""

from collections.abc import Iterator

from ldrlab.method import FULL
from ldrlab.population import load_population
from ldrlab.stats.moments import Moments
from ldrlab.stats.scatter import measure
from ldrlab.store import Recipe
from ldrlab.tables.files import write_table
from ldrlab.tables.reduction import PopulationReduction
from ldrlab.tables.roc import feature_areas, score_curve

MEASURES = ("j1", "j2", "j3", "bhattacharyya", "bpmc")
ALWAYS_UP_TO = 10  # dimensions, besides the study's own, to show how a measure grows with r


def _reductions(study: Recipe, truth: Moments) -> Iterator[tuple[str, int, Moments | str]]:
    """Each method and r, with the reduced moments or the reason that there are none."""
    p = truth.means.shape[-1]
    yield FULL, p, truth
    dimensions = sorted(r for r in {*range(1, ALWAYS_UP_TO + 1), *study["dimensions"]} if r <= p)
    for method in study["methods"]:
        reduction = PopulationReduction(method["method_entry"], truth)
        for r in dimensions:
            yield method["method"], r, reduction.obstacle(r) or reduction.moments(r)


def run(study: Recipe) -> None:
    separability: list[list[object]] = []
    features: list[list[object]] = []
    areas: list[list[object]] = []
    curves: list[list[object]] = []
    for population in map(load_population, study["populations"]):
        features += feature_areas(population)
        for method, r, reduced in _reductions(study, population.truth):
            key = [population.name, method, r]
            has_curve = len(population.classes) == 2 and (
                method == FULL or r in study["dimensions"]
            )
            if isinstance(reduced, str):
                separability.append([*key, *[None] * len(MEASURES), reduced])
                areas += [[*key, None, reduced]] if has_curve else []
                continue
            found = measure(reduced)
            separability.append([*key, *(getattr(found, name) for name in MEASURES), None])
            if has_curve:
                area, points = score_curve(reduced)
                areas.append([*key, area, None])
                curves += [[*key, *point] for point in points]
    keys = ["population", "method", "r"]
    write_table("separability", [*keys, *MEASURES, "note"], separability)
    columns = ["population", "feature", "area", "class_a", "class_b", "rank", "used"]
    write_table("feature_roc", columns, features)
    write_table("roc", [*keys, "area", "note"], areas)
    write_table("roc_curves", [*keys, "false_positive_rate", "true_positive_rate"], curves)
