"""After a change, Snakemake runs the jobs that it touches and no others."""

import json
import re
import shutil

import numpy as np
import pytest
from sklearn.datasets import load_iris

from ldrlab.cli import main
from tests.study.helpers import PAIR, ROOT, Study

pytestmark = pytest.mark.xdist_group("reruns")
SIMULATION = ("fetch", "estimate", "generate", "draws", "directions", "cell")
HEART = {
    "dataset": {"uci": 96, "label": "diagnosis", "classes": [1, 0], "features": ["F1R", "F2R"]}
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("finished"), populations=["pair", "heart"])
    study.write("data/populations/heart.yaml", HEART)
    assert simulated(study.run(cores=2)) == dict(zip(SIMULATION, (1, 1, 1, 2, 4, 8), strict=True))
    return study


@pytest.fixture
def study(finished, tmp_path, monkeypatch):
    copy = finished.copy(tmp_path / "copy")
    monkeypatch.chdir(copy.folder)
    return copy


@pytest.fixture
def edit_source(tmp_path):
    """Append to a file in a copy of ldrlab, and give the environment that runs the copy."""

    def edit(file, text):
        for name in ("src", "workflow", "data"):
            shutil.copytree(ROOT / name, tmp_path / "ldrlab" / name)
        for name in ("Snakefile", "environment.yml"):
            shutil.copy(ROOT / name, tmp_path / "ldrlab")
        with (tmp_path / "ldrlab/src/ldrlab" / file).open("a") as source:
            source.write(text)
        return {"PYTHONPATH": str(tmp_path / "ldrlab/src")}

    return edit


def simulated(run):
    return {rule: count for rule, count in run.jobs.items() if rule in SIMULATION}


def listing(study):
    return {file: file.stat().st_mtime_ns for file in (study / "results").rglob("*")}


def rerun_cells(study, finished):
    return {cell for cell, _ in study.cell_times().items() - finished.cell_times().items()}


def test_no_change_no_job(study):
    (study / "config.yaml").touch()
    (study / "data/populations/pair.yaml").touch()
    before = listing(study)
    assert study.run("--dry-run", "--config", "seed=1").jobs["cell"] == 8
    assert listing(study) == before
    run = study.run()
    assert run.jobs == {} and "Nothing to be done" in run.output


@pytest.mark.parametrize(
    ("change", "jobs"),
    [
        ({"dimensions": [3, 1, 2], "methods": ["save", "sy", "be"]}, {"directions": 2, "cell": 6}),
        (
            {"sample_sizes": [9, 12], "populations": ["config1", "heart", "pair"]},
            {"generate": 1, "draws": 4, "directions": 7, "cell": 13},
        ),
    ],
    ids=["r and method", "n and population"],
)
def test_an_addition_runs_its_own_cells_and_changes_no_number(study, finished, change, jobs):
    study.configure(**change)
    assert simulated(study.run("tables")) == jobs
    before, after = finished.table("epmc"), study.table("epmc")
    assert len(after) == len(before) + jobs["cell"] and all(row in after for row in before)


def test_an_edited_population_reruns_alone(study, finished):
    study.write("data/populations/pair.yaml", json.dumps(PAIR).replace("[1, 1, 0]", "[2, 1, 0]"))
    assert simulated(study.run("tables")) == {"generate": 1, "draws": 1, "directions": 2, "cell": 4}
    assert study.table("epmc", population="heart") == finished.table("epmc", population="heart")
    assert study.table("epmc", population="pair") != finished.table("epmc", population="pair")


def test_an_edited_data_file_reruns_its_population_alone(study):
    frame = load_iris(as_frame=True).frame
    frame.to_csv("iris.csv", index=False)
    main(["add", "iris.csv", "--label", "target"])
    study.configure(populations=["pair", "iris"])
    study.run("cells")
    before = study.errors("iris/n12/sy/r1")
    frame[:-5].to_csv("iris.csv", index=False)
    assert simulated(study.run("cells")) == {"estimate": 1, "draws": 1, "directions": 2, "cell": 5}
    assert not np.array_equal(study.errors("iris/n12/sy/r1"), before)


def test_an_edited_method_reruns_alone(study, finished, edit_source):
    run = study.run("tables", env=edit_source("reduction/methods/be.py", "# edited\n"))
    assert simulated(run) == {"directions": 2, "cell": 2}
    assert rerun_cells(study, finished) == {"pair/n12/be/r1", "heart/n12/be/r1"}


def test_an_edited_engine_module_reruns_every_cell(study, edit_source):
    env = edit_source("core/rule.py", "# edited\n")
    assert study.run("cells", "--dry-run", env=env).jobs["cell"] == 8


