"""What is done to a row before the classifier sees it. It is fitted anew in each fold."""

from typing import NamedTuple, Self

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.tables.imputation import Imputer, MedianImputer, with_low_values
from ldrlab.tables.normalisation import Normaliser

NO_COLUMNS = np.zeros(0, dtype=int)


class Preparation(NamedTuple):
    lows: Array  # for a value below a detection limit that is not given
    normaliser: Normaliser | None
    used_columns: Array  # those that go on to the classifier, in that order
    imputer: Imputer | MedianImputer | None = None  # of those. A formula has none
    gap_columns: Array = NO_COLUMNS  # among those, the ones whose gaps are features too

    def normalised(self, values: Array) -> Array:
        """Return all the columns, normalised, with NaN for what is missing."""
        completed = with_low_values(values, self.lows)
        return self.normaliser.apply(values, completed) if self.normaliser else completed

    def measured(self, values: Array) -> Array:
        """Return the used columns, normalised, with NaN for what is missing."""
        return self.normalised(values).take(self.used_columns, axis=1)

    def with_gap_features(self, imputed: Array, measured: Array) -> Array:
        if not len(self.gap_columns):
            return imputed
        return np.hstack([imputed, np.isnan(measured[:, self.gap_columns])])

    def of_new_rows(self, values: Array) -> Array:
        measured = self.measured(values)
        imputed = self.imputer.with_means(measured) if self.imputer else measured
        return self.with_gap_features(imputed, measured)

    @property
    def sources(self) -> Array:
        """Return the column that each of the classifier's inputs comes from."""
        return np.concatenate([self.used_columns, self.used_columns[self.gap_columns]])

    @property
    def needed_columns(self) -> Array:
        normalised = self.normaliser.columns if self.normaliser else NO_COLUMNS
        return np.union1d(self.used_columns, normalised)

    def of_needed_columns(self) -> Self:
        """Return the same preparation, for a table that has only the needed columns."""
        needed, normaliser = self.needed_columns, self.normaliser
        if normaliser:
            normaliser = normaliser._replace(columns=needed.searchsorted(normaliser.columns))
        used = needed.searchsorted(self.used_columns)
        return self._replace(lows=self.lows[needed], normaliser=normaliser, used_columns=used)
