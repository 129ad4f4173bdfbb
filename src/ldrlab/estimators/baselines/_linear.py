"""What the linear baselines share: their rule, and inner folds to tune one setting."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from ldrlab.core.class_weights import balanced_weights, class_means
from ldrlab.core.folds import cross_validated, least, stratified_folds
from ldrlab.core.linalg import Array, spreads
from ldrlab.core.rule import Rule
from ldrlab.estimators.base import InnerFoldClassifier
from ldrlab.estimators.calibration import PROBABILITY_FLOOR
from ldrlab.reduction.methods import is_number
from ldrlab.utils.errors import InputError

AUTO = "auto"  # the value of a setting that inner folds are to pick
LEAST_VARIANCE = 1e-6  # within the classes, of a score whose total variance is near 1


def check_setting(name: str, value: object, lowest: float, most: float = np.inf) -> None:
    if value != AUTO and not (is_number(value) and lowest <= value <= most):
        bounds = f"at least {lowest:g}" if np.isinf(most) else f"from {lowest:g} to {most:g}"
        raise InputError(f"{name} must be {AUTO!r}, or {bounds}, not {value!r}")


def linear_discriminants(
    standard: Array, labels: Array, weights: Array, axes: Array, counts: list[int]
) -> Array:
    """Fit Fisher's rule on the first r axes (p, k), for each r of `counts`: (counts, m, p + 1)."""
    scores = standard @ axes
    means = class_means(scores, labels)
    residuals = np.sqrt(weights / weights.sum())[:, None] * (scores - means[labels])
    within, rules = residuals.T @ residuals + LEAST_VARIANCE * np.eye(axes.shape[1]), []
    for r in counts:
        slopes = np.linalg.solve(within[:r, :r], means[:, :r].T).T
        intercepts = -np.vecdot(slopes, means[:, :r]) / 2
        rules.append(np.column_stack([slopes @ axes[:, :r].T, intercepts]))
    return np.array(rules)


class LinearScores:
    """A class's log posterior is its row of `coef_` times x, plus its intercept and a constant."""

    coef_: Array
    intercept_: Array

    def _scores(self, values: Array) -> Array:
        return -2 * (self.coef_ @ values.T + self.intercept_[:, None])

    def reduced_rule(self) -> tuple[Rule, Array]:
        """Return the same calls as a rule on Fᵀx, and F, so that a study can integrate its error.

        Fᵀx holds the later classes' leads z over the first. Then |z − eᵢ|² is |z|² − 2zᵢ + 1.
        """
        m = len(self.coef_)
        corners = np.eye(m)[:, 1:]
        maps = np.concatenate([np.tile(np.eye(m - 1), (m, 1, 1)), -corners[..., None]], axis=2)
        offsets = -2 * self.intercept_ - corners.sum(axis=1)
        rule = Rule(maps[None], offsets[None], np.zeros(1, dtype=bool))
        return rule, (self.coef_[1:] - self.coef_[0]).T


class TunedLinear(LinearScores, InnerFoldClassifier):
    """A linear rule from a path of them, which runs from simple to rich.

    Inner folds, which keep groups together, pick the one of best held-out log score or error.
    """

    FOLDS: ClassVar[int]
    PICKS_BY_ERROR: ClassVar[bool] = False
    standardize = True
    balanced = False  # whether the classes count alike in a fit, and not the rows

    def _settings(self) -> list[Any]:
        """Return the steps of the path: only one, if the user has fixed it."""
        raise NotImplementedError

    def _path(self, standard: Array, labels: Array, weights: Array, settings: list[Any]) -> Array:
        """Return log probabilities, less a constant, as slopes and intercept (steps, m, p + 1)."""
        raise NotImplementedError

    def _fitted_path(self, values: Array, labels: Array, settings: list[Any]) -> Array:
        weights = len(labels) * balanced_weights(labels) if self.balanced else np.ones(len(labels))
        centre = np.average(values, axis=0, weights=weights)
        spread = spreads(values) if self.standardize else 1
        path = self._path((values - centre) / spread, labels, weights, settings)
        path[..., :-1] /= spread
        path[..., -1] -= path[..., :-1] @ centre
        return path

    def _best_step(self, values: Array, labels: Array, groups: Array) -> int:
        weights = balanced_weights(labels)

        def losses_of(test: Array) -> Array:
            path = self._fitted_path(values[~test], labels[~test], self._settings())
            logs = path[..., :-1] @ values[test].T + path[..., -1:]
            if self.PICKS_BY_ERROR:
                return (logs.argmax(axis=1) != labels[test]) @ weights[test]
            logs -= np.logaddexp.reduce(logs, axis=1, keepdims=True)
            of_true_class = np.exp(logs[:, labels[test], np.arange(test.sum())])
            return -np.log(of_true_class + PROBABILITY_FLOOR) @ weights[test]

        folds = stratified_folds(labels, groups, self.FOLDS, self._rng())
        return int(least(cross_validated(losses_of, folds)))

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        with self._fitting_in_order(X, y, groups) as (values, labels, together):
            settings = self._settings()
            self.step_ = self._best_step(values, labels, together) if settings[1:] else 0
            (rule,) = self._fitted_path(values, labels, [settings[self.step_]])
            self.coef_, self.intercept_ = rule[:, :-1], rule[:, -1] + np.log(self.priors_)
        return self


class PenalizedLinear(TunedLinear):
    """One whose setting is a `penalty`, as a share of the least one that keeps no feature."""

    PENALTIES: ClassVar[list[float]]

    def __init__(
        self,
        penalty: float | str = AUTO,
        priors: ArrayLike | None = None,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(priors, random_state)
        self.penalty = penalty

    def _settings(self) -> list[Any]:
        return self.PENALTIES if self.penalty == AUTO else [self.penalty]


def check_penalty(penalty: object, **_: object) -> None:
    check_setting("penalty", penalty, 0.001, 1)
