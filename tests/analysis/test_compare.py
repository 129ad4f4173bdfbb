"""`ldrlab compare`, as an analyst runs it and as a notebook calls it."""

import html
import inspect
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest

from ldrlab import BlendedQDA, MixedClassifier, assess, compare, load_model, validate
from ldrlab.analysis.report.sections.methods import paragraph
from ldrlab.cli import main, make_parser
from ldrlab.utils.errors import typed
from tests.analysis.helpers import ldrlab, quick, save, table, text_of, unequal

pytestmark = pytest.mark.xdist_group("compare")
NAMES = np.array(["01", "=<b>$x$"])
Y = np.repeat([0, 1], [170, 80])
# Stripes, which no quadratic rule can follow.
STRIPE = np.random.default_rng(0).integers(4, size=250) * 2 + Y + np.linspace(0, 0.4, 250) % 0.05
TABLE = pd.DataFrame(
    {"stripe": STRIPE, "b c": np.random.default_rng(1).normal(Y), "kind": NAMES[Y]}
)
COMMAND = ["compare", "my data.csv", "--label", "kind", "--out", "out dir", "--save", "blend"]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    TABLE.to_csv(folder / "my data.csv", index=False)
    return folder, ldrlab(folder, *COMMAND)


@pytest.fixture
def folder(first, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(first[0], tmp_path / "copy"))
    return Path.cwd()


def test_it_shows_progress_and_ends_with_the_answer_and_the_next_step(first):
    _, headline, rest, last = (x.splitlines() for x in first[1].stdout.split("\n\n"))
    (error, auc), (rates, *_, rivals, advice), (next_step, files) = headline, rest, last
    assert error.startswith("Balanced error 0.") and auc.startswith("AUC 0.")
    assert "the sensitivity is 0." in rates and len(rest) <= 4
    page = text_of(first[0] / "out dir/report.html")
    assert "from a probability of 0.32" in page and "a prevalence of 32%" in page
    assert "is clearly better than the saved blend" in rivals and "--save mixture" in advice
    assert typed(str(Path("out dir/model.npz"))) in next_step
    assert files.startswith("Send only share.zip") and files.endswith("add --save formula.")


def test_assess_and_the_saved_blend_are_the_blend_itself(folder):
    summary, x = json.loads(text_of("out dir/summary.json")), TABLE.iloc[:, :2]
    assert (summary["rows"], summary["features"], summary["classes"]) == (250, list(x), [*NAMES])
    blend = BlendedQDA([0.5, 0.5])
    result, rivals = assess(blend, x, TABLE["kind"]), pd.read_csv("out dir/comparison.csv")
    for key in ("balanced_error", "low", "high"):
        assert summary[key] == pytest.approx(getattr(result, key)) == rivals[key][0]
    assert rivals["difference"].tolist() == pytest.approx(
        [*rivals["balanced_error"] - result.balanced_error]
    )
    assert {"mixture", "formula", "pls", "lasso", "forest", "sy"} < set(rivals["model"])
    assert "mixture" in summary["clearly_better"]
    model, expected = load_model("out dir/model.npz"), BlendedQDA().fit(x, Y).predict_proba(x)
    assert model.predict_proba(TABLE.iloc[:, ::-1]) == pytest.approx(expected)
    assert model.predict_proba(x.to_numpy()) == pytest.approx(expected)
    with pytest.raises(ValueError, match="no column 'b c'"):
        model.predict(TABLE[["stripe"]])


def test_by_default_it_saves_the_mixture_with_the_tables_shares(scratch):
    x = (frame := unequal(45)).drop(columns="kind")
    flags = ["--models", "formula", "--out", "out", "--repeats", "1", "--cores", "1"]
    main(["compare", str(save(frame)), "--label", "kind", *flags])
    fitted = MixedClassifier().fit(x, frame["kind"])
    assert load_model("out/model.npz").predict_proba(x) == pytest.approx(fitted.predict_proba(x))
    summary = json.loads(text_of("out/summary.json"))
    assert summary["model"] == "mixture" and summary["weights"] == pytest.approx(fitted.weights_)


