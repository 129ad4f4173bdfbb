"""What the estimators share: checking the data, and turning scores into answers."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ldrlab.core.duplicates import duplicate_groups, joined
from ldrlab.core.folds import by_first_row
from ldrlab.core.linalg import Array
from ldrlab.core.ordering import row_order
from ldrlab.core.parameters import (
    by_class,
    check_class_sizes,
    group_numbers,
    priors_or_shares,
    too_faint,
)
from ldrlab.core.rule import log_odds
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError

SCORED_NUMBERS = 2**21  # at a time


class Estimator(BaseEstimator):
    priors: ArrayLike | None

    @contextmanager
    def _fitting(self, X: ArrayLike, y: ArrayLike) -> Iterator[tuple[Array, Array]]:
        """Yield the values and class numbers. If the fit fails, the estimator stays as it was."""
        before = dict(vars(self))
        try:
            values, y = validate_data(self, X, y, ensure_min_samples=2, **self._accepted)
            check_classification_targets(y)
            self.classes_, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
            self.priors_ = priors_or_shares(by_class(self.priors, self.classes_), counts)
            check_class_sizes(counts, self._class_names(), 2, "a covariance")
            self._check_spreads(self._within_limit(values))
            yield values, labels
        except BaseException:
            self.__dict__ = before
            raise

    @property
    def _accepted(self) -> dict[str, Any]:
        allows_gaps = get_tags(self).input_tags.allow_nan
        return {"dtype": np.float64, "ensure_all_finite": "allow-nan" if allows_gaps else True}

    def _class_names(self) -> list[str]:
        return [str(name) for name in self.classes_]

    def _column(self, j: int) -> str:
        return repr(getattr(self, "feature_names_in_", range(self.n_features_in_))[j])

    def _within_limit(self, values: Array) -> Array:
        if max(np.fmax.reduce(values, None), -np.fmin.reduce(values, None)) > limits.MAGNITUDE:
            i, j = np.unravel_index(np.nanargmax(np.abs(values)), values.shape)
            raise InputError(
                f"column {self._column(int(j))} has an infinite or enormous value "
                f"({values[i, j]:g}) in row {i}; the limit is ±{limits.MAGNITUDE:g}"
            )
        return values

    def _check_spreads(self, values: Array) -> None:
        spreads = np.fmax.reduce(values) - np.fmin.reduce(values)
        for j in np.flatnonzero((spreads > 0) & (spreads < limits.LEAST_SPREAD)).tolist():
            raise InputError(f"column {self._column(j)} {too_faint(spreads[j])}")

    def _check_groups(self, labels: Array, groups: Array) -> None:
        """Refuse a class that is all in one group, since it can never be held out."""
        names = self._class_names()
        lone = [name for i, name in enumerate(names) if np.ptp(groups[labels == i]) == 0]
        if len(lone) == len(names):
            raise InputError(
                "groups puts each class in a single group, so no row can be held out. "
                "Give the subject or site of each row, or no groups"
            )
        for name in lone:
            warnings.warn(
                f"class {name!r} is all in one group, so none of it can be held out, and the fit "
                "is tuned on the other classes alone. Give finer groups, if there are any",
                stacklevel=5,
            )

    def _values(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return self._within_limit(validate_data(self, X, reset=False, **self._accepted))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class Probabilities:
    """A classifier's methods, given its scores."""

    classes_: Array

    def _values(self, X: Any) -> Array:
        raise NotImplementedError

    def _scores(self, values: Array) -> Array:
        """Return −2 × each class's log posterior, up to a constant, as (m, N)."""
        raise NotImplementedError

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """Return log probabilities, which keep their order where probabilities round to 0 or 1."""
        return self._log_probabilities(self._values(X))

    def _log_probabilities(self, values: Array) -> Array:
        pieces = 1 + values.size * len(self.classes_) // SCORED_NUMBERS
        scores = np.hstack([*map(self._scores, np.array_split(values, pieces))])
        return log_softmax(-scores.T / 2, axis=1)

    def decision_function(self, X: ArrayLike) -> Array:
        """Return the log odds of the second of two classes, or of each of more against the rest."""
        odds = log_odds(self.predict_log_proba(X))
        return odds[:, 1] if odds.shape[1] == 2 else odds

    def predict_proba(self, X: ArrayLike) -> Array:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: ArrayLike) -> Array:
        chosen = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[chosen]


class Classifier(ClassifierMixin, Estimator, Probabilities):
    pass


def fold_generator(random_state: int | None) -> np.random.Generator:
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


class InnerFoldClassifier(Classifier):
    """One that tunes itself in folds of its training rows, and so takes their groups."""

    __metadata_request__fit: ClassVar = {"groups": True}  # as scikit-learn's group splitters do

    def __init__(self, priors: ArrayLike | None = None, random_state: int | None = 0) -> None:
        self.priors = priors
        self.random_state = random_state

    @contextmanager
    def _fitting_in_order(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None
    ) -> Iterator[tuple[Array, Array, Array]]:
        """Yield the values, classes and groups, sorted by class and then by content.

        The inner folds are then the same for any order of the rows. Copies of a row are a group.
        """
        with self._fitting(X, y) as (values, labels):
            numbers = group_numbers(groups, len(labels))
            self._check_groups(labels, numbers)
            order = row_order(values, labels)
            order = order[np.argsort(labels[order], kind="stable")]
            values, labels = values[order], labels[order]
            copies = duplicate_groups(values, labels)
            yield values, labels, joined(by_first_row(numbers[order]), copies)

    def _rng(self) -> np.random.Generator:
        return fold_generator(self.random_state)
