"""Sites are held out whole, judged one by one, and pooled."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from ldrlab.analysis.metrics.strata import random_effects
from ldrlab.analysis.report.page import page_files
from tests.analysis.helpers import plan, quick, table, unequal, validated, warning

pytestmark = pytest.mark.xdist_group("sites")


def hospitals(seed=0):
    """x0 is a marker, and x2 differs only between hospitals, whose shares of late rows differ."""
    rng, site = np.random.default_rng(seed), np.repeat(range(4), [40, 50, 60, 70])
    is_late = rng.random(220) < np.array([0.15, 0.3, 0.5, 0.8])[site]
    values = rng.normal(np.column_stack([1.2 * is_late, 0 * site, 2 * site]))
    frame = pd.DataFrame(values).add_prefix("x").assign(hospital=[f"H{i}" for i in site])
    return frame.assign(kind=np.where(is_late, "late", "early"))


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
    known = quick(frame, exclude=["hospital"]).summary["balanced_error"]
    assert result.summary["known_sites"]["balanced_error"]["value"] == known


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


def test_with_equal_variances_the_pooled_mean_has_students_interval():
    estimates = np.array([0.2, 1.4, 0.9, -0.5, 2.0])
    pooled = random_effects(estimates, np.full(5, 0.1), np.asarray)
    assert pooled.mean[1:] == pytest.approx(
        tuple(stats.ttest_1samp(estimates, 0).confidence_interval())
    )
    spread = np.sqrt(estimates.var(ddof=1) * 1.2 - 0.1)
    assert pooled.at_a_new_site == pytest.approx(stats.t(3, 0.8, spread).interval(0.95))
    assert random_effects(estimates[:2], np.full(2, 0.1), np.asarray).at_a_new_site is None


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
