"""Between Snakemake's rules and their jobs: give each job a file of its settings, and run it.

That file is one of the job's inputs. It is rewritten when the job's receipt shows a change, and
says what has changed, so Snakemake reruns the job by its usual rule. Otherwise it is `ancient`, and
so a dry run with other settings, or the loss of .snakemake/, costs nothing.
"""

import gc
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.io import ancient, local

from ldrlab.layout import BUNDLE, PACKAGE
from ldrlab.study.pool import Pool
from ldrlab.study.receipts import RECEIPTS, Job, checksums
from ldrlab.utils.errors import InputError
from ldrlab.utils.storage import checksum, replacing, write_text

SETTINGS, COPIES = Path(".snakemake/settings"), Path(".snakemake/ldrlab")
Named = Any  # Snakemake's input, output or wildcards
# Inputs of which the settings hold all that matters. A population's label, for one, does not.
DESCRIBED = ("settings", "code", "definition")


class JobError(Exception):
    pass


@contextmanager
def one_message() -> Iterator[None]:
    """Exit with bad input's message alone, since Snakemake would dress it in a traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(f"ldrlab: {error}")


def check_writable(results: Path) -> None:
    for folder, _, _ in os.walk(results):
        if not os.access(folder, os.W_OK):
            sys.exit(f"ldrlab: cannot write in {folder}; make it writable, and run again")


def source(file: str | Path) -> str:
    """Mark a file that no job makes, which gets no prefix and is in no remote storage.

    One of ldrlab's own is read from a copy, since Snakemake would take a new path for a new input.
    """
    path = Path(file)
    if path.is_absolute() and any(
        map(path.is_relative_to, (PACKAGE, BUNDLE / "data", BUNDLE / "workflow"))
    ):
        original, path = path, COPIES.joinpath(*path.parts[-2:])
        if checksum(path) != checksum(original):
            with replacing(path) as scratch:
                shutil.copy2(original, scratch)
    return local(str(path))


def _by_name(files: Named) -> dict[str, str | list[str]]:
    return {name: str(x) if isinstance(x, str) else [*map(str, x)] for name, x in files.items()}


def _flat(files: dict[str, str | list[str]]) -> list[str]:
    return [file for x in files.values() for file in ([x] if isinstance(x, str) else x)]


class Runner:
    def __init__(self, results: Callable[[], Path]) -> None:
        """`results` gives the study's folder, with any prefix, once the rules are known."""
        self._results, self._pool = results, Pool()
        self._planned: dict[str, Job] = {}  # by the file of its settings
        self._makers: dict[str, Callable[[Named], Job]] = {}  # by the name of its function
        gc.freeze()  # Snakemake's modules are no garbage, and searching them takes half a second

    def job(
        self, function: str, definition: Callable[[Named], Path] | None = None, **settings: object
    ) -> Callable[[Named], dict[str, str]]:
        """Return an input function for `unpack`, which gives the file of a job's settings.

        The job calls a `function` in ldrlab.study with its files and these settings. As among a
        rule's params, a setting may be a function of the wildcards.
        """
        short_name = function.rpartition(".")[2]

        def make(wildcards: Named) -> Job:
            values = {key: x(wildcards) if callable(x) else x for key, x in settings.items()}
            name = "/".join([short_name, *(value for _, value in sorted(wildcards.items()))])
            return Job(
                f"ldrlab.study.{function}", values, self._results() / RECEIPTS / f"{name}.json"
            )

        def inputs(wildcards: Named) -> dict[str, str]:
            changes = (job := make(wildcards)).changes()
            parts = (part for part in job.receipt_file.parts if part not in ("/", "..", RECEIPTS))
            file = SETTINGS.joinpath(*parts)
            text = json.dumps({"changed": changes, **job.settings}, indent=1)
            if not file.exists() or file.read_text() != text:
                write_text(file, text)
            self._planned[str(file)] = job
            files = {"settings": file} | (
                {"definition": definition(wildcards)} if definition else {}
            )
            marked = {name: source(path) for name, path in files.items()}
            return marked if changes else {name: ancient(path) for name, path in marked.items()}

        self._makers[short_name] = make
        return inputs

    def single_jobs(self) -> dict[str, Job]:
        """Return the jobs that have run, of the rules without wildcards, in the rules' order."""
        folder = self._results() / RECEIPTS
        return {x: make({}) for x, make in self._makers.items() if (folder / f"{x}.json").exists()}

    def run(self, input: Named, output: Named, log: Named) -> None:
        """Run a job in a warm worker, and leave its receipt."""
        job, outputs = self._planned[str(input.settings)], _by_name(output)
        inputs = {name: files for name, files in _by_name(input).items() if name not in DESCRIBED}
        before = checksums(_flat(inputs))  # first, in case one is edited meanwhile
        arguments = {**inputs, **outputs, **job.arguments}
        failure, dependencies, _ = self._pool.run(job.function, arguments, str(log[0]))
        if failure:
            with Path(log[0]).open("a", encoding="utf-8") as log_file:
                print(failure, file=log_file)
            raise JobError(failure)
        job.sign(before, _flat(outputs), dependencies)
