"""Snakemake's command and its first worker, forked from a process that has imported the libraries.

The imports are most of a small study's run. Tests that need a fresh process start their own.
"""

import logging
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

LIBRARIES = [
    *("snakemake.cli", "snakemake.workflow", "snakemake.report.html_reporter"),
    *("pandas", "scipy.stats", "sklearn.ensemble", "matplotlib.figure"),
    *("matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf"),
]


class _ForkedWorker:
    """As much of a Popen as the pool uses."""

    def __init__(self):
        from ldrlab.utils import workers

        (their_input, to_worker), (from_worker, their_output) = os.pipe(), os.pipe()

        def work():
            os.close(to_worker)
            os.dup2(their_input, 0)
            os.dup2(their_output, 1)
            workers.serve()

        self._process = multiprocessing.get_context("fork").Process(target=work)
        self._process.start()
        os.close(their_output)
        os.close(their_input)
        self.stdin, self.stdout = os.fdopen(to_worker, "wb"), os.fdopen(from_worker, "rb")

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self):
        self._process.join()
        return self.returncode


def _main(folder, arguments, environment, log):
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    from snakemake.cli import main

    from ldrlab.utils import workers

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    sys.argv = ["snakemake", *arguments]
    # A worker that is forked now would stay in this folder.
    forked, start = [] if "--directory" in arguments else [_ForkedWorker()], workers.start_process
    with mock.patch.object(workers, "start_process", lambda: forked.pop() if forked else start()):
        try:
            main(arguments)
        except SystemExit as stop:
            if isinstance(stop.code, str):
                print(stop.code, file=sys.stderr)
            logging.shutdown()
            sys.stdout.flush()
            os._exit(bool(stop.code))  # a timer of Snakemake's would hold the process for a second


def run_snakemake(folder, arguments, environment):
    """Its exit status, and all that it printed."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(LIBRARIES)
    with tempfile.NamedTemporaryFile() as log:
        given = Path(folder).resolve(), [*map(str, arguments)], environment, log.name
        process = context.Process(target=_main, args=given)
        process.start()
        process.join(500)
        process.kill()
        return process.exitcode, log.read().decode()
