"""Remove what is common to all the measurements of a row, such as the dilution of a sample."""

from typing import NamedTuple, Self

import numpy as np

from ldrlab.core.columns import medians
from ldrlab.core.disclosure import has_few_subjects
from ldrlab.core.linalg import Array

TOTAL, PQN, SNV = NORMALISATIONS = ("total", "pqn", "snv")
NORMALISATION_DESCRIPTIONS = {
    TOTAL: "divided by its total",
    PQN: "divided by the median of its ratios to the training rows' median profile",
    SNV: "standardized to a mean of 0 and a standard deviation of 1",
}


def _positive_or_nan(values: Array) -> Array:
    return np.where(values > 0, values, np.nan)


class Normaliser(NamedTuple):
    method: str
    columns: Array  # those that it reads and changes
    # The training rows' median of each, or 0 if few have one. For PQN, of its positive values.
    reference: Array

    @classmethod
    def fit(cls, method: str, values: Array, columns: Array, groups: Array) -> Self:
        measured = np.where(np.isfinite(values[:, columns]), values[:, columns], np.nan)
        measured = _positive_or_nan(measured) if method == PQN else measured
        return cls(
            method, columns, np.where(has_few_subjects(measured, groups), 0, medians(measured))
        )

    def centres_and_scales(self, values: Array) -> tuple[Array, Array]:
        """Return the centre and scale of each row.

        The scale is NaN if the row has nothing to take one from.

        A value below a detection limit says too little of the scale, and counts as missing here.
        """
        measured = values[:, self.columns]
        is_measured = np.isfinite(measured)
        measured, centres = np.where(is_measured, measured, 0), np.zeros(len(values))
        if self.method == SNV:
            counts = np.maximum(is_measured.sum(axis=1), 2)
            centres = measured.sum(axis=1) / counts
            squares = (is_measured * (measured - centres[:, None]) ** 2).sum(axis=1)
            scales = np.sqrt(squares / (counts - 1))
        elif self.method == PQN:
            scales = medians(_positive_or_nan(measured / _positive_or_nan(self.reference)).T)
        else:  # the columns that a row lacks are taken to have their usual share of the total
            usual = self.reference + np.finfo(float).tiny
            scales = measured.sum(axis=1) / _positive_or_nan(is_measured @ usual / usual.sum())
        return centres, _positive_or_nan(scales)

    def apply(self, values: Array, completed: Array) -> Array:
        """Normalise the rows.

        `completed` are the same rows, with numbers for what is below a detection limit.
        """
        centres, scales = self.centres_and_scales(values)
        normalised = completed.copy()
        normalised[:, self.columns] = (completed[:, self.columns] - centres[:, None]) / scales[
            :, None
        ]
        return normalised
