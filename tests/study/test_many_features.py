"""Populations and samples that are too wide for p × p matrices, against written-out ones."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import linalg, stats
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from ldrlab import training_sample
from ldrlab.core.bayes import bayes_error, true_subspace
from ldrlab.core.moments import project, row_moments, unit_scales, written_out
from ldrlab.reduction.classifiers import quadratic
from ldrlab.reduction.methods import load_method
from ldrlab.study.keys import Plugin
from ldrlab.study.populations import Population
from ldrlab.study.populations._covariances import read_covariance
from ldrlab.study.settings.config import as_typed
from ldrlab.study.settings.loading import load_study
from ldrlab.study.settings.population_file import read_population
from ldrlab.study.simulation.estimator import RowEstimator
from ldrlab.study.simulation.simulation import Simulation
from ldrlab.study.yamlfile import Node
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError
from tests.samples import same_span
from tests.study.helpers import planned

P = 11
AR = {"autoregressive": -0.6}
LAGS = np.abs(np.subtract.outer(range(P), range(P)))
AR_MATRIX, STEPS = (-0.6) ** LAGS, np.diag([0, 3, *[0] * (P - 2)])
STEP = {"diagonal": {"first": [0, 3], "rest": 0}}
BLOCK = [[2, 0.5, 0], [0.5, 1, 0.2], [0, 0.2, 1]]
BLOCKS = linalg.block_diag(*[BLOCK] * 4)[:P, :P]
FORMS = [
    (AR, AR_MATRIX),
    ({"equicorrelation": -0.05}, np.where(LAGS, -0.05, 1)),
    ({"matrix": {"diagonal": [*range(1, P + 1)]}, "times": 2}, 2 * np.diag(range(1, P + 1))),
    ({"blocks": BLOCK, "size": 3}, BLOCKS),
    ({"blocks": AR, "size": 6}, linalg.block_diag(AR_MATRIX[:6, :6], AR_MATRIX[:5, :5])),
    ({"inverse": {"blocks": BLOCK, "size": 3}}, linalg.inv(BLOCKS)),
    ({"inverse": AR}, linalg.inv(AR_MATRIX)),
    ({"inverse": {"sum": [AR, STEP]}}, linalg.inv(AR_MATRIX + STEPS)),
    ({"sum": [AR, {"constant": 2, "at": [1, 2]}]}, AR_MATRIX + np.pad(np.full((2, 2), 2), (0, 9))),
]


@pytest.fixture
def no_matrices(monkeypatch):
    monkeypatch.setattr(limits, "MATRIX_FEATURES", 4)


def node(value):
    return Node(as_typed(value), "file")


def classes(p, first=AR, second=AR, **more):
    beta = {"covariance_times": {"first": [1, 0, -0.5], "rest": 0}}
    each = [
        {"name": "a", "prior": 0.7, "mean": {"rest": 0}, "covariance": first},
        {"name": "b", "prior": 0.3, "mean": beta, "covariance": second},
    ]
    return {"features": p, "classes": each, **more}


def population(file):
    given = read_population(node(file), "wide")
    names = "wide", given.evaluation, given.classes, given.features
    return Population(*names, given.truth, shape=given.shape)


@pytest.mark.parametrize(("stated", "matrix"), FORMS)
def test_a_form_multiplies_solves_and_draws_as_its_matrix_does(stated, matrix, no_matrices):
    form = read_covariance(node(stated), P, "a")
    assert form.times(np.eye(P)) == pytest.approx(matrix, abs=1e-9)
    assert form.solve(matrix) == pytest.approx(np.eye(P), abs=1e-9)
    white = form.draw(np.random.default_rng(0), 40_000) @ linalg.inv(linalg.cholesky(matrix))
    assert white.T @ white / 40_000 == pytest.approx(np.eye(P), abs=0.03)


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"sum": [AR, {"constant": -0.01}]}, "no term with a negative eigenvalue"),
        ({"equicorrelation": -0.5}, "not positive definite"),
        ({"inverse": STEP}, "precision matrix is not positive definite"),
        ({"diagonal": {"rest": 1}, "rotation_seed": 1}, "limit for that is 500 features"),
    ],
)
def test_a_form_that_cannot_be_drawn_is_refused(stated, message):
    with pytest.raises(InputError, match=message):
        read_covariance(node(stated), 600, "a")


@pytest.mark.parametrize(("second", "true"), [(AR, [0, 2]), ({"sum": [AR, STEP]}, [0, 1, 2])])
def test_the_true_set_subspace_and_bayes_error_need_no_matrices(second, true, monkeypatch):
    dense = population(classes(P, second=second))
    monkeypatch.setattr(limits, "MATRIX_FEATURES", 4)
    structured = population(classes(P, second=second))
    assert np.flatnonzero(structured.true_set).tolist() == true
    assert same_span(structured.subspace, true_subspace(dense.truth))
    assert structured.bayes_error == pytest.approx(bayes_error(dense.truth), abs=1e-3)


def test_covariances_that_differ_everywhere_have_no_subspace():
    wide = population(classes(600, second={"autoregressive": 0.3}))
    assert wide.subspace is None and wide.bayes_error is None and wide.true_set.all()


def test_a_wide_sample_has_the_moments_of_its_rows():
    simulation = Simulation(population(classes(20)), "5+9", 0, 3)
    block, directions = simulation.draw(0), np.random.default_rng(0).normal(size=(3, 20, 2))
    held = block.draws.moments
    theirs = row_moments(simulation.training_rows(block, 2), simulation.labels, held.priors)
    assert written_out(held).covariances[2] == pytest.approx(theirs.covariances[0])
    assert unit_scales(held)[2] == pytest.approx(unit_scales(theirs)[0])
    reduced = project(theirs, directions[2:]).covariances[0]
    assert project(held, directions).covariances[2] == pytest.approx(reduced)


@pytest.mark.parametrize("method", ["sy", "save"])
def test_a_method_on_principal_components_is_the_method_after_scikit_learns(method):
    simulation = Simulation(population(classes(40)), "9+14", 0, 1)
    moments, rows = (block := simulation.draw(0)).draws.moments, simulation.training_rows(block, 0)
    ours, _ = load_method(method, principal_components=5).reduce(moments, 2, rows[None])
    scores = PCA(5).fit_transform(scale(rows))
    theirs, _ = load_method(method).reduce(row_moments(scores, simulation.labels, moments.priors))
    assert same_span((rows - rows.mean(axis=0)) @ ours[0, :, :2], scores @ theirs[0, :, :2])


CONTAMINATED = {"contaminated": {"share": 0.2, "scale": 4, "rescale": False}}


@pytest.mark.parametrize("distribution", ["normal", CONTAMINATED])
@pytest.mark.parametrize("name", ["dlda", "hdrda", "logistic"])
def test_a_baselines_errors_match_brute_force(name, distribution, no_matrices, monkeypatch):
    monkeypatch.setattr(
        "ldrlab.study.simulation.estimator.limits", SimpleNamespace(MATRIX_FEATURES=P)
    )
    file = classes(P, second={"sum": [AR, STEP]}, distribution=distribution)
    file["classes"].append({"name": "c", "prior": 0.2, "mean": {"rest": 0.7}, "covariance": AR})
    file["classes"][0]["prior"] = 0.5
    simulation, rng = Simulation(population(file), "4+7+9", 0, 8), np.random.default_rng(0)
    parameters = (("pooling", 0.3), ("shrinkage", 1)) if name == "hdrda" else ()
    baseline, block = (
        RowEstimator(simulation, Plugin(name, name, "", parameters)),
        simulation.draw(0),
    )
    gaps, matrices = (
        baseline.results(block, None)["error"],
        [AR_MATRIX, AR_MATRIX + STEPS, AR_MATRIX],
    )
    means = [np.zeros(P), matrices[1][0] - matrices[1][2] / 2, np.full(P, 0.7)]
    for k in range(8):
        model, _ = baseline.tuned(simulation.training_rows(block, k), simulation.labels, 0)
        for i, prior in enumerate([0.5, 0.3, 0.2]):
            rows = rng.multivariate_normal(np.zeros(P), matrices[i], 20_000)
            rows *= np.where((rng.random((20_000, 1)) < 0.2) & (distribution != "normal"), 4, 1)
            gaps[k] -= prior * np.mean(model.predict(means[i] + rows) != i)
    assert abs(gaps.mean()) < 4 * stats.sem(gaps) < 0.02


def test_a_reduced_rule_has_the_same_error_with_and_without_matrices(monkeypatch):
    dense = Simulation(population(classes(30)), "5+9", 0, 4)
    block, directions = dense.draw(0), np.random.default_rng(0).normal(size=(4, 30, 2))
    expected, _ = dense.errors(block, quadratic.fit, directions)
    monkeypatch.setattr(limits, "MATRIX_FEATURES", 4)
    structured = replace(dense, population=population(classes(30)))
    assert structured.errors(block, quadratic.fit, directions)[0] == pytest.approx(expected)


LARGEST_GAPS = """
import numpy as np

