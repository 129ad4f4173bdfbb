"""From a training sample's moments to a rule: the one path of estimators and simulation."""

from collections.abc import Callable

import numpy as np

from ldrlab.core.linalg import Array, stabilise
from ldrlab.core.moments import Moments, project
from ldrlab.core.rule import Rule

Fit = Callable[[Moments], Rule]


def prepare(sample: Moments) -> tuple[Moments, Array]:
    """Mend the covariances that should be invertible, and say which replicates needed it."""
    lower = np.tri(sample.means.shape[-1], dtype=bool)
    covariances = np.where(lower, sample.covariances, sample.covariances.mT)  # as they are stored
    singular = np.zeros(len(covariances), dtype=bool)
    if sample.counts.min() > len(lower):  # otherwise singular by design
        covariances, singular = stabilise(covariances)
    return sample._replace(covariances=covariances), singular


def fit_reduced(fit: Fit, sample: Moments, directions: Array | None) -> Rule:
    """The rule on Fᵀx, for directions F (R, p, r). None is the full dimension."""
    return fit(sample if directions is None else project(sample, directions))
