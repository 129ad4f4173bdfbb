"""Turn probabilities into a call. No change of the prevalence moves the balanced call."""

from typing import NamedTuple, Self

import numpy as np

from ldrlab.analysis.options import LIKELIEST
from ldrlab.core.linalg import Array

BALANCED, SENSITIVITY, THRESHOLD = "balanced", "sensitivity", "threshold"
# Rounding must not settle a tie, or a change of the prevalence could change a call.
TIE = 1e-12


class CallRule(NamedTuple):
    """A row is called the class whose probability is the greatest multiple of its cut.

    The prevalences, as cuts, give the least balanced error. Of two classes the cuts add up to 1,
    so the positive class's is a threshold.
    """

    kind: str  # how the cuts were set
    cuts: Array  # (m,)
    positive: int | None

    @classmethod
    def likeliest(cls, classes: int, positive: int | None) -> Self:
        return cls(LIKELIEST, np.full(classes, 1 / classes), positive)

    @classmethod
    def at_threshold(cls, kind: str, threshold: float, positive: int) -> Self:
        return cls(kind, np.where(np.arange(2) == positive, threshold, 1 - threshold), positive)

    @property
    def threshold(self) -> float | None:
        return None if self.positive is None else float(self.cuts[self.positive])

    def __call__(self, probabilities: Array) -> Array:
        """Return the class of each row of probabilities (..., m)."""
        if self.kind == LIKELIEST:
            return probabilities.argmax(axis=-1)
        if self.positive is None:
            multiples = probabilities / self.cuts
            return (multiples >= (1 - TIE) * multiples.max(axis=-1, keepdims=True)).argmax(axis=-1)
        is_positive = probabilities[..., self.positive] >= (1 - TIE) * self.cuts[self.positive]
        return np.where(is_positive, self.positive, 1 - self.positive)
