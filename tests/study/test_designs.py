"""A methods paper in the workflow: grids, sweeps, precision, criteria, and the typeset tables."""

import re
from itertools import compress

import numpy as np
import pytest
from scipy import stats

from ldrlab.cli import main
from ldrlab.reporting.csv_file import grouped
from ldrlab.study.labels import plain_method_name
from ldrlab.study.report.cautions import imprecise_lines
from ldrlab.study.results.sample_size import needed
from ldrlab.study.settings.population_file import read_population_file
from ldrlab.utils.errors import InputError
from tests.study.helpers import PAIR, Study, planned

pytestmark = pytest.mark.xdist_group("designs")

SHIFT = {
    "sweep": {"gap": [2, 0.5]},
    "classes": [
        {"name": "a", "mean": [0, 0, 0], "covariance": {"diagonal": [1, 1, 1]}},
        {"name": "b", "mean": ["$gap", 0, 0], "covariance": {"diagonal": [1, 1, 1]}},
    ],
}
FROM_ROWS = """\
from itertools import compress

import numpy as np
NEEDS_ROWS = EACH_R = True

def directions(moments, rows, labels, r, power: int):
    '''Principal components, the long way round.'''
    assert np.allclose(rows[labels == 1].mean(axis=0), moments.means[1])
    return np.linalg.eigh(np.linalg.matrix_power(np.cov(rows.T), power))[1][:, -r:]
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = Study.create(
        tmp_path_factory.mktemp("designs") / "study",
        populations=["shift"],
        sample_sizes=[10, [8, 30]],
        methods=["lad", "pca", {"name": "mine.py", "power": 2}],
        replicates=1500,
        precision=0.0017,
        choose_r=["bic"],
        target_error=0.3,
    )
    study.write("data/populations/shift.yaml", SHIFT)
    study.write("mine.py", FROM_ROWS)
    study.run()
    return study


def test_a_method_that_takes_rows_and_each_r_sees_the_same_samples(finished):
    for r in (1, 2):
        mine, pca = (
            finished.errors(f"shift+gap=2/n8+30/{m}/r{r}") for m in ("mine+power=2", "pca")
        )
        assert mine.mean() == pytest.approx(pca.mean(), abs=1e-9 if r == 1 else 0.002)


def test_a_cell_stops_at_the_first_block_that_is_precise_enough(finished):
    rows = finished.table("epmc")
    assert {row["replicates"] for row in rows} == {"500", "1000", "1500"}
    for row in rows:
        errors = finished.errors("{population}/n{n}/{method}/r{r}".format(**row))
        ses = [errors[:k].std(ddof=1) / np.sqrt(k) for k in range(500, len(errors) + 1, 500)]
        assert all(se >= 0.0017 for se in ses[:-1]) and (ses[-1] < 0.0017 or len(errors) == 1500)
    assert imprecise_lines(rows, 0.0017) == []
    assert "reached `replicates` before the precision" in imprecise_lines(rows, 0.001)[0]


def errors_of(study, row):
    if row["r"] != "bic":
        return study.errors("{population}/n{n}/{method}/r{r}".format(**row))
    with np.load(study / "results/choices/{population}/n{n}/lad/bic.npz".format(**row)) as stored:
        return stored["error/bic.quadratic"]


def test_cells_are_paired_on_the_replicates_that_they_share(finished):
    uneven = 0
    for row in finished.table("paired"):
        a = errors_of(finished, row)
        b = errors_of(finished, row | {"method": row["other_method"], "r": row["other_r"]})
        shared, uneven = min(len(a), len(b)), uneven + (len(a) != len(b))
        assert float(row["difference"]) == pytest.approx(np.mean(a[:shared] - b[:shared]))
    assert uneven


def test_stopping_early_on_one_core_keeps_the_first_replicates(finished, tmp_path):
    study, cells = (
        finished.copy(tmp_path / "study", ["results"]),
        ["shift+gap=2/n10/lad/r1", "shift+gap=0.5/n10/pca/r1"],
    )
    study.configure(precision=None, replicates=1700)
    study.run(*(f"results/cells/{cell}.npz" for cell in cells), cores=1)
    for cell in cells:
        early = finished.errors(cell)
        assert np.array_equal(study.errors(cell)[: len(early)], early)


def test_a_new_value_of_a_grid_or_a_sweep_runs_only_its_own_cells(finished, tmp_path):
    study = finished.copy(tmp_path / "study")
    study.configure(methods=["lad", "pca", {"name": "mine.py", "power": [3, 2]}])
    jobs = study.run("cells", "--dry-run").jobs
    assert jobs.pop("part") and jobs == {"directions": 8, "cell": 8}
    study.configure(methods=["lad", "pca", {"name": "mine.py", "power": 2}])
    study.write("data/populations/shift.yaml", SHIFT | {"sweep": {"gap": [2, 1, 0.5]}})
    jobs = study.run("cells", "--dry-run").jobs
    assert (jobs["generate"], jobs["draws"], jobs["cell"]) == (1, 2, 14)


def test_the_error_that_follows_a_choice_is_that_of_the_chosen_cell(finished):
    with np.load(finished / "results/choices/shift+gap=2/n10/lad/bic.npz") as stored:
        chosen, errors = stored["r/bic.quadratic"][:500], stored["error/bic.quadratic"][:500]
        share = np.mean(stored["r/bic.quadratic"] == 1)
    for r in (1, 2):
        own = np.maximum(chosen, 1) == r
        assert own.any() and errors[own] == pytest.approx(
            finished.errors(f"shift+gap=2/n10/lad/r{r}")[:500][own]
        )
    (row,) = finished.table("choice_of_r", population="shift+gap=2", n=10, r=1)
    assert float(row["share"]) == pytest.approx(share)


def test_the_typeset_table_has_the_errors_with_the_best_and_its_ties_in_bold(finished):
    table = {(row["Method"], row["r"]): row for row in finished.table("error_table")}
    every = finished.table("epmc") + [row | {"r": "bic"} for row in finished.table("choice_of_r")]
    most = max(int(row["replicates"]) for row in every)
    for (name, n), rows in grouped(every, "population", "n").items():
        each = [errors_of(finished, row) for row in rows]
        is_fair = [row["method"] == "full" or row["r"] == "bic" for row in rows]
        best = min(compress(each, is_fair), key=np.mean)
        for row, errors, may_lead in zip(rows, each, is_fair, strict=True):
            behind = errors[: len(best)] - best[: len(errors)]
            is_bold = may_lead and bool(behind.mean() <= 2 * stats.sem(behind) + 1e-9)
            key = plain_method_name(row["method"]), "p" if row["method"] == "full" else row["r"]
            count = f" [{len(errors):,} samples]" * (len(errors) < most)
            text = f"{float(row['epmc']):.4f} ({float(row['se']):.4f}){count}{'*' * is_bold}"
            assert table[key][f"shift, gap = {name.split('=')[1]}, n = {n}"] == text
    csv, markdown, latex = (
        (finished / f"results/tables/error_table.{x}").read_text() for x in ("csv", "md", "tex")
    )
    assert re.findall(r"([\d.]+ \([\d.]+\))[^()*]*\*", csv) == re.findall(
        r"\*\*([\d.]+ \([\d.]+\))", markdown
    )
    assert csv.count("*") == latex.count("textbf") >= 4


def test_a_wider_gap_brings_the_directions_nearer_the_truth(finished):
    narrow, wide = finished.table("subspace", n=10, method="pca", r=1)
    assert wide["true_r"] == "1" and float(wide["distance"]) < float(narrow["distance"]) / 1.5


def test_the_report_has_the_curves(finished):
    page = (finished / "results/report.html").read_text()
    assert 'alt="sweep_shift' in page and 'alt="sizes_shift+gap=2' in page
    assert "shift, gap = 0.5: an error of 0.3 is not reached" in page


def test_the_needed_n_is_interpolated_within_one_ratio_of_classes():
    cell = {"population": "a", "method": "sy", "r": "1", "classifier": "quadratic"}
    errors = {"10": 0.4, "40": 0.2, "90": 0.1, "5+20": 0.35, "9+9": 0.5, "20+80": 0.25}
    found = needed([cell | {"n": n, "epmc": str(e)} for n, e in errors.items()], 0.3)
    assert [(row["n"], row["interpolated_n"]) for row in found] == [
        ("40", "20"),
        ("20+80", "10+40"),
        ("", ""),
    ]


def test_a_swept_number_may_stand_anywhere(study):
    a = {"name": "a", "mean": ["-$x", "2 * $x", 0], "covariance": {"autoregressive": "$x"}}
    b = {"name": "b", "mean": [0, 0, 0], "covariance": {"equicorrelation": "$x"}}
    tails = {"contaminated": {"share": "$x", "scale": 3}}
    study.write("a.yaml", {"sweep": {"x": [0.5]}, "distribution": tails, "classes": [a, b]})
    given = read_population_file(study / "a.yaml", (("x", 0.5),))
    assert given.truth.means[0, 0].tolist() == [-0.5, 1, 0] and given.shape == (0.5, 3)
    assert given.truth.covariances[0, :, 0].tolist() == [[1, 0.5, 0.25], [1, 0.5, 0.5]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"distribution": {"t": 2}}, "distribution.t: needs more than 2 degrees of freedom"),
        ({"distribution": "t"}, "distribution: must be normal"),
        ({"distribution": {"contaminated": {"share": 1, "scale": 3}}}, "contaminated.share: must"),
        ({"sweep": {"gap": [1, 2]}}, r"sweep: nothing uses 'gap'; write \$gap"),
        ({"sweep": {}}, "sweep: must name a number"),
        ({"features": 0}, "features: must be at least 1"),
        ({"label": "x" * 61}, "label: has 61 characters"),
        ({"sweep": {"df": [1, 9]}, "distribution": {"t": "$df"}}, "at df = 1: distribution.t"),
    ],
)
def test_a_bad_population_names_its_key(study, change, message):
    study.write("data/populations/pair.yaml", PAIR | change)
    with pytest.raises(InputError, match=f"pair.yaml.*{message}"):
        planned()


def test_the_papers_checks_pass_over_unequal_classes(study):
    study.configure(populations=["config1"], sample_sizes=[25, [12, 40]], methods=["sy", "sir"])
    study.run("checks")
    assert {row["verdict"] for row in study.table("claims")} == {"not comparable"}


def test_a_table_with_more_features_than_rows_runs_as_add_suggests(study, capsys):
    y = np.arange(16)[:, None] % 2
    table = np.hstack([y, np.random.default_rng(0).normal(2 * y, 1, (16, 25))])
    np.savetxt(
        "wide.csv",
        table,
        "%.4g",
        ",",
        header=",".join(["y", *(f"x{j}" for j in range(25))]),
        comments="",
    )
    main(["add", "wide.csv", "--label", "y"])
    settings = capsys.readouterr().out.split("--config")[1].replace("'", "").split()
    study.run("--config", *settings)
    (row,) = study.table("epmc", method="full")
    assert (row["r"], row["classifier"]) == ("25", "shrunk_linear") and float(row["epmc"]) < 0.05
