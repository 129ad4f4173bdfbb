"""What users stored with an earlier release still opens. Each folder of formats/ is a study."""

import json

import numpy as np
import pytest

from ldrlab.errors import InputError
from ldrlab.io.archive import Archive
from tests.study import ROOT, Study

STORED = sorted((ROOT / "tests/formats").iterdir())
CELL = "results/cells/forms/n6/sy/r1.npz"


def recorded_settings():
    with np.load(CELL) as cell:
        return json.loads(cell["provenance"].item())["settings"]


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_a_stored_study_runs_and_keeps_its_columns_and_numbers(folder, tmp_path):
    stored = Study(folder)
    study = stored.copy(tmp_path / "study")
    study.run("tables", "checks")
    for name in (file.stem for file in (folder / "results/tables").glob("*.csv")):
        assert stored.table(name)[0].keys() <= study.table(name)[0].keys()
    for name, column in (("separability", "bhattacharyya"), ("epmc", "epmc")):
        then, now = ([float(row[column]) for row in s.table(name)] for s in (stored, study))
        assert now == pytest.approx(then, abs=1e-3)


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_a_stored_cell_opens(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (row,) = Study(folder).table("epmc", population="forms", method="sy")
    assert Archive("cell", recorded_settings())["error"].mean() == pytest.approx(float(row["epmc"]))


def test_a_cell_of_another_format_is_refused(monkeypatch):
    monkeypatch.chdir(STORED[-1])
    monkeypatch.setattr("ldrlab.io.archive.FORMAT", 0)
    with pytest.raises(InputError, match=f"{CELL} has format 1"):
        Archive("cell", recorded_settings())