NEEDS_ROWS = ACCEPTS_SINGULAR = True


def largest_r(m, p):
    return 1


def directions(moments, rows, labels):
    gaps = moments.means[1] - moments.means[0]
    return gaps * (np.abs(gaps) >= np.sort(np.abs(gaps))[-3])
"""
SAMPLER = """
classes = ["a", "b"]


def sample(rng, i, n):
    return rng.random((n, 600)) + i
"""
STRONG = {"name": "b", "mean": {"first": [9], "each": 2, "rest": 0}}


def test_a_study_of_many_features(study):
    identity = {"diagonal": {"rest": 1}}
    file = classes(5000, identity)
    file["classes"][1] = STRONG | {"prior": 0.3, "covariance": identity}
    study.write("data/populations/wide.yaml", file)
    study.write("data/populations/drawn.yaml", {"sampler": "drawn.py"})
    study.write("drawn.py", SAMPLER)
    study.write("gaps.py", LARGEST_GAPS)
    study.configure(
        populations=["wide", "drawn"],
        methods=["sy_shrunk", "gaps.py", {"name": "sir", "principal_components": 4}],
        dimensions=[1],
        classifiers=["shrunk_linear"],
        baselines=["dlda", {"name": "centroids", "threshold": 5}],
        replicates=3,
    )
    study.run()
    reasons = {row["method"]: row["reason"] for row in study.table("skipped")}
    assert reasons.keys() == {"full", "sy_shrunk"} and all("500" in x for x in reasons.values())
    counts = {
        row["method"]: [row[key] for key in ("true_selections", "false_selections", "true_size")]
        for row in study.table("selection")
    }
    assert counts == {"gaps": ["2", "1", "2"], "full": ["2", "0", "2"]}
    assert float(study.table("epmc", population="drawn", classifier="dlda")[0]["epmc"]) == 0
    moments, rows, labels = training_sample("wide", 12, 1)
    assert rows[labels == 1].mean(axis=0) == pytest.approx(moments.means[1])
    with pytest.raises(InputError, match="MOST_FEATURES"):
        np.linalg.inv(moments.covariances)


def test_a_sample_of_too_many_values_is_refused(study):
    study.write("data/populations/pair.yaml", classes(5000))
    with pytest.raises(InputError, match="limit is 10,000,000 values"):
        planned(sample_sizes=[1001], baselines=["dlda"])


def test_a_population_file_is_read_again_only_when_it_changes(study, monkeypatch):
    def load():
        return load_study([study / "config.yaml"], {}, study / "cache")

    first = load()
    with monkeypatch.context() as patched:
        patched.setattr("ldrlab.study.settings.loading.read_labelled", None)
        assert load() == first
    study.write("data/populations/pair.yaml", classes(4))
    assert load().populations[0].p == 4
    (study / "cache/pair.pickle").write_text("damaged")
    assert load().populations[0].p == 4


def inverse_of_a_sum(term):
    return {"inverse": {"sum": [term, {"autoregressive": 0.5}]}}


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (inverse_of_a_sum(inverse_of_a_sum({"constant": 1})), "one such inverse inside another"),
        ({"equicorrelation": -0.1}, "an equicorrelation must be above -0.00167"),
        ({"diagonal": {"first": [1, -2], "rest": 1}}, "its diagonal has -2, at place 2"),
        ({"matrix": {"autoregressive": 0.5}, "times": -1}, "it is multiplied by -1"),
        ({"sum": [{"autoregressive": 0.5}, {"blocks": [[1, 2], [2, 1]], "size": 2}]}, "a block"),
    ],
)
def test_a_wide_form_is_refused_with_its_true_cause(study, form, message):
    classes = [{"name": name, "mean": {"rest": 0}, "covariance": form} for name in "ab"]
    study.write("data/populations/pair.yaml", {"features": 600, "classes": classes})
    with pytest.raises(InputError, match=message):
        planned()
