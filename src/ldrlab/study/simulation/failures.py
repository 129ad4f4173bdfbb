"""Replicates in which a method raises an error. A few are a result, and more are a fault."""

import json
from collections.abc import Callable, Iterator

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.errors import InputError
from ldrlab.storage.archive import Archive

MOST_FAILED = 0.1  # of a cell's replicates
ARRAY = "failures"


def stored_failures(archive: Archive, array: str = ARRAY) -> dict[int, str]:
    """The messages, by replicate."""
    messages = json.loads(archive[array].item()) if array in archive else {}
    return {int(replicate): message for replicate, message in messages.items()}


class Failures:
    """Those of one job, as its blocks come in."""

    def __init__(self, replicates: int, block_size: int) -> None:
        self._replicates, self._block_size = replicates, block_size
        self.messages: dict[int, str] = {}

    def attempt(self, work: Callable[[Array], None], block: int, count: int) -> None:
        """Call `work` on a block's samples. If it fails, halve them to find the culprits."""
        pending = [np.arange(count)]
        while pending:
            samples = pending.pop()
            try:
                work(samples)
            except InputError as error:
                if len(samples) > 1:
                    pending += reversed(np.array_split(samples, 2))
                else:
                    self.messages[block * self._block_size + int(samples[0])] = str(error)
                    self._check(self.messages, self._replicates)

    def mask(self, block: int, count: int) -> Array:
        """Which of a block's samples failed."""
        return np.isin(block * self._block_size + np.arange(count), [*self.messages])

    def arrays(self, replicates: int, name: str = ARRAY) -> Iterator[tuple[str, Array]]:
        """To store with the first `replicates`; nothing if none of them failed."""
        if kept := {i: text for i, text in sorted(self.messages.items()) if i < replicates}:
            self._check(kept, replicates)
            yield name, np.array(json.dumps(kept))

    @staticmethod
    def _check(messages: dict[int, str], replicates: int) -> None:
        if len(messages) > MOST_FAILED * replicates:
            first = min(messages)
            raise InputError(
                f"{messages[first]} (in replicate {first}; it fails in over a tenth of the "
                f"{replicates:,} replicates)"
            )
