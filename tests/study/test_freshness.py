"""From outside: after any edit the tables are a clean run's, and nothing is computed needlessly."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter

import pytest

from tests.study.helpers import PAIR, SNAKEMAKE, Study, environment

# A user's code adds a line to a file outside the study, for each sample that it fits.
COUNT = """
import os

def count(name):
    with open(os.environ["CALLS"], "a") as calls:
        print(name, file=calls)
"""
SAMPLER = """
from functools import cache
classes = ["a", "b"]

@cache
def shift():
    return float(open("shift.txt").read())

def sample(rng, i, n):
    return rng.normal(size=(n, 3)) + i * shift()
"""
METHOD = """
import numpy as np
from counting import count
from helper import WEIGHT

def directions(moments):
    import installed
    count("method")
    return np.eye(3) + WEIGHT * installed.SCALE * (moments.means[1] - moments.means[0])[:, None]
"""
CLASSIFIER = """
from counting import count
from editable.settings import neighbours
from sklearn.neighbors import NearestCentroid

class classifier(NearestCentroid):
    def fit(self, X, y):
        count("classifier")
        return super().fit(X + neighbours(), y)
"""
CELLS = 2  # of each, one in each population
TARGET = "results/tables/epmc.csv"


class Editable:
    """A study, with the state of all that its code depends on."""

    def __init__(self, folder):
        self.root, self.edits = folder, 0
        settings = {"populations": ["pair", "drawn"], "methods": ["be", "methods/own.py"]}
        settings |= {"baselines": ["near.py"], "dimensions": [1], "replicates": 6, "parts": 2}
        self.study, self.replicates = Study.create(folder / "study", **settings), 6
        self.env = {"CALLS": str(folder / "calls"), "PYTHONPATH": str(folder / "elsewhere")}
        self.study.write("data/populations/drawn.yaml", {"sampler": "drawn.py"})
        files = {"drawn.py": SAMPLER, "methods/own.py": METHOD, "near.py": CLASSIFIER}
        files |= {"counting.py": COUNT, "../elsewhere/installed.py": "SCALE = 1"}
        for name, text in (files | {"../elsewhere/editable/__init__.py": ""}).items():
            self.study.write(name, text)
        for edit in (self.data, self.neighbour, self.package, self.version):
            edit()

    def write(self, name, template):
        """Write other content under the file's old time, as unpacking an archive does."""
        self.edits += 1
        self.study.write(name, template.format(1 + self.edits / 10) + "\n" * self.edits)
        os.utime(self.study / name, (1e9, 1e9))

    # Each edit returns, for each piece of code, the populations in which it must run again.

    def data(self):
        self.write("shift.txt", "{}")
        return {"method": ["drawn"], "classifier": ["drawn"]}

    def neighbour(self):
        self.write("methods/helper.py", "WEIGHT = {}")
        return {"method": ["pair", "drawn"]}

    def package(self):
        self.write("../elsewhere/editable/settings.py", "def neighbours(): return {} - 1")
        return {"classifier": ["pair", "drawn"]}

    def version(self):
        self.write("../elsewhere/kit-1.dist-info/METADATA", "Name: kit\nVersion: {}")
        self.study.write("../elsewhere/kit-1.dist-info/top_level.txt", "installed")
        return {"method": ["pair", "drawn"]}

    def code(self):
        self.write("near.py", CLASSIFIER.replace("X + ", "{} * X + "))
        return {"classifier": ["pair", "drawn"]}

    def population(self):
        self.edits += 1
        self.study.write(
            "data/populations/pair.yaml",
            json.dumps(PAIR).replace("[1, 1, 0]", f"[1, 1, {self.edits}]"),
        )
        return {"method": ["pair"], "classifier": ["pair"]}

    def more(self):
        self.replicates += 5
        self.study.configure(replicates=self.replicates)

    def fewer(self):
        self.replicates = max(self.replicates - 3, 2)
        self.study.configure(replicates=self.replicates)

    def dimension(self):
        self.study.configure(dimensions=[1, 2])

    def deletion(self):
        shutil.rmtree(self.study / ".snakemake")
        shutil.rmtree(self.study / "results/cells/drawn")

    def calls(self, study, *arguments):
        (self.root / "calls").write_text("")
        study.run(TARGET, *arguments, env=self.env)
        return Counter((self.root / "calls").read_text().split())


