"""A study of a table with gaps, categories or thousands of columns; and one that is moved."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import balanced_accuracy_score

from ldrlab.cli import main
from ldrlab.core.moments import row_moments
from ldrlab.reduction.classifiers import quadratic, shrunk_linear
from ldrlab.study.generation import estimate
from ldrlab.study.populations import Population, RowSettings, load_population
from ldrlab.study.populations.rows import prepared_test_rows
from ldrlab.study.simulation.simulation import Simulation
from ldrlab.tables.imputation import Imputer
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError
from tests.study.helpers import Study, planned

pytestmark = pytest.mark.usefixtures("study")
FILE = Path("data/populations/own.yaml")


def table(rows, p, gap=1.0, missing=0.0):
    rng, y = np.random.default_rng(0), np.arange(rows) % 2
    x = rng.normal(gap * y[:, None] * (np.arange(p) < 3), 1, (rows, p)).round(4)
    return (
        pd.DataFrame(np.where(rng.random(x.shape) < missing, np.nan, x)).add_prefix("x").assign(y=y)
    )


def added(frame, *edit):
    frame.to_csv("own.csv", index=False)
    main(["add", "own.csv", "--label", "y"])
    FILE.write_text(FILE.read_text().replace(*edit or ("", "")))
    (facts,) = planned(populations=["own"], methods=["pca"]).populations
    estimate("own.csv", [], "own.npz", facts.kind, facts.digest)
    return load_population("own.npz")


@pytest.mark.parametrize(("p", "kept"), [(4, 4), (301, 3)])
def test_each_sample_selects_and_imputes_from_its_own_rows(p, kept):
    frame = table(80, p, gap=2, missing=0.15)
    simulation = Simulation(added(frame, "keep: 50", "keep: 3"), 20, 0, 5)
    block = simulation.draw(0)
    errors, _ = simulation.errors(block, quadratic.fit, None)
    for split, error in zip(block.draws.splits[:, :40], errors, strict=True):
        train, test = frame.iloc[split], frame.drop(split)
        x = train.drop(columns="y")
        columns = x.columns[SelectKBest(k=kept).fit(x.fillna(x.median()), train["y"]).get_support()]
        imputer = Imputer.fit(values := x[columns].to_numpy())
        model = QuadraticDiscriminantAnalysis().fit(imputer.with_draws(values), train["y"])
        predicted = model.predict(imputer.with_means(test[columns].to_numpy()))
        # Its covariances may have the divisor n, which can move a row that is on the boundary.
        assert error == pytest.approx(1 - balanced_accuracy_score(test["y"], predicted), abs=0.026)


def test_the_best_of_thousands_of_noise_columns_score_as_chance():
    simulation = Simulation(added(table(60, 3000, gap=0)), 15, 0, 100)
    errors, _ = simulation.errors(simulation.draw(0), shrunk_linear.fit, None)
    assert simulation.population.p == 50 and errors.mean() == pytest.approx(0.5, abs=0.08)


def test_a_category_is_coded_against_its_first_level():
    site = np.array(["no", "b", "c", "", "b"])[np.arange(40) % 5]
    own = added(table(40, 1).assign(site=site, grade=["1", "2", "4a", "2"] * 10))
    assert own.features == ["x0", "site=c", "site=no", "grade=2", "grade=4a"]
    assert np.array_equal(own.values[:4, 1:3], [[0, 1], [0, 0], [1, 0], [np.nan] * 2], True)


def test_a_value_below_detection_is_half_the_least_of_the_training_sample():
    frame = table(40, 1).assign(level=np.where(np.arange(40) < 8, "< LOD", np.arange(40) + 0.5))
    simulation = Simulation(added(frame), 12, 0, 20)
    block = simulation.draw(0)
    for i, split in enumerate(block.draws.splits):
        levels = simulation.training_rows(block, i)[:, 1]
        assert (levels[split < 8] == levels[split >= 8].min() / 2).all()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("evaluation: rows\n", "evaluation: normal\n"), "categories: needs `evaluation: rows`"),
        (("  fill: true\n", ""), "has no measured value in row .*`fill: true`"),
        (("[a, b]", "[a, c]"), "column 'site' has 'b', which `categories` lacks"),
    ],
)
def test_a_population_file_that_does_not_fit_its_table_says_why(edit, message):
    with pytest.raises(InputError, match=message):
        added(table(40, 2, missing=0.1).assign(site=[*"aabb"] * 10), *edit)


def test_a_table_as_wide_as_the_limit_is_added():
    table(6, limits.DATA.columns - 1).to_csv("own.csv", index=False)
    main(["add", "own.csv", "--label", "y"])
    assert planned(populations=["own"], sample_sizes=[2], methods=["pca"]).populations[0].p == 50


def test_a_repeated_code_is_a_gap_in_a_study_too(capsys):
    coded = table(40, 2)
    coded.loc[[3, 8, 21, 30], "x0"] = -999
    added(coded)
    file = Path("data/populations/own.yaml")
    assert "Read -999 as missing" in capsys.readouterr().out
    assert "missing: ['-999']" in file.read_text() and "fill: true" in file.read_text()


def test_a_subjects_column_is_no_feature_and_gets_a_warning(capsys):
    own = added(table(40, 2).assign(patient=[f"p{i % 10}" for i in range(40)]))
    assert (
        own.features == ["x0", "x1"]
        and "Warning: rows that share a value of 'patient'" in capsys.readouterr().out
    )


def test_a_study_runs_as_add_suggests_once_it_is_moved_and_the_original_is_gone(
    study, tmp_path_factory, capsys
):
    outside, frame = tmp_path_factory.mktemp("outside"), table(60, 320, gap=2, missing=0.05)
    frame = frame.assign(site=[*"abc"] * 20, sample=[f"s{i}" for i in range(60)])
    frame.drop(columns="y").to_csv(outside / "own.csv", index=False)
    frame[["sample", "y"]].to_csv(outside / "labels.csv", index=False)
    main(["add", str(outside / "own.csv"), "--label", "y", "--labels", str(outside / "labels.csv")])
    settings = capsys.readouterr().out.split("--config")[1].replace("'", "").split()
    moved = Study(shutil.copytree(study.folder, tmp_path_factory.mktemp("elsewhere") / "study"))
    for gone in (outside, study / "data"):
        shutil.rmtree(gone)
    moved.run("--config", *settings, "replicates=20", "baselines=[logistic]")
    assert [float(row["epmc"]) < 0.4 for row in moved.table("epmc", method="full")] == [True] * 2
    assert "keeps the 50 of 322 features" in (moved / "results/report.html").read_text()


def test_a_test_row_is_imputed_from_the_training_rows_alone():
    values, labels = np.random.default_rng(0).normal(size=(30, 3)), np.arange(30) // 18
    values[[2, 29], 0] = np.nan
    training, tested = np.r_[:8, 18:24], np.r_[8:18, 24:30]

    def imputed(values):
        truth = row_moments(np.nan_to_num(values), labels, np.array([0.6, 0.4]))
        data, names = {"values": values, "labels": labels}, (["a", "b"], ["x", "y", "z"])
        gappy = Population("gappy", "rows", *names, truth, data=data, recipe=RowSettings(fill=True))
        return prepared_test_rows(gappy, training, [tested])[0][-1, 0]

    def shifted(rows):
        return values + 5 * np.isin(np.arange(30), rows)[:, None] * [1, 0, 0]

    assert imputed(shifted(tested)) == imputed(values) != imputed(shifted(training))
