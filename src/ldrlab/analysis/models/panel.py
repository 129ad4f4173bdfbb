"""Pick a few features that tell the classes apart and do not repeat one another."""

from collections.abc import Sequence

import numpy as np

from ldrlab.core.class_weights import balanced_weights, class_means
from ldrlab.core.columns import is_heavily_tied, normal_scores
from ldrlab.core.linalg import Array
from ldrlab.estimators.blend_candidates import LEAST_VARIANCE_RATIO

# Added to variances of 1. It keeps the noise that is left of a near copy from looking useful.
RIDGE = 0.05
SPREAD_WEIGHT = 0.5  # evidence from variances is more fragile than that from means
# A feature is adjusted for a picked one only if their correlation is this many standard errors.
# Adjusting for chance correlations would add noise at every step.
CLEAR_CORRELATION = 3


def pick(
    values: Array,
    labels: Array,
    owners: Array,
    count: int,
    fixed: Sequence[int] = (),
    is_last_resort: Array | bool = False,
) -> list[int]:
    """Return the places of `count` features, best first, by stepwise discriminant analysis.

    Each step takes the feature that adds most to the likelihood of normal classes, given those
    before it and the `fixed` ones: by its means (Wilks's lambda), and by its variances. In
    a column of mostly equal values, such as zeros, a variance only repeats the mean, and is 0 by
    chance in one class. So there the means alone count.
    """
    weights, scores = balanced_weights(labels), normal_scores(values)
    # What the picked features leave unexplained of each column: of all rows, and within classes.
    total, within = scores - weights @ scores, scores - class_means(scores, labels)[labels]

    spread_weights = SPREAD_WEIGHT * ~is_heavily_tied(values)

    def best_of_the_rest() -> int:
        variances = class_means(within**2, labels)
        pooled = variances.mean(axis=0) + RIDGE
        by_means = np.log((weights @ total**2 + RIDGE) / pooled)
        ratios = (variances + RIDGE) / pooled + LEAST_VARIANCE_RATIO
        by_spreads = np.log1p(LEAST_VARIANCE_RATIO) - np.log(ratios).mean(axis=0)
        gains = np.where(
            is_last_resort, np.finfo(float).min, by_means + spread_weights * by_spreads
        )
        return int(owners[np.where(np.isin(owners, taken), -np.inf, gains).argmax()])

    taken: list[int] = []
    for step in range(len(fixed) + count):
        taken.append(fixed[step] if step < len(fixed) else best_of_the_rest())
        for j in np.flatnonzero(owners == taken[-1]):
            covariances, variances = (weights * within[:, j]) @ within, weights @ within**2
            noise = variances * variances[j] * (weights @ weights)
            is_related = covariances**2 > CLEAR_CORRELATION**2 * noise
            for left in (total, within):
                column = left[:, j].copy()
                slopes = (weights * column) @ left / (weights @ column**2 + 1e-9)
                left -= np.outer(column, is_related * slopes)
    return taken[len(fixed) :]


def sizes_around(size: int, features: int) -> list[int]:
    """Return the other sizes of panel whose error the report shows: powers of two, and all
    features.
    """
    powers = (2**k for k in range(size.bit_length() + 2))
    return sorted({min(other, features) for other in (*powers, features)} - {size})
