"""A second cohort: its measures, whether it is new, and whether the model held."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from ldrlab import validate
from ldrlab.analysis.report.sections.probabilities import priors_advice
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
    flags = ["--label", "kind", "--out", "second", "--subgroups", "sex"]
    main(["validate", model_file(fitted), str(save(new)), *flags])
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
    assert out.startswith("Verdict: no measure is clearly worse") and "training rows gave" in out
    assert page.index("Verdict") < page.index("Balanced error") and "How these rows differ" in page
    assert "sex,m,80,auc" in text_of("second/subgroups.csv") and "decision_curve.pdf" in page


def test_a_shortfall_is_warned_of_with_the_columns_that_go_with_it(fitted):
    new = unequal(300, shift=1.5, seed=1)
    new.loc[new["kind"] == "late", "x0"] -= 1.5
    new.loc[::2, "x1"] = np.nan
    result = validated(fitted.model, new.assign(x3=new["x3"] + 0.3))
    text = warning(result, "shortfall")
    assert text["columns"] == ["x1", "x0"] and "the sensitivity is" in text["text"]
    assert repr(result).startswith("Verdict: the model falls short")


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


def test_priors_that_a_model_has_are_not_advised(fitted):
    model, rare = (
        quick(unequal(), priors="shares").model,
        table(classes=["early"] * 9 + ["late"], seed=1),
    )
    assert "--priors shares" in priors_advice(fitted._findings)
    assert "as numbers in --priors" in priors_advice(validated(model, rare)._findings)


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
