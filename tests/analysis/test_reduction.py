"""A saved reduction: its scores and loadings, its risks, and a picture that does not flatter."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from ldrlab import LinearReduction, ReducedQDA, load_model, separability
from ldrlab.analysis.evaluation.plan import run_plan
from ldrlab.analysis.evaluation.reductions import held_out_plane
from ldrlab.analysis.report.sections import features, picture
from ldrlab.cli import main
from ldrlab.reduction.methods import METHODS
from tests.analysis.helpers import plan, quick, save, table, text_of, unequal, validated
from tests.samples import same_span

pytestmark = pytest.mark.usefixtures("scratch")
CLASSES, EQUAL = [*"aabbbc"], [1 / 3] * 3


def spectra(seed=0, shift=1.0):
    """Random walks, of which one class has a peak near 1,120."""
    rng, axis = np.random.default_rng(seed), np.arange(1200, 1040, -2)
    kinds = np.resize(CLASSES, 48)
    values = rng.normal(size=(48, 80)).cumsum(axis=1) / 4 + rng.normal(0, 3, (48, 1))
    values += 9 * shift * np.outer(kinds == "c", np.exp(-(((axis - 1120) / 12) ** 2)))
    return pd.DataFrame(values, columns=[f"cm{x}" for x in axis]).assign(kind=kinds)


def test_a_row_times_the_loadings_is_its_scores_here_and_in_predict():
    frame = table(90, 5, classes=CLASSES).assign(ward=np.resize([*"nsew", "n"], 90))
    quick(save(frame), save="sy", dimensions=2, models=["sir", "pls"], out="out")
    scores, loadings = pd.read_csv("out/scores.csv"), pd.read_csv("out/loadings.csv", index_col=0)
    coded = pd.get_dummies(frame.drop(columns="kind"), prefix_sep="=", dtype=float)
    assert [*loadings.index[:5]] == [*frame.columns[:5]]
    assert loadings.abs().to_numpy().max() < 10 and (loadings == 0).all(axis=1).sum() == 1
    gaps = coded[loadings.index] @ loadings - scores[["z1", "z2"]]
    assert (
        np.ptp(gaps.to_numpy(), axis=0) == pytest.approx(0, abs=1e-6) and scores["z1"].std() > 0.5
    )
    main(["predict", "out/model.npz", "data.csv"])
    assert pd.read_csv("predictions.csv")[["z1", "z2"]].to_numpy() == pytest.approx(
        scores[["z1", "z2"]].to_numpy(), abs=1e-6
    )
    assert load_model("out/model.npz").transform(frame)[:, 1] == pytest.approx(
        scores["z2"], abs=1e-6
    )
    summary = json.loads(text_of("out/summary.json"))
    assert (summary["model"], summary["dimensions"]) == ("sy", 2)
    r = pd.read_csv("out/comparison.csv", index_col=0)["r"]
    assert r["sy"] == 2 and r["sir"] in (1, 2) and np.isnan(r["pls"])
    assert "figures/loadings.pdf shows" in text_of("out/report.html")


@pytest.mark.filterwarnings("ignore:.*principal components")
@pytest.mark.parametrize("frame", [table(90, 5, classes=CLASSES), spectra()], ids=["tall", "wide"])
def test_the_saved_model_is_the_estimators_reduction_and_its_quadratic_rule(frame):
    result, (x, y) = quick(frame, save="save", dimensions=2), (frame.iloc[:, :-1], frame["kind"])
    estimator = LinearReduction("save", 2, priors=EQUAL, standardize=True).fit(x, y)
    assert same_span(result.loadings[["z1", "z2"]].to_numpy(), estimator.components_.T)
    z = result.reduced_rows[["z1", "z2"]].to_numpy()
    each = [z[y == name] for name in "abc"]
    plain = [stats.multivariate_normal(x.mean(axis=0), np.cov(x.T)).logpdf(z) for x in each]
    ours = result.model.predict_log_proba(x).T
    (knee, slope), lags = result._findings.model.rule.bend, np.max(plain, axis=0) - plain
    shifted = ours + slope * knee * np.log1p(lags / knee)
    assert np.ptp(shifted - shifted[0], axis=1) == pytest.approx(0, abs=1e-6)
    after, theirs = result.summary["separability"]["after"], separability(z, y)
    assert (after["j2"], after["j3"]) == pytest.approx((theirs.j2, theirs.j3))


def test_the_errors_by_r_and_the_criteria_are_those_of_the_estimators_on_the_same_folds():
    findings = quick(table(90, 4, classes=CLASSES), save="sy", models=["sir"])._findings
    x, y, errors = findings.cohort.values, findings.cohort.labels, findings.errors_by_dimension
    folds = PredefinedSplit(findings.held_out.folds[0])

    def error(method, r):
        model = ReducedQDA(method, r, priors=EQUAL, standardize=True)
        return np.mean(
            np.bincount(y, cross_val_predict(model, x, y, cv=folds) != y) / np.bincount(y)
        )

    assert errors["sy"] == pytest.approx([error("sy", r) for r in (1, 2, 3, 4)])
    assert errors["sir"] == pytest.approx([error("sir", r) for r in (1, 2)])
    assert errors["full"] == pytest.approx(errors["sy"][-1:])
    theirs = separability(x / x.std(axis=0), y)
    assert findings.separability["before"] == pytest.approx((4, theirs.j1, theirs.j2, theirs.j3))


def test_a_rare_classs_risks_hold_in_new_rows_and_no_prevalence_moves_the_call():
    classes = ["early"] * 9 + ["late"]
    frame, new = (table(n, 40, classes=classes, seed=n) for n in (250, 5000))
    result = quick(frame, save="sir")
    measures = validated(result.model, new).summary["measures"]
    assert 0.75 < measures["observed_to_expected"]["value"] < 1.33
    assert 0.7 < measures["calibration_slope"]["value"] < 2  # the margins of `validate`
    other = quick(frame, save="sir", priors=[0.3, 0.7]).model
    with pytest.warns(UserWarning, match="Unusual"):
        assert np.array_equal(other.predict(new), result.model.predict(new))


def nearest_ellipse_accuracy(points, labels):
    model = QuadraticDiscriminantAnalysis(priors=EQUAL).fit(points, labels)
    return pd.Series(model.predict(points) == labels).groupby(np.array(labels)).mean().mean()


@pytest.mark.parametrize("model", ["sir", "save", "formula"])
def test_shuffled_labels_show_no_separation_though_the_fitted_rows_do(model):
    gaps, fitted = [], []
    for seed in range(5):
        findings = quick(
            table(96, 20, shift=0, classes=[*"aabbbccc"], seed=seed),
            save=model,
            dimensions=None if model == "formula" else 2,
        )._findings
        labels, rng = findings.cohort.labels, np.random.default_rng(seed)
        chance = np.mean(
            [nearest_ellipse_accuracy(findings.plane, rng.permutation(labels)) for _ in range(10)]
        )
        gaps.append(nearest_ellipse_accuracy(findings.plane, labels) - chance)
        fitted.append(nearest_ellipse_accuracy(findings.final.plane, labels) - chance)
    assert np.mean(gaps) < 0.06 and np.mean(fitted) > 0.15
    (axes,) = picture.draw_held_out(findings).axes
    drawn = np.vstack([line.get_xydata() for line in axes.lines[-3:]])
    assert np.sort(drawn, axis=0) == pytest.approx(np.sort(findings.plane, axis=0))


def test_the_folds_are_aligned_so_that_true_classes_stand_apart():
    """The classes are the corners of a triangle, so each fold's directions turn freely."""
    frame = table(90, 5, shift=0, classes=[*"abc"])
    angles = 2 * np.pi / 3 * (np.arange(90) % 3)
    frame[["x0", "x1"]] += 5 * np.column_stack([np.cos(angles), np.sin(angles)])
    rows = quick(frame, save="sir", dimensions=2).reduced_rows
    gaps = rows[["picture_x", "picture_y"]].to_numpy() - rows[["z1", "z2"]].to_numpy()
    assert np.abs(gaps).max() < 0.2


