"""The table of markers, the picture of the classes, and the rows that a pilot needs."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from ldrlab.analysis.measures.forecast import forecasts
from ldrlab.analysis.measures.intervals import Units, balanced_error
from ldrlab.analysis.measures.sample_size import needed_sizes
from ldrlab.analysis.report.sections import more_rows, picture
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
    assert features["q_value"].tolist() == pytest.approx(stats.false_discovery_control(p_values))
    medians, present = by_class["x1"].median(), frame.dropna()
    x1 = features.loc["x1"]
    assert x1.filter(like="median_").tolist() == pytest.approx(medians.tolist())
    assert x1["fold_change"] == pytest.approx(medians.max() / medians.min())
    aucs = [roc_auc_score(present["kind"] == name, present["x1"]) for name in medians.index[::-1]]
    assert x1["auc"] == pytest.approx(max(aucs, key=lambda auc: round(abs(auc - 0.5), 9)))
    assert x1["missing"] == frame["x1"].isna().mean()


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


def test_in_the_picture_noise_overlaps_and_a_class_with_no_errors_stands_apart():
    frame = table(60, 150, shift=0, classes=[*"aabcd"])
    frame.loc[frame["kind"] == "c", :"x19"] += 3
    result, is_apart = quick(frame), (frame["kind"] == "c").to_numpy()
    (axes,) = picture.draw_held_out(result._findings).axes
    a, b, c, d = (line.get_xydata() for line in axes.lines)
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


def test_the_forecast_falls_with_the_rows_and_is_surer_for_a_larger_pilot():
    small, large = (forecasts(predictions([n, n], folds=True, shift=1.5)) for n in (15, 80))
    assert [x.rows for x in small] == [60, 120] and small[1].value < small[0].value
    assert all(x.low < x.value < x.high for x in (*small, *large))
    assert large[0].high - large[0].low < small[0].high - small[0].low


def test_a_table_of_noise_says_what_it_rules_out():
    result = quick(unequal(shift=0))
    assert all(x["high"] >= 0.5 for x in result.summary["forecast"])
    assert f"an AUC above {result.summary['measures']['auc']['high']:.2f}" in more_rows.ruled_out(
        result._findings
    )
