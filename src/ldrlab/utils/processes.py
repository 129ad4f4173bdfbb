"""What ldrlab's own processes share."""

import atexit
import gc
import os

CPUS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
INTERRUPTED = 130  # the shell's status after Ctrl-C
THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "BLIS")
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in THREAD_VARIABLES}
ONE_THREAD["VECLIB_MAXIMUM_THREADS"] = "1"


def collect_garbage_seldom() -> None:
    """Collect garbage seldom in a process of our own: imports and figures make many objects, and
    little garbage.
    """
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # spares a last search of all that was imported
