"""Zeros that may stand for a missing value, as a blood pressure of 0 does."""

from collections.abc import Iterator

import numpy as np

from ldrlab.analysis.checks._context import Context, Suspicion
from ldrlab.core.columns import distinct_counts, quantiles
from ldrlab.tables.numbers import MOST_GRADES
from ldrlab.utils.errors import listed

KIND = "other"
LOOKS_FOR = "many zeros far below a column's other values"
FEWEST_ZEROS = 3
FAR = 2.2  # interquartile ranges below the median, which is three standard deviations


def check(context: Context) -> Iterator[Suspicion]:
    cohort = context.cohort
    columns = np.flatnonzero((cohort.values == 0).sum(axis=0) >= FEWEST_ZEROS)
    values = cohort.values[:, columns]
    others = np.where(np.isfinite(values) & (values != 0), values, np.nan)
    least, lower, median, upper = quantiles(others, [0, 0.25, 0.5, 0.75])
    is_far = (least > upper - lower) & (median > FAR * (upper - lower))
    suspects = columns[is_far & (distinct_counts(others) > MOST_GRADES)]
    if names := [cohort.names[place] for place in cohort.owners[suspects]]:
        yield Suspicion.plain(
            names,
            f"There are many zeros far below the other values of {listed(names)}. They are read "
            "as measurements. If they mean that nothing was measured, they blur the markers, and "
            "show the models who was not tested.",
            "Empty those cells, or give --missing 0 if no column has a true 0.",
        )
