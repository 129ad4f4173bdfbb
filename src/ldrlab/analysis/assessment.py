"""How often any scikit-learn classifier will be wrong on new rows."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier
from sklearn.utils import _safe_indexing as take  # public, despite its name

from ldrlab.analysis.data.folds import default_repeats, groups_of, repeated_folds, splits
from ldrlab.analysis.metrics.predictions import confusion
from ldrlab.analysis.models.routing import fit_with_groups
from ldrlab.core.duplicates import duplicate_groups, joined
from ldrlab.core.intervals import Units, balanced_error
from ldrlab.core.linalg import Array
from ldrlab.core.ordering import row_order
from ldrlab.core.parameters import group_numbers
from ldrlab.utils.errors import InputError


@dataclass(frozen=True)
class Assessment:
    balanced_error: float  # the mean of the classes' error rates
    low: float  # its 95% interval, for new rows
    high: float
    error: float  # the share of all rows
    per_class: dict[Any, float]
    confusion: pd.DataFrame = field(repr=False, compare=False)  # true classes down; rows per repeat


def _as_numbers(X: Any, rows: int) -> Array | None:
    """Return the rows as numbers, by which to order them and to find their copies."""
    if hasattr(X, "toarray"):  # a sparse table is coarse, and its ties are chance
        return None
    table = pd.DataFrame(X if hasattr(X, "columns") else np.asarray(X).reshape(rows, -1))
    is_number = pd.api.types.is_numeric_dtype
    columns = [
        column.to_numpy(float, na_value=np.nan)
        if is_number(column)
        else column.astype(str).factorize(sort=True)[0]
        for _, column in table.items()
    ]
    return np.column_stack(columns).astype(float)


def assess(estimator: Any, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Assessment:
    """Return the balanced error that `estimator`, fitted to these rows, will have on new ones.

    Copies of it are refitted in repeated stratified folds. Rows of one group, such as a subject,
    stay together, and so do exact copies of a row.
    """
    if isinstance(estimator, type) or not (hasattr(estimator, "fit") and is_classifier(estimator)):
        raise InputError(f"estimator must be a scikit-learn classifier; got {estimator!r}")
    given, rows = np.asarray(y), X.shape[0] if hasattr(X, "shape") else len(X)
    if given.shape != (rows,):
        raise InputError(f"y must have one label for each of {rows} rows; got {given.shape}")
    if len(missing := np.flatnonzero(pd.isna(given))):
        raise InputError(f"y has a missing label at {missing[0]}")
    classes, labels = np.unique(given, return_inverse=True)
    if len(classes) < 2:
        raise InputError("there is one class; at least two are needed")
    numbers = _as_numbers(X, rows)
    copies = np.arange(rows) if numbers is None else duplicate_groups(numbers, labels)
    together = joined(group_numbers(groups, rows), copies)
    repeats = default_repeats(rows, math.prod(np.shape(X)[1:]))
    order = np.arange(rows) if numbers is None else row_order(numbers, labels)
    folds = repeated_folds(labels[order], together[order], classes.tolist(), repeats)
    predicted = np.empty_like(folds)
    for repeat, train, test in splits(folds, together[order]):
        model, train, test = clone(estimator), order[train], order[test]
        fit_with_groups(model, take(X, train), given[train], groups_of(together, train))
        predicted[repeat, test] = np.searchsorted(classes, model.predict(take(X, test)))
    wrong, units, names = predicted != labels, Units(labels, together), classes.tolist()
    return Assessment(
        *balanced_error(wrong, units),
        float(wrong.mean()),
        dict(zip(names, units.class_means(wrong.mean(axis=0)).tolist(), strict=True)),
        pd.DataFrame(confusion(predicted, labels, len(names)), names, names),
    )
