"""An analyst's table, ready for the models: numbers, classes and groups."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ldrlab.analysis.options import EQUAL, SHARES, Options
from ldrlab.core.columns import distinct_counts, is_spectrum
from ldrlab.core.disclosure import FEWEST_COLUMNS, FEWEST_SUBJECTS, is_describable, is_rare
from ldrlab.core.duplicates import duplicate_groups, joined
from ldrlab.core.folds import by_first_row
from ldrlab.core.intervals import Units
from ldrlab.core.linalg import Array
from ldrlab.core.ordering import column_order, row_order
from ldrlab.core.parameters import by_class, checked_priors, group_numbers, too_faint
from ldrlab.tables.column_names import ROW_NAME_HEADERS
from ldrlab.tables.columns import censored_notes, check_numbers
from ldrlab.tables.features import (
    Feature,
    code_notes,
    levels_of,
    may_be_named,
    owners,
    pooled_category,
)
from ldrlab.tables.labelled import Table
from ldrlab.tables.normalisation import SNV
from ldrlab.tables.schema import COVARIATE, Schema
from ldrlab.tables.subjects import SubjectRule
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, counted, listed, prefixed

FEWEST_FINE_COLUMNS = 3  # with fewer, different subjects tie by chance


@dataclass(frozen=True, slots=True)
class Cohort:
    """It caches nothing, because one thread pickles it while another fits models to it."""

    classes: list[str]
    priors: Array
    features: list[Feature]
    values: Array  # (N, p), with NaN for what is missing, and perhaps BELOW_DETECTION
    labels: Array
    groups: Array  # rows that must stay together share a number
    copies: Array  # so do exact copies of a row, which are also in one group
    covariates: frozenset[str] = frozenset()
    # The numbers that a normalisation reads: no covariate, and none with only two values.
    measurements: frozenset[str] = frozenset()
    sites: Array | None = None  # each row's, by name
    fitting_order: Array | None = None  # in which the models get the columns; None for the file's
    names: list[str] = field(init=False)  # of the features
    owners: Array = field(init=False)  # for each column of `values`, the place of its feature

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", [feature.name for feature in self.features])
        object.__setattr__(self, "owners", owners(self.features))

    @property
    def counts(self) -> Array:
        return np.bincount(self.labels, minlength=len(self.classes))

    @property
    def units(self) -> Units:
        sites = None if self.sites is None else by_first_row(self.sites)
        return Units(self.labels, self.groups, sites=sites)

    @property
    def strata(self) -> Array | None:
        """Return the sites, if rows can be compared within them."""
        return None if self.units.are_sites_confounded else self.sites

    @property
    def subject_counts(self) -> Array:
        """Return how many independent groups have rows of each class."""
        pairs = np.unique(np.column_stack([self.labels, self.groups]), axis=0)
        return np.bincount(pairs[:, 0], minlength=len(self.classes))

    @property
    def copy_count(self) -> int:
        """Return how many rows repeat an earlier one."""
        return int(len(self.labels) - 1 - self.copies.max())

    @property
    def is_missing(self) -> Array:
        """Mark the missing values, as (N, features)."""
        return np.isnan(self.values[:, np.unique(self.owners, return_index=True)[1]])

    def columns_of(self, names: Collection[str]) -> Array:
        return np.flatnonzero(np.array([name in names for name in self.names])[self.owners])

    def is_describable_by_class(self, values: Array) -> Array:
        """Say of each class and column (m, p) whether its mean comes from enough subjects."""
        members = (self.labels == i for i in range(len(self.classes)))
        return np.array([is_describable(values[x], self.groups[x]) for x in members])

    def combines_enough(self, columns: Array) -> bool:
        """Say whether a score of these columns is far enough from any one value to be a dot."""
        varied = columns[~is_rare(self.values[:, columns], self.groups)]
        return len(np.unique(self.owners[varied])) >= FEWEST_COLUMNS

    def without(self, names: Collection[str]) -> Self:
        if not (dropped := set(names) & {*self.names}):
            return self
        kept = [feature for feature in self.features if feature.name not in dropped]
        values = np.delete(self.values, self.columns_of(dropped), axis=1)
        return replace(self, features=kept, values=values, fitting_order=None)

    def grouped(self, groups: Array) -> Self:
        """Return the cohort with these groups.

        Copies of a row stay together whatever the groups.
        """
        return replace(self, groups=joined(groups, self.copies))

    def of_rows(self, rows: Array) -> Self:
        groups, copies = by_first_row(self.groups[rows]), by_first_row(self.copies[rows])
        values, labels = self.values[rows], self.labels[rows]
        sites = None if self.sites is None else self.sites[rows]
        return replace(
            self, values=values, labels=labels, groups=groups, copies=copies, sites=sites
        )

    def content_order(self) -> tuple[Array, Array]:
        """Return orders of the rows and of the columns that no shuffle of the file changes.

        A category's indicators stay side by side, and a spectrum keeps the order of its columns.
        """
        by_name = np.argsort(np.array(self.names)[self.owners], kind="stable")
        columns = by_name[column_order(self.values[:, by_name])]
        rows = row_order(self.values, self.labels, columns)
        if is_spectrum(self.values):
            return rows, np.arange(len(columns))
        firsts = np.unique(self.owners[columns], return_index=True)[1]
        return rows, np.argsort(firsts[self.owners], kind="stable")

    def in_order(self, rows: Array, columns: Array) -> Self:
        return replace(self.of_rows(rows), fitting_order=columns)


def read_priors(given: Any, classes: list[str], counts: Array) -> Array:
    if isinstance(given, str) and given == EQUAL:
        return np.full(len(counts), 1 / len(counts))
    if isinstance(given, str) and given == SHARES:
        return counts / counts.sum()
    with prefixed("--priors is shares, equal, or a number for each class"):
        return checked_priors(by_class(given, classes), len(counts))


def read_sites(table: Table, name: str | None, groups: Array) -> Array | None:
    """Return each row's site. Those of too few subjects to be named are pooled."""
    if name is None:
        return None
    column = table.columns[name]
    sites = pooled_category(column, groups).levels_in(column)
    if missing := sites.count(None):
        raise InputError(
            f"column {name!r} is empty in {counted(missing, 'row')}; each needs a site"
        )
    if len(set(sites)) < 2:
        raise InputError(
            f"--site needs two sites of {FEWEST_SUBJECTS} subjects, and column {name!r} has fewer"
        )
    return np.array(sites)


