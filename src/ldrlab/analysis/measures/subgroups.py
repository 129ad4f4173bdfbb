"""The measures within each value of a column, such as each sex or site."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ldrlab.analysis.measures.intervals import Interval, complement
from ldrlab.analysis.measures.predictions import Predictions
from ldrlab.core.linalg import Array


class Subgroup(NamedTuple):
    column: str
    value: str
    rows: int
    measures: dict[str, Interval]  # only those that its classes allow


def _measures(predictions: Predictions, positive: int | None) -> dict[str, Interval]:
    measures: dict[str, Interval] = {}
    if len(predictions.present) > 1:
        measures |= {"balanced_error": predictions.error, "auc": predictions.auc}
    rates = {} if positive is None else {"sensitivity": positive, "specificity": 1 - positive}
    errors = predictions.class_errors
    return measures | {name: complement(errors[i]) for name, i in rates.items() if i in errors}


def subgroups(
    predictions: Predictions, columns: Mapping[str, Array], positive: int | None
) -> list[Subgroup]:
    return [
        Subgroup(column, value, len(rows), _measures(predictions.of_rows(rows), positive))
        for column, values in columns.items()
        for value in np.unique(values).tolist()
        for rows in [np.flatnonzero(values == value)]
    ]
