"""Populations and data for tests."""

import numpy as np

from ldrlab.core.moments import Moments, population_moments
from ldrlab.layout import BUNDLE
from ldrlab.study.paths import snapshot_file
from ldrlab.study.populations import Population
from ldrlab.study.settings.datasets import read_dataset
from ldrlab.study.settings.population_file import DataClasses, read_population_file


def shipped(name):
    given = read_population_file(BUNDLE / f"data/populations/{name}.yaml")
    if isinstance(given, DataClasses):
        return population_moments(*one(read_dataset(given, snapshot_file(given.uci)).moments))
    return given.truth


def normal(means, covariances, priors=None):
    priors = np.full(len(means), 1 / len(means)) if priors is None else np.array(priors)
    return population_moments(np.array(means, float), np.array(covariances, float), priors)


def random_moments(seed, m=3, p=5, n=20, count=1):
    rng = np.random.default_rng(seed)
    roots = rng.standard_normal((count, m, p, 2 * p))
    priors = rng.dirichlet(np.full(m, 8))
    means = rng.standard_normal((count, m, p))
    return Moments(means, roots @ roots.mT / (2 * p), priors, np.full(m, float(n)))


def one(moments, replicate=0):
    return moments.means[replicate], moments.covariances[replicate], moments.priors


def same_span(first, second, tolerance=1e-7):
    a, b = np.linalg.qr(first).Q, np.linalg.qr(second).Q
    return np.abs(a @ a.T - b @ b.T).max() < tolerance


def population(truth, values=None, labels=None):
    """Normal classes, or the given rows."""
    m, p = truth.means.shape[1:]
    names = [f"class {i}" for i in range(m)], [f"x{j}" for j in range(p)]
    if values is None:
        return Population("test", "normal", *names, truth)
    return Population("test", "rows", *names, truth, data={"values": values, "labels": labels})