def read_groups(table: Table, rule: SubjectRule | None, is_asked_for: bool) -> Array:
    if rule is None:
        return np.arange(len(table.labels))
    column = table.columns[rule.column]
    if not is_asked_for:
        return rule.groups(column)
    if missing := column.names.count(""):
        raise InputError(
            f"column {rule.column!r} is empty in {counted(missing, 'row')}; each needs a group"
        )
    return group_numbers(column.names, column.rows)


def find_copies(values: Array, labels: Array, schema: Schema) -> Array:
    """Number the copies.

    Rows with IDs of their own are copies only if they tie on several fine measurements.
    """
    has_ids = schema.subjects or (
        schema.id_column and not ROW_NAME_HEADERS.fullmatch(schema.id_column)
    )
    copies = duplicate_groups(values, labels)
    if has_ids and (distinct := copies.max() + 1) < len(labels):
        is_fine = distinct_counts(values) > distinct / 2
        return copies if is_fine.sum() >= FEWEST_FINE_COLUMNS else np.arange(len(labels))
    return copies


def check_not_negative(values: Array, names: list[str], method: str) -> None:
    """Refuse a negative value. `names` are those of the columns that the normalisation reads."""
    if method != SNV and len(negative := np.argwhere(np.isfinite(values) & (values < 0))):
        i, j = negative[0]
        raise InputError(
            f"column {names[j]!r} has the negative value {values[i, j]:g}, and --normalize "
            f"{method} needs amounts. Undo any logarithm, or name a code with --missing, or keep "
            "the column out of it with --covariates or --exclude"
        )


