"""Imputation and normalisation, against closed forms and plain loops."""

import numpy as np
import pytest
from scipy import stats

from ldrlab.core.columns import mid_ranks, quantiles, ranks_among
from ldrlab.tables.imputation import Imputer
from ldrlab.tables.normalisation import Normaliser
from tests.analysis.helpers import quick, table, unequal, warning

RNG = np.random.default_rng


def test_ranks_and_quantiles_of_all_columns_are_scipys_and_numpys():
    values = RNG(0).integers(6, size=(13, 40)) * 1.0
    new = RNG(1).integers(-1, 14, size=(9, 40)) / 2
    expected = (np.sign(new[:, None] - values).sum(axis=1) + 14) / 2
    assert ranks_among(np.sort(values.T), new) == pytest.approx(expected)
    values[RNG(2).random(values.shape) < 0.2] = np.nan
    expected = stats.rankdata(values, axis=0, nan_policy="omit")
    assert mid_ranks(values) == pytest.approx(expected, nan_ok=True)
    assert mid_ranks(values[:0]).shape == (0, 40)
    assert quantiles(values, [0, 0.3, 1]) == pytest.approx(
        np.nanquantile(values, [0, 0.3, 1], axis=0)
    )


def correlated(rows, p):
    """Log-normal, with correlations of 0.8 in the logarithms."""
    return np.exp(RNG(0).normal(0, 0.8**0.5, (rows, 1)) + RNG(1).normal(0, 0.2**0.5, (rows, p)))


def test_draws_and_means_are_those_of_the_shrunk_conditional_normal():
    whole = correlated(6000, 2)
    values = np.where((np.arange(6000) % 3 == 0)[:, None] & [False, True], np.nan, whole)
    imputer, given, slope = Imputer.fit(values), np.log(whole[::3, 0]), 0.9 * 0.8
    residuals = np.log(imputer.with_draws(values)[::3, 1]) - slope * given
    assert stats.kstest(residuals, stats.norm(0, np.sqrt(1 - slope**2)).cdf).pvalue > 0.01
    means = np.log(imputer.with_means(values)[::3, 1])
    assert np.median(np.abs(means - slope * given)) < 0.05
    assert np.array_equal(imputer.with_draws(values)[1::3], whole[1::3])


def test_a_wide_table_is_imputed_from_a_few_factors():
    whole = correlated(60, 900)
    is_missing = RNG(2).random(whole.shape) < 0.1
    imputer = Imputer.fit(values := np.where(is_missing, np.nan, whole))
    imputed = imputer.with_means(values)
    assert np.corrcoef(np.log(imputed[is_missing]), np.log(whole[is_missing]))[0, 1] > 0.8
    assert imputer.loadings.shape == (900, 12)


def test_a_missing_category_gets_one_level_about_as_often_as_it_occurs():
    values = np.column_stack(
        [np.eye(3)[RNG(0).choice(3, 3000, p=[0.6, 0.3, 0.1])], RNG(1).random(3000)]
    )
    values[::3, :3] = np.nan
    drawn = Imputer.fit(values, np.array([0, 0, 0, 1])).with_draws(values)[::3, :3]
    assert (drawn.sum(axis=1) == 1).all()
    assert drawn.mean(axis=0) == pytest.approx([0.6, 0.3, 0.1], abs=0.07)


def test_every_class_gets_conditional_means_for_the_same_share_of_its_rows():
    values, labels = correlated(300, 3), 1 * (np.arange(300) >= 200)
    values[:120, 0], values[200:220, 0], values[200:250, 1] = np.nan, np.nan, np.nan
    imputer = Imputer.fit(values)
    has_mean = np.isnan(values) & (
        imputer.for_training(values, labels) == imputer.with_means(values)
    )
    assert has_mean[:200].sum(axis=0).tolist() == [40, 0, 0]
    assert has_mean[200:].sum(axis=0).tolist() == [20, 0, 0]


def test_the_mixture_cannot_read_who_was_not_tested_unless_it_is_shown():
    frame = table(160, 2, shift=0)
    is_untested = RNG(1).random(160) < np.where(frame["kind"] == "early", 0.75, 0.05)
    result = quick(frame.assign(x1=frame["x1"].mask(is_untested)), save="mixture")
    text = warning(result, "gaps")
    assert result.summary["low"] < 0.5 < result.summary["high"] and text["columns"] == ["x1"]
    assert "--gap-features" in text["text"] and float(text["text"][-6:-1]) < 0.25


def normalised(method, training, values):
    return Normaliser.fit(method, training, np.arange(5), np.arange(len(training))).apply(
        values, values
    )


def test_each_normalisation_is_its_textbook_form_and_leaves_other_columns_alone():
    training, new = RNG(0).lognormal(size=(2, 9, 6))
    amounts, reference = new[:, :5], np.median(training[:, :5], axis=0)
    expected = {
        "total": amounts / amounts.sum(axis=1, keepdims=True),
        "pqn": amounts / np.median(amounts / reference, axis=1, keepdims=True),
        "snv": stats.zscore(amounts, axis=1, ddof=1),
    }
    for method, columns in expected.items():
        assert normalised(method, training, new) == pytest.approx(
            np.column_stack([columns, new[:, 5]])
        )


@pytest.mark.parametrize("method", ["total", "pqn"])
def test_a_gap_or_an_empty_row_does_not_upset_a_normalisation(method):
    training = np.tile([1.0, 2, 4, 8, 85], (3, 1))
    new = training * [[3], [7], [0]]
    new[1, 4] = np.nan
    whole, gappy, empty = normalised(method, training, new)
    assert gappy[:4] == pytest.approx(whole[:4]) and np.isnan(empty).all()


def test_a_normalised_panel_needs_every_amount_and_is_blind_to_dilution():
    frame = unequal(p=6).assign(age=np.arange(90.0) % 37, soil=[*"ab"] * 45)
    model = quick(frame, normalize="pqn", panel=1, covariates=["age"]).model
    amounts = [f"x{j}" for j in range(6)]
    assert [*model.feature_names_in_] == [*amounts, "age"]
    diluted = frame.assign(**{name: 1.02 * frame[name] for name in amounts})
    assert model.predict_proba(diluted) == pytest.approx(model.predict_proba(frame))
    for call in (model.predict, lambda x: quick(x, normalize="total")):
        with pytest.raises(ValueError, match="column 'x3' has the negative value"):
            call(frame.assign(x3=frame["x3"] - 10))
