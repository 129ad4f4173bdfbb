"""Mean ranks over populations, and the tests of which methods differ."""

import numpy as np
import pytest
from scipy import stats

from ldrlab.core.rank_tests import friedman, holm, ranks, wilcoxon
from ldrlab.study.results.ranking import rankings


@pytest.mark.parametrize("methods", [3, 4, 9, 60])
def test_friedmans_test_is_scipys_with_ties(methods):
    errors = np.random.default_rng(methods).integers(6, size=(8, methods)) + np.arange(methods) % 2
    ranked = np.array([ranks(own, 0) for own in errors])
    assert np.array_equal(ranked, stats.rankdata(errors, axis=1))
    assert friedman(ranked) == pytest.approx(stats.friedmanchisquare(*errors.T).pvalue)


@pytest.mark.parametrize("seed", range(6))
def test_wilcoxons_test_is_scipys_with_ties_and_zeros(seed):
    differences = np.random.default_rng(seed).normal(1, 2, 8).round(seed % 2 * 5)
    exact = stats.wilcoxon(differences[differences != 0], method=stats.PermutationMethod())
    assert wilcoxon(differences, 1e-9) == pytest.approx(exact.pvalue)


def test_holms_adjustment():
    adjusted = holm(np.array([0.04, 0.01, 0.03, 0.5]), 4)
    assert adjusted == pytest.approx([0.09, 0.04, 0.09, 0.5])


def ranking(errors, names=None, reference=None):
    names = names or [f"set{i}" for i in range(len(errors))]
    rows = [
        {"population": name, "n": "9", "method": f"m{j}", "r": "1", "classifier": "c", "epmc": e}
        for name, own in zip(names, errors, strict=True)
        for j, e in enumerate(own)
        if not np.isnan(e)
    ]
    (found,) = rankings(rows, reference)
    return found


def test_methods_that_are_alike_are_seldom_told_apart_and_a_better_one_is():
    rng = np.random.default_rng(0)
    alike = [ranking(rng.random((14, 4))) for _ in range(300)]
    assert np.mean([any(pair.differs for pair in own.pairs) for own in alike]) <= 0.05
    better = ranking(rng.random((14, 4)) + np.array([1, 1, 0, 1]))
    assert {own.method for own in better.differing} == {"m0", "m1", "m3"}


def test_a_pairs_p_value_does_not_depend_on_the_other_methods():
    errors = np.random.default_rng(0).random((10, 5)) + np.arange(5)
    assert ranking(errors).pairs[0][:5] == ranking(errors[:, :2]).pairs[0][:5]


def test_a_sweep_counts_once_in_a_test():
    errors, points = np.tile([0.1, 0.2], (12, 1)), [f"a+x={i}" for i in range(11)]
    assert ranking(errors).pairs[0].differs
    swept = ranking(errors, [*points, "b"])
    assert swept.pairs[0].p_value == 0.5 and "that takes 6" in swept.verdict


def test_a_method_that_lacks_a_result_somewhere_is_not_ranked():
    found = ranking([[0.3, 0.1, 0.2], [0.1, np.nan, 0.1]])
    assert [*found.mean_ranks.values()] == [1.25, 1.75]
    assert {own.method: name for own, name in found.left_out.items()} == {"m1": "set1"}


def test_a_sweep_counts_once_in_the_ranks_too():
    errors = [[0.2, 0.1]] * 9 + [[0.1, 0.2]] * 4
    ranks = ranking(errors, [*(f"a+x={i}" for i in range(9)), *"bcde"]).mean_ranks
    assert {own.method: rank for own, rank in ranks.items()} == {"m0": 1.2, "m1": 1.8}


def test_a_reference_takes_fewer_populations_than_all_pairs():
    errors = np.random.default_rng(0).random((8, 6)) + np.array([1, 1, 0, 1, 1, 1])
    planned = ranking(errors, reference="m2")
    assert [pair.adjusted_p for pair in planned.pairs] == pytest.approx([5 * 2 / 2**8] * 5)
    assert len(planned.differing) == 5 and not ranking(errors).differing
