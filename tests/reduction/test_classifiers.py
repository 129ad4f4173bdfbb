"""The classifier axis, the baselines, and standardizing."""

import re

import numpy as np
import pytest
from scipy import stats
from sklearn.covariance import oas
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from ldrlab.core.moments import rescaled, row_moments
from ldrlab.core.rule import posteriors, scores
from ldrlab.reduction.classifiers import CLASSIFIERS, linear, quadratic, shrunk_linear
from ldrlab.study.keys import Plugin
from ldrlab.study.labels import plain_method_name
from ldrlab.study.simulation.estimator import RowEstimator
from ldrlab.study.simulation.simulation import Simulation
from ldrlab.utils.errors import InputError
from tests.samples import normal, one, population, random_moments
from tests.study.helpers import planned

X, Y = load_iris(return_X_y=True)
QDA = """
from ldrlab import ReducedQDA
def classifier():
    return ReducedQDA("sy", {p})
"""


def test_the_linear_rule_is_scikit_learns():
    priors = np.full(3, 1 / 3)
    ours = scores(linear.fit(row_moments(X[20:], Y[20:], priors)), X)[0]
    theirs = LinearDiscriminantAnalysis(priors=priors).fit(X[20:], Y[20:]).decision_function(X)
    assert np.corrcoef(np.diff(ours.T).ravel(), np.diff(theirs).ravel())[0, 1] == pytest.approx(-1)


def test_the_shrunk_linear_rule_has_the_oas_covariance():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    x = rng.normal(size=(60, 200)) + rng.normal(size=(60, 1))
    residuals = x - np.array([x[y == i].mean(axis=0) for i in (0, 1)])[y]
    scales = residuals.std(axis=0, ddof=2)
    root = shrunk_linear.fit(row_moments(x, y, np.full(2, 0.5))).maps[0, 0, :, :-1] * scales
    expected = oas(residuals / residuals.std(axis=0))[0]
    assert np.abs(np.linalg.inv(root.T @ root) - expected).max() < 0.01


@pytest.mark.parametrize("name", CLASSIFIERS.built_in)
def test_no_rule_depends_on_the_lengths_of_the_directions(name):
    moments, scales, fit = random_moments(0), np.logspace(-5, 5, 5), CLASSIFIERS.load(name).fit
    x = np.random.default_rng(0).normal(size=(9, 5))
    after = scores(fit(rescaled(moments, scales[None])), x * scales)[0]
    assert posteriors(after) == pytest.approx(posteriors(scores(fit(moments), x)[0]))


@pytest.mark.parametrize("n", [4, 12])
def test_rows_have_exactly_the_samples_moments_and_are_normal(n):
    truth = normal(*one(random_moments(0, m=2)))
    simulation = Simulation(population(truth), n, 0, 500)
    block = simulation.draw(0)
    rows = np.array([simulation.training_rows(block, i) for i in range(500)])
    found = row_moments(rows[7], simulation.labels, truth.priors)
    assert found.means[0] == pytest.approx(block.draws.moments.means[7])
    assert found.covariances[0] == pytest.approx(block.draws.moments.covariances[7])
    shifts = rows[:, -1] - truth.means[0, 1]
    distances = np.einsum("ri,ij,rj->r", shifts, np.linalg.inv(truth.covariances[0, 1]), shifts)
    assert stats.kstest(distances, stats.chi2(5).cdf).pvalue > 0.001


@pytest.mark.parametrize(("rows", "tolerance"), [((), 0.02), ((X, Y), 1e-12)])
def test_a_baseline_gets_the_same_samples_and_priors_as_the_cells(study, rows, tolerance):
    study.write("mine.py", QDA.format(p=4))
    truth = row_moments(X[:, ::-1] * 0.2 + X, Y, np.array([0.1, 0.2, 0.7]))
    simulation = Simulation(population(truth, *rows), 6, 0, 30)
    block = simulation.draw(0)
    ours, theirs = (
        simulation.errors(block, quadratic.fit, None),
        RowEstimator(simulation, Plugin("mine", "mine.py", "")).results(block, None),
    )
    assert np.abs(ours[0] - theirs["error"]).max() < tolerance < ours[0].std()


