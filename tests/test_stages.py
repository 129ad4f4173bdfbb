"""The simulation's files, and which cells get one."""

import json
from pathlib import Path

import numpy as np
from ldrlab.plan.grid import Cell, cell_settings, grid
from ldrlab.plan.workflow import Plan

from ldrlab.simulation import stages
from ldrlab.workflow.jobs import generate


def planned(**overrides):
    return Plan([Path("config.yaml")], overrides).study


def run_cell(study, cell, **overrides):
    recipe = cell_settings(planned(**overrides), cell)
    for job in (generate.run, stages.write_draws, stages.write_directions, stages.write_cell):
        job(recipe)
    return study.errors(f"{cell.population}/n{cell.n}/{cell.method}/r{cell.r}")


def test_regenerated_blocks_are_the_stored_ones_bit_for_bit(study, monkeypatch):
    cell, draws = Cell("pair", 12, "sy", 2), Path("results/draws/pair/n12.npz")
    stored, size = run_cell(study, cell, replicates=2000), draws.stat().st_size
    monkeypatch.setattr(stages, "STORED_DRAWS_BYTES", size // 3)
    monkeypatch.setattr(stages, "STORED_DIRECTIONS_BYTES", 80_000)
    assert np.array_equal(run_cell(study, cell, replicates=2000), stored)
    assert draws.stat().st_size < size // 3


def test_a_cell_records_its_provenance(study):
    run_cell(study, Cell("pair", 12, "sy", 2), seed=7)
    with np.load("results/cells/pair/n12/sy/r2.npz") as cell:
        provenance = json.loads(cell["provenance"].item())
    assert provenance["format"] == 1 and provenance["versions"]["numpy"] == np.__version__
    assert provenance["settings"].items() >= {"seed": 7, "replicates": 40, "n": 12, "r": 2}.items()


def test_undefined_cells_have_their_reasons(study):
    reasons = dict(
        grid(planned(sample_sizes=[3, 12], methods=["be", "sy_shrunk"], dimensions=[1, 3]))
    )
    assert "limit of 1" in reasons["pair", 12, "be", 3]
    assert "n ≤ p" in reasons["pair", 3, "be", 1] and "n ≤ p" in reasons["pair", 3, "full", 3]
    assert "n ≤ r" in reasons["pair", 3, "sy_shrunk", 3]
    assert reasons["pair", 3, "sy_shrunk", 1] is None


def test_sy_shrunk_runs_where_n_is_at_most_p(study):
    settings = {"populations": ["config2"], "sample_sizes": [8], "methods": ["sy_shrunk"]}
    errors = run_cell(study, Cell("config2", 8, "sy_shrunk", 2), **settings)
    assert 0.25 < errors.mean() < 2 / 3  # between the Bayes error and chance
