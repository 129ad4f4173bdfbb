"""From a design to what a paper prints: crossed sweeps, labels, ranks, hindsight and LaTeX."""

import html
import re
import shutil
import subprocess

import pandas as pd
import pytest
from PIL import Image

from ldrlab.reporting.csv_file import read_csv
from ldrlab.reporting.figures import baseline_styles, in_house_style, method_styles
from ldrlab.study.figures import MOST_METHODS
from ldrlab.study.figures.curves import sweep_figure
from ldrlab.study.settings.names import read_label
from ldrlab.study.settings.population_file import read_population_file
from ldrlab.study.yamlfile import Node
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError
from tests.study.helpers import ROOT, Study, planned

pytestmark = pytest.mark.xdist_group("small paper")

ODD = "SY with λ_1 & <b> 50%"
CROSSED = {
    "label": "Two factors",
    "sweep": {"p": [6, 3], "n": {"values": [0, 0.6], "label": {"math": r"$\rho_{1, 2}$ 5%"}}},
    "features": "$p",
    "classes": [
        {"name": "a", "mean": {"first": [1, 1], "rest": 0}, "covariance": {"autoregressive": "$n"}},
        {"name": "b", "mean": {"rest": 0}, "covariance": {"diagonal": {"first": [3], "rest": 1}}},
    ],
}


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    study = Study.create(
        tmp_path_factory.mktemp("paper") / "study",
        populations=["crossed", {"name": "pair", "label": "The pair"}],
        methods=["be", {"name": "sy_shrunk", "shrinkage": {"tune": [0.1, 0.9]}, "label": ODD}],
        choose_r=["cv"],
    )
    study.write("data/populations/crossed.yaml", CROSSED)
    study.run()
    return study


def test_the_shorthand_fills_a_vector_of_any_length(paper):
    factors = ("p", 4.0), ("n", 0.5)
    truth = read_population_file(paper / "data/populations/crossed.yaml", factors).truth
    assert truth.means[0].tolist() == [[1, 1, 0, 0], [0, 0, 0, 0]]
    assert truth.covariances[0, 1].diagonal().tolist() == [3, 1, 1, 1]


def test_every_result_table_has_the_factors_and_the_labels(paper):
    full = paper.table("epmc", method="full")
    points = [("3", "0"), ("3", "0.6"), ("6", "0"), ("6", "0.6"), ("", "")]
    assert [(row["p"], row["sweep_n"]) for row in full] == points
    assert [row["r"] for row in full] == [*"33663"]
    for file in (paper / "results/tables").glob("*.csv"):
        columns = set(pd.read_csv(file))
        assert "population" not in columns or {"p", "population_label"} <= columns, file.name
        assert "method" not in columns or "method_label" in columns, file.name
    assert {row["method_label"] for row in paper.table("epmc")} == {"full", "BE", ODD}
    assert full[1]["population_label"] == r"Two factors, p = 3, $\rho_{1,2}$ 5% = 0.6"


def test_readers_see_labels_and_no_file_names(paper):
    page = (paper / "results/report.html").read_text().split('<h2 id="provenance">')[0]
    typeset = [file.read_text() for file in (paper / "results/tables").glob("*.md")]
    shown = html.unescape(re.sub("<[^>]*>", "", page))
    assert ODD in shown and "The pair" in shown and "<b> 50%" not in page
    for text in (shown, *typeset, (paper / "results/summary.txt").read_text()):
        assert not re.search(r"crossed|sy\\?_shrunk", text)


def test_the_mean_ranks_are_those_of_pandas(paper):
    epmc, picks = (pd.DataFrame(paper.table(name)) for name in ("epmc", "choice_of_r"))
    errors = pd.concat([epmc[epmc["method"] == "full"].assign(r="p"), picks.assign(r="cv")])
    wide = errors.astype({"epmc": float}).pivot_table("epmc", "population", ["method", "r"])
    wide = wide.groupby(lambda name: name.partition("+")[0]).mean().round(9)
    ranks = paper.table("mean_ranks")
    assert list(ranks[0])[:5] == ["method", "r", "classifier", "n", "mean_rank"]
    found = {(row["method"], row["r"]): float(row["mean_rank"]) for row in ranks}
    assert found == pytest.approx(wide.rank(axis=1).mean().to_dict()) and len(found) == 3
    assert len(paper.table("rank_tests", differs="false")) == 3


def test_the_rows_whose_r_was_chosen_are_paired_and_lead(paper):
    (pair,) = paper.table("paired", population="pair", method="be", r="cv", other_method="full")
    (chosen,) = {row["epmc"] for row in paper.table("choice_of_r", population="pair", method="be")}
    (full,) = paper.table("epmc", population="pair", method="full")
    assert float(pair["difference"]) == pytest.approx(float(chosen) - float(full["epmc"]))
    assert {row["r"] for row in paper.table("error_table") if "*" in str(row)} <= {"cv", "p"}
    summary = (paper / "results/summary.txt").read_text()
    assert "r by cv" in summary and "r = " not in summary


