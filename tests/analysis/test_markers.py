"""The table of markers, the picture of the classes, and the rows that a pilot needs."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from ldrlab.analysis.metrics.added_value import markers_p_value
from ldrlab.analysis.metrics.more_rows import needed_sizes
from ldrlab.analysis.metrics.rank_tests import rank_tests
from ldrlab.analysis.models import panel
from ldrlab.analysis.report.sections import answer, features, participants, picture
from ldrlab.core.intervals import Units, balanced_error
from tests.analysis.helpers import quick, table, unequal
from tests.analysis.test_measures import predictions


@pytest.mark.parametrize("classes", ["aab", "aaabbc"])
def test_each_features_figures_are_scipys(classes):
    rng = np.random.default_rng(0)
    frame = table(90, classes=[*classes]).round(1).assign(soil=rng.choice([*"xyz"], 90))
    frame.loc[rng.random(90) < 0.2, "x1"] = np.nan
    features = quick(frame).features.set_index("feature").loc[frame.columns.drop("kind")]
    by_class = frame.drop(columns="soil").groupby("kind")
    p_values = [
        stats.kruskal(*(x for _, x in by_class[f"x{j}"]), nan_policy="omit").pvalue
        for j in range(4)
    ]
    pearson = stats.chi2_contingency(pd.crosstab(frame["soil"], frame["kind"]))
    p_values.append(stats.chi2.sf(pearson.statistic * 89 / 90, pearson.dof))
    expected = stats.false_discovery_control(p_values)
    assert features["q_value"][:2].tolist() == pytest.approx(expected[:2])
    assert features["q_value"]["soil"] == pytest.approx(expected[-1], abs=0.15)  # it is corrected
    medians, present = by_class["x1"].median(), frame.dropna()
    x1 = features.loc["x1"]
    assert x1.filter(like="median_").tolist() == pytest.approx(medians.tolist())
    assert x1["fold_change"] == pytest.approx(medians.max() / medians.min())
    aucs = [roc_auc_score(present["kind"] == name, present["x1"]) for name in medians.index[::-1]]
    assert x1["auc"] == pytest.approx(max(aucs, key=lambda auc: round(abs(auc - 0.5), 9)))
    named = x1["direction"].split()[-1]
    if len(medians) > 2:
        assert x1["auc"] == pytest.approx(roc_auc_score(present["kind"] == named, present["x1"]))
        assert x1["direction"].startswith("higher") == (x1["auc"] > 0.5)
    assert x1["nonzero"] == 1 and x1["missing"] == frame["x1"].isna().mean()


def test_a_subject_counts_once_so_that_noise_shows_no_marker():
    once = unequal(30, p=40, shift=0).assign(who=range(30))
    often = once.loc[once.index.repeat(np.arange(30) % 5 + 3)].reset_index(drop=True)
    often.iloc[:, :40] += np.random.default_rng(0).normal(0, 1e-6, (len(often), 40))
    q_values = [
        quick(x, **flags).features.set_index("feature")["q_value"].sort_index()
        for x, flags in ((once, {"exclude": "who"}), (often, {"group": "who"}))
    ]
    assert (
        q_values[1].tolist() == pytest.approx(q_values[0].tolist(), abs=0.01)
        and q_values[1].min() > 0.05
    )
    assert quick(often, exclude="who", independent=True).features["q_value"].min() < 0.01


def p_values(values, labels, groups=None, sites=None):
    groups = np.arange(len(labels)) if groups is None else groups
    return stats.chi2.sf(*rank_tests(np.asarray(values, dtype=float), labels, groups, sites))


@pytest.mark.parametrize(
    ("in_small", "in_large"), [(1, 0), (2, 0), (2, 1), (3, 2), (6, 3), (9, 30)]
)
def test_a_sparse_columns_tail_is_fishers_exact_one(in_small, in_large):
    labels = np.repeat([0, 1], [100, 10])
    column = np.append(np.arange(100) < in_large, np.arange(10) < in_small)
    exact = stats.fisher_exact([[in_small, 10 - in_small], [in_large, 100 - in_large]], "greater")
    assert p_values(column[:, None], labels)[0] == pytest.approx(2 * exact.pvalue, rel=0.3)


def test_sparse_noise_with_unequal_classes_seldom_shows_a_marker():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], [100, 10])
    tables = (rng.random((110, 200)) < 0.02 for _ in range(60))
    assert (
        np.mean([stats.false_discovery_control(p_values(x, labels)).min() < 0.05 for x in tables])
        <= 0.05
    )


def test_pairs_get_a_paired_test_and_sites_van_elterens():
    rng, labels = np.random.default_rng(0), np.arange(48) % 2
    values = rng.normal(0, 5, 24).repeat(2) + rng.normal(labels, 0.7)
    paired = stats.wilcoxon(values[1::2], values[::2], method="approx").pvalue
    assert p_values(values[:, None], labels, np.arange(48) // 2)[0] == pytest.approx(
        paired, rel=0.15
    )
    assert paired < 0.001 and p_values(values[:, None], labels)[0] > 0.1

    sites, labels = np.repeat([0, 1], [30, 50]), np.append(np.arange(30) < 6, np.arange(50) < 35)
    values, excess, variance = rng.normal(3 * sites), 0, 0
    for here in (sites == 0, sites == 1):
        n, k = here.sum(), labels[here].sum()
        excess += (stats.rankdata(values[here])[labels[here]].sum() - k * (n + 1) / 2) / (n + 1)
        variance += k * (n - k) / 12 / (n + 1)
    assert p_values(values[:, None], 1 * labels, sites=sites)[0] == pytest.approx(
        stats.chi2.sf(excess**2 / variance, 1)
    )


def test_a_panel_passes_over_nearly_empty_columns():
    rng, y = np.random.default_rng(0), np.arange(240) % 3 // 2
    z = rng.normal(np.outer(y, np.arange(150) < 4))
    values = np.where(z > np.where(np.arange(150) < 40, -0.5, 2.1), np.exp(2 * z), 0)
    assert sorted(panel.pick(values, y, np.arange(150), 4)) == [0, 1, 2, 3]


def test_added_value_has_its_size_and_finds_a_marker_beside_a_strong_covariate(monkeypatch):
    monkeypatch.setattr("ldrlab.analysis.metrics.added_value.DRAWS", 199)
    y = np.repeat([0, 1], [60, 30])

    def rate(make_markers, groups=None):
        groups, found = np.arange(90) if groups is None else groups, []
        for rng in map(np.random.default_rng, range(100)):
            covariate = rng.normal(1.2 * y)[:, None]
            found.append(
                markers_p_value(covariate, make_markers(covariate, rng), y, groups) <= 0.05
            )
        return np.mean(found)

    assert rate(lambda covariate, rng: rng.normal(covariate, 0.5, (90, 4))) < 0.1
    subjects = np.arange(90) // 3
    assert rate(lambda _, rng: rng.normal(size=(30, 4))[subjects], subjects) < 0.1
    assert rate(lambda _, rng: rng.normal(np.outer(y, [1, 0, 0, 0]))) > 0.8


def test_a_participants_share_is_of_those_who_answered():
    frame = unequal().assign(smokes=["yes", "no", "yes", "", "", "no"] * 15)
    shown, folded = participants.participant_tables(quick(frame)._findings)
    assert dict(shown + folded)["smokes: yes"] == ["15 (50%)", "15 (50%)", "30 / 0"]


def test_in_the_picture_noise_overlaps_and_a_class_with_no_errors_stands_apart():
    frame = table(60, 150, shift=0, classes=[*"aabcd"])
    frame.loc[frame["kind"] == "c", :"x19"] += 3
    result, is_apart = quick(frame), (frame["kind"] == "c").to_numpy()
    (axes,) = picture.draw_held_out(result._findings).axes
    a, b, c, d = (line.get_xydata() for line in axes.lines[-4:])
    gap = np.linalg.norm(c[:, None] - np.vstack([a, b, d]), axis=-1).min()
    assert result.summary["per_class"]["c"] == 0 and gap > 0.3
    (axes,) = picture.draw_held_out(
        quick(frame[frame["kind"].isin([*"ab"]) & ~is_apart])._findings
    ).axes
    a, b = (line.get_xdata() for line in axes.lines[:2])
    assert stats.mannwhitneyu(b, a, alternative="greater").pvalue > 0.05


def test_the_needed_rows_give_the_interval_that_was_asked_for():
    held_out = predictions([40, 20], folds=True)
    sizes = {size[:2]: size for size in needed_sizes(held_out)}
    times = sizes["error", 0.05].rows / 60
    widths = [
        np.ptp(
            balanced_error(
                np.tile(held_out.wrong, k), Units(np.tile(held_out.labels, k), np.arange(60 * k))
            )[1:]
        )
        for k in (int(times), int(times) + 1)
    ]
    assert widths[0] >= 0.1 >= widths[1]
    rate, count = held_out.class_errors[1].value, sizes["validation", 0.05].rows / 3
    assert count == pytest.approx(1.96**2 * rate * (1 - rate) / 0.05**2, rel=0.03)


def test_a_table_of_noise_says_what_it_rules_out():
    result = quick(unequal(shift=0))
    assert f"an AUC above {result.summary['measures']['auc']['high']:.2f}" in answer.ruled_out(
        result._findings
    )


def test_a_marker_that_only_follows_a_product_of_covariates_adds_nothing():
    rejections = 0
    for rng in map(np.random.default_rng, range(20)):
        covariates = np.column_stack([rng.normal(size=(240, 3)), rng.random(240) < 0.4])
        product = covariates[:, 0] * (covariates[:, 3] - 0.4)
        labels = 1 * (rng.logistic(size=240) < 3 * product + covariates[:, 1] - 0.7)
        marker = product + rng.normal(0, 0.3, 240)
        rejections += markers_p_value(covariates, marker[:, None], labels, np.arange(240)) <= 0.05
    assert rejections <= 3  # 20 of 20 without the products


def test_markers_with_equal_q_values_are_led_by_the_best_parted():
    frame = table(40, 12, shift=0)
    gaps = np.array([8, 9, 30, 10, 20, 11, 0, 0, 0, 0, 0, 0])
    frame.iloc[:, :12] += np.outer(frame["kind"] == "late", gaps)
    leading = features.markers(quick(frame)._findings)
    assert leading["q_value"][:6].nunique() == 1 and leading["feature"][:2].tolist() == ["x2", "x4"]
