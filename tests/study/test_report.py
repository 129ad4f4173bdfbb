"""The report, and users' text in it, in figures and in tables."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from ldrlab.cli import main
from ldrlab.reporting.csv_file import read_csv, write_csv
from ldrlab.reporting.figures import Sheet, in_house_style
from ldrlab.study.report import page
from tests.study.helpers import PAIR, Study

pytestmark = pytest.mark.xdist_group("report")
NAMES = ["<b>$x_1$", "=cmd|{{7*7}} $\\nosuch$ 100%"]


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("odd"), extras=True)
    classes = [c | {"name": name} for c, name in zip(PAIR["classes"], NAMES, strict=True)]
    study.write("data/populations/pair.yaml", {"classes": classes, "features": [*NAMES, "-1"]})
    study.run()
    return study


def test_the_page_stands_alone_and_has_no_section_on_the_paper(odd):
    text = (odd / "results/report.html").read_text()
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', text)
    )
    assert not re.search("<script|Theorem 1|Discrepancies|published|Ounpraseuth", text)
    assert not (odd / "results/tables/fidelity.csv").exists()
    for row in odd.table("epmc"):
        assert f"{float(row['epmc']):.4f}" in text


def test_class_names_show_as_typed(odd):
    text = (odd / "results/report.html").read_text()
    assert all(name in html.unescape(text) for name in NAMES) and NAMES[0] not in text
    latex = (odd / "results/tables/singular_values_pair.tex").read_text()
    assert r"\textless{}b\textgreater{}\$x\_1\$" in latex and r"100\%" in latex
    assert r"\<b\>\$x\_1\$" in (odd / "results/tables/singular_values_pair.md").read_text()
    assert {row["feature"] for row in odd.table("feature_roc")} == {NAMES[0], f"'{NAMES[1]}", "-1"}


@in_house_style
def test_a_figure_takes_no_dollar_signs_for_maths():
    plain, dollars = (Sheet(1, {}).axes[0].set_title(title) for title in ("x_1", "$x_1$"))
    assert dollars.get_window_extent().width > plain.get_window_extent().width


def test_text_comes_back_from_a_table_as_it_went_in(study):
    texts = ["=1+1", "'=1+1", "'plain", "@a", "-x", "-1", 'a,b\n"c"']
    write_csv("texts", ["text"], [[text] for text in texts])
    assert [row["text"] for row in read_csv("texts")] == texts


def test_figures_shrink_and_then_drop_out_to_keep_the_page_small(odd):
    names = ["errors_pair", "roc_pair", "features_pair"]
    files = [odd / f"results/figures/{name}.png" for name in names]
    whole = sum(map(len, page._images(files, 10**7).values()))
    smaller = page._images(files, whole - 1)
    assert list(smaller) == names and sum(map(len, smaller.values())) < whole / 2
    assert list(page._images(files, len(smaller[names[0]]))) == names[:1]


def test_snakemakes_own_report_has_captions_and_categories(odd):
    odd.run("--report", "snakemake.html")
    text = (odd / "snakemake.html").read_text()
    assert all(words in text for words in ("Separability", "Figures", "Markers show the expected"))


def test_the_summary_tells_of_a_missing_result_and_of_a_better_full_dimension(study):
    study.configure(sample_sizes=[2, 200], dimensions=[1])
    output = study.run().output
    assert "pair has no result at n = 2: n ≤ p = 3" in output
    assert re.search(
        r"pair, n = 200: the full dimension \(0\.\d+\) beats the best reduction, BE", output
    )


def add_rows(study, table, evaluation, **settings):
    table.to_csv("own.csv", index=False)
    main(["add", "own.csv", "--label", "target"])
    file = study / "data/populations/own.yaml"
    file.write_text(file.read_text().replace("evaluation: rows\n", f"evaluation: {evaluation}\n"))
    study.configure(populations=["own"], methods=["be"], dimensions=[1], **settings)
    return study.run().output


def test_copies_of_noise_are_counted_and_score_as_chance(study):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4))).assign(target=[0, 1] * 20)
    output = add_rows(
        study, pd.concat([noise] * 10), "rows", sample_sizes=[25, 190], replicates=300
    )
    assert "exact duplicates: 360" in output and "`ldrlab compare` gives an interval" in output
    assert all(
        abs(float(row["epmc"]) - 0.5) < 2 * np.sqrt(0.25 / 40) for row in study.table("epmc")
    )
    assert "Bayes error</th>" not in (study / "results/report.html").read_text()


def test_a_normal_model_that_the_rows_contradict_gets_a_warning(study):
    output = add_rows(study, load_breast_cancer(as_frame=True).frame, "normal", sample_sizes=[200])
    assert "the real rows of own disagree" in output
    (row,) = study.table("normality")
    assert float(row["normal"]) < 0.002 and 0.03 < float(row["rows"]) < 0.06
