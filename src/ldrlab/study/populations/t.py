"""Multivariate t classes, scaled so that the stated covariance is the true one."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtri, stdtr

from ldrlab.core.linalg import Array
from ldrlab.study.populations._elliptical import Elliptical
from ldrlab.study.yamlfile import Node

EXAMPLE = "{t: 5}"


def read_shape(node: Node) -> tuple[float]:
    if not 2 < node.number() <= 1e6:
        node.fail("needs more than 2 degrees of freedom to have a covariance, and at most 1e6")
    return (node.number(),)


class Student(NamedTuple):
    freedom: float

    def scales(self, count: int, rng: np.random.Generator) -> Array:
        return np.sqrt((self.freedom - 2) / rng.chisquare(self.freedom, count))

    def cdf(self, x: Array) -> Array:
        return stdtr(self.freedom, x / np.sqrt(1 - 2 / self.freedom))

    def radii(self, r: int, uniform: Array) -> Array:
        return np.sqrt((1 - 2 / self.freedom) * r * fdtri(r, self.freedom, uniform))


KIND = Elliptical(Student)