def test_a_label_is_maths_where_the_user_asks(paper):
    tex, page = (
        (paper / "results" / x).read_text() for x in ("tables/error_table.tex", "report.html")
    )
    assert r"$\rho_{1,2}$ 5\% = 0.6" in tex and "\ufdd0" not in page
    with pytest.raises(InputError, match=r"label\.math: can't be drawn"):
        read_label(Node({"math": r"$\input{x}$"}, "config.yaml", "label"))


@pytest.mark.parametrize(
    "file", ["summary.txt", "report.html", "tables/best.csv", "tables/error_table.tex"]
)
def test_a_winner_is_said_to_be_picked_with_hindsight(paper, file):
    assert "with hindsight" in (paper / "results" / file).read_text()


@in_house_style
def test_a_sweeps_figure_has_one_factor_on_the_axis_and_no_title(paper, monkeypatch):
    monkeypatch.chdir(paper.folder)
    study = planned()
    points = {own.population: own.point for own in study.populations if own.point}
    rows, styles = read_csv("results/tables/epmc.csv"), method_styles(study.method_names)
    sheet = sweep_figure(points, rows, {}, study, styles)
    sheet.content("png")
    assert all(own.title.get_parse_math() for own in sheet.axes)
    assert [(own.get_xlabel(), own.get_title()) for own in sheet.axes] == [
        ("p", r"$\rho_{1,2}$ 5% = 0, n = 12"),
        ("p", r"$\rho_{1,2}$ 5% = 0.6, n = 12"),
    ]
    assert not sheet.figure.texts and ODD in [t.get_text() for t in sheet.figure.legends[0].texts]
    with Image.open("results/figures/mean_ranks.png") as image:
        assert image.width / image.info["dpi"][0] < 5.1


def test_series_differ_by_more_than_their_colour():
    methods = method_styles(("lad", "pca", "sy", *map(str, range(MOST_METHODS - 3))))
    baselines = baseline_styles(("blend", "logistic", "svm", "forest", "mixture", "pls", "mine"))
    assert len({own["marker"] for own in methods.values()}) == MOST_METHODS
    assert len({own["linestyle"] for own in baselines.values()}) == 7


def test_a_latex_table_has_a_label_and_says_what_was_run(paper):
    for file in (paper / "results/tables").glob("*.tex"):
        assert rf"\label{{tab:{file.stem}}}" in file.read_text() and file.read_text().isascii()
    assert "40 training samples" in (paper / "results/tables/error_table.tex").read_text()


def test_a_table_of_ranks_says_when_it_could_have_no_dagger(paper):
    table = (paper / "results/tables/rank_table.md").read_text()
    assert "With 2 independent populations (a sweep counts once), no pair" in table


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_worked_examples_paper_compiles_with_tables_that_fit_the_page(paper, tmp_path):
    (source,) = re.findall(r"```latex\n(.*?)```", (ROOT / "docs/own-study.md").read_text(), re.S)
    paper.write("paper.tex", source.replace("sweep_correlated", "sweep_crossed"))
    command = ["pdflatex", "-halt-on-error", f"-output-directory={tmp_path}", "paper.tex"]
    result = subprocess.run(command, cwd=paper.folder, capture_output=True, text=True, input="")
    assert result.returncode == 0 and "Overfull" not in result.stdout, result.stdout


def test_a_new_label_reruns_no_cell(paper, tmp_path):
    study = paper.copy(tmp_path / "study")
    study.write("data/populations/crossed.yaml", CROSSED | {"label": "Renamed"})
    study.configure(methods=["be", {"name": "sy_shrunk", "shrinkage": {"tune": [0.1, 0.9]}}])
    jobs = study.run("tables", "--dry-run").jobs
    assert "error_tables" in jobs and not {"generate", "cell", "choice"} & jobs.keys()


def test_a_grid_shares_its_label_and_two_methods_may_not(study):
    grid = {"name": "sy_shrunk", "shrinkage": [0.1, 0.5], "reorder": True, "label": "S"}
    assert [*planned(methods=[grid]).names.methods.values()] == [
        "S (shrinkage=0.1)",
        "S (shrinkage=0.5)",
    ]
    with pytest.raises(InputError, match="methods: 'SY' is listed twice"):
        planned(methods=["sy", {"name": "be", "label": "SY"}])


def test_a_methods_own_parameter_may_be_called_label(study):
    study.write("own.py", "def directions(moments, label=0):\n    return moments.means[label]\n")
    assert planned(methods=[{"name": "own.py", "label": 1}]).method_names == ("own+label=1",)


def test_methods_up_to_the_limit(study):
    shares = [i / 1000 for i in range(limits.METHODS // 2)]
    grid = {"name": "sy_shrunk", "shrinkage": shares, "standardize": [True, False]}
    assert len(planned(methods=[grid]).methods) == limits.METHODS
    with pytest.raises(InputError, match=f"the limit is {limits.METHODS}"):
        planned(methods=[grid, "sy"])
