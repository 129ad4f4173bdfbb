"""The jobs that make a population: from the parameters in its file, or from a data set."""

from pathlib import Path

import numpy as np

from ldrlab.core.class_weights import class_means
from ldrlab.core.moments import population_moments, row_labels, row_moments
from ldrlab.study.keys import Plugin
from ldrlab.study.paths import population_file
from ldrlab.study.populations import Population
from ldrlab.study.populations._covariances import (
    StructuredCovariances,
)
from ldrlab.study.settings.datasets import read_dataset
from ldrlab.study.settings.population_file import (
    DataClasses,
    GivenClasses,
    SampledClasses,
    read_population_file,
)
from ldrlab.study.sizes import generator
from ldrlab.study.study import Point
from ldrlab.utils import limits
from ldrlab.utils.storage import checksum

PILOT_ROWS = 2000  # of each of a sampler's classes, for the features' ROC areas
PILOT_VALUES = 2**20  # at most, in those rows


def _sampled(name: str, given: SampledClasses) -> Population:
    m, rng = len(given.classes), generator("pilot")
    n = min(PILOT_ROWS, PILOT_VALUES // (p := len(given.features)))
    values = np.vstack([given.sampler.rows(rng, i, n) for i in range(m)])
    labels = row_labels(np.full(m, n))
    data = {"values": values, "other_values": values[:, :0], "labels": labels}
    names = name, given.evaluation, given.classes, given.features
    if p > limits.MATRIX_FEATURES:
        means = class_means(values, labels)
        moments = population_moments(means, StructuredCovariances([], p), given.priors)
    else:
        moments = row_moments(values, labels, given.priors)
    return Population(*names, moments, data=data, recipe=given.recipe)


def generate(population: str, kind: Plugin, digest: str, point: Point | None) -> None:
    name = Path(population).stem
    given = read_population_file(population_file(name), point.factors if point else ())
    if isinstance(given, SampledClasses):
        _sampled(name, given).save(population, digest=digest, kind=kind.digest)
    else:
        assert isinstance(given, GivenClasses)
        names = name, kind.name, given.classes, given.features
        Population(*names, given.truth, shape=given.shape).save(
            population, digest=digest, kind=kind.digest
        )


def estimate(data: str, labels: list[str], population: str, kind: Plugin, digest: str) -> None:
    """Estimate a population from a data set. `labels` has the path of a second file, or none."""
    sources = [digest, *map(checksum, (data, *labels))]  # with the counts, they spare a read
    given = read_population_file(population_file(name := Path(population).stem))
    assert isinstance(given, DataClasses)
    rows = read_dataset(given, Path(data))
    arrays = {"values": rows.values, "other_values": rows.other_values, "labels": rows.labels}
    arrays |= {"copies": rows.copies} if rows.counts.duplicates else {}
    names = name, kind.name, given.classes, given.coded_names
    made = Population(
        *names, rows.moments, tuple(rows.other_features), arrays, given.shape, given.recipe
    )
    made.save(population, sources=sources, kind=kind.digest, counts=rows.counts)
    for other, count in rows.other_rows.items():
        print(f"left out {count} rows of {other!r}, which is not among the population's classes")
