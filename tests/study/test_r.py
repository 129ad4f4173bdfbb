"""Methods and classifiers in R, against ours, replicate by replicate."""

import numpy as np
import pytest

from ldrlab.reduction.methods import load_method
from ldrlab.utils.errors import InputError
from tests.study.helpers import Study, needs_r, planned

pytestmark = pytest.mark.xdist_group("r")
SAMPLER = """
classes = ["a", "b", "c"]
def sample(rng, i, n):
    return rng.normal(size=(n, 4)) * (1 + i / 2) + [i, i % 2, 0, 0]
"""
FILES = {
    "fisher.R": "directions <- function(rows, labels) MASS::lda(rows, labels)$scaling",
    "quad.R": "classify <- function(x, y, new) predict(MASS::qda(x, y), new)$class",
    "noisy.R": """
directions <- function(rows, labels, noise.level = 1) {
  cat("R may print\\n")
  diag(4) + noise.level * scan("scale.txt", quiet = TRUE) * rnorm(16)
}""",
    "scale.txt": "1\n",
    "own.py": SAMPLER,
    "data/populations/pair.yaml": {"sampler": "own.py", "priors": [0.5, 0.2, 0.3]},
}
TUNED = "noisy+noise_level=tune_0_1"


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    methods = ["fisher.R", {"name": "noisy.R", "noise_level": [2, {"tune": [0, 1]}]}]
    settings = {
        "classifiers": ["linear", "quadratic", "quad.R"],
        "dimensions": [2, 3],
        "replicates": 10,
    }
    study = Study.create(tmp_path_factory.mktemp("r"), methods=methods, parts=1, **settings)
    study.configure(sample_sizes=[[25, 10, 15]])  # as the priors, since MASS takes the rows' shares
    for name, content in FILES.items():
        study.write(name, content)
    study.run()
    return study


@needs_r
def test_lda_and_qda_of_mass_give_our_errors_in_every_replicate(ran):
    def errors(cell):
        return ran.errors(f"pair/n25+10+15/{cell}")

    # MASS breaks a near tie at random, which may move one of 1,000 test rows.
    assert errors("full/r4.quad") == pytest.approx(errors("full/r4"), abs=6e-4)
    assert errors("fisher/r2.quad") == pytest.approx(errors("fisher/r2"), abs=6e-4)
    # Fisher's m − 1 directions keep every call of the linear rule.
    assert errors("fisher/r2.linear") == pytest.approx(errors("full/r4.linear"), abs=1e-12)
    assert np.ptp(errors("full/r4.linear")) > 0.01
    assert "limit of 2" in ran.table("skipped", method="fisher", r=3)[0]["reason"]


@needs_r
def test_r_is_tuned_repeatable_and_rerun_when_a_file_that_it_reads_changes(ran, tmp_path):
    assert {row["value"] for row in ran.table("tuning", method=TUNED)} == {"0", "1"}
    study = ran.copy(tmp_path / "copy")
    study.configure(classifiers=["quadratic"], dimensions=[2], parts=2)
    cell, before = "pair/n25+10+15/noisy+noise_level=2/r2", study.cell_times()
    study.write("scale.txt", "1.0\n")
    study.run("cells")
    assert study.cell_times()[cell] != before[cell]
    assert np.array_equal(study.errors(cell), ran.errors(cell), equal_nan=True)
    study.write("scale.txt", "0\n")
    assert study.run("cells", "--dry-run").jobs["cell"] == 2


@needs_r
def test_an_error_in_r_is_a_samples_and_a_crash_is_the_cells(study):
    study.write(
        "frail.R",
        "directions <- function(x, y) if (mean(x[y == 1, 1]) > 0.5) stop('too far') else diag(3)",
    )
    study.configure(methods=["frail.R"], dimensions=[1], replicates=100, parts=1)
    study.run("results/tables/epmc.csv")
    assert {row["message"] for row in study.table("failures")} == {"R's error in frail.R: too far"}
    study.write("frail.R", "directions <- function(rows, labels) tools::pskill(Sys.getpid(), 9)")
    assert "n 12: R ended in frail.R (status -9)" in study.run("cells", succeeds=False).output


@needs_r
@pytest.mark.parametrize(
    ("text", "parameters", "message"),
    [
        ("directions <- function(rows, labels {", {}, "unexpected"),
        ("other <- 1", {}, "must define directions <- function"),
        ("directions <- function(rows, labels, size = 1) 1", {"sise": 1}, "did you mean 'size'"),
        ("directions <- function(rows, labels, size) 1", {}, "needs a value for its parameter"),
    ],
)
def test_a_bad_file_is_refused_at_once(study, text, parameters, message):
    study.write("bad.R", text)
    with pytest.raises(InputError, match=message):
        load_method("bad.R", **parameters)


def test_without_r_only_a_study_that_names_it_is_refused(study, monkeypatch):
    monkeypatch.setenv("PATH", "")
    study.write("fisher.R", FILES["fisher.R"])
    assert planned().cells
    with pytest.raises(InputError, match=r"fisher\.R needs R.*r-base-core"):
        planned(methods=["fisher.R"])
