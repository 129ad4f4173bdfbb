"""Write separability.csv, feature_roc.csv, roc.csv and roc_curves.csv."""

from collections.abc import Iterator

from ldrlab.core.moments import Moments
from ldrlab.core.scatter import measure
from ldrlab.study.keys import FULL, Plugin
from ldrlab.study.names import Names
from ldrlab.study.populations import load_population
from ldrlab.study.results.reduction import PopulationReduction
from ldrlab.study.results.roc import feature_areas, score_curve
from ldrlab.study.results.table_file import write_table

MEASURES = ("j1", "j2", "j3", "bhattacharyya", "bpmc")
ALWAYS_UP_TO = 10  # dimensions, besides the study's own, to show how a measure grows with r


def _reductions(
    truth: Moments, methods: tuple[Plugin, ...], dimensions: tuple[int, ...]
) -> Iterator[tuple[str, int, Moments | str]]:
    """Each method and r, with the reduced moments or the reason that there are none."""
    p = truth.means.shape[-1]
    yield FULL, p, truth
    for method in methods:
        reduction = PopulationReduction(method.load(), truth)
        for r in sorted(r for r in {*range(1, ALWAYS_UP_TO + 1), *dimensions} if r <= p):
            yield method.name, r, reduction.obstacle(r) or reduction.moments(r)


def write(
    populations: list[str],
    separability: str,
    feature_roc: str,
    roc: str,
    roc_curves: str,
    methods: tuple[Plugin, ...],
    dimensions: tuple[int, ...],
    names: Names,
) -> None:
    measures: list[list[object]] = []
    features: list[list[object]] = []
    areas: list[list[object]] = []
    curves: list[list[object]] = []
    for population in map(load_population, populations):
        features += feature_areas(population)
        if note := population.why_no_truth:
            measures.append([population.name, FULL, population.p, *[None] * len(MEASURES), note])
            continue
        for method, r, reduced in _reductions(population.truth, methods, dimensions):
            key = [population.name, method, r]
            has_curve = len(population.classes) == 2 and (method == FULL or r in dimensions)
            if isinstance(reduced, str):
                measures.append([*key, *[None] * len(MEASURES), reduced])
                areas += [[*key, None, reduced]] if has_curve else []
                continue
            measured = measure(reduced)
            measures.append([*key, *(getattr(measured, name) for name in MEASURES), None])
            if has_curve:
                area, points = score_curve(reduced)
                areas.append([*key, area, None])
                curves += [[*key, *point] for point in points]
    keys = ["population", "method", "r"]
    write_table(separability, [*keys, *MEASURES, "note"], measures, names)
    columns = ["population", "feature", "area", "class_a", "class_b", "rank", "used"]
    write_table(feature_roc, columns, features, names)
    write_table(roc, [*keys, "area", "note"], areas, names)
    write_table(roc_curves, [*keys, "false_positive_rate", "true_positive_rate"], curves, names)
