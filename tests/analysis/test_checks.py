"""The checks find each fault where it is planted, change nothing, and leave clean tables alone."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

from ldrlab import compare
from ldrlab.analysis.checks.leaks import cut_errors
from ldrlab.analysis.checks.oversampled import made_rows
from ldrlab.analysis.report.sections.methods import paragraph
from tests.analysis.helpers import plan, quick, read, table, unequal, warning
from tests.tables.test_schema import IDENTIFIERS, SUBJECT, VISIT, repeats

LATE = np.arange(90) % 3 // 2  # in `unequal`


def suspicions(frame, **flags):
    return [x.kind for x in plan(frame, **flags).inspections if x.suspicions]


def figures(text):
    return [*map(float, re.findall(r"\d\.\d{3}", text))]


def test_subjects_are_used_and_said_before_the_figure():
    frame = repeats().assign(q=IDENTIFIERS["q"])
    by_rows = quick(frame, independent=True).summary
    assert by_rows["groups"] == 120 and not by_rows["warnings"]
    assert by_rows["checks"]["repeated_rows"] == "not_run"
    with pytest.warns(UserWarning, match="count as 24 groups"):
        result = compare(frame, "kind", models=[], save="formula", repeats=1, cores=1)
    said = f"Split by rows, the error would seem to be {by_rows['balanced_error']:.3f}"
    assert repr(result).index(said) < repr(result).index("Balanced error")
    methods = paragraph(result._findings)
    assert "As a limitation" in methods and "--" not in methods and "[" not in methods
    given = quick(repeats().assign(who=SUBJECT), group="who").summary
    assert result.summary["groups"] == 24 and result.summary["low"] < 0.5 < result.summary["high"]
    assert result.summary["measures"] == given["measures"] and not given["warnings"]


@pytest.mark.parametrize(
    ("columns", "advice"),
    [
        ({"q": SUBJECT * 37 % 101}, "give --group q"),
        ({"q": VISIT}, "round of the counter 'q'"),
        ({}, "next to each other"),
    ],
    ids=["numbers", "counter", "order"],
)
def test_rows_that_are_merely_alike_get_advice_and_the_headline_stays(columns, advice):
    result = quick(repeats().assign(**columns), save="blend")
    text = warning(result, "repeated_rows")["text"]
    assert result.summary["groups"] == 120 and result.summary["balanced_error"] < 0.25
    assert figures(text)[0] > 0.35 and advice in text


def visits(rows_each, is_alike, is_pure):
    """Thirty subjects, under a heading that says nothing in English."""
    rng, subject = np.random.default_rng(0), np.repeat(range(30), rows_each)
    values = rng.normal(rng.normal(size=(30, 6))[subject] * is_alike, 0.3 if is_alike else 1)
    is_late = subject % 3 == 0 if is_pure else rng.random(len(subject)) < 0.35
    frame = pd.DataFrame(values).add_prefix("x").assign(kind=np.where(is_late, "late", "early"))
    return frame.assign(受试者=[f"{chr(65 + s % 26)}{chr(75 + s // 26)}" for s in subject])


@pytest.mark.parametrize("rows_each", [3, 6])
@pytest.mark.parametrize(("is_alike", "sign"), [(False, "nearly one class"), (True, "are alike")])
def test_a_column_that_may_name_people_stops_the_run_until_a_flag_settles_it(
    rows_each, is_alike, sign
):
    frame = visits(rows_each, is_alike, is_pure=not is_alike)
    with pytest.raises(ValueError, match=f"{sign}.*--group.*--categories.*--exclude"):
        plan(frame)
    assert plan(frame, group="受试者").data.cohort.groups.max() == 29
    assert "受试者" not in plan(frame, exclude=("受试者",)).data.cohort.names
    if rows_each == 6:
        assert "受试者" in plan(frame, categories=("受试者",)).data.cohort.names
        with pytest.raises(ValueError, match="may name subjects"):
            plan(frame, independent=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_diagnosis_that_shifts_the_odds_and_the_measurements_is_not_asked_about(seed):
    rng = np.random.default_rng(seed)
    diagnosis = rng.choice(20, 400, p=rng.dirichlet([3] * 20))
    frame = pd.DataFrame(rng.normal(rng.normal(0, 0.8, (20, 6))[diagnosis])).add_prefix("x")
    is_late = rng.random(400) < np.linspace(0.03, 0.9, 20)[diagnosis]
    frame = frame.assign(
        q=[f"type {chr(65 + x)}" for x in diagnosis], kind=np.where(is_late, "b", "a")
    )
    assert "q" in plan(frame).data.cohort.names


def test_subjects_that_are_their_classes_are_warned_of():
    frame = unequal().assign(patient=[f"P{i % 3}" for i in range(90)])
    assert "too few subjects" in warning(quick(frame), "repeated_rows")["text"]


@pytest.mark.parametrize(
    "leak",
    [
        LATE + 1,
        np.array(["n", "y"])[LATE],
        LATE + np.random.default_rng(1).random(90),
        np.where(LATE, np.random.default_rng(1).random(90), np.nan),
        np.arange(90) % 2 + 2 * LATE,
    ],
    ids=["recoded", "words", "cut from", "missing", "grades"],
)
def test_a_leak_is_named_with_the_error_without_it_and_the_flag(leak):
    result, without = quick(unequal().assign(q=leak)), quick(unequal()).summary["balanced_error"]
    text = warning(result, "leak")
    assert text["columns"] == ["q"] and f"the error is {without:.3f}" in text["text"]
    assert "--exclude q" in text["text"] and "q" in result.summary["features"]


def test_true_groups_hide_no_leak_and_an_excluded_column_is_not_read():
    frame = repeats().assign(patient=SUBJECT // 3, site=lambda x: x["kind"] + 1)
    assert suspicions(frame)[:2] == ["repeated_rows", "leak"]
    assert suspicions(frame, exclude=("site",)) == ["repeated_rows"]


def test_the_answer_rests_on_each_leak_in_turn():
    rng = np.random.default_rng(0)
    frame = unequal(shift=0.3).assign(retest=LATE ^ (rng.random(90) < 0.08), code=LATE + 1)
    first, second, *_ = quick(frame).summary["rests_on"]
    assert (first["column"], second["column"]) == ("code", "retest")
    without = quick(frame, exclude=["code", "retest"]).summary["balanced_error"]
    assert second["error_without"] == without
    twins = quick(frame.assign(retest=LATE)).summary["rests_on"]
    assert {x["column"] for x in twins[:2]} == {"code", "retest"}


def test_a_leak_that_no_check_can_see_is_asked_about_even_in_a_wide_table():
    days = np.random.default_rng(0).normal(300 - 100 * LATE, 35)
    result = quick(unequal(p=300, shift=0).assign(days=days), save="blend")
    assert result.summary["checks"]["leak"] == "nothing_seen"
    assert result.summary["rests_on"][0]["column"] == "days" and "known when" in repr(result)


def test_cutting_a_column_is_as_good_as_brute_force():
    rng = np.random.default_rng(0)
    values, labels = rng.integers(6, size=(14, 30)) * 1.0, 1 * (np.arange(14) < 5)
    errors = [
        min(
            np.mean([np.mean((((a < x) & (x < b)) == inside)[labels == i] != i) for i in (0, 1)])
            for a in np.arange(-0.5, 6)
            for b in np.arange(a, 6)
            for inside in (True, False)
        )
        for x in values.T
    ]
    assert cut_errors(values, labels) == pytest.approx(errors)


def batched(name, of_class, shift=1.5):
    rng, batch = np.random.default_rng(0), np.arange(120) % 8
    values = rng.normal(0, shift, (8, 6))[batch] + rng.normal(size=(120, 6))
    columns = {"kind": of_class(batch, rng), name: [f"b{b}" for b in batch]}
    return pd.DataFrame(values).add_prefix("x").assign(**columns)


@pytest.mark.parametrize(("name", "shift"), [("plate", 1.5), ("origin", 0), ("q", 1.5)])
def test_a_batch_that_goes_with_the_label_stays_and_gets_both_other_errors(name, shift):
    frame = batched(name, lambda batch, rng: (batch % 2) ^ (rng.random(120) < 0.1), shift)
    result, by_batch = quick(frame), quick(frame, site=name).summary
    without, text = quick(frame, exclude=[name]).summary, warning(result, "batch")["text"]
    assert name in result.summary["features"] and not by_batch["warnings"]
    assert figures(text) == [round(x["balanced_error"], 3) for x in (without, by_batch)]
    assert f"give --site {name}" in text
    assert "batch" in suspicions(frame.sample(frac=1, random_state=0))


def test_a_batch_that_is_the_label_cannot_be_separated_from_it():
    frame = unequal().assign(site=np.array(["north", "south"])[LATE])
    assert "can't separate the two" in warning(quick(frame), "batch")["text"]


def test_a_balanced_batch_and_a_predictor_with_a_batchs_word_are_no_fault():
    assert "batch" not in suspicions(batched("plate", lambda *_: np.arange(120) // 8 % 2))
    admissions = np.random.default_rng(0).poisson(1 + 2 * LATE)
    assert not suspicions(unequal().assign(hospital_admissions=admissions))


def test_oversampled_rows_are_counted_and_the_error_is_given_without_them():
    rng, originals = np.random.default_rng(0), table(75, 8, 0, ["a"] * 4 + ["b"])
    few = originals[originals["kind"] == "b"].drop(columns="kind").to_numpy()
    first = rng.integers(15, size=45)
    second, steps = (first + rng.integers(1, 15, 45)) % 15, rng.uniform(0.05, 0.95, (45, 1))
    made = pd.DataFrame((few[first] + steps * (few[second] - few[first])).round(3)).add_prefix("x")
    frame = pd.concat([originals, made.assign(kind="b")], ignore_index=True)
    assert np.array_equal(made_rows(read(frame)[0]), np.arange(120) >= 75)
    text = warning(quick(frame), "oversampled")["text"]
    assert text.startswith("45 rows of 'b'")
    assert figures(text) == [round(quick(originals).summary["balanced_error"], 3)]
    assert quick(frame.round(0)).summary["checks"]["oversampled"] == "not_run"


def test_dilution_is_warned_of_and_not_acted_on():
    rng = np.random.default_rng(0)
    amounts = rng.lognormal(rng.normal(size=12), 0.3, (90, 12)) * rng.lognormal(LATE, 0.4)[:, None]
    frame = pd.DataFrame(amounts).assign(kind=LATE)
    result, normalised = quick(frame), quick(frame, normalize="pqn")
    assert result.summary["high"] < 0.35 < normalised.summary["balanced_error"]
    assert figures(warning(result, "dilution")["text"]) == [
        round(normalised.summary["balanced_error"], 3)
    ]
    assert (result.features["q_value"] < 0.05).all() and (
        normalised.features["q_value"] > 0.05
    ).all()
    assert normalised.summary["checks"]["dilution"] == "not_run"


def test_the_smaller_faults():
    frame = table().assign(rare=[1, 2, 3, *[None] * 57], visit=np.arange(60) ** 2)
    frame.loc[[0, 2, 4, 6], "kind"] = "Early"
    result = quick(frame)
    assert warning(result, "mostly_missing")["columns"] == ["rare"]
    assert "'Early' (4 rows) and 'early'" in warning(result, "similar_labels")["text"]
    assert "'visit' looks like an ID" in warning(result, "other")["text"]
    assert "rare" not in result.summary["features"] and len(result.summary["classes"]) == 3


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer])
@pytest.mark.parametrize("keys", [[], ["kind", 0], [1]], ids=["as it is", "twice", "by a feature"])
def test_a_clean_table_is_not_accused_however_it_is_sorted(load, keys):
    x, y = load(return_X_y=True)
    frame = pd.DataFrame(x[:200, :13]).assign(kind=y[:200]).sort_values(keys)
    assert not suspicions(frame) or not quick(frame).summary["warnings"]


def test_among_thousands_of_columns_one_that_parts_a_few_rows_is_chance_and_is_said_to_be():
    frame = table(10, 3000, shift=0)
    assert cut_errors(frame.iloc[:, :-1].to_numpy(), np.arange(10) % 2).min() == 0
    leak = next(x for x in plan(frame).inspections if x.kind == "leak")
    assert not suspicions(frame) and "by chance" in leak.obstacle


def test_gaps_that_go_with_the_class_only_together_are_given_as_a_share_of_all_values():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 10))).add_prefix("x")
    for count, row in enumerate(np.flatnonzero(LATE)[:10]):
        frame.iloc[row, count] = np.nan  # one in each column, of 300 values
    said = warning(quick(frame.assign(kind=np.where(LATE, "late", "early"))), "gaps")
    assert "3.3% of all values are missing in 'late', and 0.0% in 'early'" in said["text"]


def test_columns_that_stand_in_for_each_other_are_dropped_as_a_set():
    rng = np.random.default_rng(0)
    severity = rng.normal(3 * LATE)
    later = {f"later{j}": rng.normal(severity, 0.5) for j in range(5)}
    frame = unequal(shift=0.5).assign(**later)
    rests_on = quick(frame).summary["rests_on"]
    assert {x["column"] for x in rests_on} == {*later}
    assert {x["error_without"] for x in rests_on} == {
        quick(frame, exclude=later).summary["balanced_error"]
    }
    with_a_panel = quick(frame, panel=1)
    assert [x["column"] for x in with_a_panel.summary["rests_on"]] == with_a_panel.summary["panel"]
    assert "4 related columns" in repr(with_a_panel)


def test_nothing_is_asked_of_noise_or_of_one_wavenumber():
    rng = np.random.default_rng(0)
    spectra = rng.normal(3 * LATE)[:, None] + rng.normal(0, 0.2, (90, 60))
    for frame in (unequal(p=20, shift=0), pd.DataFrame(spectra).assign(kind=LATE)):
        result = quick(frame)
        assert result.summary["rests_on"] == [] and "known when" not in repr(result)


def test_boxes_that_carry_an_unfilled_forms_gaps_are_named_with_the_error_without_them():
    rng = np.random.default_rng(0)
    frame = unequal(150, shift=0)
    is_unfilled = rng.random(150) < np.where(frame["kind"] == "late", 0.1, 0.8)
    boxes = {f"box{j}": ~is_unfilled & (rng.random(150) < 0.6) for j in range(3)}
    frame = frame.assign(x0=frame["x0"].mask(is_unfilled), **boxes, smokes=rng.random(150) < 0.04)
    said, without = warning(quick(frame), "gaps"), quick(frame, exclude=boxes).summary
    assert said["columns"] == ["x0", *boxes] and "--exclude box0 box1 box2" in said["text"]
    assert figures(said["text"]) == [round(without["balanced_error"], 3)]


def test_a_title_that_only_repeats_the_sex_is_no_batch():
    rng = np.random.default_rng(0)
    is_male = rng.random(200) < 0.5
    names = [
        f"Name{chr(97 + i % 26)}{chr(97 + i // 26)}, {'Mr' if x else 'Ms'}. Lee"
        for i, x in enumerate(is_male)
    ]
    frame = table(200, 2, 0).assign(
        kind=is_male ^ (rng.random(200) < 0.2), sex=1 * is_male, name=names
    )
    assert "batch" not in suspicions(frame)


def test_a_category_that_goes_with_age_is_no_batch_and_one_that_shifts_everything_is():
    rng, kind = np.random.default_rng(0), np.arange(240) % 3
    frame = table(240, 5, shift=0).assign(q=np.array(["single", "married", "widowed"])[kind])
    frame["kind"] = np.where(rng.random(240) < 0.1 + 0.35 * kind, "late", "early")
    assert not quick(frame.assign(x0=frame["x0"] + 4 * kind)).summary["warnings"]
    frame.iloc[:, :5] += 4.0 * kind[:, None]
    assert warning(quick(frame), "batch")["columns"] == ["q"]


def test_a_category_with_several_levels_among_the_gaps_does_not_carry_them():
    rng, complaint = np.random.default_rng(0), np.arange(400) % 10
    frame = table(400, 2, shift=0).assign(q=np.array([*"abcdefghij"])[complaint])
    frame["kind"] = np.where(rng.random(400) < np.where(complaint < 6, 0.6, 0.1), "late", "early")
    assert warning(quick(frame.assign(x0=frame["x0"].mask(complaint < 6))), "gaps")["columns"] == [
        "x0"
    ]


def test_many_zeros_far_below_a_column_are_warned_of_and_true_zeros_are_not():
    frame, is_zero = table(90), np.arange(90) % 9 == 0
    frame = frame.assign(
        x0=frame["x0"].mask(is_zero, 0), x1=np.exp(frame["x1"] - 10).mask(is_zero, 0)
    )
    assert warning(quick(frame), "other")["columns"] == ["x0"]
