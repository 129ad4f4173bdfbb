"""Populations that a user's function draws."""

import numpy as np
import pytest
from scipy import stats

from ldrlab.reduction.classifiers import quadratic
from ldrlab.study.generation import generate
from ldrlab.study.populations import load_population
from ldrlab.study.simulation.simulation import Simulation
from ldrlab.utils.errors import InputError
from tests.samples import normal, population
from tests.study.helpers import planned

SHIFTED = """\
import numpy as np
classes = ["a", "b"]

def sample(rng, i, n, gap=1):
    return rng.standard_normal((n, 3)) * [1, 1 + i, 1] + [gap * i, 0, 0]
"""


def sampled(study, code=SHIFTED, **keys):
    study.write("populations/own.py", code)
    study.write("data/populations/own.yaml", {"sampler": "populations/own.py", **keys})
    study.configure(populations=["own"])
    (facts,) = planned().populations
    generate("own.npz", facts.kind, facts.digest, None)
    return load_population("own.npz")


def test_a_sampler_of_normal_classes_has_their_error(study):
    own = sampled(study, parameters={"gap": 2}, priors=[0.2, 0.8])
    truth = normal([[0, 0, 0], [2, 0, 0]], [np.eye(3), np.diag([1, 4, 1])], [0.2, 0.8])
    both = (Simulation(classes, "10+15", 0, 500) for classes in (own, population(truth)))
    tested, integrated = (s.errors(s.draw(0), quadratic.fit, None)[0] for s in both)
    assert stats.ttest_ind(tested, integrated).pvalue > 0.001


def test_a_samples_rows_have_its_moments_and_are_not_its_test_rows(study):
    simulation = Simulation(sampled(study), 6, 0, 3)
    block = simulation.draw(0)
    rows = simulation.training_rows(block, 2)
    assert rows[6:].mean(axis=0) == pytest.approx(block.draws.moments.means[2, 1])
    tests = [simulation.kind.test_rows(simulation.population, block.draws, i, None) for i in (1, 2)]
    assert not np.isin(rows, tests).any() and not np.isin(tests[0], tests[1]).any()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (SHIFTED.replace("return rng", "return np.nan * rng"), "class 'a': returned NaN"),
        (SHIFTED.replace("gap * i", "1 / i"), "ZeroDivisionError in own.py, line 5"),
        (SHIFTED.split("return")[0] + "return rng.random((3, n))", r"shape \(3, 7\); expected"),
        (SHIFTED.split("return")[0] + "return rng.random(n)", r"shape \(7,\); expected"),
        (SHIFTED.split("return")[0] + "return rng.random((n, 2 + i))", r"'b'.*= \(7, 2\)"),
        (SHIFTED.split("return")[0] + "return [['x']] * n", "expected real numbers"),
        (SHIFTED.replace("rng.standard", "np.random.standard"), "the same seed gave other rows"),
        (SHIFTED.replace('"b"', '"a"'), "must define `classes`"),
        (SHIFTED.replace("sample(", "draw("), r"must define sample\(rng, i, n\)"),
        (SHIFTED.replace("gap=1", "gap"), "missing a required argument: 'gap'"),
        ("def (", "SyntaxError"),
    ],
    ids=range(11),
)
def test_a_faulty_sampler_is_named_before_any_job(study, code, message):
    with pytest.raises(InputError, match=f"own.yaml: sampler populations/own.py.*{message}"):
        sampled(study, code)


def test_a_rare_nan_stops_the_job_that_meets_it(study):
    rare = SHIFTED.replace("return rng", "return (np.nan if n == 11 else 1) * rng")
    with pytest.raises(InputError, match=r"sampler populations/own\.py, class 'a': returned NaN"):
        Simulation(sampled(study, rare), 11, 0, 3).draw(0)


def test_an_edit_reruns_its_own_cells_and_the_report_says_what_has_no_answer(study):
    sampled(study)
    study.configure(populations=["own", "mixture"], methods=["sy"], dimensions=[1])
    study.run("all", "tables", "checks")
    assert "there is no Bayes error" in (study / "results/report.html").read_text()
    assert {row["bpmc"] for row in study.table("separability")} == {""}
    assert not study.table("theorem") and not (study / "results/tables/subspace.csv").exists()
    before, times = study.errors("own/n12/sy/r1").mean(), study.cell_times()
    study.write("populations/own.py", SHIFTED.replace("gap=1", "gap=4"))
    assert study.run("cells").jobs["cell"] == 2
    assert study.errors("own/n12/sy/r1").mean() < before - 0.1
    assert study.cell_times()["mixture/n12/sy/r1"] == times["mixture/n12/sy/r1"]


def test_a_sampler_that_ignores_its_generator_is_refused(study):
    fixed = "np.random.default_rng(i).normal(size=(n, 2))"
    study.write(
        "own.py", f"import numpy as np\nclasses = [0, 1]\ndef sample(rng, i, n): return {fixed}"
    )
    study.write("data/populations/pair.yaml", {"sampler": "own.py"})
    with pytest.raises(InputError, match="two seeds gave the same rows"):
        planned()
