"""Make code repeatable that takes its random numbers from Python's or NumPy's global generator."""

# ruff: noqa: NPY002

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)


def _state() -> object:
    _, key, *place = np.random.get_state()
    return random.getstate(), np.asarray(key).tobytes(), place


@contextmanager
def seeded_globals(seed: int) -> Iterator[Callable[[], bool]]:
    """Seed them for a while. Yield a function that says whether they have been used."""
    pythons, numpys = random.getstate(), np.random.get_state()
    seed_globals(seed)
    seeded = _state()
    try:
        yield lambda: _state() != seeded
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)
