"""From probabilities to a class."""

from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array


class Threshold(NamedTuple):
    """A row is called positive if its probability of that class is at least this."""

    positive: int
    probability: float


def decide(probabilities: Array, threshold: Threshold | None) -> Array:
    if threshold is None:
        return probabilities.argmax(axis=-1)
    is_positive = probabilities[..., threshold.positive] >= threshold.probability
    return np.where(is_positive, threshold.positive, 1 - threshold.positive)
