import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import svdvals
from scipy.stats import ortho_group
from sklearn.covariance import oas
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from ldrlab.core.bayes import bayes_error
from ldrlab.core.linalg import numerical_rank
from ldrlab.core.moments import project, row_moments
from ldrlab.reduction.methods import load_method
from ldrlab.reduction.shrinkage import shrunk
from ldrlab.study.results import theorem
from tests import textbook
from tests.samples import normal, one, random_moments, same_span, shipped

CLOSED_FORMS = ["sy", "be", "sir", "save", "lda", "sy_whitened", "sy_shrunk", "chernoff", "dr"]
seeds = st.integers(0, 2**32)


def reduce(method, moments):
    directions, spectrum = load_method(method).reduce(moments)
    return directions[0], spectrum[0]


def mapped(moments, matrix, shift=0):
    """The moments of matrix·x + shift."""
    covariances = matrix @ moments.covariances @ matrix.T
    return moments._replace(means=moments.means @ matrix.T + shift, covariances=covariances)


@pytest.mark.parametrize("method", CLOSED_FORMS)
@pytest.mark.parametrize(("m", "p"), [(2, 4), (3, 5), (5, 3)])
def test_a_batch_matches_the_definition(method, m, p):
    moments = random_moments(m, m, p, count=4)
    directions, spectra = load_method(method).reduce(moments)
    for i in range(4):
        expected, values = textbook.directions(method, *one(moments, i), n=20)
        assert spectra[i] == pytest.approx(values[: spectra.shape[1]], rel=1e-8, abs=1e-12)
        for r in range(1, spectra.shape[1] + 1):
            assert same_span(directions[i, :, :r], expected[:, :r])


def test_lda_is_scikit_learns():
    x, y = load_wine(return_X_y=True)
    keep = np.concatenate([np.flatnonzero(y == i)[:48] for i in range(3)])
    directions, _ = reduce("lda", row_moments(x[keep], y[keep], np.full(3, 1 / 3)))
    theirs = LinearDiscriminantAnalysis().fit(x[keep], y[keep]).scalings_
    assert same_span(directions[:, :1], theirs[:, :1]) and same_span(directions, theirs)


def test_shrinkage_is_scikit_learns_where_their_dropped_terms_are_small():
    x = np.random.default_rng(0).standard_normal((30, 400)) * np.linspace(0.2, 3, 400)
    moments = normal([np.zeros(400)], [x.T @ x / 30])._replace(counts=np.array([31.0]))
    assert shrunk(moments.covariances, moments.counts, np.ones((1, 400)))[0, 0] == pytest.approx(
        oas(x, assume_centered=True)[0], rel=0.03, abs=0.01
    )


def test_sy_keeps_its_small_singular_values_when_units_differ():
    moments = mapped(random_moments(0), np.diag([1e3, 10, 1, 0.1, 1e-3]))
    expected = svdvals(textbook.sy(*one(moments))[0])
    assert reduce("sy", moments)[1] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("method", ["sir", "save", "lda", "sy_whitened", "chernoff", "dr"])
@given(seeds)
def test_affine_invariance(method, seed):
    moments, rng = random_moments(seed), np.random.default_rng(seed)
    matrix = 10.0 ** rng.uniform(-3, 3, (5, 1)) * ortho_group.rvs(5, random_state=rng)
    (before, values), (after, moved) = (
        reduce(method, x) for x in (moments, mapped(moments, matrix, 7))
    )
    assert moved == pytest.approx(values, rel=1e-6)
    assert same_span(before[:, :2], matrix.T @ after[:, :2], 1e-5)


@pytest.mark.parametrize("method", CLOSED_FORMS)
@given(seeds)
def test_rotation_invariance(method, seed):
    moments, turn = random_moments(seed), ortho_group.rvs(5, random_state=seed % 2**32)
    before, after = (reduce(method, x)[0][:, :2] for x in (moments, mapped(moments, turn)))
    assert same_span(before, turn.T @ after)


@pytest.mark.parametrize("method", ["be", "sy_shrunk"])
@given(seeds)
def test_invariance_to_the_origin_and_a_common_scale(method, seed):
    moments = random_moments(seed)
    before, after = (
        reduce(method, x)[0][:, :2] for x in (moments, mapped(moments, 50 * np.eye(5), 9))
    )
    assert same_span(before, after)


@pytest.mark.parametrize("method", ["be", "sir", "save", "lda", "chernoff", "dr"])
@given(seeds, st.permutations(range(3)))
def test_invariance_to_the_order_of_classes(method, seed, order):
    moments = random_moments(seed)
    shuffled = normal(*(part[order] for part in one(moments)))
    assert same_span(reduce(method, moments)[0][:, :2], reduce(method, shuffled)[0][:, :2])


def test_sy_depends_on_the_origin_the_units_and_the_first_class():
    moments = random_moments(0)
    first = reduce("sy", moments)[0][:, :1]
    reordered = normal(*(part[::-1] for part in one(moments)))
    for other in (mapped(moments, np.eye(5), 3), mapped(moments, 3 * np.eye(5)), reordered):
        assert not same_span(first, reduce("sy", other)[0][:, :1], 0.01)


@given(seeds)
def test_corollary_1_sy_is_fishers_direction_for_equal_covariances(seed):
    means, covariances, _ = one(random_moments(seed, m=2))
    directions, spectrum = reduce("sy", normal(means, [covariances[0]] * 2))
    assert numerical_rank(spectrum) == 1
    assert same_span(
        directions[:, :1], np.linalg.solve(covariances[0], means[1] - means[0])[:, None]
    )


@given(seeds)
def test_be_and_sir_agree_for_two_equally_likely_classes(seed):
    moments = normal(*one(random_moments(seed, m=2))[:2])
    assert same_span(reduce("be", moments)[0], reduce("sir", moments)[0])


@pytest.mark.parametrize("name", ["config2", "example6"])
def test_theorem_1_holds_when_the_first_covariance_is_the_identity(name):
    truth = shipped(name)
    outcome = theorem.with_covariance_differences(truth, bayes_error(truth))
    assert (outcome.q, outcome.reassigned) == (2, 0)
    basis = textbook.directions("sy", *one(truth))[0][None, :, :2]
    assert bayes_error(project(truth, basis)) == pytest.approx(bayes_error(truth), abs=1e-3)


def test_theorem_1_has_a_counter_example_that_precisions_and_whitening_mend():
    truth = normal([[0, 0], [0, 0]], [[[1, 0.9], [0.9, 1]], [[2, 0.9], [0.9, 1]]])
    sy, mended = (
        theorem.with_covariance_differences(truth, bayes_error(truth)),
        theorem.with_precision_differences(truth, bayes_error(truth)),
    )
    assert (sy.q, mended.q, mended.reassigned) == (1, 1, 0)
    assert [bayes_error(truth), sy.bpmc] == pytest.approx([0.292, 0.417], abs=1e-3)
    whitened = project(truth, reduce("sy_whitened", truth)[0][None, :, :1])
    assert bayes_error(whitened) == pytest.approx(0.292, abs=1e-3)
