"""Fit the formula, with its penalty picked by the log loss of inner folds."""

import numpy as np
from scipy.optimize import minimize

from ldrlab.blend.weights import PROBABILITY_FLOOR
from ldrlab.core.class_weights import balanced_weights
from ldrlab.core.folds import stratified_folds
from ldrlab.core.linalg import Array, spreads
from ldrlab.core.principal_axes import principal_axes
from ldrlab.formula.model import FormulaRule, Logarithms

FOLDS = 5
# λ of λ‖β‖²/2, beside a log loss that is summed over the rows: scikit-learn's 1 / C.
PENALTIES = 10.0 ** np.arange(4, -2.1, -0.5)
PATIENCE = 2  # the search ends once so many penalties in a row have not improved the fit
# Of the gradient, in units that make the Hessian about the identity.
TUNING_TOLERANCE, FINAL_TOLERANCE = 1e-2, 1e-7
REFITS = 200  # of the bootstrap
CURVATURE = 0.1  # a typical p(1 − p). It only sets those units


def _log_probabilities(design: Array, coefficients: Array) -> Array:
    """(m, F, N), from coefficients (m, F, d) of F fits."""
    logits = (coefficients.reshape(-1, design.shape[1]) @ design.T).reshape(
        *coefficients.shape[:2], -1
    )
    logits -= logits.max(axis=0)
    return logits - np.log(np.exp(logits).sum(axis=0))


def _solve(
    design: Array, labels: Array, weights: Array, penalty: float, start: Array, tolerance: float
) -> Array:
    """One fit for each line of `weights` (F, N). The design's last column is the intercept's."""
    targets = np.eye(len(start))[:, None, labels] * weights
    ridge = np.append(np.full(design.shape[1] - 1, penalty), 0)
    units = (CURVATURE * (design**2).sum(axis=0) + ridge) ** -0.5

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
    """Classes count alike, and the used rows have a mean weight of 1."""
    weights = np.zeros(len(labels))
    weights[is_used] = is_used.sum() * balanced_weights(labels[is_used])
    return weights


def _best_penalty(design: Array, labels: Array, folds: Array) -> float:
    weights = np.array([_row_weights(labels, folds != fold) for fold in range(FOLDS)])
    held_out = np.flatnonzero(folds >= 0)
    coefficients, losses = np.zeros((labels.max() + 1, FOLDS, design.shape[1])), []
    for penalty in PENALTIES:
        coefficients = _solve(design, labels, weights, penalty, coefficients, TUNING_TOLERANCE)
        logs = _log_probabilities(design, coefficients)[labels[held_out], folds[held_out], held_out]
        losses.append(
            -balanced_weights(labels)[held_out] @ np.log(np.exp(logs) + PROBABILITY_FLOOR)
        )
        if len(losses) > np.argmin(losses) + PATIENCE:
            break
    return float(PENALTIES[np.argmin(losses)])


def fit_terms(
    terms: Array, labels: Array, penalty: float | None, folds: Array | None = None
) -> tuple[Array, Array, float]:
    """Coefficients (p, m) and intercepts for equal priors, and the penalty.

    Without a `penalty`, the `folds` pick one.
    """
    centre = terms.mean(axis=0)
    spread = spreads(terms)
    standard = (terms - centre) / spread
    # A ridge is the same in any orthogonal axes, and a wide table has few principal ones.
    axes = principal_axes(standard)
    design = np.column_stack([axes.scores, np.ones(len(labels))])
    if penalty is None:
        assert folds is not None
        penalty = _best_penalty(design, labels, folds)
    weights = len(labels) * balanced_weights(labels)[None]
    start = np.zeros((labels.max() + 1, 1, design.shape[1]))
    solution = _solve(design, labels, weights, penalty, start, FINAL_TOLERANCE)[:, 0]
    solution -= solution[0]
    coefficients = axes.directions(solution[:, :-1].T) / spread[:, None]
    return coefficients, solution[:, -1] - centre @ coefficients, penalty


def fit_formula(
    values: Array, labels: Array, groups: Array, priors: Array, rng: np.random.Generator
) -> tuple[FormulaRule, float]:
    """The rule, and its penalty."""
    logarithms = Logarithms.fit(values)
    terms, folds = logarithms.terms(values), stratified_folds(labels, groups, FOLDS, rng)
    coefficients, intercepts, penalty = fit_terms(terms, labels, None, folds)
    intercepts += np.log(priors / priors[0])
    rule = FormulaRule(*logarithms, coefficients, intercepts, terms.mean(axis=0), terms.std(axis=0))
    return rule, penalty


def bootstrap_coefficients(terms: Array, labels: Array, groups: Array, penalty: float) -> Array:
    """(REFITS, p, m): the coefficients in resamples of the groups, at the same penalty."""
    rng, count, refits = np.random.default_rng(0), groups.max() + 1, list[Array]()
    while len(refits) < REFITS:
        times = np.bincount(rng.integers(count, size=count), minlength=count)
        rows = np.arange(len(labels)).repeat(times[groups])
        if np.bincount(labels[rows], minlength=labels.max() + 1).all():
            refits.append(fit_terms(terms[rows], labels[rows], penalty)[0].astype(np.float32))
    return np.array(refits)
