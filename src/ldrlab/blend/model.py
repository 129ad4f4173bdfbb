"""One fitted blend: a few arrays, and what can be read from them."""

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from ldrlab.blend.skew import Straightening
from ldrlab.core.linalg import Array
from ldrlab.core.rule import Rule, scores

if TYPE_CHECKING:
    from ldrlab.blend.fit import Blend

MOST_NUMBERS = 2**22  # in the gradients


class BlendedRule(NamedTuple):
    """Class i scores |maps[i]·(z, 1)|² + offsets[i], for z = extended features @ directions."""

    columns: Array  # these three are a Straightening
    centres: Array
    widths: Array
    directions: Array  # (q, d); empty if z is the extended features themselves
    maps: Array  # (m, d, d + 1)
    offsets: Array  # (m,)

    @classmethod
    def of(cls, blend: "Blend", priors: Array) -> Self:
        directions = np.zeros((0, 0)) if blend.directions is None else blend.directions[0]
        offsets = blend.rule.offsets[0] - 2 * np.log(priors)
        return cls(*blend.straightening, directions, blend.rule.maps[0], offsets)

    def extend(self, values: Array) -> Array:
        return Straightening(*self[:3]).extend(values)

    def _reduced(self, extended: Array) -> Array:
        return extended @ self.directions if self.directions.size else extended

    def scores(self, values: Array) -> Array:
        """(m, N): −2 × each class's log posterior, up to a constant."""
        rule = Rule(self.maps[None], self.offsets[None], np.zeros(1))
        return scores(rule, self._reduced(self.extend(values)))[0]

    def gradients(self, values: Array) -> Array:
        """(m·rows, p): how each class's log odds change over a standard deviation of a feature.

        They are taken at some of the rows, evenly spaced.
        """
        m, p = len(self.offsets), values.shape[1]
        step = 1 + len(values) // min(1000, max(20, MOST_NUMBERS // (m * p)))
        extended = self.extend(values)
        spreads = (extended - extended[0]).std(axis=0)
        linear, shifts = self.maps[..., :-1], self.maps[:, None, :, -1]
        slopes = -(self._reduced(extended[::step]) @ linear.mT + shifts) @ linear
        slopes = (slopes - slopes.mean(axis=0)).reshape(-1, linear.shape[-1])
        slopes = (slopes @ self.directions.T if self.directions.size else slopes) * spreads
        slopes[:, self.columns] += slopes[:, p:]
        return slopes[:, :p]

    def importances(self, values: Array) -> Array:
        sizes = np.abs(self.gradients(values)).mean(axis=0)
        return sizes / sizes.sum() if sizes.any() else sizes
