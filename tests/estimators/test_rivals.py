"""The rivals that ldrlab fits in its own way give what scikit-learn's do."""

import numpy as np
import pytest
from scipy import linalg, special, stats
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Lasso as LeastSquaresLasso
from sklearn.neighbors import NearestCentroid

from ldrlab.estimators.baselines.centroids import ShrunkenCentroids
from ldrlab.estimators.baselines.dlda import DiagonalLDA
from ldrlab.estimators.baselines.forest import classifier
from ldrlab.estimators.baselines.hdrda import HDRDA, Span
from ldrlab.estimators.baselines.lasso import Lasso
from ldrlab.estimators.baselines.pls import PLSDA, rotations
from ldrlab.estimators.baselines.sparse_lda import BalancedSparseLDA, SparseLDA

X, Y = load_wine(return_X_y=True)


def test_the_pls_scores_are_scikit_learns():
    x, y = (own - own.mean(axis=0) for own in (X / X.std(axis=0), np.eye(3)[Y]))
    theirs = PLSRegression(5, scale=False, tol=1e-14).fit(x, y).transform(x)
    cosines = (x @ rotations(x, y, 5)).T @ (theirs / np.linalg.norm(theirs, axis=0))
    assert np.abs(cosines) == pytest.approx(np.eye(5), abs=1e-5)


def test_pls_takes_more_components_where_the_signal_hides_behind_a_large_one():
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    x = (
        rng.normal(0, 10, (100, 1))
        + rng.normal(size=(100, 20))
        + 2 * np.outer(y, np.arange(20) < 5)
    )
    model = PLSDA().fit(x[:50], y[:50])
    assert model.step_ > 0 and model.score(x[50:], y[50:]) > 0.85


def test_the_lasso_is_sparse_and_meets_its_optimality_conditions():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    x = rng.normal(size=(120, 60)) + 1.5 * np.outer(y, np.arange(60) < 2)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    model = Lasso().fit(x, y)
    slopes, gradient = model.coef_[1], (y - model.predict_proba(x)[:, 1]) @ x
    penalty = np.abs(gradient).max()
    assert slopes[:2].min() > 0 and np.mean(slopes == 0) > 0.5
    assert gradient[slopes != 0] == pytest.approx(penalty * np.sign(slopes[slopes != 0]), rel=0.05)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_the_quick_forest_is_scikit_learns(class_weight):
    ours, theirs = (
        model.set_params(class_weight=class_weight, random_state=0)
        .fit(X[::2], Y[::2])
        .predict_proba(X[1::2])
        for model in (clone(classifier), RandomForestClassifier())
    )
    assert (
        np.abs(ours - theirs).mean() < 0.02 and np.mean(ours.argmax(1) == theirs.argmax(1)) > 0.97
    )


PRIORS, LABELS = [0.5, 0.2, 0.3], np.repeat([0, 1, 2], [6, 9, 13])
WIDE, NEW = np.random.default_rng(0).normal(3, np.linspace(0.5, 2, 40), (2, 28, 40))
WIDE[:, :3] += 2 * np.eye(3)[LABELS]


def normal_posteriors(points, means, covariances):
    classes = zip(means, covariances, strict=True)
    logs = np.column_stack([stats.multivariate_normal(*c).logpdf(points) for c in classes])
    return special.softmax(logs + np.log(PRIORS), axis=1)


def test_diagonal_lda_is_the_bayes_rule_of_the_pooled_variances():
    means = np.array([WIDE[i == LABELS].mean(axis=0) for i in range(3)])
    variances = (WIDE - means[LABELS]).var(axis=0, ddof=3)
    ours = DiagonalLDA(PRIORS).fit(WIDE, LABELS).predict_proba(NEW)
    assert ours == pytest.approx(normal_posteriors(NEW, means, [variances] * 3))


def test_the_shrunken_centroids_are_scikit_learns():
    theirs = NearestCentroid(shrink_threshold=0.6).fit(WIDE, LABELS)
    variances = (theirs.within_class_std_dev_ + np.median(theirs.within_class_std_dev_)) ** 2
    ours = ShrunkenCentroids(0.6, priors=PRIORS).fit(WIDE, LABELS)
    expected = normal_posteriors(NEW, theirs.centroids_, [variances] * 3)
    assert ours.predict_proba(NEW) == pytest.approx(expected)
    assert 3 < ours.coef_.any(axis=0).sum() == theirs.deviations_.any(axis=0).sum() < 40


@pytest.mark.parametrize("p", [5, 40])
@pytest.mark.parametrize(
    ("pooling", "shrinkage", "convex"), [(0.3, 2, False), (1, 0, False), (0, 0.4, True)]
)
def test_hdrda_and_its_quick_scores_follow_the_definition(p, pooling, shrinkage, convex):
    x, new = WIDE[:, :p], NEW[:, :p]
    means = np.array([x[i == LABELS].mean(axis=0) for i in range(3)])
    basis = linalg.orth((centred := x - means[LABELS]).T)
    each = [
        np.cov((centred @ basis)[rows].T, bias=True) for rows in (*(LABELS == [[0], [1], [2]]), ...)
    ]
    mixed = (1 - pooling) * np.array(each[:3]) + pooling * each[3]
    covariances = (1 - convex * shrinkage) * mixed + shrinkage * np.eye(basis.shape[1])
    expected = normal_posteriors(new @ basis, means @ basis, covariances)
    ours = HDRDA(pooling, shrinkage, convex, priors=PRIORS).fit(x, LABELS)
    assert ours.predict_proba(new) == pytest.approx(expected, abs=1e-8)
    span = Span.of(x, LABELS)
    (scores,) = span.scores(new @ span.axes, *span.terms(np.array([[pooling, shrinkage]]), convex))
    assert special.softmax(np.log(PRIORS) - scores.T / 2, 1) == pytest.approx(expected, abs=1e-8)


def test_sparse_lda_with_hardly_a_penalty_is_lda():
    x, y = X[np.r_[:48, 59:107, 130:178]], np.repeat([0, 1, 2], 48)
    theirs = LinearDiscriminantAnalysis(solver="lsqr").fit(x, y).predict_proba(X)
    assert SparseLDA(1e-5).fit(x, y).predict_proba(X) == pytest.approx(theirs, abs=0.005)


@pytest.mark.parametrize("kind", [SparseLDA, BalancedSparseLDA])
def test_sparse_lda_of_two_classes_has_the_lassos_direction(kind):
    y = (LABELS == 1).astype(int)
    weights = 1 / np.bincount(y)[y] / 2 if kind.balanced else np.full(len(y), 1 / len(y))
    x = (WIDE - weights @ WIDE) / WIDE.std(axis=0)
    penalty = 0.15 * np.abs((weights * (y - weights @ y)) @ x).max()
    theirs = LeastSquaresLasso(penalty, tol=1e-10).fit(x, y, weights).coef_
    ours = np.diff(kind(0.15).fit(WIDE, y).coef_, axis=0)[0] * WIDE.std(axis=0)
    assert ours / ours.max() == pytest.approx(theirs / theirs.max(), abs=0.01)
    assert 1 < np.count_nonzero(ours) == np.count_nonzero(theirs) < 20


@pytest.mark.parametrize("model", [DiagonalLDA, ShrunkenCentroids, HDRDA, SparseLDA])
def test_a_tuned_rival_learns_beside_a_constant_column(model):
    x = np.column_stack([X / X.std(axis=0), np.full(len(X), 0.1)])
    assert model().fit(x[::2], Y[::2]).score(x[1::2], Y[1::2]) > 0.9
