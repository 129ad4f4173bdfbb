"""The one place where a column gets its role and its type.

They are decided from the table and the user's flags. A model saves them, and `add` writes them
into a population file.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.rows import by_first_row
from ldrlab.tables.column_names import (
    ID_NAME,
    ROW_NAME_HEADERS,
    is_date,
    names_batches,
    names_personal_details,
    names_rows,
    names_subjects,
    names_units,
    names_visits,
)
from ldrlab.tables.columns import Column
from ldrlab.tables.features import (
    IDENTIFIES,
    MOST_MISSING,
    NO_LEVEL,
    Feature,
    MixedColumnError,
    feature_of,
    level_numbers,
)
from ldrlab.tables.labelled import Table
from ldrlab.tables.reading import Reading, TableOptions
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, flag, listed, suggestion

# Find the column that says which rows are of one subject, by the table's form alone.
#
# How alike the rows are plays no part: rows of one occupation are alike too. The checks look at
# that, and only advise.

COLUMN, STEM, COUNTER = "column", "stem", "counter"
FEWEST_SUBJECTS = 6  # a column of fewer values could as well be a category
REGULAR = 0.7  # the share of subjects whose replicates or visits must be numbered as is usual
# A stem and a replicate, as in 309_1, S01-rep2 or m12a.
REPLICATE = re.compile(r"(.*[^\W_])[\W_]+([A-Za-z]*\d{1,2})\)?|(.*\d)[\W_]?([A-Za-z])")


def _stem_and_replicate(name: str) -> tuple[str, str]:
    if not (parts := REPLICATE.fullmatch(name)):
        return name, ""
    return parts[1] or parts[3], parts[2] or parts[4]


def numbered(names: list[str]) -> Array:
    """Return a number that rows with the same name share. A row with no name stands alone."""
    return by_first_row(
        np.array([f"\n{i}" if name.lower() in NO_LEVEL else name for i, name in enumerate(names)])
    )


def _round_starts(column: Column) -> Array:
    """Return the rows at which a counter starts again."""
    return np.diff(level_numbers(column), prepend=column.rows) <= 0


def counts_rounds(column: Column) -> bool:
    """Say whether it counts 1, 2, 3 and starts again."""
    numbers, starts = level_numbers(column), _round_starts(column)
    if column.missing_rows or not FEWEST_SUBJECTS <= starts.sum() <= len(starts) * REGULAR:
        return False
    steps = np.diff(numbers)[~starts[1:]]
    return bool(np.mean(numbers[starts] == 0) >= REGULAR and np.mean(steps == 1) >= REGULAR)


class SubjectRule(NamedTuple):
    """It is saved with the model, so that a later table's subjects are found in the same way."""

    column: str
    kind: str = COLUMN

    def names(self, column: Column) -> list[str]:
        """Return each row's subject. A counter names none."""
        if self.kind == STEM:
            return [_stem_and_replicate(name)[0] for name in column.names]
        return column.names if self.kind == COLUMN else []

    def groups(self, column: Column) -> Array:
        if self.kind == COUNTER:
            return _round_starts(column).cumsum() - 1
        return numbered(self.names(column))

    @property
    def rows_that(self) -> str:
        """Complete the words "Rows that …"."""
        return {
            COLUMN: f"share a value of {self.column!r}",
            STEM: f"share the stem of {self.column!r}",
            COUNTER: f"are in one round of the counter {self.column!r}",
        }[self.kind]


def are_many_and_small(groups: Array) -> bool:
    """Say whether they are as subjects are, and sites or categories are not: more groups than a
    group has rows.
    """
    count = groups.max() + 1
    return bool(count >= FEWEST_SUBJECTS and (count > limits.LEVELS or count**2 >= len(groups)))


def is_called_an_identifier(column: Column) -> bool:
    """Say whether its name says that it names subjects, and its values could."""
    name = column.name
    if not (names_subjects(name) or names_units(name) or ID_NAME.fullmatch(name)):
        return False
    distinct = {text for text in column.names if text.lower() not in NO_LEVEL}
    is_measured = not (column.stray or column.is_category) and np.nansum(column.values % 1) > 0
    if len(distinct) <= 2 or is_measured or names_batches(name):
        return False
    are_codes = all(any(map(str.isdigit, text)) for text in distinct)
    if names_subjects(name):
        return len(distinct) >= FEWEST_SUBJECTS or (are_codes and bool(column.stray))
    is_many = are_many_and_small(by_first_row(np.array(column.names))) and are_codes
    return is_many or len(distinct) > limits.LEVELS


def may_identify(name: str) -> bool:
    """Say whether a column of this name must keep its text for the schema to judge it."""
    return bool(
        names_subjects(name) or names_units(name) or ID_NAME.fullmatch(name) or names_visits(name)
    )


def holds_personal_details(column: Column) -> bool:
    """Say whether it is called a surname or the like, and has values enough for it."""
    is_text = bool(column.stray) and len(set(column.names)) >= FEWEST_SUBJECTS
    return is_text and names_personal_details(column.name)


def _has_replicates(column: Column) -> bool:
    """Say whether it is unique in each row, and made of a stem and a replicate's number."""
    names = column.names
    if not column.stray or len(set(names)) < len(names) or all(map(is_date, names)):
        return False
    stems, replicates = zip(*map(_stem_and_replicate, names), strict=True)
    count, times = len(set(stems)), Counter(replicates)
    return (
        FEWEST_SUBJECTS <= count < len(names)
        and len(times) < count
        and max(times.values()) >= REGULAR * count
        and times[""] <= len(names) / 2
    )


def _candidates(columns: Mapping[str, Column]) -> Iterator[SubjectRule]:
    """Yield the rules that might give the subjects, the likeliest first."""
    named = [
        (not names_subjects(name), groups.max(), name, groups)
        for name, column in columns.items()
        if is_called_an_identifier(column)
        and (groups := numbered(column.names)).max() + 1 < column.rows
    ]
    named.sort(key=lambda candidate: candidate[:3])
    counters = [c for name, c in columns.items() if names_visits(name) and counts_rounds(c)]
    for *_, name, groups in named:
        for counter in counters:
            # Where each centre numbers its patients from 1, an ID has the same visit twice.
            rounds = SubjectRule(counter.name, COUNTER).groups(counter)
            if len({*zip(rounds, groups, strict=True)}) == rounds.max() + 1 > groups.max() + 1:
                yield SubjectRule(counter.name, COUNTER)
        yield SubjectRule(name)
    yield from (SubjectRule(name, STEM) for name, c in columns.items() if _has_replicates(c))
    yield from (SubjectRule(counter.name, COUNTER) for counter in counters)


def find_subjects(columns: Mapping[str, Column]) -> SubjectRule | None:
    return next(_candidates(columns), None)


# They are decided once, from the training table and the user's flags, and saved in the model.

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
