"""The whole default study, and the checks against the paper."""

import html
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from ldrlab.reporting.csv_file import read_csv
from ldrlab.study import paths
from ldrlab.study.init import init
from ldrlab.study.populations import load_population
from ldrlab.study.results.claims import evaluate
from ldrlab.study.results.error_rates import Errors
from ldrlab.study.results.paper import judge_error_rates, judge_singular_values
from ldrlab.study.results.paper_design import Comparability
from tests.study.helpers import ROOT, Study, planned

pytestmark = pytest.mark.xdist_group("paper")


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("paper"))
    init(study.folder)
    study.last_run = study.run("--config", "offline=true", cores=2)
    return study


def published(name):
    return read_csv(ROOT / f"data/paper/{name}.csv")


def comparability(paper, replicates):
    populations = [load_population(str(f)) for f in (paper / "results/populations").iterdir()]
    return Comparability(populations, published("fingerprints"), replicates)


def test_every_cell_is_a_job_with_a_log(paper):
    assert paper.last_run.jobs["cell"] == len(paper.table("epmc")) == 126
    assert len(list((paper / "results/logs/cells").rglob("*.log"))) == 126
    assert len(paper.table("skipped")) == 6 * 2 * 13 - 126


def test_the_output_is_a_few_plain_lines_that_end_with_the_summary(paper):
    output = paper.last_run.output
    assert len(output.splitlines()) < 60 and "\x1b" not in output
    assert re.search(r"\d+ of \d+ jobs done, about [\d:]+ left", output)
    assert output.endswith((paper / "results/summary.txt").read_text())


def test_the_scorecard_opens_the_report_and_claims_no_more_than_was_checked(paper):
    page = html.unescape((paper / "results/report.html").read_text())
    card = re.search("<table>.*?</table>", page, re.S)[0]
    anchors = [*(f"table{i}" for i in range(1, 8)), *(f"figure{i}" for i in range(1, 9))]
    assert re.findall(r'href="#(\w+)"', card) == anchors
    assert all(f'id="{anchor}"' in page for anchor in anchors)
    assert "config4's number of classes is 3, not 2, and config5's SAVE rank is 1, not 2" in card
    assert page.index('id="figure8"') < page.index('id="mean_ranks"')
    for words in ("No published error rate", "could not read its conditions", "our own second"):
        assert words in page and words in paper.last_run.output
    assert Counter(row["inferred"] for row in paper.table("claims")) == {"true": 8, "false": 4}


def test_only_the_misprint_and_two_rows_of_table_1_differ(paper):
    values = [row for row in paper.table("fidelity") if row["table"] != "1"]
    assert Counter(row["verdict"] for row in values) == {"agrees": 281, "differs": 1}
    assert "misprint" in next(row["note"] for row in values if row["verdict"] == "differs")
    ranks = paper.table("fidelity", table=1, verdict="differs")
    assert {row["population"] for row in ranks} == {"config4", "config5"}


def test_error_rates_and_claims_agree(paper):
    assert [row["verdict"] for row in paper.table("reference")] == ["agrees"] * 51
    assert [row["verdict"] for row in paper.table("claims")] == ["holds"] * 12


def test_theorem_1_matches_an_independent_calculation(paper):
    expected = {
        "config1": ("fails", 0.113, 3, 0.129, 2),
        "config2": ("holds", 0.250, 2, 0.250, 2),
        "config3": ("fails", 0.230, 2, 0.237, 2),
        "config4": ("fails", 0.163, 4, 0.183, 4),
    }
    for name, (verdict, *numbers) in expected.items():
        (row,) = paper.table("theorem", population=name)
        found = [float(row[key]) for key in ("bpmc", "sy_q", "sy_bpmc", "precision_q")]
        assert found == pytest.approx(numbers, abs=0.0015)
        assert (row["verdict"], row["precision_reassigned"]) == (verdict, "0")


