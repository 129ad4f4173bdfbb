"""Replicates in which a method raises an error. A few are a result, and more are a fault."""

import json
from collections.abc import Callable

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.utils.errors import CrashError, InputError
from ldrlab.utils.storage import Archive

MOST_FAILED = 0.1  # of a cell's replicates
FAILURES = "failures"  # the array of each replicate's message, which is empty unless it failed


def no_failures(count: int) -> Array:
    return np.full(count, "", dtype=object)


def attempt(work: Callable[[Array], None], count: int) -> Array:
    """Call `work` on so many samples, and return their messages. Halving finds the culprits."""
    messages, pending = no_failures(count), [np.arange(count)]
    while pending:
        samples = pending.pop()
        try:
            work(samples)
        except CrashError:
            raise
        except InputError as error:
            if len(samples) > 1:
                pending += reversed(np.array_split(samples, 2))
            else:
                messages[samples] = str(error)
    return messages


def by_replicate(messages: Array, replicates: Array) -> dict[int, str]:
    has_failed = messages != ""
    return dict(zip(replicates[has_failed].tolist(), messages[has_failed], strict=True))


def check_few(failures: dict[int, str], replicates: int) -> None:
    if len(failures) > MOST_FAILED * replicates:
        raise InputError(
            f"{failures[min(failures)]} (in replicate {min(failures)}; it fails in over a tenth of "
            f"the {replicates:,} replicates)"
        )


def as_stored(messages: Array) -> Array:
    return np.array(json.dumps(by_replicate(messages, np.arange(len(messages)))))


def stored_failures(archive: Archive, array: str = FAILURES) -> dict[int, str]:
    """Return the messages, by their places."""
    messages = json.loads(archive[array].item()) if array in archive else {}
    return {int(place): message for place, message in messages.items()}
