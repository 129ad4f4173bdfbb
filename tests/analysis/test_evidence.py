"""What a reviewer asks for: a threshold, a panel, a p-value, and the markers' added value."""

import numpy as np
import pytest

from ldrlab import load_model, validate
from ldrlab.analysis.models import panel
from tests.analysis.helpers import model_file, quick, table, unequal

pytestmark = [pytest.mark.xdist_group("evidence"), pytest.mark.filterwarnings("ignore:Unusual")]


@pytest.fixture(scope="module")
def fitted():
    return quick(table(120))


def test_the_positive_class_is_named_or_said(fitted):
    assert "The positive class is 'late'; --positive changes it." in fitted.summary["notes"]
    ours = fitted.summary["measures"]
    other = quick(table(120), positive="early").summary["measures"]
    assert list(ours)[:6] == ["auc", "brier", "sensitivity", "specificity", "ppv", "npv"]
    assert (other["sensitivity"], other["npv"]) == (ours["specificity"], ours["ppv"])


@pytest.mark.parametrize("model", ["formula", "blend"])
def test_a_threshold_and_a_panel_are_saved_and_hold_on_new_rows(model, scratch):
    result = quick(table(200, 12), sensitivity=0.9, positive="early", panel=2, save=model)
    saved, new = load_model(model_file(result)), table(4000, 12, seed=1)[["x0", "x1", "kind"]]
    assert saved.threshold_ == result.summary["threshold"] < 0.5
    assert sorted(result.summary["panel"]) == [*saved.feature_names_in_] == ["x0", "x1"]
    is_called = saved.predict(new) == "early"
    assert (is_called == (saved.predict_proba(new)[:, 0] >= saved.threshold_)).all()
    for scored in (result, validate(saved, new, "kind")):
        assert scored.summary["measures"]["sensitivity"]["value"] == pytest.approx(0.9, abs=0.05)


def test_a_panel_finds_the_two_features_in_a_hundred_that_matter():
    result = quick(table(100, 100, shift=1.5), panel=2)
    first = result.features.head(2)
    assert set(first["feature"]) == set(result.summary["panel"]) == {"x0", "x1"}
    assert first["picked"].min() > 0.9 and set(first["direction"]) == {"higher in late"}


def test_a_panel_of_noise_finds_nothing_though_one_picked_by_hand_seems_to():
    frame = table(40, 400, shift=0)
    honest = quick(frame, panel=6).summary
    assert honest["high"] > 0.5 and "may be noise" in honest["warnings"][0]["text"]
    assert quick(frame, features=honest["panel"]).summary["high"] < 0.5


def test_a_panel_skips_a_near_copy_and_sees_a_difference_in_spread():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    strong = rng.normal(2 * y)
    values = np.column_stack([strong, rng.normal(strong, 0.05), *rng.normal(size=(5, 400))])
    values[:, 5] *= 1 + 1.5 * y
    first, second = panel.pick(values, y, np.arange(7), 2)
    assert first in (0, 1) and second == 5


def test_importance_and_stability_lead_with_the_features_that_matter(fitted):
    assert set(fitted.features["feature"][:2]) == {"x0", "x1"}
    assert fitted.features["importance"].sum() == pytest.approx(1)
    assert (
        fitted.features["stability"][2:].sum() < 0.1 and fitted.features["same_direction"][0] == 1
    )


def test_a_permutation_test_tells_signal_from_noise():
    frames = (table(40, 2, shift, seed=1) for shift in (2, 0))  # 1 seed in 10 gives noise 0.1 too
    signal, noise = (quick(frame, permutations=9).summary for frame in frames)
    assert signal["permutation_p"] == 0.1 < noise["permutation_p"]


def test_a_mislabelled_row_heads_the_mistakes():
    frame = table(shift=4)
    frame.loc[10, "kind"] = "late"
    rows = quick(frame.assign(id=[f"n{i}" for i in range(60)])).held_out
    assert rows.loc[rows["look_again"] == 1, ["row", "id"]].to_numpy().tolist() == [[12, "n10"]]


def test_held_out_csv_accounts_for_the_reports_rates_and_for_each_call():
    result = quick(unequal(), sensitivity=0.8, repeats=3)
    rows, summary = result.held_out, result.summary
    shares = rows.groupby("label")["share_called_positive"].mean()
    assert 1 - shares["early"] == pytest.approx(summary["measures"]["specificity"]["value"])
    assert shares["late"] == pytest.approx(summary["measures"]["sensitivity"]["value"])
    contradicts = (rows["probability_late"] >= summary["threshold"]) != (
        rows["predicted"] == "late"
    )
    assert contradicts.any() and rows["note"][contradicts].str.contains("own thresholds").all()


def test_covariates_stay_outside_a_panel_and_the_added_value_is_paired():
    frame = unequal(150, shift=1.2)
    result, alone = (
        quick(frame, covariates=["x0", "x3"], panel=1),
        quick(frame, features=["x0", "x3"]),
    )
    assert result.summary["panel"] == ["x1"] and [*result.model.feature_names_in_] == [
        "x0",
        "x1",
        "x3",
    ]
    for key in ("auc", "brier"):
        full, without = result.summary["measures"][key], result.summary["covariates_alone"][key]
        assert without["value"] == pytest.approx(alone.summary["measures"][key]["value"], abs=0.02)
        added = result.summary["added_value"][key]
        assert added["value"] == pytest.approx(full["value"] - without["value"])
        assert added["high"] - added["low"] < 1.4 * (without["high"] - without["low"])
    copies = frame.assign(x1=np.random.default_rng(1).normal(frame["x0"], 0.5))
    assert "do not show that the markers add" in repr(quick(copies, covariates=["x0"]))
    assert "The markers add to them" in repr(quick(unequal(300, shift=1.2), covariates=["x2"]))
