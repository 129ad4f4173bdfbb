"""LAD, stabilised SY, principal components and reordering, each against something independent."""

import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.covariance import graphical_lasso, ledoit_wolf_shrinkage
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import (
    GridSearchCV,
    PredefinedSplit,
    cross_val_predict,
)

from ldrlab import LinearReduction, ReducedQDA
from ldrlab.core import linalg
from ldrlab.core.moments import row_moments, some
from ldrlab.reduction.classifiers import quadratic
from ldrlab.reduction.methods import load_method
from ldrlab.reduction.shrinkage import haff
from ldrlab.study.populations.normal import draw
from ldrlab.study.simulation.simulation import Simulation
from tests import textbook
from tests.samples import normal, population, random_moments, same_span, shipped

X, Y = load_wine(return_X_y=True)
Z = (X - X.mean(axis=0)) / X.std(axis=0)


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
@pytest.mark.parametrize("r", [1, 2, 3])
def test_lad_is_as_good_as_a_dozen_starts_of_scipy(load, r):
    (x, y), rng = load(return_X_y=True), np.random.default_rng(0)
    samples = [x[y == i] for i in set(y)]
    ours, _ = textbook.lad_objective(samples, LinearReduction("lad", r).fit(x, y).components_.T)
    assert ours > max(textbook.lad_by_scipy(samples, r, rng) for _ in range(12)) - 0.005


def test_lad_keeps_a_feature_that_is_constant_in_one_class_at_every_r():
    x, y = load_breast_cancer(return_X_y=True)
    x = np.column_stack([y * (x[:, 0] > 12), x[:, :17]])
    for r in (1, 9, 17):
        with pytest.warns(UserWarning, match="constant within class"):
            directions = LinearReduction("lad", r).fit(x, y).components_.T
        basis = np.linalg.qr(directions * x.std(axis=0)[:, None]).Q
        assert np.linalg.norm(basis[0]) == pytest.approx(1, abs=1e-3)


def test_lad_finds_the_plane_in_which_the_classes_differ():
    mix = np.random.default_rng(0).normal(size=(5, 5))
    covariances = [mix @ np.diag([1, v, 1, 1, 1]) @ mix.T for v in (1, 4)]
    directions, _ = load_method("lad").reduce(normal([0 * mix[0], mix[:, 0]], covariances), 2)
    assert same_span(directions[0], np.linalg.inv(mix)[:2].T, 1e-3)


@pytest.mark.parametrize("method", ["lad", "sy_glasso"])
def test_an_iterative_fit_does_not_depend_on_the_rest_of_its_batch(method):
    moments, reduce = random_moments(0, count=30), load_method(method).reduce
    assert reduce(some(moments, slice(3)), 2)[0] == pytest.approx(reduce(moments, 2)[0][:3])


def test_auto_fits_lad_anew_at_each_r():
    x, priors, folds = (
        X[:, :4],
        np.bincount(Y) / len(Y),
        PredefinedSplit(np.arange(len(Y)) % 5),
    )
    each = (
        cross_val_predict(ReducedQDA("lad", r, priors=priors), x, Y, cv=folds) for r in range(1, 5)
    )
    assert ReducedQDA("lad").fit(x, Y).cv_errors_ == pytest.approx([np.mean(e != Y) for e in each])


def test_pca_is_scikit_learns_whatever_the_priors():
    ours = LinearReduction("pca", 3, priors=[0.8, 0.1, 0.1]).fit(Z, Y).components_
    assert np.abs(ours) == pytest.approx(np.abs(PCA(3).fit(Z).components_))


def sy_with(precision, x):
    groups = [x[i == Y] for i in range(3)]
    linear, spreads = [precision(g) @ g.mean(axis=0) for g in groups], [np.cov(g.T) for g in groups]
    columns = [own[i] - own[0] for own in (linear, spreads) for i in (1, 2)]
    return np.linalg.svd(np.column_stack(columns))[0][:, :3]


def by_ledoit_wolf(rows):
    share, covariance = ledoit_wolf_shrinkage(rows), np.cov(rows.T)
    return np.linalg.inv((1 - share) * covariance + share * np.trace(covariance) / 13 * np.eye(13))


def by_glasso(rows):
    sds = rows.std(axis=0, ddof=1)
    return graphical_lasso(np.corrcoef(rows.T), 0.2, tol=1e-6, enet_tol=1e-8)[1] / np.outer(
        sds, sds
    )


def by_haff(rows):
    (n, p), squares = rows.shape, np.cov(rows.T) * (len(rows) - 1)
    u = p * np.linalg.det(squares) ** (1 / p) / np.trace(squares)
    t = min(4 * (p**2 - 1) / ((n - p - 2) * p**2), 1) * u ** (1 / p)
    sphere = (n * p - p - 2) / np.trace(squares) * np.eye(p)
    return (1 - t) * (n - p - 2) * np.linalg.inv(squares) + t * sphere


