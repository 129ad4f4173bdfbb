"""Run the tasks of a comparison through a Snakemake profile, a share of them to each submission."""

import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ldrlab.analysis.evaluation.workers import run_task
from ldrlab.layout import BUNDLE
from ldrlab.utils.errors import InputError
from ldrlab.utils.processes import ONE_THREAD
from ldrlab.utils.workers import Call

SUBMISSIONS = 8
TASKS, RESULTS = "tasks.pickle", "results/{}.pickle"  # as in workflow/compare.smk
OPTIONS = (
    "--workflow-profile=none",
    "--scheduler=greedy",
    "--logger=ldrlab",
    "--logger-ldrlab-brief",
)
CANCEL_SECONDS = 5  # for Snakemake to take its jobs off the queue, before it is killed


@dataclass(frozen=True)
class Cluster:
    profile: Path
    cores: int | None
    scratch: Path  # on a file system that the nodes share. Each run gets a new folder in it
    shape: tuple[int, ...]  # of the table

    def _resources(self, tasks: int) -> dict[str, int]:
        """Return generous estimates for one submission."""
        rows, p = self.shape
        seconds_a_task = 10 + rows * p * min(rows, p, 300) / 1e7 + rows * rows * p / 1e8
        minutes = 2 + math.ceil(seconds_a_task * tasks / SUBMISSIONS / 60)
        return {"mem_mb": 1200 + rows * p // 4000, "runtime": minutes}

    def run(self, tasks: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        if os.name == "nt":
            raise InputError("--profile needs Linux or macOS; leave it out to use this machine")
        self.scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".ldrlab-", dir=self.scratch.resolve()) as folder:
            Path(folder, TASKS).write_bytes(pickle.dumps(tasks))
            config = {"submissions": SUBMISSIONS, **self._resources(len(tasks))}
            arguments = [*OPTIONS, f"--directory={folder}", f"--profile={self.profile.resolve()}"]
            arguments += [f"--snakefile={BUNDLE / 'workflow/compare.smk'}"]
            arguments += [f"--cores={self.cores}"] if self.cores else []
            arguments += ["--config", *(f"{key}={value}" for key, value in config.items())]
            command = [sys.executable, "-P", "-m", __name__, "supervise", *arguments]
            # Its own session is out of reach of whatever kills this process's group.
            with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as child:
                if child.wait():
                    raise InputError(
                        f"Snakemake stopped with the profile {self.profile}; see above"
                    )
            for part in range(SUBMISSIONS):
                yield from pickle.loads(Path(folder, RESULTS.format(part)).read_bytes())


def supervise(*arguments: str) -> None:
    """Run Snakemake, and end it and its jobs once standard input closes, as the parent ends."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())

    def watch() -> None:
        os.read(0, 1)
        stop.set()

    threading.Thread(target=watch, daemon=True).start()
    snakemake = subprocess.Popen(
        [sys.executable, "-P", "-m", "snakemake", *arguments],
        stdin=subprocess.DEVNULL,
        env={key: value for key, value in os.environ.items() if key != "SNAKEMAKE_PROFILE"},
        start_new_session=True,
    )
    while snakemake.poll() is None and not stop.wait(0.1):
        pass
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(snakemake.pid, signal.SIGINT)
        snakemake.wait(CANCEL_SECONDS)
    with suppress(ProcessLookupError):
        os.killpg(snakemake.pid, signal.SIGKILL)
    sys.exit(snakemake.wait() != 0)


def run_part(part: str, parts: str) -> None:
    """Run one submission's tasks, in the run's folder."""
    os.environ.update(ONE_THREAD)  # before the tasks import NumPy
    tasks = pickle.loads(Path(TASKS).read_bytes())
    results = [(i, run_task(tasks[i])) for i in range(int(part), len(tasks), int(parts))]
    Path(RESULTS.format(part)).write_bytes(pickle.dumps(results))


if __name__ == "__main__":
    (supervise if sys.argv[1] == "supervise" else run_part)(*sys.argv[2:])