def test_a_spectrums_loadings_and_importances_are_drawn_along_its_axis():
    findings = quick(spectra(), save="lda", dimensions=1)._findings
    for draw in (picture.draw_loadings, features.draw_importances):
        (axes,) = draw(findings).axes
        x, y = axes.lines[0].get_data()
        assert axes.get_xlim() == (1200, 1042) and abs(x[np.abs(y).argmax()] - 1120) < 15


@pytest.mark.parametrize("method", METHODS.built_in)
def test_every_built_in_reduction_can_be_saved(method):
    result = quick(table(24, 2, shift=3), save=method, group=None)
    assert result.summary["dimensions"] in (1, 2) and result.summary["balanced_error"] < 0.25


def test_a_class_too_small_in_the_folds_alone_gives_every_fit_principal_components():
    frame = table(72, 11, shift=2, classes=CLASSES)  # 12 rows of c, and 9 or 10 in a fold
    result, (x, y) = quick(frame, save="sy", dimensions=2), (frame.iloc[:, :-1], frame["kind"])
    assert "the first 6 principal components of 11 columns" in repr(result)
    same = LinearReduction("sy", 2, priors=EQUAL, principal_components=6, standardize=True)
    assert same_span(result.loadings[["z1", "z2"]].to_numpy(), same.fit(x, y).components_.T)
    assert "reduces 8 columns" in repr(quick(frame.iloc[:, 3:], save="sy"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"dimensions": 2}, "--dimensions is for a saved reduction"),
        ({"save": "sir", "dimensions": 3}, "above the limit of 2 for sir"),
        ({"save": "sy_shrunk", "dimensions": 6}, "as few as 5 rows of a class"),
        ({"save": "sy"}, "'c' has too few rows: 5, and sy, unlike sy_shrunk, with 5 principal"),
    ],
)
def test_what_a_reduction_cannot_do_is_refused_before_any_fit(flags, message):
    with pytest.raises(ValueError, match=message):
        plan(table(36, 8, classes=CLASSES), **flags)