@pytest.mark.parametrize(("rows", "shift", "is_advised"), [(45, 2, False), (300, 5, True)])
def test_the_formula_is_advised_only_where_it_can_lose_little(rows, shift, is_advised):
    result = quick(unequal(rows, shift=shift), save="mixture", models=["formula"])
    worst = result.comparison["difference_high"][1]
    assert (worst <= 0.03) == is_advised == ("--save formula" in repr(result))
    assert (f"at most {worst:.3f} above" in repr(result)) == is_advised


def test_the_page_stands_alone_and_names_stay_text(folder):
    page, figures = text_of("out dir/report.html"), Path("out dir/figures")
    assert page.count('<img src="data:') == page.count("src=") == len([*figures.glob("*.pdf")]) == 8
    assert NAMES[1] in html.unescape(page) and NAMES[1] not in page and "<script" not in page
    assert f",'{NAMES[1]}," in text_of("out dir/held_out.csv")
    assert all(f'id="{target}"' in page for target in re.findall(r'href="#(\w+)"', page))
    first_screen, _, rest = page.partition("</nav>")
    assert all(x in first_screen for x in ("Balanced error", "AUC", "Next step"))
    assert (
        '<div id="rivals" class="folded">' in rest
        and "Do not pick the best features by hand" in rest
    )
    methods = rest.partition("<blockquote>")[2]
    assert (
        methods.index("PLS-DA")
        < methods.index("as ldrlab implements")
        < methods.index("scikit-learn")
    )
    assert pd.read_csv("out dir/columns.csv")["role"].tolist() == ["feature", "feature", "label"]


def test_predict_keeps_the_input_and_matches_columns_by_name(folder):
    TABLE.assign(note="=1+1").iloc[:, ::-1].to_csv("new.csv", index=False)
    main(["predict", "out dir/model.npz", "new.csv", "--out", "p.csv"])
    result, probabilities = pd.read_csv("p.csv", dtype=str), [f"probability_{c}" for c in NAMES]
    added = ["predicted", *probabilities, "plausible", "unusual"]
    assert list(result) == ["note", "kind", "b c", "stripe", *added]
    assert set(result["predicted"]) == {"01", f"'{NAMES[1]}"} and set(result["note"]) == {"'=1+1"}
    expected = load_model("out dir/model.npz").predict_proba(TABLE)
    assert result[probabilities].to_numpy(float) == pytest.approx(expected)
    TABLE[["stripe", "kind"]].to_csv("new.csv", index=False)
    with pytest.raises(SystemExit, match="has no column 'b c'"):
        main(["predict", "out dir/model.npz", "new.csv", "--out", "p.csv"])


def test_neither_command_overwrites_a_file_that_it_did_not_write(folder):
    Path("out dir/report.html").write_text("mine")
    with pytest.raises(SystemExit, match=r"report\.html exists, and ldrlab did not write it"):
        main(COMMAND)
    for name in ("my data.csv", "out dir/report.html", "out dir/model.npz"):
        before = Path(name).read_bytes()
        with pytest.raises(SystemExit, match="exists"):
            main(["predict", "out dir/model.npz", "my data.csv", "--out", name])
        assert Path(name).read_bytes() == before


SCRIPT = """
import ldrlab
flags = dict(save="formula", panel=2, normalize="pqn", repeats=2)
ldrlab.compare("data.csv", "kind", models="svm", cores=2, out="script", **flags)
"""


