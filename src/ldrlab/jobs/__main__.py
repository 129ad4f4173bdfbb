"""Run one job: `python -m ldrlab.jobs`, with its recipe on standard input."""

import gc
import json
import os
import sys
from importlib import import_module

from ldrlab.errors import InputError


def main() -> int:
    recipe = json.load(sys.stdin)
    rule = recipe.pop("rule")
    # Start-up rivals a cell's arithmetic, and imports make no garbage worth looking for.
    gc.disable()
    job = import_module(f"ldrlab.jobs.{rule}")
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    try:
        job.run(recipe)
    except InputError as error:
        cell = [
            f"{key} {recipe[key]}" for key in ("method", "population", "n", "r") if key in recipe
        ]
        print(f"ldrlab: {', '.join(cell) + ': ' if cell else ''}{error}")
        return 1
    return 0


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # every file is closed, and tearing the interpreter down is slow