def _values(table: Table, features: list[Feature], options: Options) -> Array:
    numeric = [table.columns[feature.name] for feature in features if not feature.levels]
    check_numbers(numeric, table.delimiter, options.reading.decimal)
    widest = max(features, key=lambda feature: len(feature.levels))
    with prefixed(f"with categories coded ({widest.name!r} has {len(widest.levels):,})"):
        limits.COMPARED.check_values(len(table.labels), len(owners(features)))
    values = np.hstack([feature.coded(table.columns[feature.name]) for feature in features])
    spreads = np.nanmax(values, axis=0) - np.nanmin(values, axis=0)
    for j in np.flatnonzero((spreads > 0) & (spreads < limits.LEAST_SPREAD)):
        raise InputError(f"column {features[owners(features)[j]].name!r} {too_faint(spreads[j])}")
    return np.ascontiguousarray(values)


def _with_naming(feature: Feature, table: Table, groups: Array, options: Options) -> Feature:
    if not feature.levels:
        return feature
    column, is_category = table.columns[feature.name], feature.name in options.categories
    return feature._replace(may_be_named=may_be_named(feature, column, groups, is_category))


def make_cohort(table: Table, schema: Schema, options: Options) -> Cohort:
    labels, values = table.labels.astype(int), _values(table, schema.features, options)
    priors = read_priors(options.priors, table.classes, np.bincount(labels))
    covariates, places = frozenset(schema.with_role(COVARIATE)), owners(schema.features)
    graded = {schema.names[place] for place in places[distinct_counts(values) > 2]}
    copies = find_copies(values, labels, schema)
    groups = joined(read_groups(table, schema.subjects, options.group is not None), copies)
    features = [_with_naming(x, table, groups, options) for x in schema.features]
    cohort = Cohort(
        *(table.classes, priors, features, values, labels, groups, copies),
        covariates,
        frozenset(graded - covariates),
        read_sites(table, options.site, groups),
    )
    if options.normalize:
        columns = cohort.columns_of(cohort.measurements)
        if len(columns) < 2:
            raise InputError("--normalize needs at least two columns of measurements")
        names = [cohort.names[place] for place in places[columns]]
        check_not_negative(values[:, columns], names, options.normalize)
    return cohort


def coding_notes(table: Table, cohort: Cohort) -> list[str]:
    """Say what is done to the features that are used."""
    notes = censored_notes(table.columns[f.name] for f in cohort.features if not f.levels)
    notes += code_notes(cohort.features)
    if cohort.copy_count:
        notes.append(
            f"Kept {counted(cohort.copy_count, 'exact duplicate')} in the original's fold."
        )
    if categories := [feature.name for feature in cohort.features if feature.levels]:
        notes.append(f"Coded the categories of {listed(categories)} as indicators.")
    if pooled := [feature.name for feature in cohort.features if feature.is_pooled]:
        notes.append(
            f"Pooled the levels of fewer than {FEWEST_SUBJECTS} subjects as 'other', in "
            f"{listed(pooled)}."
        )
    unpooled = (x for x in cohort.features if x.levels and not x.is_pooled)
    if cut := [x.name for x in unpooled if len(x.levels) < len(levels_of(table.columns[x.name]))]:
        notes.append(
            f"Took the rarest levels of {listed(cut)} as missing, since even together they have "
            f"fewer than {FEWEST_SUBJECTS} subjects."
        )
    if with_units := [feature.name for feature in cohort.features if feature.unit]:
        notes.append(f"Read the numbers of {listed(with_units)} without their units.")
    for name in (name for name in with_units if table.columns[name].bare_rows):
        column = table.columns[name]
        notes.append(
            f"Column {name!r} has {counted(column.bare_rows, 'number')} with no unit, taken to be "
            f"in {column.units[0]} too."
        )
    if (gaps := cohort.is_missing.sum(axis=0)).any():
        names = [name for name, count in zip(cohort.names, gaps, strict=True) if count]
        notes.append(
            f"Imputed {counted(gaps.sum(), 'missing value')}, in {listed(names)}, "
            "from each fold's training rows."
        )
    return notes
