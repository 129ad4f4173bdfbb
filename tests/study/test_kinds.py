"""Heavy tails, unequal classes and large tables, against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import linalg, stats

from ldrlab.core.bayes import subspace_distances, true_subspace
from ldrlab.core.moments import row_moments
from ldrlab.reduction.classifiers import quadratic
from ldrlab.reduction.methods import load_method
from ldrlab.study.populations import _row_error
from ldrlab.study.simulation.simulation import Simulation
from tests.samples import normal, one, population, random_moments, same_span
from tests.textbook import classify

TRUTH = random_moments(0, m=2, p=4)
KINDS = [("t", (3.0,)), ("t", (9.0,)), ("contaminated", (0.1, 3.0)), ("normal", ())]


def brute_rows(kind, shape, mean, covariance, size, rng):
    if kind == "t":
        return stats.multivariate_t(mean, covariance * (1 - 2 / shape[0]), shape[0]).rvs(size, rng)
    share, scale = shape or (0, 1)
    rows = rng.multivariate_normal(0 * mean, covariance / (1 - share + share * scale**2), size)
    return mean + rows * rng.choice([1, scale], (size, 1), p=[1 - share, share])


def simulate(kind, shape, n, count=500):
    simulation = Simulation(replace(population(TRUTH), kind=kind, shape=shape), n, 0, count)
    return simulation, simulation.draw(0)


@pytest.mark.parametrize(("kind", "shape"), KINDS)
def test_training_and_test_rows_have_the_stated_distribution(kind, shape):
    (simulation, block), rng = simulate(kind, shape, "10+40"), np.random.default_rng(0)
    rows = np.array([simulation.training_rows(block, i) for i in range(500)])
    assert np.cov(rows[7, 10:].T) == pytest.approx(block.draws.moments.covariances[7, 1])
    assert rows[:, :10].mean(axis=1) == pytest.approx(block.draws.moments.means[:, 0])
    mean, covariance = TRUTH.means[0, 1], TRUTH.covariances[0, 1]
    theirs = brute_rows(kind, shape, mean, covariance, 50_000, rng)
    _, tests = simulation.kind.test_rows(simulation.population, block.draws, 0, rng)
    for ours in (rows[:, 10:].reshape(-1, 4), tests):
        lengths = (
            np.vecdot(x - mean, (x - mean) @ np.linalg.inv(covariance)) for x in (ours, theirs)
        )
        assert stats.ks_2samp(*lengths).pvalue > 0.001
    if shape != (3.0,):  # whose sample covariances have no variance
        assert block.draws.moments.covariances[:, 1].mean(axis=0) == pytest.approx(
            covariance, abs=0.06
        )


@pytest.mark.parametrize(("kind", "shape"), KINDS)
@pytest.mark.parametrize("r", [1, 2, 4])
def test_conditional_errors_match_brute_force(kind, shape, r):
    (simulation, block), rng = simulate(kind, shape, "8+30", 20), np.random.default_rng(0)
    directions = load_method("save").reduce(block.draws.moments)[0][..., :r]
    ours, _ = simulation.errors(block, quadratic.fit, directions)
    for k in range(20):
        tests = [
            brute_rows(kind, shape, *c, 10_000, rng) for c in zip(*one(TRUTH)[:2], strict=True)
        ]
        sample = one(block.draws.moments, k)
        ours[k] -= TRUTH.priors @ [
            np.mean(classify(x, *sample, directions[k]) != i) for i, x in enumerate(tests)
        ]
    assert abs(ours.mean()) < 4 * stats.sem(ours) < 0.006


def test_many_features_match_brute_force():
    truth, rng = random_moments(0, m=2, p=24), np.random.default_rng(0)
    truth = truth._replace(means=truth.means / 8)
    simulation, theirs = Simulation(population(truth), "30+60", 0, 500), []
    ours, _ = simulation.errors(simulation.draw(0), quadratic.fit, None)
    for _ in range(150):
        a, b, *tests = (
            rng.multivariate_normal(*(x[i % 2] for x in one(truth)[:2]), n)
            for i, n in enumerate((30, 60, 300, 300))
        )
        sample = (
            np.array([a.mean(0), b.mean(0)]),
            np.array([np.cov(a.T), np.cov(b.T)]),
            truth.priors,
        )
        theirs.append(
            truth.priors
            @ [np.mean(classify(x, *sample, np.eye(24)) != i) for i, x in enumerate(tests)]
        )
    assert abs(ours.mean() - np.mean(theirs)) < 4 * np.hypot(stats.sem(ours), stats.sem(theirs))


@pytest.mark.parametrize("table", ["plain", "units", "coarse", "outlier"])
@pytest.mark.parametrize("r", [1, 3])
def test_screening_in_single_precision_changes_no_count(table, r, monkeypatch):
    rng, y = np.random.default_rng(0), np.arange(7001) % 3
    x = rng.normal(y[:, None] / 2, 1 + y[:, None] / 4, (len(y), 3))
    x = {"units": x * [1e-8, 1, 1e8] + 1e-4, "outlier": x / x[::-1] ** 3}.get(table, x)
    x[:, 0] = x[:, 0] > 2 if table == "coarse" else x[:, 0]
    simulation = Simulation(population(row_moments(x, y, np.ones(3) / 3), x, y), 12, 0, 200)
    block = simulation.draw(0)
    directions = load_method("save").reduce(block.draws.moments)[0][..., :r]
    screened, _ = simulation.errors(block, quadratic.fit, directions)
    monkeypatch.setattr(_row_error, "STEP", 10**6)
    assert np.array_equal(screened, simulation.errors(block, quadratic.fit, directions)[0])


def test_the_true_subspace_is_spanned_by_the_bayes_rules_coefficients():
    root = np.random.default_rng(0).normal(size=(5, 5))
    precision, (a, b) = root @ root.T, np.eye(5)[:2] + 1
    covariances = np.linalg.inv([precision, precision + np.outer(a, a)])
    truth = normal([0 * b, covariances[1] @ b], covariances)
    assert same_span(true_subspace(truth), np.column_stack([a, b]))


@pytest.mark.parametrize("r", [1, 2, 4])
def test_the_distance_is_that_of_the_principal_angles(r):
    directions = np.random.default_rng(0).normal(size=(3, 6, r))
    cosines = np.cos([linalg.subspace_angles(own, np.eye(6, 2)) for own in directions])
    expected = np.sqrt(r + 2 - 2 * (cosines**2).sum(axis=1))
    assert subspace_distances(directions, np.eye(6, 2)) == pytest.approx(expected)