@pytest.mark.parametrize(
    ("file", "rules"),
    [
        ("study/figures/errors.py", {"error_figures"}),
        ("reporting/figures.py", {"error_figures"}),
    ],
)
def test_edited_plotting_reruns_no_cell(study, edit_source, file, rules):
    run = study.run("--dry-run", env=edit_source(file, "# edited\n"))
    assert set(run.jobs) == {*rules, "write_report"}


OWN_METHOD = """
import numpy as np

def directions(moments):
    try:
        order = np.eye(3)
    except ValueError:
        order = None
    else:
        if moments.means.shape[1] != 3:
            raise ValueError("needs three features")
        order = order[:, [0, 1, 2]]
    return order
"""


def test_any_edit_of_a_users_method_reruns_it_and_a_dry_run_says_why(study):
    study.configure(populations=["pair"], methods=["own.py"], dimensions=[1])
    study.write("own.py", OWN_METHOD)
    study.run("cells")
    before = study.errors("pair/n12/own/r1")
    study.write("own.py", OWN_METHOD.replace("three", "3"))
    dry = study.run("cells", "--dry-run")
    assert dry.jobs == {"part": 8, "directions": 1, "cell": 1}
    assert re.search(r"reason: Updated input files: .*own\.py", dry.output)
    study.write("own.py", OWN_METHOD.replace("[0, 1, 2]", "[2, 1, 0]"))
    study.run("cells")
    assert not np.array_equal(study.errors("pair/n12/own/r1"), before)


def test_touch_takes_the_results_as_they_stand_and_the_provenance_stays_theirs(study):
    before = study.table_bytes()
    study.configure(seed=1)
    study.run("--touch")
    (study / "results/report.html").unlink()
    run = study.run()
    assert run.jobs == {"write_report": 1} and study.table_bytes() == before
    assert json.loads((study / "results/provenance.json").read_text())["config"]["seed"] == 2015
    assert "made with seed = 2015, and the config says 1" in run.output


def test_an_edited_check_reruns_the_checks(study, edit_source):
    study.configure(populations=["config1"])
    study.run("checks")
    run = study.run("checks", env=edit_source("study/results/paper.py", "# edited\n"))
    assert run.jobs == {"check": 1}


def test_a_new_seed_reruns_all_cells_and_no_fetch(study, finished):
    run = study.run("tables", "--config", "seed=1")
    assert simulated(run) == {"draws": 2, "directions": 4, "cell": 8}
    assert not any(row in finished.table("epmc") for row in study.table("epmc"))


def test_more_replicates_keep_the_earlier_values(study, finished):
    study.configure(replicates=600)
    assert simulated(study.run("cells")) == {"draws": 2, "directions": 4, "cell": 8}
    for cell in finished.cell_times():
        assert len(study.errors(cell)) == 600
        assert np.array_equal(study.errors(cell)[:40], finished.errors(cell))


def test_switching_offline_repeats_the_fetch_alone_and_hides_no_other_change(study):
    dry = ["--dry-run", "--config", "offline=false"]  # dry, so that nothing asks UCI
    assert study.run(*dry).jobs == {"fetch": 1, "write_report": 1}
    assert study.run(*dry, "seed=1").jobs["cell"] == 8


def test_a_run_deletes_its_own_leftovers_and_no_file_of_the_users(study):
    study.configure(populations=["pair"], dimensions=[1])
    mine = ["results/tables/roc_mynotes.csv", "results/tables/table8.tex", "results/figures/a.png"]
    for name in mine:
        study.write(name, "mine")
    assert simulated(run := study.run()) == {}
    assert re.search(r"Removed \d+ tables and figures .*'errors_heart'.*`results:`", run.output)
    assert all((study / name).read_text() == "mine" for name in mine)
    assert {(row["population"], row["r"]) for row in study.table("epmc")} == {
        ("pair", "1"),
        ("pair", "3"),
    }
    assert not [
        *(study / "results/figures").glob("*heart*"),
        *(study / "results/tables").glob("*heart*"),
    ]


@pytest.mark.parametrize("lost", [[".snakemake"], [".snakemake", ".receipts"]], ids=["some", "all"])
def test_a_copy_without_hidden_folders_yields_no_stale_number(finished, tmp_path, lost):
    study = finished.copy(tmp_path / "bare", ignore=lost)
    study.configure(seed=1)
    assert study.run("tables").jobs["cell"] == 8
    assert not any(row in finished.table("epmc") for row in study.table("epmc"))


def test_tables_are_the_same_bytes_on_one_core(study, finished):
    shutil.rmtree(study / "results")
    study.run("results/report.html", cores=1)
    assert study.table_bytes() == finished.table_bytes()
