"""The one place where a column gets its role and its type.

They are decided from the table and the user's flags. A model saves them, and `add` writes them
into a population file.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.tables.column_names import (
    ROW_NAME_HEADERS,
    names_rows,
)
from ldrlab.tables.columns import Column
from ldrlab.tables.features import (
    IDENTIFIES,
    MOST_MISSING,
    Feature,
    MixedColumnError,
    feature_of,
)
from ldrlab.tables.labelled import Table
from ldrlab.tables.reading import Reading, TableOptions
from ldrlab.tables.subjects import (
    STEM,
    SubjectRule,
    find_subjects,
    holds_personal_details,
    is_called_an_identifier,
)
from ldrlab.utils.errors import InputError, flag, listed, suggestion

LABEL, FEATURE, COVARIATE, SUBJECT, SITE, ID, UNUSED = (
    *("label", "feature", "covariate", "subject", "site", "id", "unused"),
)
NUMBER, CATEGORY, TEXT = "number", "category", "text"
EXCLUDED, NOT_LISTED = "is named by --exclude", "is not named by --features"
MOSTLY_MISSING = f"is missing in over {MOST_MISSING:.0%} of the rows"


class ColumnSpec(NamedTuple):
    """A line of columns.csv."""

    column: str
    role: str
    type: str
    reason: str  # completes "The column …"


@dataclass(frozen=True)
class Schema:
    features: list[Feature]  # with the covariates, in the file's order
    columns: list[ColumnSpec] = field(default_factory=list)  # models before format 3 have none
    subjects: SubjectRule | None = None
    id_column: str | None = None  # it may give the subjects too, by its stem
    reading: Reading = field(default_factory=Reading)

    @cached_property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def with_role(self, role: str) -> list[str]:
        return [spec.column for spec in self.columns if spec.role == role]

    def notes(self) -> list[str]:
        """Say which columns are no features, and why."""
        by_reason = defaultdict[str, list[str]](list)
        for spec in self.columns:
            if spec.role in (ID, UNUSED):
                by_reason[spec.reason].append(spec.column)
        asked = [*by_reason.pop(EXCLUDED, []), *by_reason.pop(NOT_LISTED, [])]
        notes = [
            f"Left out: {'each of' if names[1:] else 'column'} {listed(names)} {reason}."
            for reason, names in by_reason.items()
        ]
        return [*notes, f"Left out, as asked: {listed(asked)}."] if asked else notes


def check_columns(table: Table, **names_by_flag: tuple[str | None, ...]) -> None:
    for name_of_flag, names in names_by_flag.items():
        for name in (name for name in names if name is not None and name not in table.columns):
            problem = "is the label" if name in table.header else "is no column"
            raise InputError(
                f"--{name_of_flag}: {name!r} {problem}; {suggestion(name, table.columns)}"
            )


def _type(column: Column) -> str:
    return CATEGORY if column.is_category else TEXT if column.stray else NUMBER


def _feature(
    column: Column, options: TableOptions, is_asked_for: bool, subjects: Array | None
) -> Feature | str:
    """Return the column's feature, or why it is none."""
    if not is_asked_for and is_called_an_identifier(column):
        return column.id_reason() or "looks like an ID"
    if not is_asked_for and ROW_NAME_HEADERS.fullmatch(column.name) and column.stray:
        return "holds row names"
    if not is_asked_for and holds_personal_details(column):
        return "names or identifies people"
    try:
        verdict = feature_of(column, is_asked_for, column.name in options.categories, subjects)
    except MixedColumnError as error:
        if subjects is None:  # `add` has no such flag
            raise
        advice = f"If it holds categories, give {flag('categories', column.name)}"
        raise InputError(f"{error}. {advice}") from None
    if isinstance(verdict, Feature) and not is_asked_for:
        missing = verdict.levels_in(column).count(None) if verdict.levels else column.missing_rows
        missing += sum(int((column.values == code).sum()) for code in verdict.missing_codes)
        if missing > MOST_MISSING * column.rows:
            return MOSTLY_MISSING
    return verdict


