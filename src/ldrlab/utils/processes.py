"""What ldrlab's own processes share."""

import atexit
import gc
import os
import sys

CPUS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
INTERRUPTED = 130  # the shell's status after Ctrl-C
REUSED_BYTES = 8 * 10**6
THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "BLIS")
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in THREAD_VARIABLES}
ONE_THREAD["VECLIB_MAXIMUM_THREADS"] = "1"


def tune_process() -> None:
    """Set up a process of ours. Its imports and figures make many objects, and little garbage."""
    gc.set_threshold(50_000)
    sys.setswitchinterval(0.0005)  # so that a worker need not wait for the thread that feeds it
    atexit.register(gc.freeze)  # spares a last search of all that was imported
    # Once it has freed a block this large, glibc reuses the memory of smaller ones. Otherwise it
    # returns each temporary array to the system, which costs up to a fifth more time.
    bytes(REUSED_BYTES)
