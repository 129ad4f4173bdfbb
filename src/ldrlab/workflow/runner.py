"""Between Snakemake's rules and their jobs: run one, and tell Snakemake which are stale.

Snakemake reruns a job whose input is newer than its output, unless that input is `ancient`. So
every job has four empty folders as inputs, one for each kind of change, and they are touched when
a run starts. (A file would not do: Snakemake would see that its content is the same.)
`if_stale` marks as ancient those for which the job's receipt shows no change. A dry
run then gives Snakemake's own reason, such as "Updated input files: .snakemake/changed/params".
The list of inputs never varies, because Snakemake would take that for a change too.

Beyond Snakemake's manual, this relies on three things, and tests/test_reruns.py and
tests/test_importing.py fail if one of them goes:
- `rules.NAME` gives a rule's named inputs, outputs, params and log, with its functions uncalled;
- a file marked `local` gets no prefix from a module;
- `workflow.is_main_process` tells the process that plans from those that it starts to run jobs.
"""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.io import ancient, local

from ldrlab.errors import InputError
from ldrlab.workflow.pool import Pool
from ldrlab.workflow.receipts import CHANGES, Job

MARKERS = {change: f".snakemake/changed/{change}" for change in CHANGES}
Named = Any  # Snakemake's input, output, params or wildcards


class JobError(Exception):
    pass


@contextmanager
def one_message() -> Iterator[None]:
    """Snakemake would dress an exception in a traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(f"ldrlab: {error}")


def check_writable(results: Path) -> None:
    for folder, _, _ in os.walk(results):
        if not os.access(folder, os.W_OK):
            sys.exit(f"ldrlab: cannot write in {folder}; make it writable, and run again")


def _files(named: Named, wildcards: Named = None) -> dict[str, str | list[str]]:
    def path(file: object) -> str:
        return str(file).format(**wildcards) if wildcards else str(file)

    files: dict[str, str | list[str]] = {}
    for name, value in named.items():
        if callable(value):
            files[name] = value(wildcards)
        else:
            files[name] = path(value) if isinstance(value, str) else [*map(path, value)]
    return files


class Runner:
    def __init__(self, rules: Any, plans: bool, check_config: Callable[[], None]) -> None:
        """Only a process that `plans` reads receipts. Any other runs the jobs that it is given."""
        self._rules, self._plans, self._check_config = rules, plans, check_config
        self._pool, self._stale = Pool(), list[Job]()
        for marker in map(Path, MARKERS.values()):
            marker.mkdir(parents=True, exist_ok=True)
            if plans:
                marker.touch()
        gc.freeze()  # Snakemake's modules are no garbage, and searching them takes half a second

    def job(self, rule_name: str, wildcards: Named) -> Job:
        rule = getattr(self._rules, rule_name)
        params = {k: v(wildcards) if callable(v) else v for k, v in rule.params.items()}
        inputs, outputs = _files(rule.input, wildcards), _files(rule.output, wildcards)
        return Job(inputs, outputs, params, str(rule.log[0]).format(**wildcards))

    def if_stale(self, rule_name: str) -> Callable[[Named], list[str]]:
        """An input function that reruns the rule's job unless its receipt is fresh."""

        def markers(wildcards: Named) -> list[str]:
            changes: set[str] = set()
            if self._plans:
                self._check_config()
                if changes := (job := self.job(rule_name, wildcards)).changes():
                    self._stale.append(job)
            files = {change: local(file) for change, file in MARKERS.items()}
            return [file if change in changes else ancient(file) for change, file in files.items()]

        return markers

    def accept_stale_results(self) -> None:
        """After `--touch`, which runs no job and so writes no receipt."""
        for job in self._stale:
            job.touch()

    def call(self, function: str, input: Named, output: Named, params: Named, log: Named) -> None:
        """Call a function of `ldrlab.workflow.jobs` in a worker, with all that the rule names."""
        function = f"ldrlab.workflow.jobs.{function}"
        job = Job(_files(input), _files(output), dict(params.items()), str(log[0]))
        causes = job.causes(function)  # first, in case an input is edited meanwhile
        arguments = {**job.inputs, **job.outputs, **job.params}
        if failure := self._pool.run((function, arguments, job.log)):
            with Path(job.log).open("a", encoding="utf-8") as file:
                print(failure, file=file)
            raise JobError(failure)
        job.sign(function, causes)
