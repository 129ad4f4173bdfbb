"""Measures and their intervals, against scikit-learn, SciPy and textbook formulas."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, log_softmax
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from ldrlab.analysis.evaluation.permutation import p_value, shuffled
from ldrlab.analysis.metrics.calibration import Risks
from ldrlab.analysis.metrics.discrimination import auc_and_influences, roc_band
from ldrlab.analysis.metrics.predictions import Predictions, predictive_value
from ldrlab.analysis.metrics.rivals import standings
from ldrlab.analysis.models.contenders import Contender
from ldrlab.analysis.models.cutoffs import cutoff
from ldrlab.analysis.report.sections.performance import whole_counts
from ldrlab.core import intervals
from ldrlab.core.intervals import Interval, Units, balanced_error, difference


def predictions(sizes, seed=0, shift=1.0, priors=None, folds=False):
    """With a shift of 1, the probabilities come true under equal priors."""
    labels, m = np.repeat(range(len(sizes)), sizes), len(sizes)
    noise = np.random.default_rng(seed).normal(size=(1, len(labels), m))
    scores = log_softmax(noise + shift * np.eye(m)[labels], axis=-1)
    priors, rows = np.array(priors or [1 / m] * m), np.arange(len(labels))
    return Predictions(
        scores.argmax(-1), scores, labels, rows, priors, rows[None] % 5 if folds else None
    )


def wilson(wrong, trials):
    return tuple(stats.binomtest(wrong, trials).proportion_ci(method="wilson"))


@pytest.mark.parametrize(
    ("sizes", "priors"), [([30, 50], [0.9, 0.1]), ([20, 30, 40], [0.5, 0.3, 0.2])]
)
def test_the_auc_and_the_brier_scores_are_scikit_learns(sizes, priors):
    scored = predictions(sizes, priors=priors)
    p, weights = scored.probabilities, np.divide(priors, sizes)[scored.labels]
    p = p[:, 1] if len(sizes) == 2 else p
    assert scored.auc.value == pytest.approx(
        metrics.roc_auc_score(scored.labels, p, multi_class="ovr")
    )
    expected = metrics.brier_score_loss(scored.labels, p, sample_weight=weights)
    assert scored.brier.value == pytest.approx(expected)
    assert scored.plain_brier.value == pytest.approx(metrics.brier_score_loss(scored.labels, p))
    guesses = np.tile(scored.class_shares, (sum(sizes), 1))
    expected = metrics.brier_score_loss(
        scored.labels, guesses[:, 1] if len(sizes) == 2 else guesses
    )
    assert scored.brier_of_guessing(scored.class_shares) == pytest.approx(expected)


def test_the_areas_variance_is_delongs():
    scored = predictions([30, 50])
    scores, is_own = scored.scores[..., 1].round(1), scored.labels == 1
    pairs = (np.sign(scores[0, is_own, None] - scores[0, ~is_own]) + 1) / 2
    auc, influences = auc_and_influences(scores, is_own, scored.units)
    assert auc == pytest.approx(pairs.mean())
    assert influences @ influences == pytest.approx(
        pairs.mean(1).var() / 50 + pairs.mean(0).var() / 30
    )


def test_on_a_second_cohort_sensitivity_has_wilsons_interval_and_the_rest_follows_bayes():
    scored = predictions([30, 50])
    (cleared, false), (missed, result) = metrics.confusion_matrix(
        scored.labels, scored.predicted[0]
    )
    measures = scored.diagnostic(1, 50 / 80)
    assert measures["sensitivity"] == pytest.approx((result / 50, *wilson(result, 50)))
    assert measures["specificity"] == pytest.approx((cleared / 30, *wilson(cleared, 30)))
    assert measures["ppv"].value == pytest.approx(result / (result + false))
    assert measures["npv"].value == pytest.approx(cleared / (cleared + missed))
    rare = scored.diagnostic(1, 0.01)["ppv"].value
    assert rare == pytest.approx(0.01 * result / 50 / (0.01 * result / 50 + 0.99 * false / 30))


def test_a_predictive_values_margins_join_the_worse_ends_of_its_two_rates():
    hit, alarm = Interval(0.8, 0.4, 0.9), Interval(0.1, 0.08, 0.3)
    low, high = np.hypot(np.log(2), np.log(3)), np.hypot(np.log(9 / 8), np.log(1.25))
    odds = 0.25 * 8 * np.exp([0, -low, high])
    assert predictive_value(hit, alarm, 0.2) == pytest.approx(tuple(odds / (1 + odds)))


def test_with_no_positive_call_the_predictive_value_is_undefined():
    never = replace(scored := predictions([30, 10]), predicted=0 * scored.predicted)
    measures = never.diagnostic(1, 0.25)
    assert measures["ppv"].text() == "undefined" and measures["npv"].value == pytest.approx(0.75)


def test_unequal_groups_count_by_kishs_number():
    groups = np.repeat(range(6), [1, 1, 8, 2, 2, 2])
    assert Units(groups // 3, groups).effective_groups == pytest.approx([100 / 66, 3])


def test_the_paired_difference_is_of_balanced_errors():
    labels, folds = 1 * (np.arange(40) >= 30), np.arange(40)[None] % 5
    excess = np.where(labels, np.arange(40) < 34, -1.0 * (np.arange(40) < 3))[None]
    assert difference(excess, Units(labels, np.arange(40)), folds).value == pytest.approx(
        (4 / 10 - 3 / 30) / 2
    )


def test_the_confusion_matrix_has_whole_rows():
    confusion = np.array([[148.5, 11.5, 0], [0.4, 0.4, 9.2], [1, 2, 3]])
    counts = whole_counts(confusion)
    assert counts.sum(axis=1).tolist() == [160, 10, 6] and np.abs(counts - confusion).max() < 1


def test_the_roc_band_holds_the_true_curve_at_most_points():
    bands = []
    for seed in range(20):
        scored = predictions([60, 40], seed)
        rates, low, high = roc_band(scored.scores[..., 1], scored.labels == 1, scored.units)
        truth = stats.norm.cdf(np.sqrt(2) + stats.norm.ppf(rates[10:60]))
        bands.append([np.mean((low[10:60] <= truth) & (truth <= high[10:60])), np.mean(high - low)])
    held, width = np.mean(bands, axis=0)
    assert held > 0.88 and width < 0.3


def test_every_interval_holds_the_truth_of_a_fixed_model():
    truth = predictions([50_000] * 2)

    def measures(scored):
        return [scored.error, scored.auc, scored.brier, *scored.diagnostic(1, 0.2).values()]

    values = np.array(measures(truth))[:, 0]
    result = np.array([measures(predictions([25, 40], seed)) for seed in range(300)])
    held = ((result[..., 1] <= values) & (values <= result[..., 2])).mean(axis=0)
    assert held.min() >= 0.92 and held[:2].max() < 0.99


def test_cross_validated_rows_count_as_fewer_trials():
    """140 rows count as 100: the factor that docs/measures.md states."""
    labels, wrong = np.arange(280) % 2, np.arange(280)[None] < 56
    result, _ = intervals.class_errors(wrong, Units(labels, np.arange(280)))
    assert result[1:] == pytest.approx(wilson(20, 100))
    fixed = predictions([200, 200])
    crossed = replace(fixed, folds=0 * fixed.predicted)
    assert np.ptp(crossed.auc[1:]) > np.sqrt(1.4) * np.ptp(fixed.auc[1:])
    for name in ("error", "brier"):
        ratio = np.ptp(getattr(crossed, name)[1:]) / np.ptp(getattr(fixed, name)[1:])
        assert ratio == pytest.approx(np.sqrt(1.4), abs=0.015)


def test_copies_within_groups_narrow_no_interval():
    once, times = predictions([20, 20]), np.arange(40).repeat(5)
    parts = once.predicted[:, times], once.scores[:, times], once.labels[times]
    grouped = Predictions(*parts, times, once.priors)
    for name in ("error", "auc", "brier"):
        widths = [np.ptp(getattr(scored, name)[1:]) for scored in (grouped, once)]
        assert 0.97 < widths[0] / widths[1] < 1.15


def test_a_site_that_is_hard_in_every_class_gets_the_margin_of_the_sites_means():
    site, labels = np.arange(400) // 50, np.arange(400) % 2
    rates = np.array([0.04, 0.08, 0.12, 0.2, 0.28, 0.4, 0.48, 0.8])
    wrong = (np.arange(400) % 50 < 50 * rates[site] - 0.5)[None]
    expected = stats.ttest_1samp(rates, 0).confidence_interval()
    result = balanced_error(wrong, Units(labels, site, is_cross_validated=False))
    assert result[1:] == pytest.approx(tuple(expected))


def test_copies_of_a_subjects_row_add_nothing_to_its_class_interval():
    subject = np.arange(400) // 10
    labels, wrong = subject % 2, (subject < 12)[None]
    for result in intervals.class_errors(wrong, Units(labels, subject, is_cross_validated=False)):
        assert result[1:] == pytest.approx(wilson(6, 20))


def test_many_classes_get_no_narrower_an_interval_than_their_rows_together():
    labels, wrong = np.arange(330) % 11, np.arange(330)[None] < 44
    result, (low, high) = balanced_error(wrong, Units(labels, np.arange(330))), wilson(44, 330)
    assert result.low < low and high < result.high < high + 0.03


def test_an_error_worse_than_guessing_is_no_evidence_against_guessing():
    labels, wrong = np.arange(200) % 2, np.arange(200)[None] < 150
    assert balanced_error(wrong, Units(labels, np.arange(200))).low < 0.5


def test_nor_is_an_area_below_a_half_unless_a_second_cohort_shows_it():
    backwards = predictions([100, 100], shift=-1)
    assert backwards.auc.high < 0.4
    assert replace(backwards, folds=np.arange(200)[None] % 10).auc.high > 0.5


LABELS, FOLDS = np.arange(40) % 2, np.array([np.arange(40) // 8, np.arange(40) // 2 % 5])


def nadeau_bengio(excess, level):
    each = [e[f == k].mean() for e, f in zip(excess, FOLDS, strict=True) for k in range(5)]
    scale = np.sqrt((1 / 10 + 8 / 32) * np.var(each, ddof=1))
    return stats.t(9, np.mean(each), scale).interval(level)


def test_the_paired_interval_is_nadeau_and_bengios():
    excess = np.random.default_rng(0).integers(-1, 2, (2, 40))
    assert difference(excess, Units(LABELS, np.arange(40)), FOLDS)[1:] == pytest.approx(
        nadeau_bengio(excess, 0.95)
    )


def test_the_rivals_intervals_hold_at_once_and_give_the_verdicts():
    rng, rates = (
        np.random.default_rng(0),
        {"ours": 0.45, "good": 0, "like": 0.45, "bad": 1, "x": 0.4},
    )
    wrong = {name: rng.random((2, 40)) < rate for name, rate in rates.items()}
    every = {
        Contender(name, name): Predictions(
            LABELS ^ scored, None, LABELS, np.arange(40), [0.5] * 2, FOLDS
        )
        for name, scored in wrong.items()
    }
    result = {scored.contender.name: scored for scored in standings(every)}
    expected = nadeau_bengio(1.0 * wrong["like"] - wrong["ours"], 1 - 0.05 / 4)
    assert result["like"].difference[1:] == pytest.approx(expected)
    verdicts = [result[name].verdict for name in ("good", "like", "bad")]
    assert verdicts == ["clearly better", "can't be told apart", "clearly worse"]


@pytest.mark.parametrize("count", [9, 19, 25, 40])
def test_a_new_row_reaches_the_cutoff_as_often_as_promised(count):
    """Of count + 1 exchangeable rows, each is in turn the new one."""
    every = np.random.default_rng(0).random(count + 1)
    reached = [
        x >= cutoff(np.delete(every, i)[None], np.arange(count), 0.9) for i, x in enumerate(every)
    ]
    assert 0.9 <= np.mean(reached) < 0.9 + 1 / (count + 1)


def test_fewer_than_nine_groups_give_no_cutoff():
    assert cutoff(np.linspace(0, 1, 80)[None], np.arange(80) // 10, 0.9) is None


def test_calibration_is_a_weighted_logistic_regression_of_the_risks_as_issued():
    scored = predictions([120, 80], shift=0.6, priors=[0.7, 0.3])
    risks = Risks.of(scored, 1, np.array([0.9, 0.1]))
    odds = scored.scores[0, :, 1] - scored.scores[0, :, 0]
    weights = np.where(scored.labels, 0.1 / 80, 0.9 / 120)
    theirs = LogisticRegression(tol=1e-10).fit(1e3 * odds[:, None], scored.labels, 1e3 * weights)
    assert risks.slope.value == pytest.approx(1e3 * theirs.coef_[0, 0], abs=1e-3)
    assert weights @ expit(odds + risks.intercept.value) == pytest.approx(0.1, abs=1e-4)
    assert risks.observed_to_expected.value == pytest.approx(0.1 / (weights @ expit(odds)))


def case_control(sizes, prevalence, seed=0, slope=1):
    """Risks for a population with that prevalence, whose log odds are 1 / slope too large."""
    scored, population = predictions(sizes, seed), np.array([1 - prevalence, prevalence])
    scores = log_softmax((scored.scores + np.log(population)) / slope, axis=-1)
    return Risks.of(replace(scored, scores=scores), 1, population)


def test_true_probabilities_have_a_slope_of_one_and_lie_on_the_diagonal():
    every = [case_control([60, 40], 0.2, seed) for seed in range(100)]
    assert np.mean([x.slope.low < 1 < x.slope.high for x in every]) >= 0.9
    assert np.mean([x.intercept.low < 0 < x.intercept.high for x in every]) >= 0.9
    ratios = [x.observed_to_expected for x in every]
    assert np.mean([x.low < 1 < x.high for x in ratios]) >= 0.9
    curve = case_control([9000, 3000], 0.1).curve()
    assert curve.observed == pytest.approx(curve.predicted, abs=0.02)
    for_equal_classes = Risks.of(predictions([9000, 3000]), 1)
    assert for_equal_classes.intercept.value == pytest.approx(-np.log(3), abs=0.05)


def test_weights_are_not_counts_so_a_slope_of_a_third_shows_at_a_low_prevalence():
    slopes = [case_control([150, 100], 0.01, seed, slope=1 / 3).slope for seed in range(40)]
    assert np.mean([x.high < 1 for x in slopes]) > 0.95
    assert np.mean([x.low < 1 / 3 < x.high for x in slopes]) >= 0.85


def test_net_benefit_is_vickers_and_elkins():
    risks = case_control([70, 30], 0.05)
    is_called = risks.probabilities >= 0.1
    sensitivity, alarms = is_called[70:].mean(), is_called[:70].mean()
    of_model, of_all = risks.net_benefits(np.array([0.1]))
    assert of_model[0] == pytest.approx(0.05 * sensitivity - 0.95 * alarms / 9)
    assert of_all[0] == pytest.approx(0.05 - 0.95 / 9)


def test_a_shuffle_moves_whole_groups_and_reaches_every_arrangement():
    groups, rng = np.array([0, 0, 1, 1, 1, 2, 3, 3]), np.random.default_rng(0)
    labels = np.array([0, 0, 1, 1, 1, 1, 0, 1])  # the last group has both classes
    seen = {tuple(shuffled(labels, groups, rng)) for _ in range(100)}
    pure = set(itertools.permutations([0, 1, 1]))
    assert seen == {(a, a, b, b, b, c, d, 1 - d) for a, b, c in pure for d in (0, 1)}
    assert p_value(0.2, [0.1, 0.2, 0.3, 0.4]) == 3 / 5
