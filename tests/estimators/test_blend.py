import numpy as np
import pytest
from scipy import special, stats
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.utils.estimator_checks import check_estimator

from ldrlab import BlendedQDA
from ldrlab.core.bayes import true_scores
from ldrlab.core.folds import NEVER, stratified_folds
from ldrlab.core.ordering import row_order
from ldrlab.core.rule import posteriors, scores
from ldrlab.estimators.baselines.blend import rules_for_normal_classes
from ldrlab.estimators.blend_candidates import Samples, candidates
from tests.samples import one, random_moments, shipped


def sample(truth, n, seed=0):
    rng, (means, covariances, _) = np.random.default_rng(seed), one(truth)
    rows = [rng.multivariate_normal(*c, n) for c in zip(means, covariances, strict=True)]
    return np.vstack(rows), np.arange(len(rows)).repeat(n)


def shifted(sizes, p, shift, seed=0):
    """Unit normals, with the second class's first features shifted."""
    y = np.arange(len(sizes)).repeat(sizes)
    x = np.random.default_rng(seed).standard_normal((len(y), p))
    x[y == 1, : len(shift)] += shift
    return x, y


def test_scikit_learns_checks():
    results = check_estimator(BlendedQDA(), on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize(("scale", "pooling", "ridge"), [(0, 0, 0.05), (1, 0.5, 0.25), (1, 1, 0.7)])
def test_one_candidate_alone_is_friedmans_rule(monkeypatch, scale, pooling, ridge):
    x, y = sample(random_moments(0), 20)
    table = BlendedQDA().fit(x, y)._candidates[0]
    name = (
        ("as given", "standardized")[scale],
        "full dimension",
        f"pooling {pooling}, ridge {ridge}",
    )
    weights = np.eye(len(table))[[table.index(name)]]
    monkeypatch.setattr("ldrlab.estimators.calibration.OFFSET_SD", 1e-6)  # no calibration
    monkeypatch.setattr(
        "ldrlab.estimators.blend.weigh", lambda *_: (weights, np.ones_like(weights))
    )
    variances = np.mean([x[y == i].var(axis=0, ddof=1) for i in range(3)], axis=0)
    means = np.array([x[y == i].mean(axis=0) for i in range(3)])
    z = x / np.sqrt(1.01 * variances + 0.01 * means.var(axis=0)) ** scale
    pooling = (19 * pooling + 16 / 19**2) / (19 + 16 / 19**2)
    own = np.array([np.cov(z[y == i].T) for i in range(3)])
    densities = [
        stats.multivariate_normal(
            z[y == i].mean(axis=0), (1 - ridge) * c + ridge * np.trace(c) / 5 * np.eye(5)
        ).logpdf(z)
        for i, c in enumerate((1 - pooling) * own + pooling * own.mean(axis=0))
    ]
    expected = special.softmax(densities, axis=0).T
    assert BlendedQDA().fit(x, y).predict_proba(x) == pytest.approx(expected, abs=1e-4)


def test_the_chernoff_candidates_find_where_the_classes_differ_in_spread():
    means = np.array([[[-0.2, 0, 0], [0.2, 0, 0]]])
    covariances = np.array([[np.diag([1, 1, 0.1]), np.diag([1, 1, 1.9])]])
    found = candidates(Samples(means, covariances, np.full((1, 2, 1, 1), 500.0)))
    axes = [np.abs(own.axes[0, 0]) for own in found if own.family.startswith("Chernoff")]
    assert [own.argmax(axis=0).tolist() for own in axes] == [[2, 0, 1]] * 2


def test_on_normal_classes_it_is_one_quadratic_rule_and_the_batch_is_the_estimator():
    truth = shipped("config4")
    rows, y = np.array([sample(truth, 25, seed)[0] for seed in range(4)]), np.arange(75) // 25
    orders = [sorted(row_order(x, y), key=y.__getitem__) for x in rows]
    rows = np.array([x[order] for x, order in zip(rows, orders, strict=True)])
    rule = rules_for_normal_classes(rows, y, truth.priors)
    for x, batched in zip(rows, scores(rule, rows[0]), strict=True):
        model = BlendedQDA().fit(x, y)
        assert model.predict_proba(rows[0]) == pytest.approx(posteriors(batched).T, abs=1e-5)
    line = np.diff(model.predict_log_proba(np.linspace(x[0], x[-1], 9)), axis=1)
    assert np.abs(np.diff(line, 3, axis=0)).max() < 1e-9 < np.abs(np.diff(line, 2, axis=0)).min()


def test_with_many_rows_it_has_the_true_probabilities():
    truth = random_moments(1)
    x, _ = sample(truth, 300, seed=1)
    model = BlendedQDA(truth.priors).fit(*sample(truth, 10_000))
    assert np.abs(model.predict_proba(x) - posteriors(true_scores(truth, x)).T).mean() < 0.015


def test_with_few_rows_its_confidence_is_its_accuracy():
    (x, y), gaps = sample(shipped("config4"), 300, seed=99), []
    for seed in range(30):
        p = BlendedQDA().fit(*sample(shipped("config4"), 25, seed)).predict_proba(x)
        gaps.append(p.max(axis=1).mean() - np.mean(p.argmax(axis=1) == y))
    assert abs(np.mean(gaps)) < 0.04


def test_priors_move_the_log_odds_and_nothing_else():
    x, y = shifted([40, 10], 4, [2])
    plain, equal = (BlendedQDA(p).fit(x, y).decision_function(x) for p in (None, [0.5, 0.5]))
    assert equal - plain == pytest.approx(np.log(4))


def test_it_shows_its_candidates_and_the_features_that_matter():
    model = BlendedQDA().fit(*shifted([60, 60], 8, [2, 1]))
    weights, importances = model.candidates_["weight"], model.feature_importances_
    assert weights.sum() == pytest.approx(1) and weights.is_monotonic_decreasing
    assert importances.sum() == pytest.approx(1) and list(np.argsort(-importances)[:2]) == [0, 1]


def test_a_skewed_feature_is_straightened():
    (x, y), (new, truth) = (shifted([n, n], 3, [2], seed=n) for n in (40, 2000))
    x[:, 0], new[:, 0] = np.exp(x[:, 0]), np.exp(new[:, 0])
    model = BlendedQDA().fit(x, y)
    assert model.straightened_[0] and model.score(new, truth) > stats.norm.cdf(1) - 0.03


CASES = {
    "units": lambda x, y: x * np.logspace(-9, 9, 6),
    "offset": lambda x, y: x + 1e9,
    "collinear": lambda x, y: np.hstack([x, x[:, :2] * 3, x.sum(axis=1)[:, None]]),
    "constant": lambda x, y: np.column_stack([x, np.full(len(x), 0.1)]),
    "constant in a class": lambda x, y: np.column_stack([x, np.abs(x[:, 5]) * y]),
    "the label": lambda x, y: np.column_stack([x, y]),
}


@pytest.mark.parametrize("case", CASES)
def test_awkward_columns_cost_nothing(case):
    (x, y), (new, truth) = (shifted([n, n], 6, [3], seed=n) for n in (25, 1000))
    model = BlendedQDA().fit(CASES[case](x, y), y)
    assert model.score(CASES[case](new, truth), truth) > stats.norm.cdf(1.5) - 0.04


@pytest.mark.parametrize("sizes", [[100, 3], [2, 2], [30, 2, 30]])
def test_tiny_classes(sizes):
    model = BlendedQDA(np.full(len(sizes), 1 / len(sizes))).fit(*shifted(sizes, 5, [4, 4, 4]))
    new, truth = shifted([500, 500], 5, [4, 4, 4], seed=1)
    assert np.mean((model.predict(new) == 1) == truth) > 0.9


def test_no_information_gives_the_priors():
    model = BlendedQDA().fit(np.ones((30, 3)), np.arange(30) % 3 > 0)
    assert model.predict_proba(np.eye(3)) == pytest.approx(
        np.tile([1 / 3, 2 / 3], (3, 1)), abs=0.02
    )


def test_far_more_features_than_rows():
    (x, y), (new, truth) = (shifted([n, n], 3000, np.full(20, 2), seed=n) for n in (20, 100))
    model = BlendedQDA().fit(x, y)
    assert model.score(new, truth) > 0.95
    assert set(np.argsort(-model.feature_importances_)[:10]) <= set(range(20))


@pytest.mark.parametrize(("load", "most"), [(load_breast_cancer, 0.07), (load_wine, 0.03)])
def test_real_data_at_25_rows_per_class(load, most):
    (x, y), rng, errors = load(return_X_y=True), np.random.default_rng(0), []
    for _ in range(10):
        train = np.concatenate([rng.permutation(np.flatnonzero(y == i))[:25] for i in set(y)])
        model = BlendedQDA().fit(x[train], y[train])
        errors.append(1 - model.score(np.delete(x, train, axis=0), np.delete(y, train)))
    assert np.mean(errors) < most


def test_groups_and_copies_keep_it_from_trusting_noise():
    x, y = shifted([10, 10], 10, [0])
    groups, new = np.arange(20).repeat(8), shifted([200], 10, [], seed=1)[0]
    near = x[groups] + 0.01 * shifted([160], 10, [], seed=2)[0]
    models = [
        BlendedQDA().fit(*arguments)
        for arguments in ((near, y[groups]), (near, y[groups], groups), (x[groups], y[groups]))
    ]
    fooled, *wary = (model.predict_proba(new).max(axis=1).mean() for model in models)
    assert fooled > 0.85 and max(wary) < 0.7


def test_folds_are_stratified_keep_groups_and_never_empty_a_class():
    labels, groups = np.repeat([0, 1, 2], [20, 10, 2]), np.arange(32) // 2
    folds = stratified_folds(labels, groups, 5, np.random.default_rng(0))
    assert (folds[::2] == folds[1::2]).all() and (folds[labels == 2] == NEVER).all()
    assert [np.bincount(folds[labels == i]).tolist() for i in (0, 1)] == [[4] * 5, [2] * 5]
