"""Whole classifiers as a study's contenders, and what a user's study writes."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ldrlab import training_sample
from ldrlab.estimators.baselines import load_baseline
from ldrlab.study.settings.loading import load_study
from ldrlab.study.simulation.estimator import selected_features
from ldrlab.utils.errors import InputError
from tests.study.helpers import PAIR, ROOT, Study, planned

MINE = """
from sklearn.svm import SVC


def classifier(penalty=1):
    return SVC(C=1 / penalty)
"""
TUNED = "mine+penalty=tune_0.1_1_100"


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    baselines = [
        {"name": "dlda", "label": "Diagonal <LDA>"},
        {"name": "svm", "C": [0.001, 1], "replicates": 7},
        {"name": "mine.py", "penalty": {"tune": [0.1, 1, 100]}, "replicates": 4},
    ]
    settings = {"methods": [], "baselines": baselines, "sample_sizes": [10]}
    study = Study.create(tmp_path_factory.mktemp("alone"), **settings)
    study.write("data/populations/pair.yaml", PAIR | {"distribution": {"t": 5}})
    study.write("mine.py", MINE)
    study.run()
    return study


def test_baselines_may_be_all_that_a_study_has(alone):
    rows = {row["classifier"]: row for row in alone.table("epmc")}
    counts = {name: int(row["replicates"]) for name, row in rows.items()}
    assert counts == {"dlda": 40, "svm+C=0.001": 7, "svm+C=1": 7, TUNED: 4}
    assert rows["svm+C=0.001"]["epmc"] != rows["svm+C=1"]["epmc"]
    (best,) = alone.table("best", standing="best")
    assert all(float(row["difference"]) >= 0 for row in alone.table("best"))  # on shared samples
    assert f"n = 10: {best['classifier_label']} (" in (alone / "results/summary.txt").read_text()
    (pair,) = alone.table("paired", classifier=TUNED, other_classifier="dlda")
    shared = alone.errors("pair/n10/full/r3.dlda")[:4].mean()
    assert float(pair["shared_epmc"]) - float(pair["difference"]) == pytest.approx(shared)
    assert "[4 samples]" in (alone / "results/tables/error_table.csv").read_text()
    names = [row["Method"] for row in alone.table("error_table")]
    assert names[:2] == ["Diagonal <LDA>", "SVM (C=0.001)"]
    assert "Diagonal &lt;LDA&gt;" in (alone / "results/report.html").read_text()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"baselines": ["dlda"]}, {"dlda"}),
        ({"baselines": ["dlda"], "classifiers": []}, {"dlda"}),
        ({"baselines": ["dlda"], "classifiers": ["quadratic"]}, {"dlda", "quadratic"}),
        ({}, {"quadratic"}),
    ],
)
def test_with_no_reduction_a_rule_joins_the_baselines_only_if_listed(settings, expected):
    study = load_study([ROOT / "config.yaml"], {"methods": [], "offline": True} | settings)
    assert {cell.classifier for cell in study.cells} == expected


def test_each_sample_tunes_as_scikit_learns_search_does(alone, monkeypatch):
    monkeypatch.chdir(alone.folder)
    search = GridSearchCV(SVC(), {"C": [10, 1, 0.01]}, cv=PredefinedSplit(np.arange(20) % 5))
    picks = [search.fit(*training_sample("pair", 10, i)[1:]).best_index_ for i in range(4)]
    with np.load(f"results/cells/pair/n10/full/r3.{TUNED}.npz") as cell:
        assert cell["pick"].tolist() == picks and len(set(picks)) > 1
    shares = [float(row["share"]) for row in alone.table("tuning")]
    assert shares == pytest.approx(np.bincount(picks, minlength=3) / 4)


def test_the_papers_extras_are_made_on_request_and_are_never_left_stale(alone, tmp_path):
    study = alone.copy(tmp_path / "study")
    assert {file.stem for file in (study / "results/figures").iterdir()} == {"classifiers"}
    extras = {"theorem", "singular_values", "separability", "roc"}
    assert not extras & {file.stem for file in (study / "results/tables").iterdir()}
    study.run("tables", "checks")
    assert study.table("singular_values") == []
    for name in ("theorem", "separability", "roc", "feature_roc"):
        assert {row["assumes"] for row in study.table(name)} == {"normal classes"}
    study.write("data/populations/pair.yaml", PAIR)
    assert {"theorem", "separability_tables"} <= study.run(
        "--dry-run", "--config", "extras=true"
    ).jobs.keys()
    study.configure(baselines=["dlda"])
    assert "made on request, and are now out of date" in study.run().output
    assert not extras & {file.stem for file in (study / "results/tables").iterdir()}


@pytest.mark.parametrize(
    ("methods", "is_papers"), [([], False), (["pca"], False), (["pca", "sir"], True)]
)
def test_the_papers_population_alone_does_not_make_it_the_papers_study(study, methods, is_papers):
    made = planned(populations=["config1"], sample_sizes=[15], methods=methods, baselines=["dlda"])
    assert (made.example is not None) == is_papers


@pytest.mark.parametrize(
    ("baseline", "message"),
    [
        ({"name": "svm", "c": 1}, "baseline svm: has no parameter 'c'"),
        ({"name": "hdrda", "pooling": {"tune": [0.5, 2]}}, "pooling must be 'auto', or from 0"),
        ({"name": "hdrda", "convex": "maybe"}, "convex must be true or false"),
        ({"name": "pls", "components": 1.5}, "components must be a whole number"),
        ({"name": "pls", "components": 4}, "with 3 features .*more than the features"),
        ({"name": "svm", "C": {"tune": [1, -1]}}, "'C' parameter of SVC"),
        ({"name": "forest", "trees": 0}, "trees must be at least 1"),
    ],
)
def test_a_wrong_parameter_is_refused_before_any_job(study, baseline, message):
    with pytest.raises(InputError, match=message):
        planned(baselines=[baseline])


def test_a_pipelines_selections_are_of_the_features():
    y = np.arange(60) % 2
    x = np.random.default_rng(0).normal(size=(60, 6)) + np.outer(y, [0, 0, 0.9, 0, 5, 0])
    lasso = LogisticRegression(C=0.1, l1_ratio=1, solver="liblinear")
    for steps, expected in [
        ([SelectKBest(k=2), SVC()], [2, 4]),
        ([StandardScaler(), SelectKBest(k=3), lasso], [4]),
        ([PCA(), lasso], range(6)),
    ]:
        is_selected = selected_features(make_pipeline(*steps).fit(x, y), 6)
        assert np.flatnonzero(is_selected).tolist() == [*expected]


def test_a_studys_lasso_is_scikit_learns_on_all_the_features_with_the_rows_counted_alike():
    y = np.repeat([0, 1], [45, 15])
    x = np.random.default_rng(0).normal(size=(60, 600)) + np.outer(y, np.arange(600) < 3)
    ours, z = load_baseline("lasso", penalty=0.3).fit(x, y), StandardScaler().fit_transform(x)
    largest = np.abs((y - y.mean()) @ z).max()
    theirs = LogisticRegression(
        C=1 / (0.3 * largest), l1_ratio=1, solver="saga", tol=1e-5, max_iter=5000
    )
    assert ours.predict_proba(x) == pytest.approx(theirs.fit(z, y).predict_proba(z), abs=0.02)
