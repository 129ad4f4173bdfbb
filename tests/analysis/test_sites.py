"""Sites are held out whole, and rows are compared only within them."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logit
from sklearn import metrics

from ldrlab.analysis.metrics.discrimination import roc_curve
from ldrlab.analysis.metrics.strata import reach_of_a_new_site
from ldrlab.analysis.report.page import page_files
from ldrlab.analysis.report.sections.methods import paragraph
from tests.analysis.helpers import plan, quick, table, unequal, validated, warning

pytestmark = pytest.mark.xdist_group("sites")


def hospitals(seed=0):
    """x0 is a marker, and x2 differs only between hospitals, whose shares of late rows differ."""
    rng, site = np.random.default_rng(seed), np.repeat(range(4), [40, 50, 60, 70])
    is_late = rng.random(220) < np.array([0.15, 0.3, 0.5, 0.8])[site]
    values = rng.normal(np.column_stack([1.2 * is_late, 0 * site, 2 * site]))
    frame = pd.DataFrame(values).add_prefix("x").assign(hospital=[f"H{i}" for i in site])
    return frame.assign(kind=np.where(is_late, "late", "early"))


def within(held_out):
    """The sites' own measures by scikit-learn, averaged with the weights n₀n₁ / (n₀ + n₁)."""
    lines = []
    for _, rows in held_out.groupby("site"):
        is_late, is_called = rows["label"] == "late", rows["predicted"] == "late"
        if 0 < is_late.mean() < 1:
            auc = metrics.roc_auc_score(is_late, rows["probability_late"])
            rates = is_called[is_late].mean(), 1 - is_called[~is_late].mean()
            lines.append((auc, *rates, is_late.sum() * (1 - is_late.mean())))
    *measures, weights = np.transpose(lines)
    means = np.average(measures, axis=1, weights=weights)
    return dict(zip(("auc", "sensitivity", "specificity"), means, strict=True))


def many_sites(count, rows_each, seed, effects=1.2, tilts=0.0):
    """The model of `truthful` is right at every site, unless they have other effects or tilts."""
    rng, site = np.random.default_rng(seed), np.arange(count).repeat(rows_each)
    is_late = rng.logistic(size=len(site)) < -1 + np.broadcast_to(tilts, count)[site]
    values = rng.normal(np.outer(is_late * np.broadcast_to(effects, count)[site], [1, 0]))
    frame = pd.DataFrame(values).add_prefix("x").assign(hospital=[f"H{i}" for i in site])
    return frame.assign(kind=np.where(is_late, "late", "early"))


@pytest.fixture(scope="module")
def truthful():
    return quick(many_sites(1, 6000, 99), exclude="hospital").model


@pytest.fixture(scope="module")
def result():
    return quick(hospitals(), site="hospital")


def test_a_site_is_predicted_by_the_model_of_the_other_sites_alone(result):
    frame = hospitals()
    here = frame["hospital"] == "H3"
    model, rows = quick(frame[~here], exclude=["hospital"]).model, result.held_out[here]
    expected = model.predict_table(frame[here])
    assert rows["probability_late"].to_numpy() == pytest.approx(
        expected["probability_late"], abs=1e-4
    )
    assert rows["predicted"].equals(expected["predicted"])
    assert "hospital" not in result.summary["features"] and result.summary["groups"] == 220
    known = quick(frame, exclude=["hospital"]).held_out.assign(site=frame["hospital"])
    assert result.summary["known_sites"]["auc"]["value"] == pytest.approx(within(known)["auc"])