def test_a_reduction_that_falls_behind_on_yes_or_no_answers_is_told_why():
    rng = np.random.default_rng(0)
    is_late = rng.random(200) < 0.35
    frame = pd.DataFrame(1 * (rng.random((200, 24)) < 0.3 + 0.4 * is_late[:, None]))
    frame = frame.add_prefix("q").assign(kind=np.where(is_late, "late", "early"))
    for flags in ({"save": "sy", "models": ["formula"]}, {"models": ["sy"]}):
        assert "24 of the 24 columns are yes-or-no answers" in repr(quick(frame, **flags))
    assert "fell behind" not in repr(quick(table(), save="lda", models=["formula"]))


@pytest.mark.parametrize("estimator", [LinearReduction, ReducedQDA])
def test_an_estimator_says_that_it_cut_a_wide_table(estimator):
    (x, y), new = ((frame := spectra()).iloc[:, :-1], frame["kind"]), spectra(1).iloc[:, :-1]
    with pytest.warns(UserWarning, match="first 5 principal components"):
        fitted = estimator().fit(x, y)
    told = estimator(principal_components=5, standardize=True).fit(x, y)
    assert fitted.n_principal_components_ == 5 and fitted.components_.shape[1] == 80
    assert fitted.components_ == pytest.approx(told.components_)
    with pytest.raises(ValueError, match="too few rows"):
        estimator(principal_components=0).fit(x, y)
    if estimator is ReducedQDA:
        z = x @ fitted.components_.T
        on_scores = (
            ReducedQDA("pca", z.shape[1]).fit(z, y).predict_proba(new @ fitted.components_.T)
        )
        assert fitted.predict_proba(new) == pytest.approx(on_scores, abs=1e-6)


def test_a_class_with_fewer_rows_than_columns_gets_components_saved_or_as_a_rival():
    frame = table(50, 20, shift=0, classes=[*"aaaab"])
    frame.iloc[:, :20] += 3.0 * (frame[["kind"]] == "b").to_numpy()
    result = quick(frame, save="save", models=["sy", "chernoff", "dr"])
    assert (result.comparison["balanced_error"] <= 0.1).all() and not result.summary["not_run"]


def test_a_reductions_risks_come_true_though_the_classes_have_heavy_tails():
    def heavy(rows, seed):
        frame, rng = unequal(rows, seed=seed), np.random.default_rng(seed)
        frame.iloc[:, 2:4] = np.exp(1.2 * rng.normal(size=(rows, 2)))
        return frame

    models = (quick(heavy(150, seed), save="sy_shrunk", dimensions=3).model for seed in range(3))
    slopes = [validated(x, heavy(2000, 9)).summary["measures"]["calibration_slope"] for x in models]
    assert 0.7 < np.median([x["value"] for x in slopes]) < 1 / 0.7


def test_the_pictures_own_error_is_printed_where_it_misses_what_the_model_sees():
    frame = table(150, 5, shift=0, classes=[*"abc"])
    frame.iloc[:, :5] = (frame.iloc[:, :5] - 10) * np.array([[1], [4], [16]])[np.arange(150) % 3]
    result = quick(frame, save="blend")
    error = result._findings.plane_error
    assert error > 2 * result.summary["balanced_error"]
    assert f"own balanced error is {error:.2f}".encode() in result._files["report.html"]


def test_a_held_out_row_plays_no_part_in_turning_its_folds_picture():
    made = plan(table(60, 5, classes=[*"abc"]), save="sy", dimensions=2)
    results = run_plan(made, lambda tasks: enumerate(task() for task in tasks))
    folds, reference = results.cross_validations[made.main], results.final.plane
    _, _, test = next(made.main.splits())
    moved = reference.copy()
    moved[test] = 100 * np.random.default_rng(0).normal(size=(len(test), 2))
    assert held_out_plane(folds, moved)[test] == pytest.approx(
        held_out_plane(folds, reference)[test]
    )
