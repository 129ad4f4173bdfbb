"""What is scored is what is handed over: risks at a stated prevalence, and a call of its own."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from ldrlab import BlendedQDA, FormulaClassifier, MixedClassifier, assess
from ldrlab.analysis.models.cutoffs import chance_of_falling_short, cutoff
from ldrlab.analysis.report.tables import csv_files
from ldrlab.estimators.formula import FormulaRule
from tests.analysis.helpers import plan, quick, save, table, unequal, validated, warning

pytestmark = [pytest.mark.xdist_group("calls"), pytest.mark.filterwarnings("ignore::UserWarning")]
RARE = table(300, classes=["early"] * 9 + ["late"], shift=1.2)


def recomputed(rows, repeats, weights):
    """Every headline figure, as a reader would get it from held_out.csv."""
    is_late = np.tile(rows["label"] == "late", repeats)
    risks = np.array([rows[f"repeat{i + 1}_p_late"] for i in range(repeats)])
    calls = np.concatenate([rows[f"repeat{i + 1}_call"] == "late" for i in range(repeats)])
    weights, odds = np.tile(weights, repeats), special.logit(risks.ravel())
    slope = LogisticRegression(C=1e9, tol=1e-10).fit(odds[:, None], is_late, weights).coef_[0, 0]
    return {
        "balanced_error": 1 - metrics.balanced_accuracy_score(is_late, calls),
        "auc": np.mean([metrics.roc_auc_score(rows["label"] == "late", x) for x in risks]),
        "brier": metrics.brier_score_loss(is_late, risks.ravel(), sample_weight=weights),
        "plain_brier": metrics.brier_score_loss(is_late, risks.ravel()),
        "sensitivity": metrics.recall_score(is_late, calls),
        "specificity": metrics.recall_score(~is_late, ~calls),
        "ppv": metrics.precision_score(is_late, calls, sample_weight=weights),
        "npv": metrics.precision_score(~is_late, ~calls, sample_weight=weights),
        "calibration_slope": slope,
        "calibration_intercept": optimize.brentq(
            lambda a: weights @ (special.expit(odds + a) - is_late), -9, 9
        ),
        "observed_to_expected": weights @ is_late / (weights @ risks.ravel()),
    }


@pytest.mark.parametrize(
    "flags",
    [{}, {"priors": [0.98, 0.02], "threshold": 0.05}, {"sensitivity": 0.8}, {"group": "who"}],
    ids=["default", "stated", "sensitivity", "pairs"],
)
def test_every_headline_figure_follows_from_held_out_csv(flags):
    frame = unequal().assign(who=np.arange(90) // 3)
    frame["x0"] += np.random.default_rng(0).normal(0, 2, 30)[frame["who"]]
    result = quick(frame if "group" in flags else frame.drop(columns="who"), repeats=2, **flags)
    rows = pd.read_csv(io.StringIO(dict(csv_files(result._findings))["held_out.csv"]))
    prevalence = rows["prevalence_late"][0]
    weights = np.where(rows["label"] == "late", 3 * prevalence, 1.5 * (1 - prevalence))
    ours = {key: x["value"] for key, x in result.summary["measures"].items()}
    ours["balanced_error"] = result.summary["balanced_error"]
    assert ours == pytest.approx(
        recomputed(rows, 2, weights), abs=1e-3
    )  # our fit has a trace of a ridge
    if "sensitivity" not in flags:
        is_over = rows["repeat1_p_late"] >= result.summary["threshold"]
        assert (is_over == (rows["repeat1_call"] == "late")).all()


@pytest.fixture(scope="module")
def by_default():
    return quick(RARE, models=["forest", "logistic", "svm", "sy"])


def test_the_mean_risk_is_the_event_rate_and_no_rival_is_handicapped(by_default):
    new = table(5000, classes=["early"] * 9 + ["late"], shift=1.2, seed=1)
    assert by_default.held_out["probability_late"].mean() == pytest.approx(0.1, rel=0.15)
    assert by_default.model.predict_proba(new)[:, 1].mean() == pytest.approx(0.1, rel=0.15)
    assert by_default.summary["threshold"] == pytest.approx(0.1)
    for standing in by_default._findings.standings:
        early, late = (x.value for x in standing.predictions.class_errors.values())
        assert early + late < 0.7 and (late < 0.4 or standing.contender.name == "svm")
    called = by_default.held_out.query("look_again.notna()")
    assert len(called) and (called["predicted"] != called["label"]).all()


def test_the_prevalence_moves_the_odds_and_no_call_of_any_model(by_default):
    stated = quick(RARE, models=["forest", "logistic", "svm", "sy"], priors=[0.99, 0.01])
    pd.testing.assert_frame_equal(stated.comparison, by_default.comparison)
    before, after = (x.model.decision_function(RARE) for x in (by_default, stated))
    assert after - before == pytest.approx(special.logit(0.01) - special.logit(0.1))
    assert "1% 'late', which was set by hand" in repr(stated)


def test_a_threshold_moves_the_call_of_every_model_and_no_probability(by_default):
    result = quick(RARE, models=["logistic", "svm"], threshold=0.95)
    assert np.array_equal(result.scores["formula"], by_default.scores["formula"])
    assert result.comparison["balanced_error"].min() > 0.4
    assert result.summary["high"] > 0.5 and "can't be told from guessing" not in repr(result)


def test_rivals_get_their_own_thresholds_for_a_sensitivity():
    result = quick(unequal(shift=0.6), models=["svm", "logistic"], sensitivity=0.95)
    rates = [1 - x.predictions.class_errors[1].value for x in result._findings.standings]
    assert (
        min(rates) >= 0.9
        and result.comparison["balanced_error"][0] == result.summary["balanced_error"]
    )
    assert "only on average" in repr(result)


def test_how_often_a_threshold_falls_short_is_as_in_simulation():
    rng = np.random.default_rng(0)
    short = [1 - cutoff(rng.random((1, 49)), np.arange(49), 0.9) < 0.9 for _ in range(2000)]
    assert chance_of_falling_short(49, 0.9) == pytest.approx(np.mean(short), abs=0.03)


def test_of_three_classes_the_call_is_the_greatest_multiple_of_the_prevalence():
    frame = table(120, classes=[*"aaaabbc"])
    balanced, likeliest = quick(frame).model, quick(frame, threshold="likeliest").model
    probabilities = balanced.predict_proba(frame)
    assert (
        balanced.predict(frame) == balanced.classes_[(probabilities / balanced.priors_).argmax(1)]
    ).all()
    assert (likeliest.predict(frame) == balanced.classes_[probabilities.argmax(axis=1)]).all()
    assert (likeliest.predict(frame) != balanced.predict(frame)).any()


def test_a_users_rival_is_moved_from_the_prevalence_that_its_weights_assume(scratch):
    source = "from sklearn.linear_model import LogisticRegression as L\nclassifier = L({})"
    files = [
        save(source.format(x), f"{name}.py")
        for name, x in (("plain", ""), ("weighted", "class_weight='balanced'"))
    ]
    scores = quick(RARE, models=files).scores
    assert all(
        np.exp(scores[x][..., 1]).mean() == pytest.approx(0.1, rel=0.15)
        for x in ("plain", "weighted")
    )


@pytest.mark.parametrize(
    "flags", [{"save": "mixture", "models": ["forest", "sy"]}, {"panel": 2, "sensitivity": 0.7}]
)
def test_the_order_of_the_rows_and_the_columns_changes_nothing(flags):
    rng = np.random.default_rng(0)
    frame = unequal(48).assign(soil=rng.choice([*"abc"], 48), tied=rng.integers(2, size=48))
    frame[["x0", "x2"]] = frame[["x0", "x2"]].mask(rng.random((48, 2)) < 0.2)
    first, second = (
        quick(x, **flags) for x in (frame, frame.sample(frac=1, random_state=1).iloc[:, ::-1])
    )
    assert second.model.predict_proba(frame) == pytest.approx(first.model.predict_proba(frame))
    pd.testing.assert_frame_equal(first.comparison, second.comparison)
    pd.testing.assert_frame_equal(first.features, second.features)
    in_order = second.held_out.sort_index().drop(columns="row")
    pd.testing.assert_frame_equal(first.held_out.drop(columns="row"), in_order)


def test_nor_does_it_change_an_estimator_or_its_assessment():
    y = (x := unequal(45)).pop("kind")
    shuffled = x.sample(frac=1, random_state=1).iloc[:, ::-1]
    first, second = (MixedClassifier().fit(own, y[own.index]) for own in (x, shuffled))
    assert second.predict_proba(x.iloc[:, ::-1]) == pytest.approx(first.predict_proba(x))
    assert (
        len(
            {
                assess(LogisticRegression(), own, y[own.index]).balanced_error
                for own in (x, shuffled)
            }
        )
        == 1
    )


def test_running_a_task_does_not_change_it():
    """One thread pickles the tasks while another runs them."""
    main = plan(unequal().assign(soil=[*"abc"] * 30), panel=2).main
    task, before = main.tasks()[0], pickle.dumps(main)
    task()
    assert pickle.dumps(main) == before
    parts = main, main.cohort, main.procedure, *main.procedure.contenders
    assert not any(hasattr(part, "__dict__") for part in parts)


@pytest.mark.parametrize("make", [MixedClassifier, BlendedQDA, FormulaClassifier])
def test_a_rare_class_among_many_features_gets_its_share_of_the_risk_in_new_rows(make):
    """Without calibrated intercepts, the mean risk is a quarter too low."""

    def rows(count, seed):
        labels = np.arange(count) % 10 // 9
        noise = np.random.default_rng(seed).normal(size=(count, 25))
        return noise + 0.25 * labels[:, None], labels

    new, _ = rows(2000, 0)
    risks = [make().fit(*rows(200, seed)).predict_proba(new)[:, 1].mean() for seed in (1, 2, 3)]
    assert np.mean(risks) == pytest.approx(0.1, rel=0.12)


@pytest.mark.parametrize("save", ["formula", "blend", "sy_shrunk"])
def test_gaps_at_random_leave_the_risks_right_for_complete_rows(save):
    frame = unequal(900, p=3, shift=0).assign(x0=unequal(900, shift=1.5)["x0"])
    frame["x0"] = frame["x0"].mask(np.random.default_rng(5).random(900) < 0.3)
    new = unequal(3000, p=3, shift=0, seed=1).assign(x0=unequal(3000, shift=1.5, seed=1)["x0"])
    slope = validated(quick(frame, save=save).model, new).summary["measures"]["calibration_slope"]
    assert 0.8 < slope["value"] < 1.3


@pytest.mark.parametrize("classes", ["aab", "aabc"])
def test_compare_says_when_its_own_risks_are_clearly_off(classes, monkeypatch):
    frame = table(300, classes=[*classes])
    assert quick(frame).summary["checks"]["risks"] == "nothing_seen"
    plain = FormulaRule.scores
    for factor, word in ((3, "extreme"), (1 / 3, "cautious")):
        monkeypatch.setattr(FormulaRule, "scores", lambda rule, x, k=factor: k * plain(rule, x))
        assert "clearly off" in (text := warning(quick(frame), "risks")["text"])
        assert classes != "aab" or f"too {word}" in text
