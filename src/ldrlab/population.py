"""A population as jobs see it, whether it came from parameters or from data."""

import json
from dataclasses import dataclass

import numpy as np

from ldrlab.stats.linalg import Array
from ldrlab.stats.moments import Moments, population_moments
from ldrlab.store import Archive, Recipe, write_archive


@dataclass(frozen=True)
class Population:
    name: str
    classes: list[str]
    features: list[str]
    other_features: list[str]  # numeric columns of the data that the population does not use
    evaluation: str
    truth: Moments
    archive: Archive  # for a data set, has `values`, `other_values` and `labels`


def save_population(recipe: Recipe, names: Recipe, truth: Moments, **rows: Array) -> None:
    arrays = {
        "names": np.array(json.dumps(names)),
        "means": truth.means[0],
        "covariances": truth.covariances[0],
        "priors": truth.priors,
    }
    write_archive("population", recipe, (arrays | rows).items())


def load_population(recipe: Recipe) -> Population:
    archive = Archive("population", recipe)
    truth = population_moments(archive["means"], archive["covariances"], archive["priors"])
    names = json.loads(archive["names"].item())
    return Population(recipe["population"], **names, truth=truth, archive=archive)