def test_a_script_with_no_main_guard_gives_the_same_files_on_any_number_of_cores(scratch):
    frame, style = unequal().set_axis(range(100, 190)), dict(matplotlib.rcParams)
    frame.loc[[100, 101], "x0"] = np.nan
    save(frame)
    subprocess.run([sys.executable, save(SCRIPT, "script.py")], capture_output=True, check=True)
    result = quick(frame, models="svm", panel=2, normalize="pqn", repeats=2)
    assert {path.name for path in scratch.iterdir()} == {"data.csv", "script.py", "script"}
    result.write("python")
    for name in ("summary.json", "comparison.csv", "held_out.csv", "features.csv", "model.npz"):
        assert Path("python", name).read_bytes() == Path("script", name).read_bytes()
    assert result.summary == json.loads(text_of("python/summary.json"))
    assert result.held_out.index.equals(frame.index) and result.held_out["row"].iloc[0] == 2
    mean = np.exp(result.scores["formula"]).mean(axis=0)
    assert result.held_out.filter(like="probability_").to_numpy() == pytest.approx(mean)
    assert result.scores["svm"].shape == (2, 90, 2)
    assert "Balanced error" in repr(result) and "<iframe" in result._repr_html_()
    assert dict(matplotlib.rcParams) == style
    page = text_of("python/report.html")
    assert all(
        x in page
        for x in ("figures/panel.pdf", "z(late) = ", "imputed 2 missing values", "Dieterle")
    )
    assert Path("python/calculator.html").exists() and "needs all 4 measurements" in repr(result)


@pytest.mark.parametrize(("function", "files"), [(compare, ["a"]), (validate, ["m", "a"])])
def test_every_flag_is_a_keyword(function, files):
    flags = vars(make_parser().parse_args([function.__name__, *files, "--label", "kind"]))
    assert flags.keys() - {"command", "file"} <= inspect.signature(function).parameters.keys()


OWN = """
from sklearn.neighbors import KNeighborsClassifier
class Near(KNeighborsClassifier):
    rule_ = "not one of ldrlab's"
classifier = Near({})
"""
DYING = """
import os
from sklearn.dummy import DummyClassifier
class classifier(DummyClassifier):
    def fit(self, X, y):
        os._exit(9)
"""


def test_a_users_rivals_are_scored_or_listed_with_the_reason(scratch, monkeypatch):
    monkeypatch.setattr("ldrlab.utils.processes.CPUS", 2)
    files = {"near.py": OWN.format(5), "far.py": OWN.format(500), "dying.py": DYING}
    result = quick(table(), models=[save(text, name) for name, text in files.items()], cores=2)
    rivals = result.comparison.set_index("model")
    assert rivals["verdict"].tolist()[1:] == ["can't be told apart", "not run", "not run"]
    assert "n_neighbors" in rivals["reason"]["far"] and "died" in rivals["reason"]["dying"]
    assert "Not run: far, dying" in repr(result) and "of our own (near)" in paragraph(
        result._findings
    )


def test_a_class_of_three_rows_drops_no_rival_in_silence():
    frame = pd.concat([table(30), table(3, classes=["rare"], seed=1)], ignore_index=True)
    result = quick(frame, models=["sy", "pls", "lasso"], save="mixture")
    assert set(result.comparison["model"]) == {"mixture", "sy", "pls", "lasso"}
    assert list(result.summary["not_run"]) == ["sy"] and "'rare'" in result.summary["not_run"]["sy"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"models": ["forrest"]}, "unknown model 'forrest'; did you mean 'forest'"),
        ({"models": ["absent.py"]}, "absent.py"),
        ({"save": "svm"}, "--save is mixture or blend"),
        ({"positive": "lat"}, "no class 'lat'; did you mean 'late'"),
        ({"threshold": 2}, "--threshold is likeliest, or a probability"),
        ({"threshold": 0.3, "sensitivity": 0.9}, "both set the call"),
        ({"site": "kind"}, "can't also be the label"),
        ({"sensitivity": 90}, "between 0 and 1"),
        ({"covariates": ["x9"]}, "--covariates: 'x9' is no column"),
        ({"subgroups": ["x0"]}, "--subgroups: column 'x0' has 60 values"),
        ({"normalize": "log"}, "--normalize is total"),
        ({"repeats": 0}, "--repeats must be a whole number"),
        ({"panel": 5}, "more than its 4 features"),
        ({"panel": True}, "whole number"),
        ({"group": "x0", "independent": True}, "contradict"),
        ({"priors": [1, 2, 3]}, "--priors"),
    ],
)
def test_a_bad_request_is_refused_by_name(flags, message):
    with pytest.raises(ValueError, match=message):
        quick(table(), **flags)
