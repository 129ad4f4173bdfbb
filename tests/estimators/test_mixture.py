"""The mixture: its parts against scikit-learn, and the whole on the shapes that it is for."""

import pickle

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import f_classif
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import check_estimator

from ldrlab import BlendedQDA, MixedClassifier
from ldrlab.core.columns import f_statistics
from ldrlab.estimators import mixture, mixture_kernels, mixture_parts
from ldrlab.estimators.mixture_kernels import Kernel
from ldrlab.estimators.mixture_parts import RANKED, Forms, Targets
from ldrlab.estimators.weights import PART_TEMPERATURES, weigh_candidates


def sample(rows=60, p=4, m=3, seed=0):
    y = np.arange(rows) % m
    return np.random.default_rng(seed).normal(size=(rows, p)) + np.eye(m, p)[y], y


def clusters(rows, seed):
    """A chequerboard of nine."""
    rng = np.random.default_rng(seed)
    cells = rng.integers(3, size=(rows, 2))
    return rng.normal(cells, 0.15), cells.sum(axis=1) % 2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks():
    check_estimator(MixedClassifier())


@pytest.mark.parametrize("p", [4, 90])
def test_the_linear_rules_are_ridge_regressions_from_either_gram_matrix(p):
    x, y = sample(50, p)
    y[:12] = 0
    targets = Targets.of(y)
    coefficients, dual_offsets = mixture_parts.rules_of_products(x @ x.T, targets)
    slopes, offsets = mixture_parts.rules_of_features(x, targets)
    assert x.T @ coefficients == pytest.approx(slopes, abs=1e-4)
    assert dual_offsets == pytest.approx(offsets, abs=1e-4)
    for ridge, ours, offset in zip(mixture_parts.LINEAR_RIDGES, slopes, offsets, strict=True):
        theirs = Ridge(ridge).fit(x, np.eye(3)[y] - 1 / 3, compute_sample_weight("balanced", y))
        scale = np.linalg.norm(ours) / np.linalg.norm(theirs.coef_)
        assert ours == pytest.approx(scale * theirs.coef_.T, abs=1e-5)
        assert offset == pytest.approx(scale * theirs.intercept_, abs=1e-5)


