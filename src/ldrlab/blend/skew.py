"""Straighten skewed or heavy-tailed features, which a normal model would fit badly."""

from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array

WIDTHS = np.array([0.15, 0.5, 1.5])  # in standard deviations
MOST_ROWS = 2000
# In log likelihood. Some feature must gain EVIDENCE + ln p, which normal classes seldom do.
EVIDENCE = 5


class Straightening(NamedTuple):
    """x ↦ asinh((x − centre) / width): linear near the centre, and like a logarithm far off."""

    columns: Array
    centres: Array
    widths: Array

    def extend(self, values: Array) -> Array:
        """The features, followed by the straightened ones."""
        if not len(self.columns):
            return values
        straight = np.arcsinh((values[..., self.columns] - self.centres) / self.widths)
        return np.concatenate([values, straight], axis=-1)

    def replacing(self, p: int) -> Array:
        """The place of each feature among the extended ones, in its straightened form if any."""
        places = np.arange(p)
        places[self.columns] = p + np.arange(len(self.columns))
        return places


NONE = Straightening(np.zeros(0, dtype=int), np.zeros(0), np.zeros(0))


def _log_likelihood(values: Array, members: Array) -> Array:
    """Of each feature, if it is normal within each class. `members` (m, N) marks the classes."""
    values = values - values.mean(axis=-2, keepdims=True)
    counts = members.sum(axis=1)
    means, squares = (members @ x / counts[:, None] for x in (values, values**2))
    total = counts @ squares / counts.sum()
    return -counts @ np.log(squares - means**2 + 0.01 * total[..., None, :]) / 2


def fit_straightening(values: Array, labels: Array) -> Straightening:
    """For each feature, the likeliest of nine such maps, centred at an end or at the median."""
    step = 1 + len(values) // MOST_ROWS
    values, labels = values[::step], labels[::step]
    anchors = np.sort(values, axis=0)[[0, len(values) // 2, -1]]
    between = ((values > anchors[0]) & (values < anchors[2])).any(axis=0)  # or a map does nothing
    columns = np.flatnonzero(between & (anchors[2] - anchors[0] > 1e-60))
    values, members = values[:, columns], 1.0 * (np.unique(labels)[:, None] == labels)
    centres, widths = anchors[:, columns], WIDTHS[:, None] * values.std(axis=0)
    gains = []
    for centre in centres:
        scaled = (values - centre) / widths[:, None]
        slopes = np.log1p(scaled**2).sum(axis=1) / 2 + len(values) * np.log(widths)
        gains.append(_log_likelihood(np.arcsinh(scaled), members) - slopes)
    gain = np.vstack(gains) - _log_likelihood(values, members)
    if not len(columns) or gain.max() < EVIDENCE + np.log(len(columns)):
        return NONE
    chosen = np.flatnonzero(gain.max(axis=0) > 0)
    anchor, width = np.divmod(gain[:, chosen].argmax(axis=0), len(WIDTHS))
    return Straightening(columns[chosen], centres[anchor, chosen], widths[width, chosen])
