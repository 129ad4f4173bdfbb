"""A random forest.

A study gets scikit-learn's. `compare` gets a balanced one, in which each tree draws as many rows of
every class, because fully grown trees all but ignore a rare class however it is weighted.
"""

from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.class_weight import compute_sample_weight

from ldrlab.core.linalg import Array
from ldrlab.reduction.methods import check_type, is_number
from ldrlab.utils.errors import InputError

TITLE = "random forest"
UNDERSAMPLED = "undersampled"  # a value of `class_weight`
LEAST_DRAWN = 30  # rows a class, so that one tiny class does not starve the others


def check_parameters(trees: object, **_: object) -> None:
    check_type("trees", trees, 1, int)
    if not (is_number(trees) and trees >= 1):
        raise InputError(f"trees must be at least 1, not {trees!r}")


class QuickForest(ClassifierMixin, BaseEstimator):
    """scikit-learn's forest, for finite values and classes that are numbered from 0.

    On a small table scikit-learn spends most of its time checking each tree's labels. A regression
    tree of the class indicators is spared that, and its squared error is the Gini impurity. So it
    makes the same splits, except where two are equally good.
    """

    def __init__(
        self, class_weight: Any = None, random_state: int | None = None, trees: int = 100
    ) -> None:
        self.trees = trees
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: Array, y: Array) -> Self:
        values, indicators, rows = X.astype(np.float32), np.eye(y.max() + 1)[y], len(y)
        weights, draws = None, rows
        if self.class_weight == UNDERSAMPLED:
            weights, counts = compute_sample_weight("balanced", y), np.bincount(y)
            draws = min(rows, len(counts) * max(counts.min(), LEAST_DRAWN))
        elif self.class_weight:
            weights = compute_sample_weight(self.class_weight, y)
        # Seeding one generator again is quicker than making a new one.
        rng = np.random.RandomState(self.random_state)
        self.trees_ = []
        with config_context(skip_parameter_validation=True):
            for seed in rng.randint(np.iinfo(np.int32).max, size=self.trees):
                rng.seed(seed)
                if weights is None:
                    drawn = rng.randint(rows, size=draws)
                else:  # as `choice` does, without its checks
                    drawn = (weights.cumsum() / weights.sum()).searchsorted(
                        rng.random(draws), "right"
                    )
                rng.seed(seed)
                tree = DecisionTreeRegressor(max_features="sqrt", random_state=rng)
                times = np.bincount(drawn, minlength=rows).astype(float)
                self.trees_.append(tree.fit(values, indicators, times, check_input=False))
        return self

    def predict_proba(self, X: Array) -> Array:
        values = np.ascontiguousarray(X, dtype=np.float32)
        return np.mean([tree.predict(values, check_input=False) for tree in self.trees_], axis=0)

    def predict(self, X: Array) -> Array:
        return self.predict_proba(X).argmax(axis=1)


classifier = QuickForest()
for_a_table = QuickForest(UNDERSAMPLED)
