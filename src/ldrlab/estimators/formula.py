"""The formula: ridge logistic regression, with skewed features logged."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize

from ldrlab.core.class_weights import balanced_weights
from ldrlab.core.columns import distinct_counts
from ldrlab.core.disclosure import one_digit_down
from ldrlab.core.folds import least, stratified_folds
from ldrlab.core.linalg import Array
from ldrlab.estimators.calibration import PROBABILITY_FLOOR, calibrating_offsets
from ldrlab.reduction.components import Components

LEAST_SKEWNESS = 1  # the usual rule of thumb for "highly skewed"
MOST_LEVELS = 5  # a column of so few values is a scale or a code, and is left as it is


def _means(values: Array) -> Array:
    """Return the mean of each column's numbers, or 0 if it has none."""
    return np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)


def _skewness(values: Array) -> Array:
    centred = values - _means(values)
    squares = centred * centred
    return _means(squares * centred) / (_means(squares) ** 1.5 + 1e-300)


class Logarithms(NamedTuple):
    """x ↦ ln(max(x + shift, floor)), for some of the columns."""

    log_columns: Array
    log_shifts: Array  # about the least positive training value, where there were zeros
    log_floors: Array  # half of that value, so that a new 0 still has a logarithm

    @classmethod
    def fit(cls, values: Array) -> Self:
        """Log each column with no negative value whose high skewness a logarithm reduces."""
        columns = np.flatnonzero(np.fmin.reduce(values) >= 0)
        columns = columns[_skewness(values[:, columns]) > LEAST_SKEWNESS]
        columns = columns[distinct_counts(values[:, columns]) > MOST_LEVELS]
        skewed = values[:, columns]
        least_positive = one_digit_down(np.min(skewed, axis=0, where=skewed > 0, initial=np.inf))
        shifts = np.where(np.fmin.reduce(skewed) == 0, least_positive, 0)
        is_reduced = np.abs(_skewness(np.log(skewed + shifts))) < _skewness(skewed)
        return cls(columns[is_reduced], shifts[is_reduced], least_positive[is_reduced] / 2)

    def terms(self, values: Array) -> Array:
        terms, shifted = values.copy(), values[:, self.log_columns] + self.log_shifts
        terms[:, self.log_columns] = np.log(np.maximum(shifted, self.log_floors))
        return terms


class FormulaRule(NamedTuple):
    """Each class's log odds against the first are terms @ coefficients + intercepts."""

    log_columns: Array  # these three are the Logarithms
    log_shifts: Array
    log_floors: Array
    coefficients: Array  # (p, m); the first column is 0
    intercepts: Array  # (m,), with the priors
    term_means: Array  # (p,), of the training rows that have a value
    term_spreads: Array  # (p,): their standard deviations

    @property
    def logarithms(self) -> Logarithms:
        return Logarithms(self.log_columns, self.log_shifts, self.log_floors)

    def terms(self, values: Array) -> Array:
        """Return the terms. That of a missing value is its mean, so it adds nothing."""
        return np.where(np.isnan(values), self.term_means, self.logarithms.terms(values))

    def scores(self, values: Array) -> Array:
        """Return −2 × each class's log posterior, up to a constant, as (m, N)."""
        return -2 * (self.terms(values) @ self.coefficients + self.intercepts).T

    def importances(self) -> Array:
        """Return how far a standard deviation of each term moves the log odds, as shares of 1."""
        centred = self.coefficients - self.coefficients.mean(axis=1, keepdims=True)
        sizes = np.abs(centred).mean(axis=1) * self.term_spreads
        return sizes / sizes.sum() if sizes.any() else sizes


FOLDS = 5
# λ of λ‖β‖²/2, beside a log loss that is summed over the rows: scikit-learn's 1 / C.
PENALTIES = 10.0 ** np.arange(4, -2.1, -0.5)
PATIENCE = 2  # the search ends once so many penalties in a row have not improved the fit
# Of the gradient, in units that make the Hessian about the identity.
TUNING_TOLERANCE, FINAL_TOLERANCE = 1e-2, 1e-6
LEAST_CURVATURE = 1e-3  # of a row, p(1 − p). It only sets those units
REFITS = 200  # of the bootstrap


def _log_probabilities(design: Array, coefficients: Array) -> Array:
    """Return log probabilities (m, F, N), from coefficients (m, F, d) of F fits."""
    logits = (coefficients.reshape(-1, design.shape[1]) @ design.T).reshape(
        *coefficients.shape[:2], -1
    )
    logits -= logits.max(axis=0)
    return logits - np.log(np.exp(logits).sum(axis=0))


