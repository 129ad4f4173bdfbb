"""Run a study's jobs in warm workers: Python processes that take one job after another."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from contextlib import chdir, suppress
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from ldrlab.utils.dependencies import RECORDER, Fingerprints
from ldrlab.utils.errors import InputError
from ldrlab.utils.processes import CPUS, INTERRUPTED, ONE_THREAD, collect_garbage_seldom

Request = tuple[str, dict[str, object], str]  # a function's full name, its arguments, and a log
Reply = tuple[str | None, Fingerprints]  # why it failed, if it did, and what a user's code read


def _run(function: str, arguments: dict[str, object], log: str) -> str | None:
    """Run a job, and return why it failed, if it did."""
    with Path(log).open("w") as file, chdir(Path.cwd()):
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
        try:
            resolve_name(function)(**arguments)
            print(f"{function} is done")
        except InputError as error:
            return f"ldrlab: {error}"
        except Exception:
            return traceback.format_exc()
    return None


def _listen(source: int, requests: "queue.SimpleQueue[Request]") -> None:
    try:
        with os.fdopen(source, "rb") as parent:
            while True:
                requests.put(pickle.load(parent))
    finally:
        os._exit(0)  # the parent is gone, perhaps killed in the middle of a long job


def main() -> None:
    replies, requests = os.fdopen(os.dup(1), "wb", buffering=0), queue.SimpleQueue[Request]()
    threading.Thread(target=_listen, args=[os.dup(0), requests], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    collect_garbage_seldom()
    RECORDER.is_wanted = True
    # Once it has freed a block this large, glibc reuses the memory of smaller ones. Otherwise
    # it returns each temporary array to the system, which costs a cell up to a fifth more.
    np.empty(30_000_000, dtype=np.uint8)
    try:
        while True:
            pickle.dump((_run(*requests.get()), RECORDER.dependencies()), replies)
            if not RECORDER.forget():  # the next job needs a new process
                os._exit(0)
    except KeyboardInterrupt:
        os._exit(INTERRUPTED)


# One warm worker per core, each started when it is first needed.
#
# ProcessPoolExecutor would import Snakemake into every worker, fail all jobs when one worker dies,
# and leave its workers running after `kill -9`.

# -P: a user's file called random.py must not shadow the standard library.
COMMAND = [sys.executable, "-P", "-u", "-m", "ldrlab.study.workers"]


def start_worker() -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    return subprocess.Popen(COMMAND, stdin=pipe, stdout=pipe, env=os.environ | ONE_THREAD)


class Pool:
    def __init__(self) -> None:
        self._idle: list[subprocess.Popen[bytes]] = []
        self._places = threading.Semaphore(CPUS)
        self._interrupted = False

    def _worker(self) -> subprocess.Popen[bytes]:
        with suppress(IndexError):
            return self._idle.pop()
        return start_worker()

    def run(self, request: Request) -> Reply:
        """Run a job. If its worker dies, it gets one more try."""
        with self._places:
            deaths = 0
            while not self._interrupted:
                worker = self._worker()
                assert worker.stdin and worker.stdout
                was_alive = worker.poll() is None
                try:
                    pickle.dump(request, worker.stdin)
                    worker.stdin.flush()
                    reply: Reply = pickle.load(worker.stdout)
                except (EOFError, BrokenPipeError):
                    self._interrupted |= worker.wait() in (INTERRUPTED, -signal.SIGINT)
                    if (deaths := deaths + was_alive) == 2:
                        return (
                            f"ldrlab: the job's process died twice (status {worker.returncode}); "
                            "it may need more memory"
                        ), {}
                else:
                    self._idle.append(worker)
                    return reply
        raise KeyboardInterrupt


if __name__ == "__main__":
    main()