@pytest.mark.parametrize(
    ("model", "precision", "tolerance"),
    [
        (LinearReduction("sy_ledoit_wolf", 3), by_ledoit_wolf, 1e-8),
        (LinearReduction("sy_glasso", 3, penalty=0.2), by_glasso, 1e-3),
        (LinearReduction("sy_haff", 3), by_haff, 1e-8),
    ],
)
def test_stabilised_sy_is_sy_with_that_precision(model, precision, tolerance):
    order = np.random.default_rng(0).permutation(len(Y))
    ours = model.fit(Z[order], Y[order]).components_.T
    assert same_span(ours, sy_with(precision, Z), tolerance)


@pytest.mark.parametrize(
    ("name", "r", "theirs", "ours"), [("config2", 2, 0.382, 0.276), ("config3", 1, 0.296, 0.328)]
)
def test_both_forms_of_haffs_sy_err_as_in_an_independent_simulation(name, r, theirs, ours):
    """Those errors are good to ±0.002."""
    simulation = Simulation(population(shipped(name)), 25, 2015, 2000)
    for method, expected in (("sy_haff_hldr", theirs), ("sy_haff", ours)):
        errors = [
            simulation.errors(
                b, quadratic.fit, simulation.reduce(b, load_method(method), r)[0][..., :r]
            )[0]
            for b in map(simulation.draw, simulation.blocks)
        ]
        assert np.mean(errors) == pytest.approx(
            expected, abs=0.002 + 3 * stats.sem(np.ravel(errors))
        )


def test_haffs_precision_has_the_scale_of_the_true_one_and_less_error():
    truth = normal(np.zeros((2, 6)), [4 * np.eye(6)] * 2)
    sample = draw(population(truth), np.array([20, 20]), 4000, np.random.default_rng(0)).moments
    found, unbiased = (
        haff(sample.covariances, sample.counts, 1),
        np.linalg.inv(sample.covariances) * 12 / 19,
    )
    assert found.mean(axis=(0, 1)) == pytest.approx(np.eye(6) / 4, abs=0.004)
    assert np.mean((found - np.eye(6) / 4) ** 2) < 0.7 * np.mean((unbiased - np.eye(6) / 4) ** 2)


def test_reordering_sorts_the_same_directions_by_their_bayes_error():
    plain, ordered = (LinearReduction("pca", 13, reorder=r).fit(Z, Y) for r in (False, True))
    grid, errors = np.linspace(-9, 9, 20_001), []
    for x in plain.transform(Z).T:
        each = [
            np.mean(i == Y) * stats.norm(x[i == Y].mean(), x[i == Y].std(ddof=1)).pdf(grid)
            for i in range(3)
        ]
        errors.append(1 - integrate.trapezoid(np.max(each, axis=0), grid))
    assert list(np.argsort(errors)) != list(range(13))
    assert ordered.components_ == pytest.approx(plain.components_[np.argsort(errors)])


def test_a_grid_search_tunes_a_methods_parameter():
    search = GridSearchCV(ReducedQDA("sy_shrunk", 2), {"shrinkage": [0.0, 0.9]}).fit(X, Y)
    plain = GridSearchCV(ReducedQDA("sy_whitened"), {"n_components": [2]}).fit(X, Y)
    first, second = search.cv_results_["mean_test_score"]
    assert first == plain.best_score_ != second


def test_lda_runs_where_only_the_pooled_covariance_has_an_inverse():
    rows = np.concatenate([np.flatnonzero(i == Y)[:8] for i in range(3)])
    theirs = LinearDiscriminantAnalysis().fit(Z[rows], Y[rows]).scalings_
    assert same_span(LinearReduction("lda", 2).fit(Z[rows], Y[rows]).components_.T, theirs)


@pytest.mark.parametrize("p", [2, 10, linalg.LARGE + 5])
def test_each_size_of_matrix_gets_numpys_answers(p):
    _, covariances, *_ = random_moments(0, p=p, count=3)
    factors, columns = np.linalg.cholesky(covariances), covariances[::-1, ..., :1]
    assert linalg.cholesky(covariances) == pytest.approx(factors)
    assert linalg.invert_lower(factors) == pytest.approx(np.linalg.inv(factors))
    assert linalg.solve_definite(covariances, columns) == pytest.approx(
        np.linalg.solve(covariances, columns)
    )
    covariances[1, 0, -1] = covariances[1, 0, :, -1] = 0
    assert linalg.stabilise(covariances)[1].tolist() == [False, True, False]


def test_only_the_authors_form_lets_haffs_factor_fall_below_one():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], [5, 9])  # n − p − 2 is −1 and 3
    rows = rng.normal(size=(14, 4)) + labels[:, None]
    first, second = (rows[labels == i] for i in range(2))
    linear = [(len(x) - 1) * by_haff(x) @ x.mean(axis=0) for x in (first, second)]
    matrix = np.column_stack([linear[1] - linear[0], np.cov(second.T) - np.cov(first.T)])
    moments = row_moments(rows, labels, np.array([0.5, 0.5]))
    spectrum = load_method("sy_haff_hldr").reduce(moments)[1][0]
    assert spectrum == pytest.approx(np.linalg.svd(matrix, compute_uv=False))
