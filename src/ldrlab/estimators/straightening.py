"""Straighten skewed or heavy-tailed features, which a normal model would fit badly."""

from typing import NamedTuple

import numpy as np

from ldrlab.core.disclosure import blurred_quantiles
from ldrlab.core.linalg import (
    Array,
    pieces,
)
from ldrlab.estimators.blend_candidates import FLOOR, TOTAL_SHARE

WIDTHS = np.array([0.15, 0.5, 1.5])  # in standard deviations
MOST_ROWS = 2000
# In log likelihood. Some feature must gain EVIDENCE + ln p, which normal classes seldom do.
EVIDENCE = 5
SUSPECTS = 256  # of a wide table's columns are tried for that first, which may spare the others
SINGLE_PRECISION_DOUBT = 1e-4  # in a row's log likelihood; far more than its rounding


def _arcsinh(values: Array) -> tuple[Array, Array]:
    """Return the inverse hyperbolic sine, and one over its slope.

    NumPy's own is several times as slow.
    """
    inverse_slopes = np.sqrt(1 + values * values)
    return np.copysign(np.log(np.abs(values) + inverse_slopes), values), inverse_slopes


class Straightening(NamedTuple):
    """x ↦ asinh((x − centre) / width): linear near the centre, and like a logarithm far off."""

    columns: Array
    centres: Array
    widths: Array

    def extend(self, values: Array) -> Array:
        """Return the features, followed by the straightened ones."""
        if not len(self.columns):
            return values
        straight, _ = _arcsinh((values.take(self.columns, -1) - self.centres) / self.widths)
        return np.concatenate([values, straight], axis=-1)

    def replacing(self, p: int) -> Array:
        """Return the place of each feature among the extended ones, in its straightened form if
        any.
        """
        places = np.arange(p)
        places[self.columns] = p + np.arange(len(self.columns))
        return places


NONE = Straightening(np.zeros(0, dtype=int), np.zeros(0), np.zeros(0))


def _log_likelihoods(values: Array, members: Array) -> Array:
    """Return each feature's log likelihood (..., F, p) in F samples, if it is normal in each class.

    `members` (F, m, N) marks the classes' rows in each sample.
    """
    counts, values = members.sum(axis=2, keepdims=True), values - values[..., :1, :]
    shares, shape = (
        (members / counts).reshape(-1, members.shape[2]),
        (*values.shape[:-2], *members.shape[:2], -1),
    )
    means, squares = ((shares @ x).reshape(shape) for x in (values, values * values))
    variances, weights = squares - means**2, counts.mT / counts.sum(axis=1, keepdims=True)
    total = weights @ (variances + (means - weights @ means) ** 2)
    return (
        -(counts.mT @ np.log(np.maximum(variances, 0) + TOTAL_SHARE * total + FLOOR))[..., 0, :] / 2
    )


def _gains(values: Array, anchors: Array, members: Array, precision: type) -> Array:
    """Return what each map adds to each feature's log likelihood, as (anchors × WIDTHS, F, p)."""
    gains = np.empty((len(anchors), len(WIDTHS), len(members), values.shape[1]))
    members = members.astype(precision)
    widths: Array = WIDTHS.astype(precision)[:, None, None]
    is_used = members.sum(axis=1)
    for columns in pieces(values.shape[1], len(WIDTHS) * len(values)):
        spreads = values[:, columns].std(axis=0)
        for i, anchor in enumerate(anchors[:, columns]):
            standard = ((values[:, columns] - anchor) / spreads).astype(precision)
            straight, inverse_slopes = _arcsinh(standard / widths)
            log_slopes = -is_used @ np.log(inverse_slopes * widths)
            gains[i, ..., columns] = _log_likelihoods(straight, members) + log_slopes
        gains[..., columns] -= _log_likelihoods(standard, members)
    return gains.reshape(-1, *gains.shape[2:])


def _most_skewed_or_long_tailed(values: Array) -> Array:
    """Return the columns that are furthest from normal, by their skewness and excess kurtosis."""
    centred = values - values.mean(axis=0)
    squares = centred * centred
    variances = squares.mean(axis=0)
    skewness = np.einsum("ij,ij->j", squares, centred) / len(values) / variances**1.5
    kurtosis = np.einsum("ij,ij->j", squares, squares) / len(values) / variances**2
    departures = skewness**2 + np.maximum(kurtosis - 3, 0) ** 2 / 4
    return values[:, np.argpartition(-departures, SUSPECTS)[:SUSPECTS]]


def fit_straightenings(
    values: Array, labels: Array, groups: Array, trains: Array
) -> list[Straightening]:
    """Give each feature the likeliest of nine maps, or none, in each of some samples of the rows.

    The maps are centred near an end or at the median, and use no label, so all samples share them.
    """
    step = 1 + len(values) // MOST_ROWS
    values, labels, groups, trains = (
        values[::step],
        labels[::step],
        groups[::step],
        trains[:, ::step],
    )
    least, greatest = values.min(axis=0), values.max(axis=0)
    between = ((values > least) & (values < greatest)).any(axis=0)  # or a map does nothing
    members = (np.unique(labels)[:, None] == labels) & trains[:, None]
    members = members[:, members.any(axis=2).all(axis=0)]
    if not len(columns := np.flatnonzero(between & (greatest - least > 1e-60))):
        return [NONE] * len(trains)
    values, least_gain = values[:, columns], EVIDENCE + np.log(len(columns))
    if len(columns) > 2 * SUSPECTS:
        suspects = _most_skewed_or_long_tailed(values)
        anchors = blurred_quantiles(suspects, [0, 0.5, 1], groups)
        if _gains(suspects, anchors, members, np.float32).max() < least_gain:
            return [NONE] * len(trains)
    anchors = blurred_quantiles(values, [0, 0.5, 1], groups)
    # Single precision is much quicker. Where it leaves the choice in doubt, double decides.
    gains = _gains(values, anchors, members, np.float32)
    second, best = np.sort(np.concatenate([gains, 0 * gains[:1]]), axis=0)[-2:]
    if len(
        close := np.flatnonzero((best - second < SINGLE_PRECISION_DOUBT * len(values)).any(axis=0))
    ):
        gains[..., close] = _gains(values[:, close], anchors[:, close], members, np.float64)
    spreads, found = values.std(axis=0), []
    for gain in gains.swapaxes(0, 1):
        chosen = np.flatnonzero((gain.max(axis=0) > 0) & (gain.max() >= least_gain))
        anchor, width = np.divmod(gain[:, chosen].argmax(axis=0), len(WIDTHS))
        found.append(
            Straightening(columns[chosen], anchors[anchor, chosen], WIDTHS[width] * spreads[chosen])
        )
    return found
