"""Repeated stratified folds, and a classifier's predictions on them."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing as take  # public, despite its name

from ldrlab.core.folds import NEVER, by_first_row, stratified_folds
from ldrlab.core.linalg import Array
from ldrlab.errors import InputError
from ldrlab.io.parameters import check_class_sizes

MANY_ROWS, TRIES = 2000, 200


def repeated_folds(labels: Array, groups: Array, classes: Sequence[object]) -> Array:
    """(repeats, N): each row's fold. Few rows get more repeats, as their folds differ more."""
    names, m = [str(name) for name in classes], len(classes)
    check_class_sizes(np.bincount(labels), names, 3, "cross-validation")
    count = min(10 if len(labels) <= MANY_ROWS else 5, groups.max() + 1)
    repeats, rng = int(np.clip(round(600 / len(labels)), 2, 5)), np.random.default_rng(0)
    found: list[Array] = []
    for _ in range(TRIES):
        folds = stratified_folds(by_first_row(labels), by_first_row(groups), count, rng)
        left = np.min([np.bincount(labels[folds != f], minlength=m) for f in range(count)], axis=0)
        short = left * (np.bincount(labels, folds != NEVER) > 0) < 2
        if not short.any() and NEVER not in folds:
            found.append(folds)
        if len(found) == repeats:
            return np.array(found)
    spread = [len(np.unique(groups[labels == i])) for i in range(m)]
    i = int(np.argmin(spread))
    raise InputError(
        f"class {names[i]!r} has rows in only {spread[i]} of the groups (copies of a row are "
        "one group), so holding one out leaves too little of it to train on"
    )


def splits(folds: Array) -> Iterator[tuple[int, Array, Array]]:
    """Each repeat's number, with the training and test rows of each of its folds."""
    for repeat, own in enumerate(folds):
        for fold in np.unique(own):
            yield repeat, np.flatnonzero(own != fold), np.flatnonzero(own == fold)


def fitted(estimator: Any, X: Any, y: Array, groups: Array, rows: Array) -> Any:
    """A copy fitted to some rows. One with folds of its own is told of any groups."""
    last, prefix = estimator, ""
    while isinstance(last, Pipeline):
        prefix, last = f"{prefix}{last.steps[-1][0]}__", last.steps[-1][1]
    takes = "groups" in inspect.signature(last.fit).parameters or "Group" in repr(
        getattr(last, "cv", None)
    )
    has_groups = takes and groups.max() + 1 < len(groups)
    extra = {f"{prefix}groups": groups[rows]} if has_groups else {}
    return clone(estimator).fit(take(X, rows), y[rows], **extra)


def held_out(estimator: Any, X: Any, y: Array, groups: Array, folds: Array) -> Array:
    """(repeats, N): the number of the class that each row gets while it is held out."""
    classes, predicted = np.unique(y), np.empty(folds.shape, dtype=int)
    for repeat, train, test in splits(folds):
        answers = fitted(estimator, X, y, groups, train).predict(take(X, test))
        predicted[repeat, test] = np.searchsorted(classes, answers)
    return predicted
