"""Run a study's jobs in warm workers, each with its own log."""

import os
import sys
import threading
import traceback
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from ldrlab.utils.dependencies import RECORDER, Fingerprints
from ldrlab.utils.errors import InputError
from ldrlab.utils.processes import CPUS
from ldrlab.utils.workers import Worker, WorkerDiedError


class Reply(NamedTuple):
    failure: str | None
    dependencies: Fingerprints  # of a user's code
    is_reusable: bool = True  # whether the worker may take another job


def _run(function: str, arguments: dict[str, object], log: str) -> Reply:
    failure, RECORDER.is_wanted = None, True
    with Path(log).open("w") as file, chdir(Path.cwd()):
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
        try:
            resolve_name(function)(**arguments)
            print(f"{function} is done")
        except InputError as error:
            failure = f"ldrlab: {error}"
        except Exception:
            failure = traceback.format_exc()
    return Reply(failure, RECORDER.dependencies(), RECORDER.forget())


class Pool:
    """One worker per core, each started when it is first needed."""

    def __init__(self) -> None:
        self._idle, self._places, self._is_interrupted = (
            list[Worker](),
            threading.Semaphore(CPUS),
            False,
        )

    def _worker(self) -> Worker:
        with suppress(IndexError):
            while not (worker := self._idle.pop()).is_alive:
                pass
            return worker
        return Worker()

    def _try(self, function: str, arguments: dict[str, object], log: str) -> Reply:
        if self._is_interrupted:
            raise KeyboardInterrupt
        try:
            reply: Reply = (worker := self._worker()).call(partial(_run, function, arguments, log))
        except KeyboardInterrupt:
            self._is_interrupted = True
            raise
        if reply.is_reusable:
            self._idle.append(worker)
        else:
            worker.stop()
        return reply

    def run(self, function: str, arguments: dict[str, object], log: str) -> Reply:
        """Call the function of that full name. If its worker dies, it gets one more try."""
        with self._places:
            with suppress(WorkerDiedError):
                return self._try(function, arguments, log)
            try:
                return self._try(function, arguments, log)
            except WorkerDiedError as error:
                why = f"died twice (status {error.status}); it may need more memory"
                return Reply(f"ldrlab: the job's process {why}", {})