def _why_a_feature(feature: Feature, column: Column, options: TableOptions) -> str:
    if feature.name in options.covariates:
        return "is named by --covariates"
    if not feature.levels:
        return f"holds numbers, in {feature.unit}" if feature.unit else "holds numbers"
    if feature.name in options.categories:
        return "is named by --categories"
    source = "is declared to hold" if column.is_category else "holds text, in"
    source = "holds codes with leading zeros, in" if column.has_padded_codes else source
    return f"{source} {len(feature.levels)} categories"


def _id_column(columns: list[Column]) -> str | None:
    """Find a column that names each row, among those that are no features.

    The user's own names come first.
    """
    distinct = (
        column
        for column in columns
        if len(set(column.names) - {""}) == column.rows and (column.stray or column.is_whole)
    )
    best = min(
        distinct,
        key=lambda c: (bool(ROW_NAME_HEADERS.fullmatch(c.name)), not names_rows(c.name)),
        default=None,
    )
    return best.name if best else None


def readable_columns(table: Table, options: TableOptions) -> dict[str, Column]:
    """Return those in which subjects or faults may be looked for."""
    return {n: c for n, c in table.columns.items() if n not in (*options.exclude, options.site)}


def decide_schema(
    table: Table,
    options: TableOptions,
    can_be_split: Callable[[Array, Array], bool] = lambda labels, groups: True,
    pools_rare_levels: bool = True,
) -> Schema:
    """Give each column its role. Subjects that are found count only if they `can_be_split`.

    Rare levels are pooled for a model that is handed over, because they could identify someone.
    """
    check_columns(
        table,
        group=(options.group,),
        site=(options.site,),
        covariates=options.covariates,
        categories=options.categories,
        subgroups=options.subgroups,
    )
    unasked = set(table.unasked(options.features, options.exclude)) - {*options.covariates}
    predictors = {*options.covariates, *options.categories}
    asked = {*options.features, *predictors}
    readable = readable_columns(table, options)
    subjects = None if options.group is None else SubjectRule(options.group)
    if options.group is None and not options.independent:
        subjects = find_subjects({n: c for n, c in readable.items() if n not in predictors})
        # Subjects that no fold could hold out are left to the checks to warn of.
        if subjects and not can_be_split(table.labels, subjects.groups(readable[subjects.column])):
            subjects = None

    groups = np.arange(len(table.labels)) if pools_rare_levels else None
    if subjects and pools_rare_levels:
        groups = subjects.groups(table.columns[subjects.column])
    specs = {options.label: ColumnSpec(options.label, LABEL, CATEGORY, "is named by --label")}
    features = []
    for name, column in table.columns.items():
        role, kind = UNUSED, _type(column)
        if name == options.group:
            role, reason = SUBJECT, "is named by --group"
        elif name == options.site:
            role, reason = SITE, "is named by --site"
        elif subjects and name == subjects.column and name not in asked:
            role, reason = SUBJECT, f"gives the subjects: rows that {subjects.rows_that}"
        elif name in unasked:
            reason = EXCLUDED if name in options.exclude else NOT_LISTED
        elif isinstance(feature := _feature(column, options, name in asked, groups), str):
            if name in predictors:
                raise InputError(f"column {name!r} {feature}, so it can't be in the model")
            role, reason = ID if feature == IDENTIFIES else UNUSED, feature
        else:
            features.append(feature)
            role = COVARIATE if name in options.covariates else FEATURE
            kind = CATEGORY if feature.levels else NUMBER
            reason = _why_a_feature(feature, column, options)
        specs[name] = ColumnSpec(name, role, kind, reason)

    others = [column for name, column in readable.items() if specs[name].role in (ID, UNUSED)]
    id_column = subjects.column if subjects and subjects.kind == STEM else _id_column(others)
    if id_column and specs[id_column].role == UNUSED:
        specs[id_column] = specs[id_column]._replace(role=ID)
    reading = replace(options.reading, labels=None)
    schema = Schema(features, [specs[name] for name in table.header], subjects, id_column, reading)
    if not schema.with_role(FEATURE):
        raise InputError(f"has no usable feature. {' '.join(schema.notes())}".strip())
    return schema
