"""Share a comparison's tasks between this process and its workers."""

import pickle
import queue
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Self

from ldrlab.utils import processes
from ldrlab.utils.workers import Call, Worker

FITTING = "ldrlab.analysis.evaluation.experiments"  # what a worker imports while the table is read


def run_task(task: Call) -> Any:
    """Run it in this thread, since jobs that a classifier started would outlive its worker."""
    from joblib import parallel_config

    with parallel_config("sequential"):
        return task()


_held: list[Call] = []  # in a worker


def _hold(tasks: bytes) -> None:
    _held[:] = pickle.loads(tasks)


def _run_held(place: int) -> Any:
    return run_task(_held[place])


class Workers:
    """This process stands in for one of them, which spares its start and its memory.

    It does not if one of the `models` is a user's file, whose code may take its process down.
    """

    def __init__(self, cores: int | None, models: Sequence[str] | None = None) -> None:
        cores = min(cores or processes.CPUS, processes.CPUS)
        self._works_here = cores == 1 or not any(x.endswith(".py") for x in models or ())
        self._count, self._workers = cores - self._works_here, list[Worker]()

    def start(self) -> None:
        self._workers = self._workers or [Worker(FITTING) for _ in range(self._count)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._workers:
            self._workers.pop().stop()

    def run(self, tasks: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        """Yield each task's place and result, as they finish."""
        self.start()
        waiting, finished = (
            deque(range(len(tasks))),
            queue.SimpleQueue[tuple[int, Any] | BaseException](),
        )
        # The tasks share their table, so a worker is sent them all once, and then only places.
        hold = partial(_hold, pickle.dumps(tasks) if self._workers else b"")

        def take() -> int | None:
            with suppress(IndexError):
                return waiting.popleft()
            return None

        def feed(worker: Worker, place: int | None) -> None:
            try:
                worker.call(hold)
                while place is not None:
                    finished.put((place, worker.call(partial(_run_held, place))))
                    place = take()
            except BaseException as error:
                finished.put(error)

        for worker, first in [(worker, take()) for worker in self._workers[: len(tasks)]]:
            threading.Thread(target=feed, args=[worker, first], daemon=True).start()
        try:
            for _ in tasks:
                if finished.empty() and self._works_here and (own := take()) is not None:
                    yield own, run_task(tasks[own])
                elif isinstance(outcome := finished.get(), BaseException):
                    raise outcome
                else:
                    yield outcome
        except BaseException:
            waiting.clear()
            self.__exit__()
            raise
