"""The sizes of a training sample's classes, and of a block of replicates.

Each block has its own random numbers. It is always drawn whole, and the last is cut afterwards.
So memory does not grow with the replicates, and asking for more keeps the earlier ones.
"""

import hashlib
import json

import numpy as np

from ldrlab.core.linalg import Array

Size = int | str


def as_size(text: str) -> Size:
    return text if "+" in text else int(text)


def class_sizes(n: Size, m: int) -> Array:
    """Return each class's size. Unequal sizes come as they are, even if there are not m of them."""
    return np.array([*map(int, n.split("+"))]) if isinstance(n, str) else np.full(m, n)


FEWEST_REPLICATES = 100  # before a standard error is trusted to stop a cell
LARGEST_BLOCK = 500
BLOCK_NUMBERS = 2**21  # in a block's stack of covariances: 16 MB


def block_size(m: int, p: int) -> int:
    return max(1, min(LARGEST_BLOCK, BLOCK_NUMBERS // (m * p * p)))


def generator(*names: str | int) -> np.random.Generator:
    """Return random numbers that depend on these names alone, never on a position in a list."""
    digest = hashlib.sha256(json.dumps(names).encode()).digest()
    return np.random.Generator(np.random.PCG64(int.from_bytes(digest)))
