"""The simulation's files, and which cells get one."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from ldrlab.study.generation import generate
from ldrlab.study.keys import CellKey
from ldrlab.study.populations import load_population
from ldrlab.study.simulation import jobs, stages
from ldrlab.study.simulation.choice import choices
from ldrlab.study.simulation.kept import Kept
from ldrlab.study.simulation.simulation import Simulation
from ldrlab.study.tasks import Tasks
from ldrlab.utils.errors import InputError
from tests.study.helpers import PAIR, planned


def run_cell(name="cells/pair/n12/sy/r2", folder="results", **overrides):
    """Run a cell's job and those that it needs, without Snakemake."""
    plan = planned(results=folder, **overrides)
    tasks, population = Tasks(plan), f"{folder}/populations/pair.npz"
    generate(population, plan.facts["pair"].kind, digest="", point=None)
    draws = tasks.file("draws/pair/n12")
    jobs.write_draws(population, draws, tasks["draws/pair/n12"])
    for file in tasks.directions(name):
        task = tasks[file.removeprefix(f"{folder}/").removesuffix(".npz")]
        jobs.write_directions(population, draws, [], file, task)
    files = population, draws, tasks.directions(name), [], tasks.file(name)
    jobs.write_cell(*files, tasks.cell_keys[name], tasks[name])
    with np.load(tasks.file(name)) as cell:
        return cell["error"], json.loads(cell["provenance"].item())


def test_regenerated_blocks_are_the_stored_ones_bit_for_bit(study, monkeypatch):
    stored, size = run_cell(replicates=2000)[0], Path("results/draws/pair/n12.npz").stat().st_size
    monkeypatch.setattr("ldrlab.study.tasks.STORED_DRAWS_BYTES", size // 3)
    monkeypatch.setattr("ldrlab.study.tasks.STORED_DIRECTIONS_BYTES", 80_000)
    stages._recent_blocks.cache_clear()
    assert np.array_equal(run_cell(folder="less", replicates=2000)[0], stored)
    assert Path("less/draws/pair/n12.npz").stat().st_size < size // 3


def test_a_cell_records_its_provenance(study):
    _, provenance = run_cell(seed=7)
    assert provenance["format"] == 1 and provenance["versions"]["numpy"] == np.__version__
    assert provenance["settings"].items() >= {"seed": 7, "replicates": 40, "n": 12, "r": 2}.items()


RANDOM = """
import random
import numpy as np

def directions(moments, rng):
    return rng.normal(size=(moments.means.shape[1],) * 2)
"""
GLOBAL = """
import random
import numpy as np

def batch_directions(moments):
    count, _, p = moments.means.shape
    return np.random.normal(size=(count, p, p)) + random.random()
"""
TUNED = {"name": "sy_shrunk", "shrinkage": {"tune": [0.1, 0.9]}}


@pytest.mark.parametrize(
    "population",
    [PAIR, PAIR | {"distribution": {"t": 5}}, {"sampler": "own.py"}, "wide"],
    ids=["normal", "t", "sampler", "wide"],
)
def test_a_replicate_does_not_depend_on_those_that_are_computed_with_it(study, population):
    if population == "wide":
        own = [
            {"name": f"c{i}", "mean": {"rest": i / 3}, "covariance": {"autoregressive": i / 4}}
            for i in range(3)
        ]
        population = {"features": 24, "classes": own}
    study.write("data/populations/pair.yaml", population)
    study.write(
        "own.py", "classes = [0, 1]\ndef sample(rng, i, n): return rng.gamma(2 + i, size=(n, 3))"
    )
    study.write("chance.py", RANDOM)
    study.write("shared.py", GLOBAL)
    is_wide = "features" in population
    plan = planned(
        methods=[
            TUNED,
            {"name": "sir", "principal_components": 2},
            *["chance.py", "shared.py"] * (not is_wide),
        ],
        classifiers=["shrunk_quadratic"],
        baselines=["dlda", "blend", {"name": "hdrda", "pooling": 0.5, "shrinkage": 1}],
        dimensions=[2],
        choose_r=["cv"],
    )
    generate("pair.npz", plan.facts["pair"].kind, digest="", point=None)
    simulation, tasks = Simulation(load_population("pair.npz"), 12, 3, 40), Tasks(plan)
    for name in (*tasks.cell_keys, *tasks.choices):
        its = stages.Stages(
            simulation, tasks[name], stages.Upstream(str(study.folder), Kept([], ""), {})
        )
        compute = partial(choices, its) if name in tasks.choices else its.cells
        together, apart = compute(np.arange(7)), [*map(compute, np.split(np.arange(7), [1, 3]))]
        for array, values in together.items():
            assert values.tolist() == np.concatenate([x[array] for x in apart]).tolist(), (
                name,
                array,
            )
        assert all(len({*x}) > 3 for array, x in together.items() if array.startswith("error"))


def test_a_method_with_an_unseeded_generator_is_refused(study):
    study.write("loose.py", RANDOM.replace(", rng", "").replace("rng.", "np.random.default_rng()."))
    with pytest.raises(InputError, match=r"other directions.*`rng`"):
        run_cell("cells/pair/n12/loose/r2", methods=["loose.py"])


def test_undefined_cells_have_their_reasons(study):
    plan = planned(sample_sizes=[3, 12], methods=["be", "sy", "sy_shrunk"], dimensions=[1, 3])
    reasons = {cell[1:4]: reason for cell, reason in plan.skipped}
    assert "limit of 1" in reasons[12, "be", 3]
    assert "n ≤ p" in reasons[3, "sy", 1] and "n ≤ p" in reasons[3, "full", 3]
    assert "n ≤ r" in reasons[3, "sy_shrunk", 3]
    assert {CellKey("pair", 3, method, 1) for method in ("be", "sy_shrunk")} <= set(plan.cells)


def test_a_cell_from_reduced_moments_is_the_cell_from_whole_ones(study, monkeypatch):
    whole = run_cell()[0]
    monkeypatch.setattr(stages, "LARGE", 2)
    assert run_cell(folder="other")[0] == pytest.approx(whole, abs=1e-12)
    with np.load("other/directions/pair/n12/sy.npz") as stored:
        assert "covariances/0" in stored
