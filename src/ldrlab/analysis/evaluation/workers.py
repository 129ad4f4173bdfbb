"""Run tasks on all cores, in processes that cannot outlive this one.

They are loky's, which start afresh on every system and never import the user's main script. This
module is light, so that a command can start them before it imports anything else.
"""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from multiprocessing import current_process
from typing import Any, Self

from ldrlab import processes
from ldrlab.errors import InputError

Task = Callable[[], Any]


class WorkerDiedError(InputError):
    pass


def _exit_with(parent: int) -> None:
    import psutil

    try:
        psutil.Process(parent).wait()
    finally:
        os._exit(1)


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    processes.collect_garbage_seldom()
    import_module("ldrlab.analysis.evaluation.experiments")


def run_task(task: Task) -> Any:
    """A user's classifier may ask for jobs of its own, which would outlive a killed worker."""
    from joblib import parallel_config

    with parallel_config("sequential"):
        return task()


class Workers:
    """Each has one thread, so no result depends on the cores. One core works in this process."""

    def __init__(self, cores: int | None) -> None:
        # A daemon may have no children.
        self.count = 1 if current_process().daemon else min(cores or processes.CPUS, processes.CPUS)
        self._executor: Any = None

    def start(self) -> None:
        """Early, so that they import their modules while the table is read."""
        if self.count > 1 and self._executor is None:
            from loky import ProcessPoolExecutor

            self._executor = ProcessPoolExecutor(
                self.count,
                initializer=_start_worker,
                initargs=[os.getpid()],
                env=processes.ONE_THREAD,
            )
            self._executor.submit(int)  # they start with the first task

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None

    def run(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        """Each task's place and result, as they finish."""
        if self.count == 1:
            yield from enumerate(map(run_task, tasks))
            return
        from loky import BrokenProcessPool, as_completed

        self.start()
        try:
            places = {self._executor.submit(run_task, task): i for i, task in enumerate(tasks)}
            for future in as_completed(places):
                yield places[future], future.result()
        except BrokenProcessPool:
            self.__exit__()
            raise WorkerDiedError(
                "a worker process died, perhaps for want of memory; try fewer --cores"
            ) from None
