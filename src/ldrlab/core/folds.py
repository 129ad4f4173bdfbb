"""Deal rows into folds, cross-validate candidates in them, and pick the best."""

from collections.abc import Callable

import numpy as np

from ldrlab.core.linalg import Array

NEVER = -1  # the fold of a row that is never held out
DECIMALS = 10  # of a loss; what lies beyond is rounding error, which must break no tie


def by_first_row(values: Array) -> Array:
    """Number the distinct values as they come, so that nothing depends on how names sort."""
    _, first, numbers = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[numbers]


def stratified_folds(labels: Array, groups: Array, count: int, rng: np.random.Generator) -> Array:
    """Return each row's fold. Classes and groups are numbered from 0, and a group stays together.

    Groups are dealt out in turn, class by class; a mixed group counts as of its rarest class.
    """
    rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    strata = np.full(groups.max() + 1, len(rarity))
    np.minimum.at(strata, groups, rarity[labels])
    order = np.lexsort((rng.random(len(strata)), strata))
    folds = (np.argsort(order) % count)[groups]
    for i in range(len(rarity)):
        if np.ptp(folds[labels == i]) == 0:  # holding it out would leave none to train on
            folds[groups == groups[labels == i][0]] = NEVER
    return folds


def folds_in_turn(rows: int, count: int) -> Array:
    """Return each row's fold, for simulated rows that come class by class in a random order.

    No random number is needed, so every sample of a study has the same folds.
    """
    return np.arange(rows) % count


def held_out_rows(folds: Array) -> list[Array]:
    """Mark the rows that each fold holds out."""
    return [folds == fold for fold in np.unique(folds[folds != NEVER])]


def cross_validated(losses_of: Callable[[Array], Array], folds: Array) -> Array:
    """Add up the candidates' losses over the folds. `losses_of` is told which rows to hold out."""
    return sum(map(losses_of, held_out_rows(folds)), np.zeros(1))


def least(*losses: Array, axis: int = 0) -> Array:
    """Return the place of the least loss. A tie goes to the next kind of loss, then to the first.

    Candidates are therefore listed from the simplest to the richest.
    """
    order = np.lexsort(np.round(losses[::-1], DECIMALS), axis=axis)
    return np.asarray(order.take(0, axis=axis))
