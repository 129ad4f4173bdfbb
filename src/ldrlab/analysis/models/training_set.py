"""Prepare a fold's training rows, once for all the models that are fitted to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.data.folds import groups_of
from ldrlab.core.columns import is_heavily_tied, normal_scores
from ldrlab.core.disclosure import blurred_quantiles, is_rare
from ldrlab.core.linalg import Array
from ldrlab.core.moments import row_moments
from ldrlab.core.parameters import redundant_features
from ldrlab.core.rows import balanced_weights, class_means
from ldrlab.estimators.blend_candidates import LEAST_VARIANCE_RATIO
from ldrlab.reduction.components import Components
from ldrlab.tables.preprocessing import (
    LEVELS,
    Imputer,
    MedianImputer,
    Normaliser,
    rounded_low_values,
    with_low_values,
)

# What is done to a row before the classifier sees it. It is fitted anew in each fold.

NO_COLUMNS = np.zeros(0, dtype=int)


class Preparation(NamedTuple):
    lows: Array  # for a value below a detection limit that is not given
    normaliser: Normaliser | None
    used_columns: Array  # those that go on to the classifier, in that order
    imputer: Imputer | MedianImputer | None = None  # of those. A formula has none
    gap_columns: Array = NO_COLUMNS  # among those, the ones whose gaps are features too

    def normalised(self, values: Array) -> Array:
        """Return all the columns, normalised, with NaN for what is missing."""
        completed = with_low_values(values, self.lows)
        return self.normaliser.apply(values, completed) if self.normaliser else completed

    def measured(self, values: Array) -> Array:
        """Return the used columns, normalised, with NaN for what is missing."""
        return self.normalised(values).take(self.used_columns, axis=1)

    def with_gap_features(self, imputed: Array, measured: Array) -> Array:
        if not len(self.gap_columns):
            return imputed
        return np.hstack([imputed, np.isnan(measured[:, self.gap_columns])])

    def of_new_rows(self, values: Array) -> Array:
        measured = self.measured(values)
        imputed = self.imputer.with_means(measured) if self.imputer else measured
        return self.with_gap_features(imputed, measured)

    @property
    def sources(self) -> Array:
        """Return the column that each of the classifier's inputs comes from."""
        return np.concatenate([self.used_columns, self.used_columns[self.gap_columns]])

    @property
    def needed_columns(self) -> Array:
        normalised = self.normaliser.columns if self.normaliser else NO_COLUMNS
        return np.union1d(self.used_columns, normalised)

    def of_needed_columns(self) -> Self:
        """Return the same preparation, for a table that has only the needed columns."""
        needed, normaliser = self.needed_columns, self.normaliser
        if normaliser:
            normaliser = normaliser._replace(columns=needed.searchsorted(normaliser.columns))
        used = needed.searchsorted(self.used_columns)
        return self._replace(lows=self.lows[needed], normaliser=normaliser, used_columns=used)


# Pick a few features that tell the classes apart, and that do not repeat one another.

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


class PreparationSettings(NamedTuple):
    """The user's flags that say how rows are prepared."""

    normalize: str | None = None
    panel: int | None = None  # how many features to pick, besides the covariates
    gap_features: bool = False


