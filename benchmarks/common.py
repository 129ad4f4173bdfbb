"""What the benchmarks share: a scratch study, and timed runs in it."""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from ldrlab.study import paths
from ldrlab.study.populations import Population, load_population
from ldrlab.study.settings.loading import load_study
from ldrlab.study.study import Study
from ldrlab.utils.processes import CPUS

ROOT = Path(__file__).resolve().parents[1]


class Cost(NamedTuple):
    seconds: float
    memory_mb: float  # the peak of all processes together
    disk_mb: float


@contextmanager
def scratch_study() -> Iterator[None]:
    """An offline study as the working directory."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        ldrlab("init", ".")
        config = Path("config.yaml")
        config.write_text(config.read_text().replace("offline: false", "offline: true"))
        yield


def _memory(root: psutil.Process) -> float:
    with suppress(psutil.Error):
        return sum(p.memory_info().rss for p in (root, *root.children(recursive=True))) / 1e6
    return 0


def measure(*command: str | Path) -> Cost:
    start, peak = time.perf_counter(), 0.0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, stdout=output, stderr=output)
        while process.poll() is None:
            peak = max(peak, _memory(process))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.1)
        if process.returncode:
            output.seek(0)
            sys.exit(output.read())
    files = (file.stat() for file in Path("results").rglob("*"))
    disk = sum({file.st_ino: file.st_size for file in files}.values()) / 1e6  # a link counts once
    return Cost(time.perf_counter() - start, peak, disk)


def ldrlab(*arguments: str) -> Cost:
    return measure(Path(sys.executable).with_name("ldrlab"), *arguments)


def snakemake(*arguments: str, afresh: bool = False, cores: int = CPUS) -> Cost:
    for folder in ("results", ".snakemake") if afresh else ():
        shutil.rmtree(folder, ignore_errors=True)
    return measure(sys.executable, "-m", "snakemake", "--cores", str(cores), *arguments)


def default_study() -> tuple[Study, dict[str, Population]]:
    with scratch_study():
        snakemake("populations")
        study = load_study([Path("config.yaml")], {})
        pattern = paths.ResultPaths().population
        files = {name: pattern.format(population=name) for name in study.population_names}
        return study, {name: load_population(file) for name, file in files.items()}