def test_the_tables_summarise_the_cell_files(paper):
    sy, save = (paper.errors(f"config2/n25/{method}/r2") for method in ("sy", "save"))
    key = {"population": "config2", "n": 25, "method": "save", "r": 2}
    (cell,), (pair,) = (
        paper.table("epmc", **key),
        paper.table("paired", **key, other_method="sy", other_r=2),
    )
    assert [float(cell[k]) for k in ("epmc", "se", "median")] == pytest.approx(
        [save.mean(), stats.sem(save), np.median(save)]
    )
    t = float(pair["difference"]) / float(pair["se"])
    assert t == pytest.approx(stats.ttest_rel(save, sy).statistic)
    best = [
        (row["method"], row["standing"]) for row in paper.table("best", population="config3", n=25)
    ]
    assert best == [("be", "best"), ("sir", "tied"), ("full", "baseline")]


def test_the_papers_tables_and_figures_and_the_report_are_there(paper):
    tables = [f"tables/table{i}.{kind}" for i in range(1, 8) for kind in ("csv", "md", "tex")]
    figures = [f"figures/figure{i}.{kind}" for i in range(1, 9) for kind in ("png", "pdf")]
    assert all((paper / "results" / name).stat().st_size for name in tables + figures)
    page = (paper / "results/report.html").read_text()
    assert len(page.encode()) < 10**7 and page.count("<img") == len(
        list(paper.folder.glob("results/figures/*.png"))
    )
    assert (
        "281 of 282 agree (24 of them" in page and "23 if its rows" in page and "Theorem 1" in page
    )


def test_all_44_features_are_ranked_and_the_papers_ten_marked(paper):
    rows = paper.table("feature_roc", population="spectf")
    assert len(rows) == 44 and sum(row["used"] == "true" for row in rows) == 10
    data = pd.read_csv(ROOT / "data/uci/96.csv").query("split == 'test'")
    expected = [abs(roc_auc_score(data.diagnosis, data[row["feature"]]) - 0.5) for row in rows]
    assert [float(row["area"]) for row in rows] == pytest.approx(expected)
    assert len(paper.table("feature_roc", population="config2")) == 3 * 10
    (past,) = paper.table("separability", population="config2", method="sy", r=3)
    assert past["j2"] == "" and "arbitrary" in past["note"]


def test_the_checks_can_fail(paper, monkeypatch):
    monkeypatch.chdir(paper.folder)
    check, cells = comparability(paper, 10_000), planned(offline=True).cells
    spectra = [row | {"mean": 1.1 * float(row["mean"])} for row in paper.table("singular_values")]
    judged = judge_singular_values(spectra, published("singular_values"), check)
    assert sum("differs" in row for row in judged) > 200
    rates = [row | {"epmc": float(row["epmc"]) + 0.01} for row in paper.table("epmc")]
    assert all(
        "differs" in row for row in judge_error_rates(rates, published("reference_epmc"), check)
    )
    read = Errors._read
    monkeypatch.setattr(Errors, "_read", lambda self, cell: 1 - read(self, cell))
    errors = Errors({x: paths.ResultPaths().cell.format(**x._asdict(), stem=x.stem) for x in cells})
    assert all("fails" in row for row in evaluate(errors, check))


def test_a_changed_population_is_not_comparable_and_a_respelled_one_is(study):
    text = (ROOT / "data/populations/config1.yaml").read_text()
    study.write("data/populations/config1.yaml", text.replace("[5, 5, 5,", "[5.001, 5, 5,"))
    text = (ROOT / "data/populations/config3.yaml").read_text()
    study.write("data/populations/config3.yaml", text.replace("class 1", "first"))
    study.configure(
        populations=["config1", "config3"], sample_sizes=[25], replicates=10_000, dimensions=[1]
    )
    study.run("checks")
    for table in ("fidelity", "reference"):
        assert {row["verdict"] for row in study.table(table, population="config1")} == {
            "not comparable"
        }
    assert {
        row["verdict"] for row in study.table("fidelity", population="config3", n=25, method="sy")
    } == {"agrees"}
    assert {row["verdict"] for row in study.table("fidelity", n=50) + study.table("claims")} == {
        "not comparable"
    }


def test_fewer_replicates_are_not_comparable(paper):
    check = comparability(paper, 500)
    assert "fewer replicates" in check.of_simulation("config1")
    assert check.of_parameters("config1") is None
