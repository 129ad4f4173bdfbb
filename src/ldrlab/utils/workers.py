"""A warm worker: a Python process that calls one function after another, and ends with its parent.

ProcessPoolExecutor would import the parent's main script into each, fail all tasks when one worker
dies, and leave its workers running after `kill -9`. This module is light, so that a command can
start a worker before it imports anything else.
"""

import os
import pickle
import queue
import signal
import site
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ldrlab.layout import PACKAGE
from ldrlab.utils.errors import InputError
from ldrlab.utils.processes import ONE_THREAD, tune_process

Call = Callable[[], Any]
IS_LOOSE = str(PACKAGE.parent) not in site.getsitepackages()


class WorkerDiedError(InputError):
    def __init__(self, status: int) -> None:
        super().__init__(f"a worker process died (status {status}), perhaps for want of memory")
        self.status = status


def _listen(source: int, calls: "queue.SimpleQueue[bytes]") -> None:
    try:
        with os.fdopen(source, "rb") as parent:
            while True:
                calls.put(pickle.load(parent))
    finally:
        os._exit(0)  # the parent is gone, perhaps killed in the middle of a long call


def serve(*modules: str) -> None:
    """Import the modules, and then answer calls."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent answers Ctrl-C
    replies, calls = os.fdopen(os.dup(1), "wb"), queue.SimpleQueue[bytes]()
    source = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a user's code prints is no reply
    threading.Thread(target=_listen, args=[source, calls], daemon=True).start()
    tune_process()
    for module in modules:
        import_module(module)
    reply: tuple[Any, Exception | None]
    while True:
        try:
            reply = pickle.loads(calls.get())(), None
        except Exception as error:
            error.add_note(traceback.format_exc())
            reply = None, error
        pickle.dump(reply, replies)
        replies.flush()


def start_process(*modules: str) -> subprocess.Popen[bytes]:
    # -P: a user's file called random.py must not shadow the standard library.
    command = [sys.executable, "-P", "-u", "-m", __name__, *modules]
    # A notebook may have found ldrlab by a path of its own.
    paths = [*filter(None, [os.environ.get("PYTHONPATH")]), *[str(PACKAGE.parent)] * IS_LOOSE]
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(paths)}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


class Worker:
    """It has one thread for linear algebra, so no result depends on the cores."""

    def __init__(self, *modules: str) -> None:
        self._process = start_process(*modules)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: Call) -> Any:
        calls, replies = self._process.stdin, self._process.stdout
        assert calls and replies
        try:
            pickle.dump(pickle.dumps(function), calls)
            calls.flush()
            result, error = pickle.load(replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            if self._process.wait() == -signal.SIGINT:
                raise KeyboardInterrupt from None
            raise WorkerDiedError(self._process.wait()) from None
        if error:
            raise error
        return result

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


if __name__ == "__main__":
    serve(*sys.argv[1:])