def test_each_sites_figures_are_scikit_learns_and_markers_are_tested_within_sites(result):
    for site, (_, rows) in zip(
        result.sites.itertuples(), result.held_out.groupby("site"), strict=True
    ):
        is_late, risks = rows["label"] == "late", rows["probability_late"]
        assert site.auc == pytest.approx(metrics.roc_auc_score(is_late, risks))
        assert site.balanced_error == pytest.approx(
            1 - metrics.balanced_accuracy_score(rows["label"], rows["predicted"])
        )
        assert site.observed_to_expected == pytest.approx(is_late.sum() / risks.sum())
        assert site.rows == len(rows) and site.auc_high - site.auc_low < 0.5
    q_values = result.features.set_index("feature")["q_value"]
    assert q_values["x0"] < 1e-6 and q_values["x2"] > 0.05
    auc = result.summary["sites"]["auc"]
    assert auc["new_site_low"] < auc["low"] < auc["value"] < auc["high"] < auc["new_site_high"]
    assert "figures/sites.pdf" in page_files(result._findings)


def test_the_headlines_the_curve_and_the_rivals_are_the_sites_own_averaged():
    result = quick(hospitals(), site="hospital", models=["logistic"])
    expected, summary, rows = within(result.held_out), result.summary, result.held_out
    assert {key: summary["measures"][key]["value"] for key in expected} == pytest.approx(expected)
    wrong = rows["label"] != rows["predicted"]
    error = 1 - (expected["sensitivity"] + expected["specificity"]) / 2
    assert summary["balanced_error"] == pytest.approx(error) == wrong @ rows["weight"] / 2
    assert metrics.roc_auc_score(rows["label"], rows["probability_late"]) != pytest.approx(
        expected["auc"], abs=0.01
    )
    held_out = result._findings.held_out
    x, y = roc_curve(held_out.scores[..., 1], held_out.labels == 1, held_out.units)
    assert np.trapezoid(y, x) == pytest.approx(expected["auc"], abs=0.01)
    ours, rival = result.comparison.itertuples()
    assert rival.difference == pytest.approx(rival.balanced_error - ours.balanced_error)
    assert "from its fold's own threshold" in paragraph(result._findings)
    assert "{:.3g} to {:.3g}".format(*rows["fold_threshold"].agg(["min", "max"])) in paragraph(
        result._findings
    )


def test_a_marker_that_tells_only_the_site_is_worth_nothing_in_any_figure():
    frame = hospitals().drop(columns="x0")
    result = quick(frame, site="hospital", covariates="x1")
    auc, summary = result.summary["measures"]["auc"], result.summary
    assert auc["low"] < 0.5 < auc["high"] and abs(summary["balanced_error"] - 0.5) < 0.06
    assert summary["added_value"]["p_value"] > 0.05 and not summary["rests_on"]
    unsited = quick(frame, covariates="x1", exclude="hospital").summary
    assert unsited["added_value"]["p_value"] < 0.001 and unsited["measures"]["auc"]["low"] > 0.6
    text = warning(quick(frame), "batch")["text"]
    assert abs(float(re.search(r"within one is (0\.\d+)", text)[1]) - 0.5) < 0.08
    validation = validated(result.model, hospitals(1)).summary  # which finds the sites by itself
    assert validation["measures"]["auc"]["low"] < 0.5 and "sites" in validation


def test_two_sites_show_a_true_marker_and_bound_no_other_site():
    frame = many_sites(2, 250, 0, effects=0.9, tilts=[-1.2, 1.9])
    result = quick(frame, site="hospital")
    assert result.summary["measures"]["auc"]["value"] == pytest.approx(
        stats.norm.cdf(0.9 / 2**0.5), abs=0.05
    )
    assert all(x["new_site_low"] is None for x in result.summary["sites"].values())
    assert (
        "too few to bound" in repr(result) and result.summary["verdict"]["risks"] == "falls_short"
    )


def test_sites_of_one_class_are_said_to_be_so_and_swap_their_labels_whole():
    frame = table(120, shift=3).assign(hospital=[f"H{i % 8}" for i in range(120)])
    result = quick(frame, site="hospital", permutations=9)
    assert "class and site can't be told apart" in warning(result, "batch")["text"]
    assert result.summary["permutation_p"] <= 0.2