def test_the_integrated_blend_has_the_error_of_the_estimator(study):
    study.write("mine.py", "from ldrlab import BlendedQDA as classifier")
    simulation = Simulation(population(normal(*one(random_moments(2)))), 10, 0, 20)
    block = simulation.draw(0)
    integrated, tested = (
        RowEstimator(simulation, Plugin(name, name, "")).results(block, None)["error"]
        for name in ("blend", "mine.py")
    )
    # The estimator deals its inner folds by the rows' content, so the two are not the same fit.
    assert stats.ttest_rel(integrated, tested).pvalue > 0.01
    assert np.corrcoef(integrated, tested)[0, 1] > 0.8


def test_the_new_axes_add_cells_and_move_no_number(study):
    study.configure(replicates=8, dimensions=[1], sample_sizes=[3, 12])
    study.run("tables")
    before = study.table("epmc")
    study.write("mine.py", "from sklearn.naive_bayes import GaussianNB\nclassifier = GaussianNB()")
    baselines = ["blend", "logistic", "svm", "forest", "mine.py"]
    study.configure(classifiers=["quadratic", "shrunk_linear"], baselines=baselines)
    run = study.run()
    assert run.jobs["cell"] == 5 + 10
    assert study.table("epmc", classifier="quadratic") == before
    places = [list(study.table(t)[0]).index("classifier") for t in ("epmc", "paired", "skipped")]
    assert places == [15, 9, 5]  # as released
    assert list(study.table("best")[0])[-3:] == ["classifier", "picked", "failed"]
    (pair,) = study.table("paired", n=12, classifier="mine", other_classifier="blend")
    mine, blend = (study.errors(f"pair/n12/full/r3.{name}") for name in ("mine", "blend"))
    assert (pair["method"], float(pair["difference"])) == (
        "full",
        pytest.approx((mine - blend).mean()),
    )
    best = min(study.table("epmc", n=3), key=lambda row: float(row["epmc"]))["classifier"]
    assert re.search(f"pair, n = 3: {plain_method_name(best)} .* the best reduction", run.output)
    assert (study / "results/figures/classifiers.pdf").exists()


def test_standardizing_makes_a_study_blind_to_units(study):
    for name, scale in (("plain", 1), ("scaled", 1000)):
        classes = [
            {"name": f"{i}", "mean": [i * scale, i], "covariance": {"diagonal": [scale**2, 1 + i]}}
            for i in (0, 1)
        ]
        study.write("data/populations/pair.yaml", {"classes": classes})
        study.configure(methods=["sy_shrunk"], dimensions=[1], standardize=True)
        study.run("cells")
        np.save(name, study.errors("pair/n12/sy_shrunk/r1"))
    assert np.load("plain.npy") == pytest.approx(np.load("scaled.npy"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"classifiers": ["liner"]}, r"classifiers\[1\]: .*did you mean 'linear'"),
        ({"classifiers": ["svm"], "baselines": ["svm"]}, "svm is among the classifiers"),
        ({"baselines": ["forrest"]}, r"baselines\[1\]: .*did you mean 'forest'"),
        ({"baselines": ["mine.py"]}, "mine.py must define `classifier`"),
        ({"standardize": "maybe"}, "standardize: must be true or false"),
        ({"methods": ["qda"]}, "always runs, as 'full'"),
    ],
)
def test_bad_settings_are_named(study, change, message):
    study.write("mine.py", "from sklearn.linear_model import Ridge as classifier")
    with pytest.raises(InputError, match=message):
        planned(**change)


def test_any_classifier_may_follow_a_reduction_and_take_part_in_choosing_r(study):
    study.write("nearest.py", "from sklearn.neighbors import NearestCentroid as classifier")
    study.write(
        "third.py", "import numpy as np\ndef directions(moments): return np.eye(3)[:, ::-1]"
    )
    # In one dimension, with equal priors, these three rules are the same.
    classifiers = ["linear", "dlda", {"name": "nearest.py", "label": "Nearest"}]
    settings = {"dimensions": [1], "replicates": 6, "parts": 1, "choose_r": ["cv"]}
    study.configure(
        methods=["be", "third.py"], classifiers=classifiers, reference="third", **settings
    )
    study.run()
    for method in ("be", "third"):
        linear, diagonal, nearest = (
            study.errors(f"pair/n12/{method}/r1.{x}") for x in ("linear", "dlda", "nearest")
        )
        assert diagonal == pytest.approx(linear, abs=1e-9)
        assert nearest == pytest.approx(linear, abs=0.02)  # from 1,000 test rows a class
    chosen = study.table("choice_of_r", method="third", classifier="nearest")
    assert float(chosen[0]["epmc"]) < nearest.mean() - 0.1  # the third feature's means are the same
    assert "Nearest" in {row["Classifier"] for row in study.table("error_table")}
