"""From a training sample's moments to a rule: the one path of estimators and simulation."""

from collections.abc import Callable, Iterator
from typing import Protocol, runtime_checkable

import numpy as np

from ldrlab.core.linalg import LARGE, Array, stabilise
from ldrlab.core.moments import (
    Moments,
    RowCovariances,
    class_variances,
    project,
    unit_scales,
    written_out,
)
from ldrlab.core.rule import Rule

Fit = Callable[[Moments], Rule]
UNEVEN = 1e3
ROW_NUMBERS = 2**22  # in the training rows that a method gets at a time


@runtime_checkable
class RowClassifier(Protocol):
    """A classifier of one sample's rows, where a `Fit` takes many samples' moments."""

    def scores(self, rows: Array, labels: Array, points: Array) -> Array:
        """Fit to the rows, and return −2 × each class's log probability (m, T) at the points."""


class Follower(Protocol):
    """The classifier that follows a reduction."""

    @property
    def fit(self) -> Fit | RowClassifier: ...

    def largest_r(self, counts: Array) -> float:
        """Return the most dimensions that it can take with these class sizes."""


def rows_in_pieces(
    rows: Callable[[int], Array], samples: Array, moments: Moments
) -> Iterator[tuple[Array, Array]]:
    """Yield some of the samples at a time, each time with their rows (R, N, p)."""
    step = max(1, ROW_NUMBERS // int(moments.counts.sum() * moments.means.shape[-1]))
    for piece in np.split(samples, range(step, len(samples), step)):
        yield piece, np.array([rows(i) for i in piece.tolist()])


def prepare(sample: Moments, is_safe: bool = False) -> tuple[Moments, Array]:
    """Mend the covariances that should be invertible, and say which replicates needed it.

    `is_safe` is for normal draws that cannot be singular.
    """
    covariances, p = sample.covariances, sample.means.shape[-1]
    singular = np.zeros(len(sample.means), dtype=bool)
    if isinstance(covariances, RowCovariances):
        return sample, singular
    # Only the lower triangle is stored. Large normal draws are exactly symmetric already.
    if not (is_safe and p > LARGE):
        covariances = np.where(np.tri(p, dtype=bool), covariances, covariances.mT)
    if sample.counts.min() > p and not is_safe:  # otherwise singular by design
        covariances, singular = stabilise(covariances)
    return sample._replace(covariances=covariances), singular


def uneven_samples(sample: Moments) -> Array:
    """Return the replicates whose features' units differ widely."""
    variances = class_variances(sample).sum(axis=1)
    return np.flatnonzero(variances.max(axis=1) > UNEVEN**2 * variances.min(axis=1))


def _well_conditioned(sample: Moments, directions: Array) -> Array:
    """Return the same subspaces, in a basis that rounding cannot collapse.

    Where units differ widely, the largest feature can swamp every direction.
    """
    if directions.shape[-1] == 1 or not len(uneven := uneven_samples(sample)):
        return directions
    scales = unit_scales(sample)[uneven, :, None]
    columns = directions[uneven] / scales
    basis, triangle = np.linalg.qr(columns / (np.abs(columns).max(axis=1)[:, None] + 1e-300))
    collapsed = np.linalg.svd(triangle, compute_uv=False)[:, -1] < 1 / UNEVEN
    directions = directions.copy()
    directions[uneven[collapsed]] = (basis * scales)[collapsed]
    return directions


def fit_reduced(fit: Fit, sample: Moments, directions: Array | None) -> tuple[Rule, Array | None]:
    """Return the rule on Fᵀx, and F (R, p, r), which spans the directions.

    None is the full dimension.
    """
    if directions is None:
        return fit(written_out(sample)), None
    directions = _well_conditioned(sample, directions)
    return fit(project(sample, directions)), directions
