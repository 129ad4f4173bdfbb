"""A study folder, driven as a user would drive it."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from ldrlab.study.init import init
from ldrlab.study.settings.loading import load_study
from tests.study.warm_snakemake import run_snakemake

ROOT = Path(__file__).parents[2]
SNAKEMAKE = [sys.executable, "-m", "snakemake"]
PAIR = {
    "classes": [
        {"name": "a", "mean": [0, 0, 0], "covariance": {"diagonal": [1, 1, 1]}},
        {"name": "b", "mean": [1, 1, 0], "covariance": [[2, 0.5, 0], [0.5, 1, 0], [0, 0, 3]]},
    ]
}
SMALL = {
    "replicates": 40,
    "populations": ["pair"],
    "sample_sizes": [12],
    "methods": ["sy", "be"],
    "dimensions": [1, 2],
    "offline": True,
}


def planned(**overrides):
    """The study in the working directory, as Snakemake would load it."""
    return load_study([Path("config.yaml")], overrides)


def environment(**extra):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {**os.environ, "PATH": path, **extra}


@dataclass
class Run:
    status: int
    output: str

    @property
    def jobs(self):
        """Snakemake's own count of jobs by rule, less the target's."""
        stats = re.search(r"^Job stats:\n.*\n[- ]+\n((?:\w+ +\d+\n)+)", self.output, re.M)
        counts = dict(line.split() for line in stats[1].splitlines()) if stats else {}
        targets = ("total", "study", "all", "cells", "tables", "checks", "figures", "populations")
        return {rule: int(count) for rule, count in counts.items() if rule not in targets}


class Study:
    def __init__(self, folder):
        self.folder = Path(folder)

    @classmethod
    def create(cls, folder, **settings):
        init(Path(folder))
        study = cls(folder)
        study.write("config.yaml", SMALL | settings)
        study.write("data/populations/pair.yaml", PAIR)
        return study

    def copy(self, folder, ignore=()):
        shutil.copytree(self.folder, folder, ignore=shutil.ignore_patterns(*ignore))
        return Study(folder)

    def __truediv__(self, name):
        return self.folder / name

    def write(self, name, content):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def configure(self, **settings):
        self.write("config.yaml", json.loads((self / "config.yaml").read_text()) | settings)

    def run(self, *arguments, cores=1, succeeds=True, env=None, warm=True, **options):
        """On one core, unless told: each worker takes longer to start than a small study to run."""
        arguments = [*arguments, "--cores", str(cores)]
        if warm and not options:
            status, output = run_snakemake(self.folder, arguments, environment(**(env or {})))
            assert (status == 0) == succeeds, output
            return Run(status, output)
        result = subprocess.run(
            [*SNAKEMAKE, *arguments],
            cwd=self.folder,
            env=environment(**(env or {})),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=500,
            **options,
        )
        assert (result.returncode == 0) == succeeds, result.stdout
        return Run(result.returncode, result.stdout)

    def table(self, name, **wanted):
        with (self / f"results/tables/{name}.csv").open(newline="", encoding="utf-8") as lines:
            rows = list(csv.DictReader(lines))
        return [row for row in rows if all(row[key] == str(v) for key, v in wanted.items())]

    def table_bytes(self):
        return {
            file.name: file.read_bytes()
            for file in (self / "results/tables").iterdir()
            if file.name != "timings.csv"
        }

    def cell_times(self):
        cells = self / "results/cells"
        files = cells.rglob("r*.npz")
        return {str(f.relative_to(cells).with_suffix("")): f.stat().st_mtime_ns for f in files}

    def errors(self, cell):
        with np.load(self / f"results/cells/{cell}.npz") as archive:
            return archive["error"]


needs_r = pytest.mark.skipif(
    not shutil.which("Rscript") and not os.environ.get("LDRLAB_NEEDS_R"),
    reason="R is not installed",
)