@dataclass(frozen=True)
class TrainingSet:
    preparation: Preparation
    values: Array  # as the classifiers take them
    labels: Array
    groups: Array | None
    panel: list[int] | None  # the places of the picked features, best first
    cohort: Cohort
    rows: Array  # of the cohort

    @cached_property
    def for_formula(self) -> Self:
        """Return the rows with their gaps, and without the terms that single out a few subjects."""
        preparation, cohort = self.preparation, self.cohort
        given, groups = cohort.values[self.rows], cohort.groups[self.rows]
        measured, owners = preparation.measured(given), cohort.owners[preparation.used_columns]
        are_rare = is_rare(given, groups)  # before a normalisation, which would hide that
        is_term = np.isin(owners, cohort.owners[~are_rare])
        gaps = preparation.gap_columns
        gaps = gaps[~is_rare(1.0 * np.isnan(measured[:, gaps]), groups)]
        # A column that is no term stays as a constant if its gaps are one, or if nothing else does.
        is_kept = is_term | np.isin(owners, owners[gaps])
        kept = np.flatnonzero(is_kept if is_kept.any() else owners == owners[0])
        preparation = preparation._replace(
            lows=np.where(are_rare, 0, preparation.lows),
            used_columns=preparation.used_columns[kept],
            imputer=None,
            gap_columns=kept.searchsorted(gaps),
        )
        terms = np.where(is_term, measured, 0)[:, kept]
        values = preparation.with_gap_features(terms, measured[:, kept])
        return replace(self, preparation=preparation, values=values)

    @cached_property
    def components(self) -> Components:
        return Components.fit(self.values)

    @cached_property
    def distinct_columns(self) -> Components:
        """Leave out what is constant or follows from the rest, as a category's last level does.

        A reduction would give such a column an enormous loading, which means nothing.
        """
        (rows, p), everything = self.values.shape, np.zeros(len(self.values), dtype=int)
        (covariances,) = row_moments(self.values, everything, np.ones(1)).covariances
        kept = np.setdiff1d(range(p), [*redundant_features(covariances, [""], rows <= p)])
        return Components.from_columns(self.values, kept if len(kept) else np.arange(p))


def unimputed_preparation(cohort: Cohort, rows: Array | slice, method: str | None) -> Preparation:
    """Learn the detection limits and the normalisation of all columns."""
    values, normaliser = cohort.values[rows], None
    if method and len(columns := cohort.columns_of(cohort.measurements)):
        normaliser = Normaliser.fit(method, values, columns, cohort.groups[rows])
    return Preparation(rounded_low_values(values), normaliser, np.arange(values.shape[1]))


def _imputed(
    measured: Array, labels: Array, owners: Array, groups: Array, is_needed: bool
) -> tuple[Imputer | None, Array]:
    if not (is_needed or np.isnan(measured).any()):
        return None, measured
    imputer = Imputer.fit(measured, owners, blurred_quantiles(measured, LEVELS, groups))
    return imputer, imputer.for_training(measured, labels)


def prepare(
    cohort: Cohort, rows: Array, recipe: PreparationSettings, with_imputer: bool = False
) -> TrainingSet:
    """Learn the preparation from these rows alone. It has an imputer if asked or needed."""
    preparation, labels = unimputed_preparation(cohort, rows, recipe.normalize), cohort.labels[rows]
    if cohort.fitting_order is not None:
        preparation = preparation._replace(used_columns=cohort.fitting_order)
    of_all_rows, groups, picked = preparation.measured(cohort.values), cohort.groups[rows], None
    measured = of_all_rows[rows]
    if recipe.panel:
        owners = cohort.owners[preparation.used_columns]
        fixed = [
            place
            for place in dict.fromkeys(owners.tolist())
            if cohort.names[place] in cohort.covariates
        ]
        _, imputed = _imputed(measured, labels, owners, groups, is_needed=False)
        are_rare = is_rare(cohort.values[np.ix_(rows, preparation.used_columns)], groups)
        picked = pick(imputed, labels, owners, recipe.panel, fixed, are_rare)
        is_kept = np.isin(owners, [*fixed, *picked])
        # The imputer is fitted again, so that a panel's model needs no other columns.
        preparation = preparation._replace(used_columns=preparation.used_columns[is_kept])
        measured = measured[:, is_kept]
    owners = cohort.owners[preparation.used_columns]
    is_needed = with_imputer or bool(np.isnan(of_all_rows).any())
    imputer, imputed = _imputed(measured, labels, owners, groups, is_needed)
    preparation = preparation._replace(imputer=imputer)
    if recipe.gap_features:
        firsts = np.sort(np.unique(owners, return_index=True)[1])
        has_gaps = np.isnan(measured[:, firsts]).any(axis=0)
        preparation = preparation._replace(gap_columns=firsts[has_gaps])
    values = preparation.with_gap_features(imputed, measured)
    return TrainingSet(
        preparation, values, labels, groups_of(cohort.groups, rows), picked, cohort, rows
    )
