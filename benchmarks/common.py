"""What the benchmarks share: a scratch study, and timed runs in it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from ldrlab.plan.workflow import Plan

from ldrlab.cli.init import init
from ldrlab.core.moments import Moments
from ldrlab.populations import load_population

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@contextmanager
def scratch_study() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        init(Path())
        config = Path("config.yaml")
        config.write_text(config.read_text().replace("offline: false", "offline: true"))
        yield


def measure(*arguments: str) -> tuple[float, float]:
    """A run's seconds from start to exit, and the peak megabytes of its largest process."""
    command = [sys.executable, "-m", "snakemake", "--cores", str(CORES), *arguments]
    start = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        output = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(output)
    return time.perf_counter() - start, usage.ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    ) / 1e6


def snakemake(*arguments: str) -> float:
    return measure(*arguments)[0]


def default_study() -> tuple[Plan, dict[str, Moments]]:
    """The scratch study's plan, and the true moments of its populations."""
    snakemake("populations")
    plan = Plan([Path("config.yaml")], {})
    return plan, {p["population"]: load_population(p).truth for p in plan.study["populations"]}
