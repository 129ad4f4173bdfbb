"""Published error rates as an input, and the forms of population that published studies use."""

import runpy

import numpy as np
import pytest
from scipy import linalg, stats

from ldrlab.layout import BUNDLE
from ldrlab.study.populations import Population
from ldrlab.study.settings.loading import load_study
from ldrlab.study.settings.population_file import read_population_file
from ldrlab.study.simulation.simulation import Simulation
from ldrlab.utils.errors import InputError
from tests.study.helpers import planned

HEADER = "population,n,method,r,classifier,epmc,se,source\n"


def test_each_stated_row_gets_a_z_score_and_an_edit_reruns_no_cell(study):
    rows = [
        "Population;N;Method;R;Classifier;EPMC;SE;Source",
        "pair;12;Mine;1;;0,9;0,01;<b>A</b>",
        "PAIR;12;;;;0,31;0,001;B",
        ";;;;;;;",
        "pair;12;sy_shrunk+shrinkage=0.50+reorder=true;2;;0,3;0,05;C",
        "pair;99;save;1;;0,3;0;C",
    ]
    study.write("stated.csv", "\ufeff" + "\n".join(rows))
    methods = [
        {"name": "sy", "label": "Mine"},
        {"name": "sy_shrunk", "shrinkage": 0.5, "reorder": True},
    ]
    study.configure(published="stated.csv", methods=methods, replicates=60)
    assert "1 of 3 agree" in study.run().output
    judged, (ours,) = study.table("published"), study.table("epmc", method="sy", r=1)
    verdicts = ["differs", "agrees", "too few replicates", "not comparable"]
    assert [row["verdict"] for row in judged] == verdicts
    assert [row["Verdict"] for row in study.table("published_table")] == verdicts
    theirs = 0.9, 0.01 * 10**5, 10**10  # a standard error that is known
    welch = stats.ttest_ind_from_stats(
        float(ours["epmc"]), float(ours["sd"]), 60, *theirs, equal_var=False
    )
    assert float(judged[0]["z"]) == pytest.approx(stats.norm.ppf(welch.pvalue / 2))
    page = (study / "results/report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;A" in page and '<figure id="published">' in page
    study.write("stated.csv", HEADER + "pair,99,sy,1,,0.3,0,C\n")
    assert set(study.run().jobs) == {"published", "published_figure", "write_report"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "stated.csv: No such file"),
        ("population;n\n", "stated.csv: .*has no column 'method'"),
        (HEADER, "no row has a population"),
        (HEADER + "pair,12,sy,1,,0.1,0,A\npiar,12,sy,1,,0.1,0,A\n", "row 3: .*did you mean 'pair'"),
        (HEADER + "pair,12,sy+reorder=true,1,,0.1,0,A\n", "the study has no 'sy.reorder=true'"),
        (HEADER + "pair,12,sy,1,,19.1,0.6,A\n", "row 2: epmc must be a number from 0 to 1"),
        (HEADER + "pair,12,sy,1,,0.19\n", "row 2: se must be a number"),
    ],
)
def test_a_bad_table_is_refused_before_any_job(study, text, message):
    if text:
        study.write("stated.csv", text)
    with pytest.raises(InputError, match=message):
        planned(published="stated.csv")


def test_the_waveforms_have_the_books_moments(study):
    shipped = load_study([study / "config.yaml", study / "configs/waveform.yaml"], {})
    assert shipped.populations[0].p == 21
    sample = runpy.run_path(BUNDLE / "data/populations/waveform.py")["sample"]
    j = np.arange(1, 22)
    h = [np.maximum(6 - abs(x - 11), 0) for x in (j, j - 4, j + 4)]
    for i, (a, b) in enumerate([(0, 1), (0, 2), (1, 2)]):
        rows = sample(np.random.default_rng(i), i, 20_000)
        assert rows.mean(axis=0) == pytest.approx((h[a] + h[b]) / 2, abs=0.05)
        assert rows.var(axis=0) == pytest.approx(1 + (h[a] - h[b]) ** 2 / 12, rel=0.05)


def given(study, first, second, **more):
    classes = [{"name": "a", **first}, {"name": "b", **second}]
    study.write("own.yaml", {"features": 5, "classes": classes, **more})
    return read_population_file(study / "own.yaml")


def test_blocks_precisions_repeats_and_a_mean_from_coefficients(study):
    block, precision = linalg.toeplitz([1, 0.5]), linalg.toeplitz(0.3 ** np.arange(5))
    truth = given(
        study,
        {
            "mean": {"first": [1, 2], "each": 2, "rest": 9},
            "covariance": {"blocks": {"autoregressive": 0.5}, "size": 2},
        },
        {
            "mean": {"covariance_times": {"first": [3, 1.5], "rest": 0}},
            "covariance": {"inverse": {"autoregressive": 0.3}},
        },
    ).truth
    assert truth.means[0, 0].tolist() == [1, 1, 2, 2, 9]
    assert truth.covariances[0, 0] == pytest.approx(linalg.block_diag(block, block, 1))
    assert truth.covariances[0, 1] @ precision == pytest.approx(np.eye(5))
    assert precision @ truth.means[0, 1] == pytest.approx([3, 1.5, 0, 0, 0])


def test_a_precision_matrix_must_be_positive_definite(study):
    own = {"mean": {"rest": 0}, "covariance": {"inverse": {"constant": 1}}}
    with pytest.raises(InputError, match="the precision matrix is not positive definite"):
        given(study, own, own)


def test_contamination_that_is_not_rescaled_leaves_the_other_rows_their_covariance(study):
    own = {"mean": {"rest": 0}, "covariance": {"diagonal": {"rest": 4}}}
    distribution = {"contaminated": {"share": 0.2, "scale": 10, "rescale": False}}
    read = given(study, own, own, distribution=distribution)
    names = "own", read.evaluation, read.classes, read.features
    simulation = Simulation(Population(*names, read.truth, shape=read.shape), 2000, 0, 1)
    values = simulation.training_rows(simulation.draw(0), 0)[:, 0]
    fit = stats.kstest(values, lambda x: 0.8 * stats.norm.cdf(x / 2) + 0.2 * stats.norm.cdf(x / 20))
    assert fit.pvalue > 0.01