def _solve(
    design: Array, labels: Array, weights: Array, penalty: float, start: Array, tolerance: float
) -> Array:
    """Make one fit for each line of `weights` (F, N).

    The design's last column is the intercept's. It may have hundreds of columns, for which the
    Hessians of `core.logistic` would cost more than these quasi-Newton steps.
    """
    targets = np.eye(len(start))[:, None, labels] * weights
    ridge = np.append(np.full(design.shape[1] - 1, penalty), 0)
    risks = np.exp(_log_probabilities(design, start))
    curvatures = (weights * risks * (1 - risks)).mean(axis=0) + LEAST_CURVATURE
    units = (curvatures @ design**2 + ridge) ** -0.5

    def loss_and_gradient(scaled: Array) -> tuple[float, Array]:
        coefficients = scaled.reshape(start.shape) * units
        logs = _log_probabilities(design, coefficients)
        residuals = (np.exp(logs) * weights - targets).reshape(-1, len(labels))
        gradient = (residuals @ design).reshape(start.shape) + ridge * coefficients
        loss = np.vdot(ridge * coefficients, coefficients) / 2 - np.vdot(targets, logs)
        return float(loss), (gradient * units).ravel()

    options = {"gtol": tolerance, "ftol": 0, "maxiter": 500}
    solution = minimize(
        loss_and_gradient, (start / units).ravel(), jac=True, method="L-BFGS-B", options=options
    )
    return solution.x.reshape(start.shape) * units


def _row_weights(labels: Array, is_used: Array) -> Array:
    """Weight the rows. Classes count alike, and the used rows have a mean weight of 1."""
    weights = np.zeros(len(labels))
    weights[is_used] = is_used.sum() * balanced_weights(labels[is_used])
    return weights


def _best_penalty(design: Array, labels: Array, folds: Array) -> tuple[float, Array, Array]:
    """Return the penalty of least held-out loss, its folds' mean fit, and calibrating offsets.

    Unlike `cross_validated`, it fits all folds in one solve, so that it can stop along the path.
    """
    weights = np.array([_row_weights(labels, folds != fold) for fold in range(FOLDS)])
    held_out = np.flatnonzero(folds >= 0)
    coefficients, losses = np.zeros((labels.max() + 1, FOLDS, design.shape[1])), []
    fits, scores = [], []
    for penalty in PENALTIES:
        coefficients = _solve(design, labels, weights, penalty, coefficients, TUNING_TOLERANCE)
        fits.append(coefficients.mean(axis=1, keepdims=True))
        scores.append(_log_probabilities(design, coefficients)[:, folds[held_out], held_out].T)
        logs = scores[-1][np.arange(len(held_out)), labels[held_out]]
        losses.append(
            -balanced_weights(labels)[held_out] @ np.log(np.exp(logs) + PROBABILITY_FLOOR)
        )
        if len(losses) > least(np.array(losses)) + PATIENCE:
            break
    best = int(least(np.array(losses)))
    offsets = calibrating_offsets(scores[best], labels[held_out], np.bincount(labels))
    return float(PENALTIES[best]), fits[best], offsets


def fit_terms(
    terms: Array, labels: Array, penalty: float | None, folds: Array | None = None
) -> tuple[Array, Array, float]:
    """Return coefficients (p, m) and intercepts for equal priors, and the penalty.

    Without a `penalty`, the `folds` pick one, and calibrate the intercepts.
    """
    # A ridge is the same in any orthogonal axes, and a wide table has few principal ones.
    centre, spread, axes = Components.fit(terms)
    design = np.column_stack([axes.scores, np.ones(len(labels))])
    start, offsets = np.zeros((labels.max() + 1, 1, design.shape[1])), np.zeros(labels.max() + 1)
    if penalty is None:
        assert folds is not None
        penalty, start, offsets = _best_penalty(design, labels, folds)
    weights = len(labels) * balanced_weights(labels)[None]
    solution = _solve(design, labels, weights, penalty, start, FINAL_TOLERANCE)[:, 0]
    solution[:, -1] += offsets
    solution -= solution[0]
    coefficients = axes.directions(solution[:, :-1].T) / spread[:, None]
    return coefficients, solution[:, -1] - centre @ coefficients, penalty


def fit_formula(
    values: Array, labels: Array, groups: Array, priors: Array, rng: np.random.Generator
) -> tuple[FormulaRule, float]:
    """Return the rule, and its penalty."""
    logarithms = Logarithms.fit(values)
    terms, folds = logarithms.terms(values), stratified_folds(labels, groups, FOLDS, rng)
    # Rounding must not part the mean of a constant from its value.
    means = np.nan_to_num(_means(terms).clip(np.fmin.reduce(terms), np.fmax.reduce(terms)))
    spreads, terms = np.sqrt(_means((terms - means) ** 2)), np.where(np.isnan(terms), means, terms)
    coefficients, intercepts, penalty = fit_terms(terms, labels, None, folds)
    intercepts += np.log(priors / priors[0])
    return FormulaRule(*logarithms, coefficients, intercepts, means, spreads), penalty


def bootstrap_coefficients(terms: Array, labels: Array, groups: Array, penalty: float) -> Array:
    """Return the coefficients (REFITS, p, m) in resamples of the groups, at the same penalty."""
    rng, count, refits = np.random.default_rng(0), groups.max() + 1, list[Array]()
    while len(refits) < REFITS:
        times = np.bincount(rng.integers(count, size=count), minlength=count)
        rows = np.arange(len(labels)).repeat(times[groups])
        if np.bincount(labels[rows], minlength=labels.max() + 1).all():
            refits.append(fit_terms(terms[rows], labels[rows], penalty)[0].astype(np.float32))
    return np.array(refits)