def test_a_wide_tables_gram_matrix_gives_the_straight_kernel():
    x, y = sample(20, 50)
    f = f_statistics(x, y)
    table, rows = mixture.Emphasised(RANKED, x, f / f.sum(), f, lambda: x @ x.T), np.arange(20)
    expected = table.kernels[0](x, x[:9])
    assert table.similarities(table.kernels[0], rows, rows[:9]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("p", [5, 60])
def test_no_inner_fold_is_scored_with_its_own_labels(p):
    (x, y), folds = sample(45, p), np.arange(45) // 3 % 5
    scored, others = np.argsort(folds, kind="stable"), np.where(folds == 0, (y + 1) % 3, y)

    def first_folds_scores(labels):
        inner = mixture.InnerFolds(labels, folds, scored, np.ones(45), np.arange(45))
        by_fold = mixture._emphasised({RANKED: x}, inner)[:-1]
        return np.concatenate(mixture._held_out_scores(by_fold, inner))[:, :9]

    assert first_folds_scores(others) == pytest.approx(first_folds_scores(y))


def test_candidates_are_weighed_by_their_held_out_log_scores():
    y, rng = np.repeat([0, 1], [20, 10]), np.random.default_rng(0)
    scores, weights = rng.normal(np.multiply.outer([0, 0.6, 1], np.eye(2)[y])), rng.random(30) / 2
    fits = [
        max(
            weights @ np.log(softmax(t * x, axis=1)[range(30), y] + 0.02) for t in PART_TEMPERATURES
        )
        for x in scores
    ]
    ours, _ = weigh_candidates(scores, y, weights)
    assert ours == pytest.approx(softmax(0.6 * np.array(fits)), rel=1e-3) and np.ptp(ours) > 0.1


def test_the_emphases_find_a_few_strong_features_among_many(monkeypatch):
    def sparse(rows, seed):
        y = 1 * (np.arange(rows) % 3 == 0)
        return np.random.default_rng(seed).normal(2.5 * np.outer(y, np.arange(1500) < 2)), y

    def linear_error():
        rule, (x, y) = MixedClassifier().fit(*sparse(45, 0)).rule_, sparse(300, 1)
        forms = zip(rule.forms.of(x, with_slopes=False).values(), rule.linear_slopes, strict=True)
        scores = sum(values @ slopes for values, slopes in forms) + rule.linear_offsets
        return np.mean(scores.argmax(axis=1) != y)

    with_emphases = linear_error()
    monkeypatch.setattr("ldrlab.estimators.mixture_parts.EMPHASES", {"none": 0})
    assert with_emphases < 0.12 and linear_error() > 0.2


def test_with_a_linear_kernel_and_no_ridge_the_kernel_rule_is_lda(monkeypatch):
    monkeypatch.setattr(mixture_kernels, "KERNEL_RIDGES", [1e-3])
    x, y = sample(m=4)
    (coefficients,), (offsets,) = mixture_kernels.exact_rules(x @ x.T, Targets.of(y))
    ours = x @ x.T @ coefficients + offsets
    theirs = LinearDiscriminantAnalysis().fit(x, y).decision_function(x)
    ours, theirs = (own - own.mean(axis=1, keepdims=True) for own in (ours, theirs))
    assert ours / ours.std() == pytest.approx(theirs / theirs.std(), abs=1e-3)


@pytest.mark.parametrize("power", [1, 2])
def test_landmarks_that_are_all_the_rows_give_the_exact_rule(power, monkeypatch):
    monkeypatch.setattr(mixture_kernels, "PIECE", 17)
    (x, y), kernel = sample(50), Kernel(power, np.array([0.5, 0.2, 0, 1]))
    exact = mixture_kernels.exact_rules(kernel(x, x), Targets.of(y))
    for ours, theirs in zip(
        mixture_kernels.landmark_rules(kernel, x, x, Targets.of(y)), exact, strict=True
    ):
        assert ours == pytest.approx(theirs, abs=1e-3)
    # With a row more than there are landmarks, it solves for the landmarks and not the rows.
    far = np.vstack([x[1:], x[:1] + 1e3])
    by_landmarks, by_rows = (
        mixture_kernels.landmark_rules(kernel, x, own, Targets.of(y)) for own in (x[1:], far)
    )
    assert by_landmarks[0] == pytest.approx(by_rows[0][:, :-1], abs=1e-3)
    assert by_landmarks[1] == pytest.approx(by_rows[1], abs=1e-3)


@pytest.mark.parametrize("power", [1, 2])
def test_a_kernels_gradients_are_its_differences(power):
    (x, y), new, kernel = sample(), sample(5, seed=1)[0], Kernel(power, np.array([0.5, 0.2, 0, 1]))
    coefficients = np.eye(3)[y] - 0.3
    steps = [(kernel(new + h, x) - kernel(new - h, x)) @ coefficients for h in 1e-6 * np.eye(4)]
    expected = np.stack(steps, axis=-1) / 2e-6
    assert kernel.gradients(new, x, coefficients) == pytest.approx(expected, abs=1e-5)


def test_the_city_block_kernel_and_the_f_statistic_are_the_usual_ones():
    x, y = sample()
    assert Kernel(1, np.full(4, 0.3))(x, x) == pytest.approx(laplacian_kernel(x, gamma=0.3))
    assert f_statistics(100 * x, y) == pytest.approx(f_classif(x, y)[0], rel=1e-4)


def test_landmarks_depend_on_the_rows_only_through_their_moments_and_quantiles(monkeypatch):
    (x, y), rng = sample(30, 50, m=2), np.random.default_rng(0)
    others = x.copy()
    for members in (y == 0, y == 1):  # a rotation among a class's rows keeps both its moments
        mean = x[members].mean(axis=0)
        basis = np.linalg.qr(np.column_stack([np.ones(15), rng.normal(size=(15, 14))])).Q[:, 1:]
        turn = basis @ np.linalg.qr(rng.normal(size=(14, 14))).Q @ basis.T
        others[members] = mean + turn @ (x[members] - mean)
    quantiles = mixture_kernels.blurred_quantiles
    monkeypatch.setattr(mixture_kernels, "blurred_quantiles", lambda _, *rest: quantiles(x, *rest))
    first, second = (
        mixture_kernels.draw_landmarks(own, y, np.arange(30), np.random.default_rng(1))
        for own in (x, others)
    )
    assert first == pytest.approx(second) and np.abs(x - others).mean() > 0.5


@pytest.mark.parametrize("weighing_rows", [150, 30])
def test_it_follows_clusters_where_the_blend_cannot(weighing_rows, monkeypatch):
    monkeypatch.setattr(mixture, "WEIGHING_ROWS_A_CLASS", weighing_rows)
    rows, new = clusters(200, 0), clusters(1000, 1)
    model = MixedClassifier().fit(*rows)
    assert model.score(*new) > 0.97 > 0.75 > BlendedQDA().fit(*rows).score(*new)
    assert model.weights_["kernel"] > 0.8


def test_slopes_see_a_small_peak_on_a_drifting_baseline(monkeypatch):
    def spectra(rows, seed):
        rng, y = np.random.default_rng(seed), np.arange(rows) % 2
        drift = rng.normal(size=(rows, 300)).cumsum(axis=1)
        return drift + 4 * y[:, None] * (np.arange(300) == 150), y

    with_slopes = MixedClassifier().fit(*spectra(40, 0)).score(*spectra(600, 1))
    monkeypatch.setattr("ldrlab.estimators.mixture_parts.is_spectrum", lambda _: False)
    assert with_slopes > 0.05 + MixedClassifier().fit(*spectra(40, 0)).score(*spectra(600, 1))


def test_a_rows_answer_does_not_depend_on_the_other_new_rows_or_on_a_pickle():
    (x, y), new = sample(), sample(seed=1)[0].round(1)
    model = MixedClassifier().fit(x.round(1), y)
    alone = [pickle.loads(pickle.dumps(model)).predict_proba([row])[0] for row in new[:5]]
    assert model.predict_proba(new)[:5] == pytest.approx(np.array(alone))
    ranked = Forms.fit(x, np.arange(len(x)))[1][RANKED]
    assert ranked.mean(axis=0) == pytest.approx(0) and ranked.std(axis=0) == pytest.approx(1)


def test_priors_multiply_the_odds():
    (x, y), priors = sample(), np.array([0.7, 0.2, 0.1])
    expected = softmax(MixedClassifier().fit(x, y).predict_log_proba(x) + np.log(priors), axis=1)
    assert MixedClassifier(priors).fit(x, y).predict_proba(x) == pytest.approx(expected)


def test_groups_keep_the_kernels_from_learning_the_subjects():
    rng, subject = np.random.default_rng(0), np.arange(180) // 6
    x, y = rng.normal(rng.normal(size=(30, 5))[subject], 0.1), subject % 2
    new = rng.normal(size=(500, 5))
    by_rows, by_subjects = (MixedClassifier().fit(x, y, groups) for groups in (None, subject))
    doubt = [model.predict_proba(new).min(axis=1).mean() for model in (by_rows, by_subjects)]
    assert doubt[0] < 0.2 and doubt[1] > 0.35


@pytest.mark.parametrize("p", [5, 25_000])
def test_mixed_units_a_constant_column_and_a_class_of_three(p):
    y = np.repeat([0, 1, 2], [12, 12, 3])
    x = np.random.default_rng(0).normal(size=(27, p)) + 6 * y[:, None] * (np.arange(p) < 1 + p / 50)
    x *= 10.0 ** (np.arange(p) % 5 * 4 - 8)
    x[:, 4] = 0.1
    model = MixedClassifier().fit(x, y)
    assert model.score(x, y) == 1 and model.feature_importances_[4] == 0
    assert model.feature_importances_.argmax() < 1 + p / 50
