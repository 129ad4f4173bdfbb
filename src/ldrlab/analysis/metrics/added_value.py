"""What the markers add to the covariates: a test of their coefficients, and the change in the AUC.

A test of the change in the AUC has almost no power (Pepe and others 2013), so it is only
estimated.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.analysis.metrics.rank_tests import SubjectMeans
from ldrlab.core.columns import distinct_counts, normal_scores, standardized
from ldrlab.core.intervals import Interval
from ldrlab.core.linalg import Array, principal_axes
from ldrlab.core.logistic import fit_logistic
from ldrlab.estimators.formula import Logarithms
from ldrlab.reduction.components import Components

LEVEL = 0.05  # the p-value up to which the markers are said to add
# DeLong's variance leaves out that both models were fitted to these rows, so it is multiplied by
# this, on top of the allowance for the folds. The factor is empirical.
NESTED_WIDENING = 1.5
DRAWS, DRAWS_OF_MANY_VALUES, MANY_VALUES = 9999, 1999, 100_000  # of classes without the markers
NUMBERS_AT_A_TIME = 2**22
ROWS_PER_PRODUCT = 10  # of the smallest class; the usual rule of events per variable
MOST_PRODUCTS, MOST_MULTIPLIED = 10, 30  # products, and the columns they are made of; for speed
RIDGE = 0.1  # on standardized covariates; it only keeps a perfect fit finite


def _difference(
    full: tuple[float, Array], alone: tuple[float, Array], predictions: Predictions, scale: int = 1
) -> Interval:
    """Return the difference of two measures. Each measure comes with its rows' influences."""
    units, value = predictions.units, full[0] - alone[0]
    margin = units.margin(NESTED_WIDENING * units.variance(full[1] - alone[1]))
    return Interval(scale * value, scale * max(value - margin, -1), scale * min(value + margin, 1))


class AddedValue(NamedTuple):
    """Each difference is the full model's measure minus that of the covariates alone."""

    covariates_alone: Predictions
    auc: Interval
    brier: Interval
    p_value: float

    @classmethod
    def of(cls, full: Predictions, alone: Predictions, p_value: float) -> Self:
        with_markers, without = (x.brier_and_influences(full.priors) for x in (full, alone))
        auc = _difference(full.auc_and_influences, alone.auc_and_influences, full)
        return cls(alone, auc, _difference(with_markers, without, full, full.brier_range), p_value)


def _higher_terms(standard: Array, is_graded: Array) -> Array:
    """Return the covariates' products in pairs, and each graded one's square times any."""
    first, second = np.triu_indices(standard.shape[1], 1)
    cubics = standard[:, is_graded, None] ** 2 * standard[:, None]
    return np.hstack([standard[:, first] * standard[:, second], cubics.reshape(len(standard), -1)])


def _unexplained(design: Array, columns: Array) -> Array:
    """Return the columns' residuals by least squares, at a length of 1 unless they are 0."""
    residuals = columns - design @ np.linalg.lstsq(design, columns)[0]
    lengths = np.linalg.norm(residuals, axis=0)
    return residuals / np.where(lengths > 1e-6, lengths, np.inf)


