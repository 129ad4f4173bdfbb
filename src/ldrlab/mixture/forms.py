"""The forms in which the linear and kernel parts see the features, and their emphases."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.ranks import mid_ranks, ranks_among

STANDARDIZED, RANKED, SLOPES = FORMS = ("standardized", "ranked", "slopes")
MOST_DEVIATIONS = 8  # so that one wild value cannot decide
# A table is taken for a spectrum if it has this many columns, and neighbours this alike.
FEWEST_WAVELENGTHS, NEIGHBOURS_CORRELATION = 30, 0.9
# Features count alike, or in proportion to a power of their F statistic. The last is nearly sparse.
EMPHASES = {"none": 0, "mild": 1, "strong": 2}
LEAST_F = 0.1  # empirical


class _Scale:
    """Standardizes as the reference rows say, and keeps those rows standardized."""

    def __init__(self, reference: Array) -> None:
        self._centre = reference.mean(axis=0)
        centred = reference - self._centre
        spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(reference))
        self._spread = np.where((reference != reference[0]).any(axis=0), spread, np.inf)
        self.reference = self._scaled(centred)

    def _scaled(self, centred: Array) -> Array:
        centred /= self._spread
        return centred.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS, out=centred)

    def __call__(self, values: Array) -> Array:
        return self._scaled(values - self._centre)


class Forms:
    """Each form has mean 0 and variance 1 over the reference rows. No label is used.

    The ranked form is the standardized sum of a value's rank and its z-score. The slopes are the
    differences along a spectrum, in which a drifting baseline cancels.
    """

    def __init__(self, reference: Array) -> None:
        self.reference, self._standardized = reference, _Scale(reference)

    @cached_property
    def _sorted_columns(self) -> Array:
        return np.sort(np.ascontiguousarray(self.reference.T), axis=1)

    @cached_property
    def _rank_scale(self) -> _Scale:
        return _Scale(mid_ranks(self.reference))

    @cached_property
    def _sum_scale(self) -> _Scale:
        return _Scale(self._rank_scale.reference + self._standardized.reference)

    @cached_property
    def _slope_scale(self) -> _Scale:
        return _Scale(np.gradient(self.reference, axis=1))

    def of(self, form: str, values: Array) -> Array:
        if form == STANDARDIZED:
            return self._standardized(values)
        if form == SLOPES:
            return self._slope_scale(np.gradient(values, axis=1))
        ranks = ranks_among(self._sorted_columns, values)
        return self._sum_scale(self._rank_scale(ranks) + self._standardized(values))

    def of_reference(self, form: str) -> Array:
        if form == STANDARDIZED:
            return self._standardized.reference
        return (self._slope_scale if form == SLOPES else self._sum_scale).reference

    @property
    def is_spectrum(self) -> bool:
        standard = self._standardized.reference
        correlations = np.einsum("ij,ij->j", standard[:, 1:], standard[:, :-1]) / len(standard)
        return standard.shape[1] >= FEWEST_WAVELENGTHS and bool(
            np.median(correlations) > NEIGHBOURS_CORRELATION
        )


def emphases(f: Array) -> Iterator[Array]:
    """For each of EMPHASES, the features' shares of the variance."""
    for power in EMPHASES.values():
        weights = (f + LEAST_F) ** power
        yield weights / weights.sum()
