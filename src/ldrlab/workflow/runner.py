"""Between Snakemake's rules and their jobs: run one, and tell Snakemake which are stale."""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from ldrlab.errors import InputError
from ldrlab.workflow.pool import Pool
from ldrlab.workflow.receipts import Job

# Every job has this empty folder as an input. It is newer than any result, so Snakemake reruns the
# job unless the input is marked ancient. Thus planning, and a dry run, leave the results alone.
STALE = Path(".snakemake/stale")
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
    def __init__(self, rules: Any, is_planning: bool) -> None:
        """Only the first Snakemake process plans; one that it starts runs the jobs it is given."""
        self._rules, self._is_planning, self._pool = rules, is_planning, Pool()
        STALE.mkdir(parents=True, exist_ok=True)
        if is_planning:
            STALE.touch()
        gc.freeze()  # Snakemake's modules are no garbage, and searching them takes half a second

    def is_fresh(self, rule_name: str, wildcards: Named) -> bool:
        rule = getattr(self._rules, rule_name)
        params = {k: v(wildcards) if callable(v) else v for k, v in rule.params.items()}
        inputs, outputs = _files(rule.input, wildcards), _files(rule.output, wildcards)
        return Job(inputs, outputs, params, str(rule.log[0]).format(**wildcards)).is_fresh()

    def if_stale(self, rule_name: str) -> Callable[[Named], str]:
        """An input that reruns the rule's job unless its receipt is fresh."""

        def trigger(wildcards: Named) -> str:
            is_stale = self._is_planning and not self.is_fresh(rule_name, wildcards)
            return str(STALE) if is_stale else ancient(str(STALE))

        return trigger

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
