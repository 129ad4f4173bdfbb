"""Normal classes in which a share of the rows has a multiple of the others' spread.

Both parts are scaled so that the stated covariance is the true one. With `rescale: false`, the
stated one is that of the usual rows.
"""

import math
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.quadrature import normal_radii
from ldrlab.core.rule import normal_cdf
from ldrlab.study.populations._elliptical import Elliptical
from ldrlab.study.yamlfile import Node

EXAMPLE = "{contaminated: {share: 0.1, scale: 3}}"


def read_shape(node: Node) -> tuple[float, float]:
    fields = node.fields(["share", "scale"], ["rescale"])
    share, scale = fields["share"], fields["scale"]
    if not 0 <= share.number() < 1:
        share.fail("must be at least 0, and below 1")
    if not 1e-3 <= scale.number() <= 1e3:
        scale.fail("must lie between 0.001 and 1,000")
    return share.number(), scale.number()


def read_inflation(node: Node) -> float:
    """Return the true covariance over the stated one."""
    rescale = node.entries().get("rescale")
    return 1 if rescale is None or rescale.flag() else Contaminated(*read_shape(node)).usual ** -2


class Contaminated(NamedTuple):
    share: float
    scale: float

    @property
    def usual(self) -> float:
        """Return the standard deviation of the rows that are not contaminated."""
        return 1 / math.sqrt(1 - self.share + self.share * self.scale**2)

    def scales(self, count: int, rng: np.random.Generator) -> Array:
        return self.usual * np.where(rng.random(count) < self.share, self.scale, 1)

    def cdf(self, x: Array) -> Array:
        usual, odd = (normal_cdf(x / self.usual / scale) for scale in (1, self.scale))
        return (1 - self.share) * usual + self.share * odd

    def radii(self, r: int, uniform: Array) -> Array:
        is_odd = uniform >= 1 - self.share
        within = np.where(is_odd, uniform - (1 - self.share), uniform)
        within /= np.where(is_odd, self.share, 1 - self.share)
        return self.usual * np.where(is_odd, self.scale, 1) * normal_radii(r, within)


KIND = Elliptical(Contaminated)