EDITS = [
    *("data", "neighbour", "package", "version", "code", "population"),
    *("more", "more", "fewer", "dimension", "deletion"),
]


@pytest.mark.parametrize("half", range(2))
def test_random_edits_give_a_clean_runs_tables_and_compute_only_what_they_must(tmp_path, half):
    own, names = Editable(tmp_path), random.Random(39).sample(EDITS, len(EDITS))[half::2]
    known = {}  # how many replicates each piece of code has computed in each population
    for step, name in enumerate([None, *names]):
        for code, populations in ((getattr(own, name)() if name else None) or {}).items():
            known |= {(code, population): 0 for population in populations}
        needed = Counter()
        for key in ((code, x) for code in ("method", "classifier") for x in ("pair", "drawn")):
            had = known.get(key, 0)
            # A method's first sample is fitted twice, to see that it repeats.
            needed[key[0]] += max(own.replicates - had, 0) + (key[0] == "method" and not had)
            known[key] = max(had, own.replicates)
        assert own.calls(own.study) == +needed, name
        if name:
            clean = own.study.copy(tmp_path / f"clean{step}", ignore=["results", ".snakemake"])
            own.calls(clean)
            assert own.study.table_bytes() == clean.table_bytes(), name
    assert "Nothing to be done" in own.study.run(TARGET, env=own.env).output
    assert own.calls(own.study, "--forceall")["classifier"] == CELLS * own.replicates


SLOW = """
import time
from counting import count
from sklearn.neighbors import NearestCentroid

class classifier(NearestCentroid):
    def fit(self, X, y):
        count("fit")
        time.sleep(0.05)
        return super().fit(X, y)
"""


def test_a_killed_cell_goes_on_from_where_it_was(study, tmp_path):
    study.write("counting.py", COUNT)
    study.write("slow.py", SLOW)
    study.configure(methods=[], baselines=["slow.py"], replicates=40, parts=1)
    env, command = {"CALLS": str(tmp_path / "calls")}, [*SNAKEMAKE, "cells", "--cores", "1"]
    with subprocess.Popen(
        command, env=environment(**env), stderr=subprocess.DEVNULL, start_new_session=True
    ) as run:
        while not [*study.folder.glob("results/.replicates/cells/**/[!.]*.npz")]:
            assert run.poll() is None
            time.sleep(0.02)
        os.killpg(run.pid, signal.SIGKILL)
    study.run("--unlock")
    (tmp_path / "calls").write_text("")
    assert study.run("cells", env=env).jobs["part"] == 1
    assert (
        len((tmp_path / "calls").read_text().split())
        < 40
        == len(study.errors("pair/n12/full/r3.slow"))
    )


def test_damage_early_in_a_large_file_is_mended_by_one_run(study):
    study.configure(populations=["config1"], methods=["be"], dimensions=[1], replicates=2000)
    study.run(TARGET)
    before, file = study.table_bytes(), study / "results/draws/config1/n12.npz"
    content = bytearray(sound := file.read_bytes())
    content[5000] ^= 1
    file.write_bytes(content)
    assert len(content) > 2 * 10**6 and study.run(TARGET).jobs["draws"] == 1
    assert file.read_bytes() == sound and study.table_bytes() == before


def test_a_dry_run_names_the_edited_file_and_nothing_in_the_folder_is_a_pickle_of_ours(study):
    study.run("cells")
    study.write("data/populations/pair.yaml", PAIR | {"label": "A pair"})
    assert study.run("cells", "--dry-run").jobs == {}
    study.write("data/populations/pair.yaml", PAIR | {"distribution": {"t": 5}})
    reasons = [
        x for x in study.run("cells", "--dry-run").output.splitlines() if "reason: Updated" in x
    ]
    assert len(reasons) == 1 and "data/populations/pair.yaml" in reasons[0]
    for file in (study / ".snakemake/checked").iterdir():
        assert json.loads(file.read_bytes())


def test_with_a_storage_provider_a_second_run_does_nothing(study, tmp_path):
    remote = "--default-storage-provider", "fs", "--default-storage-prefix", tmp_path / "remote"
    study.configure(methods=["be"], dimensions=[1])
    assert study.run("cells", *remote).jobs["cell"] == 2
    assert (tmp_path / "remote/results/cells/pair/n12/be/r1.npz").exists()
    assert "Nothing to be done" in study.run("cells", *remote).output
    study.configure(seed=1)
    assert study.run("cells", "--dry-run", *remote).jobs["cell"] == 2
