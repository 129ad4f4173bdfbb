"""`ldrlab compare` and `ldrlab predict`, as an analyst runs them."""

import html
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ldrlab import BlendedQDA, assess, load_model
from ldrlab.cli import main
from tests.study import ROOT, environment

pytestmark = pytest.mark.xdist_group("compare")
NAMES = np.array(["01", "=<b>$x$"])
Y = np.repeat([0, 1], [170, 80])
# Stripes, which no quadratic rule can follow.
STRIPE = np.random.default_rng(0).integers(4, size=250) * 2 + Y + np.linspace(0, 0.4, 250) % 0.05
TABLE = pd.DataFrame(
    {"stripe": STRIPE, "b c": np.random.default_rng(1).normal(Y), "kind": NAMES[Y]}
)
STORED = ROOT / "tests/formats/model-1"


def ldrlab(folder, *arguments):
    run = subprocess.run(
        ["ldrlab", *arguments], cwd=folder, env=environment(), capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return run


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    TABLE.to_csv(folder / "my data.csv", index=False)
    return folder, ldrlab(folder, "compare", "my data.csv", "--label", "kind", "--out", "out dir")


@pytest.fixture
def folder(first, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(first[0], tmp_path / "copy"))
    return Path.cwd()


def test_it_shows_progress_and_ends_with_three_lines(first):
    error, rivals, next_step = first[1].stdout.split("\n\n")[-1].splitlines()
    assert "jobs done" in first[1].stderr and error.startswith("Balanced error 0.")
    assert (
        rivals.startswith("forest is clearly better") and "predict 'out dir/model.npz'" in next_step
    )


def test_the_printed_python_fits_the_better_model(first, folder):
    program = first[1].stdout.split("\n\n")[-2] + "\nprint(model, classes[model.classes_[0]])"
    said = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "RandomForestClassifier(class_weight" in said and said.endswith(" 01\n")


def test_assess_and_the_saved_model_are_the_blend_with_equal_priors(folder):
    summary, x = json.loads(Path("out dir/summary.json").read_text()), TABLE.iloc[:, :2]
    assert (summary["rows"], summary["features"], summary["classes"]) == (250, list(x), [*NAMES])
    blend = BlendedQDA([0.5, 0.5])
    found, table = assess(blend, x, TABLE["kind"]), pd.read_csv("out dir/comparison.csv")
    for key in ("balanced_error", "low", "high"):
        assert summary[key] == pytest.approx(getattr(found, key)) == table[key][0]
    assert table["difference"].tolist() == pytest.approx(
        [*table["balanced_error"] - found.balanced_error]
    )
    model, expected = load_model("out dir/model.npz"), blend.fit(x, Y).predict_proba(x)
    assert model.predict_proba(TABLE.iloc[:, ::-1]) == pytest.approx(expected)
    assert model.predict_proba(x.to_numpy()) == pytest.approx(expected)
    with pytest.raises(ValueError, match="no column 'b c'"):
        model.predict(TABLE[["stripe"]])


def test_the_page_stands_alone_and_names_stay_text(folder):
    page = Path("out dir/report.html").read_text()
    assert page.count('<img src="data:') == page.count("src=") == 5 and "<script" not in page
    assert NAMES[1] in html.unescape(page) and NAMES[1] not in page


def test_predict_keeps_the_input_and_matches_columns_by_name(folder):
    TABLE.assign(note="=1+1").iloc[:, ::-1].to_csv("new.csv", index=False)
    main(["predict", "out dir/model.npz", "new.csv", "--out", "p.csv"])
    found = pd.read_csv("p.csv", dtype=str)
    added = ["predicted", *(f"probability_{name}" for name in NAMES)]
    assert list(found) == ["note", "kind", "b c", "stripe", *added]
    assert set(found["predicted"]) == {"01", f"'{NAMES[1]}"} and set(found["note"]) == {"'=1+1"}
    expected = load_model("out dir/model.npz").predict_proba(TABLE)
    assert found[added[1:]].to_numpy(float) == pytest.approx(expected)
    TABLE[["stripe", "kind"]].to_csv("new.csv", index=False)
    with pytest.raises(SystemExit, match="has no column 'b c'"):
        main(["predict", "out dir/model.npz", "new.csv", "--out", "p.csv"])


def test_a_rerun_does_nothing_but_restore_what_is_missing(first, folder):
    Path("out dir/model.npz").unlink()
    again = ldrlab(folder, "compare", "my data.csv", "--label", "kind", "--out", "out dir")
    assert "jobs" not in again.stderr and again.stdout == first[1].stdout
    assert Path("out dir/model.npz").read_bytes() == (first[0] / "out dir/model.npz").read_bytes()


def test_neither_command_overwrites_a_file_that_it_did_not_write(folder):
    Path("out dir/report.html").write_text("mine")
    with pytest.raises(SystemExit, match=r"report\.html exists, and ldrlab did not write it"):
        main(["compare", "my data.csv", "--label", "kind", "--out", "out dir"])
    for name in ("my data.csv", "out dir/report.html", "out dir/model.npz"):
        before = Path(name).read_bytes()
        with pytest.raises(SystemExit, match="exists"):
            main(["predict", "out dir/model.npz", "my data.csv", "--out", name])
        assert Path(name).read_bytes() == before


def test_subjects_with_no_signal_give_nothing(tmp_path):
    rng, subject = np.random.default_rng(0), np.arange(120) // 6
    values = rng.normal(size=(20, 4))[subject] + rng.normal(0, 0.05, (120, 4))
    pd.DataFrame(values).assign(kind=subject % 2, who=subject).to_csv(
        tmp_path / "s.csv", index=False
    )
    said = ldrlab(tmp_path, "compare", "s.csv", "--label", "kind", "--group", "who").stdout
    summary = json.loads((tmp_path / "s-comparison/summary.json").read_text())
    assert summary["low"] < 0.5 < summary["high"] and "who" not in summary["features"]
    assert re.search("can't be told from guessing.*\nNo alternative is clearly better", said)


def test_a_released_model_gives_its_released_predictions(tmp_path):
    main(["predict", str(STORED / "model.npz"), str(STORED / "new.csv"), "--out", f"{tmp_path}/p"])
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "p"), pd.read_csv(STORED / "expected.csv"))


def resaved(**changes):
    def spoil(file):
        with np.load(STORED / "model.npz") as archive:
            np.savez(file, **{**archive, **changes})

    return spoil


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: None, "there is no file"),
        (lambda file: file.write_bytes((STORED / "model.npz").read_bytes()[:-300]), "truncated"),
        (resaved(maps=np.zeros((2, 2))), "is damaged"),
        (resaved(fills=np.array([{}], dtype=object)), "is damaged"),
        (resaved(provenance=np.array('{"format": 2, "settings": {}}')), "has format 2"),
        (
            lambda file: shutil.copy(
                ROOT / "tests/formats/1-finished/results/draws/shells/n8.npz", file
            ),
            "not a model",
        ),
    ],
)
def test_a_damaged_model_gets_a_clear_error(tmp_path, spoil, message):
    spoil(tmp_path / "model.npz")
    with pytest.raises(ValueError, match=message):
        load_model(tmp_path / "model.npz")
