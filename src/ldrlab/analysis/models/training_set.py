"""Prepare a fold's training rows, once for all the models that are fitted to them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.data.folds import groups_of
from ldrlab.analysis.models.panel import pick
from ldrlab.analysis.models.preparation import Preparation
from ldrlab.core.disclosure import blurred_quantiles, is_rare
from ldrlab.core.linalg import Array
from ldrlab.core.moments import row_moments
from ldrlab.core.parameters import redundant_features
from ldrlab.reduction.components import Components
from ldrlab.tables.imputation import LEVELS, Imputer, rounded_low_values
from ldrlab.tables.normalisation import Normaliser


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
