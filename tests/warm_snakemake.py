"""Snakemake's command, forked from a process that has imported it. The import is most of a run."""

import logging
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path


def _main(folder, arguments, environment, log):
    from snakemake.cli import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    sys.argv = ["snakemake", *arguments]
    try:
        main(arguments)
    finally:
        logging.shutdown()


def run_snakemake(folder, arguments, environment):
    """Its exit status, and all that it printed."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["snakemake.cli", "snakemake.workflow", "numpy", "pandas"])
    with tempfile.NamedTemporaryFile() as log:
        given = Path(folder).resolve(), [*map(str, arguments)], environment, log.name
        process = context.Process(target=_main, args=given)
        process.start()
        process.join(500)
        process.kill()
        return process.exitcode, log.read().decode()
