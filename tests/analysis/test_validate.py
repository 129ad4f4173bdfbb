"""A second cohort: its measures, whether it is new, and whether the model held."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from ldrlab import load_model, validate
from ldrlab.analysis.report.sections.methods import paragraph
from ldrlab.analysis.report.tables import csv_files
from ldrlab.cli import main
from tests.analysis.helpers import (
    model_file,
    quick,
    save,
    table,
    text_of,
    unequal,
    validated,
    warning,
)

pytestmark = pytest.mark.xdist_group("validate")


@pytest.fixture(scope="module")
def fitted():
    return quick(unequal(240, shift=1.5), sensitivity=0.9)


def test_it_gives_scikit_learns_numbers_the_subgroups_and_the_shift(fitted, scratch, capsys):
    new = unequal(200, shift=1.5, seed=1).assign(x3=lambda x: x["x3"] + 1, sex=[*"ffmfm"] * 40)
    fitted.write("first")
    flags = ["--out", "second", "--subgroups", "sex"]
    main(["validate", "first/model.npz", str(save(new)), *flags])
    summary, model = json.loads(text_of("second/summary.json")), fitted.model
    result = validate(model, new, "kind", subgroups="sex")
    assert summary == result.summary and not summary["warnings"]
    men = new[new["sex"] == "m"]
    for rows, error, auc in (
        (new, summary["balanced_error"], summary["measures"]["auc"]["value"]),
        (
            men,
            *(summary["subgroups"][1]["measures"][k]["value"] for k in ("balanced_error", "auc")),
        ),
    ):
        assert error == pytest.approx(
            1 - metrics.balanced_accuracy_score(rows["kind"], model.predict(rows))
        )
        assert auc == pytest.approx(
            metrics.roc_auc_score(rows["kind"], model.decision_function(rows))
        )
    plain = metrics.brier_score_loss(new["kind"] == "late", model.predict_proba(new)[:, 1])
    assert summary["measures"]["plain_brier"]["value"] == pytest.approx(plain)
    shift = result._findings.shifts.iloc[0]
    assert shift["feature"] == "x3" and shift["shift"] == pytest.approx(1, abs=0.25)
    out, page = capsys.readouterr().out, text_of("second/report.html")
    assert (
        out.startswith("Balanced error")
        and "Cases: " in out
        and f"Verdict on risks: {summary['verdict']['risks']}" in out
        and "training rows gave" in out
    )
    assert page.index("Verdict") < page.index("Balanced error") and "How these rows differ" in page
    methods = paragraph(result._findings)
    assert "cohort of 240 observations" in methods and f"of {model.threshold_:.3g}" in methods
    assert "sex,m,80,auc" in text_of("second/subgroups.csv") and "decision_curve.pdf" in page


def test_a_shortfall_is_warned_of_with_the_columns_that_go_with_it(fitted):
    new = unequal(300, shift=1.5, seed=1)
    new.loc[new["kind"] == "late", "x0"] -= 1.5
    new.loc[::2, "x1"] = np.nan
    result = validated(fitted.model, new.assign(x3=new["x3"] + 0.3))
    text = warning(result, "shortfall")
    assert text["columns"] == ["x1", "x0"] and "the sensitivity is" in text["text"]
    assert "in 'early' " in text["text"] and "; in 'late' " in text["text"]
    assert result.summary["verdict"] == {"discrimination": "falls_short", "risks": "falls_short"}


def test_cohorts_like_the_training_rows_seldom_get_one(fitted):
    cohorts = (unequal(150, shift=1.5, seed=seed) for seed in range(1, 21))
    states = [
        validated(fitted.model, x, positive="early").summary["checks"]["shortfall"] for x in cohorts
    ]
    assert states.count("nothing_seen") >= 19


def test_the_thresholds_rates_are_of_its_own_class_whichever_is_positive(fitted):
    new = unequal(shift=1.5, seed=1)
    late, early = (validated(fitted.model, new, positive=x) for x in ("late", "early"))
    lines = [
        next(x for x in repr(result).splitlines() if "is called" in x) for result in (late, early)
    ]
    assert lines[0] == lines[1]
    assert early.summary["measures"]["sensitivity"] == late.summary["measures"]["specificity"]


def test_it_refuses_an_unknown_class_and_counts_rows_that_it_was_trained_on(fitted):
    with pytest.raises(ValueError, match="class 'middle', which the model does not know"):
        validate(fitted.model, table(classes=["early", "late", "middle"]), "kind")
    again = pd.concat([unequal(60, shift=1.5, seed=1), unequal(240, shift=1.5)[:7]])
    with pytest.warns(UserWarning, match="7 of the 67 rows were also in training"):
        assert validate(fitted.model, again, "kind").summary["checks"]["repeated_rows"] == "found"


def test_a_chance_tie_is_no_training_row_and_nearly_all_rows_are_no_chance():
    training, new = unequal(200, p=2).round(1), unequal(200, p=2, seed=1).round(1)
    model = quick(training).model
    assert len(new.merge(training, on=["x0", "x1"])) > 10
    assert validated(model, new).summary["rows_in_training"] == 0
    assert (
        validated(model, pd.concat([training[:190], new[:10]])).summary["rows_in_training"] >= 190
    )


def test_on_a_scale_too_coarse_to_tell_it_says_so_unless_the_rows_have_ids():
    training = unequal(200, p=2).round(0)
    summary = validated(quick(training).model, training[:190]).summary
    assert summary["checks"]["repeated_rows"] == "not_run" and summary["rows_in_training"] is None
    named = training.assign(id=[f"n{i}" for i in range(200)])
    assert validated(quick(named).model, named[:190]).summary["rows_in_training"] == 190


def test_new_rows_of_known_patients_are_no_independent_cohort():
    first, second = (
        unequal(seed=seed).assign(patient=[f"P{i % 30}" for i in range(90)]) for seed in (0, 1)
    )
    text = warning(validated(quick(first).model, second), "repeated_rows")["text"]
    assert text.startswith("30 of the 30 subjects")


def test_it_respects_groups(fitted):
    new = table(30, seed=1).assign(who=range(30))
    once, often = (
        validated(fitted.model, x, group="who").summary for x in (new, new.loc[new.index.repeat(5)])
    )
    assert often["groups"] == 30 and often["high"] == pytest.approx(once["high"], abs=0.02)


def rare(rows, seed=1, shift=1.5):
    """One row in ten is late, where training had one in three."""
    return table(rows, shift=shift, classes=["early"] * 9 + ["late"], seed=seed)


def test_the_risks_are_scored_as_they_were_issued(fitted):
    result = validated(fitted.model, new := rare(1000), label=None)
    risks, summary = fitted.model.predict_proba(new)[:, 1], result.summary
    assert summary["cases"]["late"] == pytest.approx({"observed": 100, "expected": risks.sum()})
    assert summary["measures"]["observed_to_expected"]["value"] == pytest.approx(100 / risks.sum())
    intercept = summary["measures"]["calibration_intercept"]["value"]
    assert intercept == pytest.approx(logit(0.1) - logit(1 / 3), abs=0.3)
    assert summary["verdict"] == {"discrimination": "holds", "risks": "falls_short"}
    assert "--update" in warning(result, "shortfall")["text"]
    weighted = validated(fitted.model, new, prevalence=1 / 3)
    assert weighted.held_out["probability_late"].to_numpy() == pytest.approx(risks)
    assert weighted.summary["verdict"]["risks"] != "falls_short"


def test_a_fall_that_matters_never_holds_and_nor_do_four_cases(fitted):
    weaker = (validated(fitted.model, table(100, shift=0.9, seed=seed)) for seed in range(1, 11))
    assert "holds" not in [x.summary["verdict"]["discrimination"] for x in weaker]
    result = validated(fitted.model, table(200, shift=5, classes=["early"] * 49 + ["late"], seed=1))
    assert result.summary["measures"]["auc"]["value"] == 1
    assert "holds" not in result.summary["verdict"].values() and "rule out a fall of" in repr(
        result
    )


def test_an_update_is_a_logistic_recalibration_with_its_own_files(fitted, scratch):
    fitted.write("first")
    stretched = rare(600).assign(x0=lambda x: 10 + 4 * (x["x0"] - 10))
    main(["validate", "first/model.npz", str(save(stretched)), "--update", "--out", "second"])
    updated, summary = load_model("second/model.npz"), json.loads(text_of("second/summary.json"))
    with pytest.warns(UserWarning, match="Unusual"):
        before, after = (x.decision_function(stretched) for x in (fitted.model, updated))
        assert (updated.predict(stretched) == fitted.model.predict(stretched)).all()
    theirs = LogisticRegression(C=1e9, tol=1e-10).fit(before[:, None], stretched["kind"])
    assert after == pytest.approx(theirs.decision_function(before[:, None]), abs=1e-3)
    terms = pd.read_csv("second/formula.csv").set_index("term")["coefficient"]
    by_hand = stretched[terms.index[1:]] @ terms.iloc[1:] + terms["1"]
    assert by_hand.to_numpy() == pytest.approx(after) and Path("second/calculator.html").exists()
    rows = pd.read_csv("second/held_out.csv")
    brier = metrics.brier_score_loss(rows["label"] == "late", rows["updated_p_late"])
    assert summary["update"]["measures"]["plain_brier"]["value"] == pytest.approx(brier)
    assert brier > metrics.brier_score_loss(rows["label"] == "late", 1 / (1 + np.exp(-after)))
    again = validated("second/model.npz", stretched[:50], training="first")
    assert again.summary["rows_in_training"] == 50
    with pytest.raises(SystemExit, match="holds the model"):
        main(["validate", "second/model.npz", "data.csv", "--out", "second"])


def test_an_update_keeps_the_slope_unless_the_rows_show_that_it_is_off():
    model = quick(table(2400, classes=[*"aabc"], shift=1.5)).model
    result = validated(
        model, new := table(240, classes=[*"abbbbc"], shift=1.5, seed=1), update=True
    )
    assert result.summary["update"]["slope"] == 1
    assert result.model.predict_proba(new).mean(axis=0) == pytest.approx(
        [1 / 6, 4 / 6, 1 / 6], abs=1e-6
    )


def test_training_rows_are_found_in_the_private_files_or_the_check_is_not_run(scratch):
    frame = unequal().astype({"x2": object}).assign(patient=[f"P{i}" for i in range(90)])
    frame.loc[3, "x2"] = "< LOD"
    result = quick(frame, normalize="total")
    for folder, run in (("first", result), ("other", quick(unequal(seed=1), normalize="total"))):
        Path(folder).mkdir()
        for name, text in csv_files(run._findings):
            save(text, f"{folder}/{name}")
    beside, sent = model_file(result, "first/model.npz"), model_file(result, "sent.npz")
    for found in (validated(beside, frame[:30]), validated(sent, frame[:30], training="first")):
        assert found.summary["rows_in_training"] == 30 and "30 of the 30 subjects" in repr(found)
    for lost in (validated(sent, frame[:30]), validated(sent, frame[:30], training="other")):
        assert lost.summary["checks"]["repeated_rows"] == "not_run" and "--training" in repr(lost)
        assert lost.summary["rows_in_training"] is None
