"""Folds for cross-validation."""

import numpy as np

from ldrlab.core.linalg import Array

NEVER = -1  # the fold of a row that is never held out


def by_first_row(values: Array) -> Array:
    """Number the distinct values as they come, so that nothing depends on how names sort."""
    _, first, numbers = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[numbers]


def stratified_folds(labels: Array, groups: Array, count: int, rng: np.random.Generator) -> Array:
    """Each row's fold. Classes and groups are numbered from 0, and a group stays together.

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
