"""The folds on which a classifier is judged: stratified and repeated, or one for each site."""

from collections.abc import Iterator, Sequence

import numpy as np

from ldrlab.core.folds import NEVER, by_first_row, stratified_folds
from ldrlab.core.linalg import Array
from ldrlab.core.parameters import check_class_sizes
from ldrlab.utils.errors import InputError

FOLDS, FOLDS_OF_MANY_ROWS, MANY_ROWS = 10, 5, 2000
MOST_SITE_FOLDS = 20  # more sites than this are held out a few at a time
# Few rows get more repeats, as their folds differ more: enough for about this many predictions.
PREDICTIONS, LEAST_REPEATS, MOST_REPEATS = 400, 2, 5
# A table of more values is slow to fit, and settles for fewer.
MANY_VALUES, PREDICTIONS_OF_MANY_VALUES = 30_000, 100
TRIES = 200  # at dealing folds that leave every class two rows to train on


def default_repeats(rows: int, p: int) -> int:
    """Set the repeats by the table's shape alone, so that a result never depends on the machine."""
    if rows * p > MANY_VALUES:
        return int(np.clip(round(PREDICTIONS_OF_MANY_VALUES / rows), 1, LEAST_REPEATS))
    return int(np.clip(round(PREDICTIONS / rows), LEAST_REPEATS, MOST_REPEATS))


def repeated_folds(labels: Array, groups: Array, classes: Sequence[object], repeats: int) -> Array:
    """Return each row's fold, as (repeats, N). More repeats leave the first ones as they are."""
    names, m, rows = [str(name) for name in classes], len(classes), len(labels)
    check_class_sizes(np.bincount(labels, minlength=m), names, 3, "cross-validation")
    count = min(FOLDS if rows <= MANY_ROWS else FOLDS_OF_MANY_ROWS, groups.max() + 1)
    rng, dealt = np.random.default_rng(0), list[Array]()
    for _ in range(TRIES * repeats):
        folds = stratified_folds(by_first_row(labels), by_first_row(groups), count, rng)
        fewest = min(np.bincount(labels[folds != f], minlength=m).min() for f in range(count))
        if fewest >= 2 and NEVER not in folds:
            dealt.append(folds)
        if len(dealt) == repeats:
            return np.array(dealt)
        if any(np.ptp(groups[labels == i]) == 0 for i in range(m)):
            break
    spread = [len(np.unique(groups[labels == i])) for i in range(m)]
    i = int(np.argmin(spread))
    raise InputError(
        f"class {names[i]!r} has rows in only {spread[i]} of the groups (copies of a row are "
        "one group), so holding one out leaves too little of it to train on"
    )


def site_folds(sites: Array) -> Array:
    """Return one repeat (1, N) in which each site is held out whole."""
    numbers = by_first_row(sites)
    by_size = np.argsort(np.argsort(-np.bincount(numbers), kind="stable"))
    return by_size[None, numbers] % MOST_SITE_FOLDS


def can_be_split(labels: Array, groups: Array) -> bool:
    try:
        repeated_folds(labels, groups, range(labels.max() + 1), 1)
    except InputError:
        return False
    return True


def splits(folds: Array, groups: Array) -> Iterator[tuple[int, Array, Array]]:
    """Yield each repeat's number, with the training and test rows of each of its folds.

    No group is trained on while it is tested, even one that has rows at several sites.
    """
    for repeat, of_rows in enumerate(folds):
        for fold in np.unique(of_rows):
            test = np.flatnonzero(of_rows == fold)
            yield repeat, np.flatnonzero(~np.isin(groups, groups[test])), test


def groups_of(groups: Array, rows: Array) -> Array | None:
    """Return the groups of some rows, or None if each of them stands alone."""
    return groups[rows] if len(np.unique(groups[rows])) < len(rows) else None