def test_a_right_model_is_right_in_many_small_sites(truthful):
    result = validated(truthful, many_sites(300, 6, 1), site="hospital")
    rows, measures = result.held_out, result.summary["measures"]
    ratio = (rows["label"] == "late").sum() / rows["probability_late"].sum()
    assert result.summary["sites"]["observed_to_expected"]["value"] == pytest.approx(ratio)
    assert measures["calibration_slope"]["value"] == pytest.approx(1, abs=0.12)
    assert result.summary["verdict"]["risks"] == "holds"


def test_the_interval_and_the_range_allow_for_the_spread_between_sites(truthful):
    effects = np.linspace(0.4, 2, 20)
    alike, varied = (
        validated(truthful, many_sites(20, 400, 2, x), site="hospital") for x in (1.2, effects)
    )
    narrow, wide = (x.summary["sites"]["auc"] for x in (alike, varied))
    students = stats.ttest_1samp(varied.sites["auc"], 0).confidence_interval()
    assert wide["high"] - wide["low"] == pytest.approx(np.ptp(students), rel=0.15)
    assert wide["high"] - wide["low"] > 3 * (narrow["high"] - narrow["low"])
    true = logit(stats.norm.cdf(effects / 2**0.5))
    reach = np.ptp(logit([wide["new_site_low"], wide["new_site_high"]])) / 2
    assert reach == pytest.approx(2.1 * true.std(ddof=1), rel=0.2)
    assert narrow["new_site_high"] - narrow["new_site_low"] < 0.08


def test_precise_sites_give_about_students_prediction_interval():
    deviations = stats.zscore(np.random.default_rng(0).normal(size=30), ddof=1)
    # A flat prior on the spread leaves one degree of freedom fewer than Student's.
    expected = stats.t(28).ppf(0.975) * np.sqrt((1 + 1 / 30) * 29 / 28)
    assert reach_of_a_new_site(deviations, np.full(30, 0.003)) == pytest.approx(expected, rel=0.01)


def test_a_site_that_lacks_a_class_is_said_in_validation_too(result):
    frame = hospitals(1).query("not (hospital == 'H0' and kind == 'late')")
    found = validated(result.model, frame, site="hospital")
    first = found.sites.iloc[0]
    assert first["note"] == "has no row of 'late'" and np.isnan(first["auc"])
    assert first["observed_to_expected"] == 0 and "A class has no rows at 1 site" in repr(found)


def test_it_works_with_subjects_that_span_sites_and_with_the_other_flags():
    frame = hospitals().assign(patient=[*range(200), *range(20)])
    flags = {"site": "hospital", "panel": 1, "covariates": ("x1",), "sensitivity": 0.8}
    main = plan(frame, **flags).main
    for _, train, test in main.splits():
        assert not np.isin(main.cohort.groups[train], main.cohort.groups[test]).any()
        assert len({*main.cohort.sites[test]}) == 1
    summary = quick(frame, permutations=3, **flags).summary
    assert summary["added_value"]["p_value"] < 0.01 and summary["permutation_p"] == 0.25


def test_sites_that_are_given_as_groups_get_the_advice():
    assert "give --site hospital" in warning(quick(hospitals(), group="hospital"), "batch")["text"]


@pytest.mark.parametrize(
    ("frame", "flags", "message"),
    [
        (unequal().assign(q=[*"ab"] * 45), {"group": "q"}, "a single group .* --site"),
        (unequal().assign(q=[*"abb"] * 30), {"site": "q"}, "site 'b' leaves class 'late' 0 of"),
        (unequal().assign(q=["a", "b", ""] * 30), {"site": "q"}, "'q' is empty in 30 rows"),
        (
            table(33, classes=[*"aaaaaaaaaab"]),
            {"panel": 2, "sensitivity": 0.8},
            "--sensitivity .* class 'b' 1 of its 3",
        ),
    ],
)
def test_a_design_that_cannot_work_is_refused_with_its_cause_before_any_fitting(
    frame, flags, message
):
    with pytest.raises(ValueError, match=message):
        plan(frame, **flags)
