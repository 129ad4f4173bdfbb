"""One warm worker per core, each started when it is first needed.

ProcessPoolExecutor would import Snakemake into every worker, fail all jobs when one worker dies,
and leave its workers running after `kill -9`.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from ldrlab.processes import CPUS, ONE_THREAD
from ldrlab.workflow.worker import INTERRUPTED, Request

# -P: a user's file called random.py must not shadow the standard library.
COMMAND = [sys.executable, "-P", "-u", "-m", "ldrlab.workflow.worker"]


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

    def run(self, request: Request) -> str | None:
        """Why the job failed, if it did. If its worker dies, it gets one more try in a new one."""
        with self._places:
            deaths = 0
            while not self._interrupted:
                worker = self._worker()
                assert worker.stdin and worker.stdout
                was_alive = worker.poll() is None
                try:
                    pickle.dump(request, worker.stdin)
                    worker.stdin.flush()
                    failure: str | None = pickle.load(worker.stdout)
                except (EOFError, BrokenPipeError):
                    self._interrupted |= worker.wait() in (INTERRUPTED, -signal.SIGINT)
                    if (deaths := deaths + was_alive) == 2:
                        return (
                            f"ldrlab: the job's process died twice (status {worker.returncode}); "
                            "it may need more memory"
                        )
                else:
                    self._idle.append(worker)
                    return failure
        raise KeyboardInterrupt