def _covariate_design(covariates: Array, markers: Array, units: SubjectMeans) -> Array:
    """Return an orthogonal design: an intercept, the sites, and the covariates with their squares.

    A marker that merely follows a curved or joint effect of the covariates would seem to add. So
    the design also has as many products as the rows support, and first those that the markers
    follow. No label plays a part in that choice.
    """
    terms = Logarithms.fit(covariates).terms(covariates)
    standard, is_graded = standardized(terms), distinct_counts(terms) > 2
    sites = np.eye(units.sites.max() + 1)[units.sites]
    columns = np.column_stack([standard, standard[:, is_graded] ** 2, sites])
    higher = _higher_terms(standard[:, :MOST_MULTIPLIED], is_graded[:MOST_MULTIPLIED])
    supported = np.clip(np.bincount(units.labels).min() // ROWS_PER_PRODUCT, 1, MOST_PRODUCTS)
    for _ in range(min(supported, higher.shape[1])):
        followed = np.abs(_unexplained(columns, higher).T @ _unexplained(columns, markers))
        columns = np.column_stack([columns, higher[:, followed.max(axis=1).argmax()]])
    scores = Components.fit(columns).axes.scores
    return np.column_stack([np.ones(len(scores)), scores])


def _fitted_chances(design: Array, is_member: Array) -> Array:
    """Return the probabilities of a logistic regression."""
    terms, ridge = np.stack([0 * design, design], axis=1), np.full(design.shape[1], RIDGE)
    ridge[0] = 0  # the intercept's
    return expit(design @ fit_logistic(terms, is_member.astype(int), np.ones(len(design)), ridge))


def _score_statistics(
    design: Array, markers: Array, units: SubjectMeans, i: int, draws: int
) -> Array:
    """Return two score statistics (2, 1 + draws) for class i, first of the rows and then of draws.

    One is the sum over all markers, with a ridge that grows with their number. The other is the
    best single marker's. A draw gives each subject a class by the covariates alone, or swaps a
    paired subject's residuals round.
    """
    chances, rng = _fitted_chances(design, units.labels == i), np.random.default_rng(0)
    weights, observed = chances * (1 - chances), (units.labels == i) - chances
    weighted = design.T * weights
    coefficients_of = np.linalg.pinv(weighted @ design)
    markers = markers - design @ (coefficients_of @ (weighted @ markers))
    lengths = np.sqrt(weights @ markers**2)
    markers = markers / np.where(lengths > 1e-6, lengths, np.inf)
    axes = principal_axes(np.sqrt(weights)[:, None] * markers)
    information = (axes.scores**2).sum(axis=0) + markers.shape[1] / len(markers)
    whitened = axes.project(markers) / np.sqrt(information)

    def statistics(residuals: Array) -> Array:
        # Dividing by their length allows for a draw's own number of cases.
        residuals = residuals / (np.linalg.norm(residuals, axis=1, keepdims=True) + 1e-300)
        return np.array(
            [((residuals @ whitened) ** 2).sum(axis=1), ((residuals @ markers) ** 2).max(axis=1)]
        )

    found, step = [statistics(observed[None])], max(1, NUMBERS_AT_A_TIME // max(markers.shape))
    for count in np.diff([*range(0, draws, step), draws]):
        uniforms = rng.random((count, units.subjects.max() + 1))[:, units.subjects]
        drawn = np.where(
            units.is_paired, np.sign(uniforms - 0.5) * observed, (uniforms < chances) - chances
        )
        found.append(statistics(drawn - drawn @ design @ coefficients_of @ weighted))
    return np.hstack(found)


def markers_p_value(
    covariates: Array, markers: Array, labels: Array, groups: Array, sites: Array | None = None
) -> float:
    """Test that no marker has a coefficient in a logistic regression beside the covariates.

    The score test's null distribution is simulated, so that it holds for few rows, sparse markers
    and more markers than rows. Of more than two classes, each is tested against the rest.
    """
    units = SubjectMeans.of(np.hstack([covariates, markers]), labels, groups, sites)
    covariates, markers = np.split(units.values, [covariates.shape[1]], axis=1)
    markers = normal_scores(markers)
    design = _covariate_design(covariates, markers, units)
    draws, p_values = DRAWS if markers.size <= MANY_VALUES else DRAWS_OF_MANY_VALUES, []
    for i in range(labels.max() + 1) if labels.max() > 1 else [1]:
        statistics = _score_statistics(design, markers, units, i, draws).round(12)
        best_places = rankdata(-statistics, "max", axis=1).min(axis=0)
        p_values.append(np.mean(best_places <= best_places[0]))
    return float(min(1, len(p_values) * min(p_values)))
