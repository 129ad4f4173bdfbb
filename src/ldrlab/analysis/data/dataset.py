"""Read a labelled table for an analysis: its cohort, its positive class, and its rows' names."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ldrlab.analysis.data.cohort import Cohort, coding_notes, make_cohort
from ldrlab.analysis.data.folds import can_be_split
from ldrlab.analysis.options import SHARES, Options
from ldrlab.core.linalg import Array
from ldrlab.reduction.methods import is_number
from ldrlab.tables.column_names import names_subjects, words
from ldrlab.tables.columns import Column
from ldrlab.tables.features import levels_of, may_be_named, pooled_category
from ldrlab.tables.formats import Source
from ldrlab.tables.labelled import Table, open_labelled, read_table
from ldrlab.tables.numbers import plain_number
from ldrlab.tables.preprocessing import NORMALISATION_DESCRIPTIONS
from ldrlab.tables.schema import Schema, decide_schema, readable_columns
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, flag, suggestion
from ldrlab.utils.storage import checksum

# Refuse a table that has a row for each sample and analyte, where a row for each sample is due.

# What tidyr, pandas and instruments call the two columns. Visits of a patient have the same form.
KEY_NAME = re.compile(
    r"(?i)(analyte|variable|feature|key|gene|probe|metabolite|protein|compound|(bio)?marker"
    r"|parameter|measure)([ _.]?(name|id))?"
)
VALUE_NAME = re.compile(r"(?i)values?")


def check_not_long(table: Table, schema: Schema) -> None:
    measured = [feature.name for feature in schema.features if not feature.levels]
    values = [name for name in measured if VALUE_NAME.fullmatch(name)] or measured
    if len(values) != 1:
        return
    others = [column for name, column in table.columns.items() if name != values[0]]
    for key in (column for column in others if column.stray):
        if not (KEY_NAME.fullmatch(key.name) or VALUE_NAME.fullmatch(values[0])):
            continue
        for sample in others:
            samples, keys = len(set(sample.names)), len(set(key.names))
            pairs = len({*zip(sample.names, key.names, strict=True)})
            has_one_class = len({*zip(sample.names, table.labels, strict=True)}) == samples
            if has_one_class and max(samples, keys) < pairs == key.rows > samples * keys / 2:
                raise InputError(
                    f"is in long form, with a row for each {sample.name!r} and {key.name!r}. "
                    f"Pivot it to a row for each {sample.name!r} and a column for each "
                    f"{key.name!r}. If the rows are meant as they stand, give "
                    f"{flag('group', sample.name)}"
                )


# Of two classes, find the event: the one that sensitivity and the risks are of.

NEGATIONS = ("no", "non", "not", "un", "without", "never")
NEGATIVE_WORDS = {
    *("control", "controls", "ctrl", "ctl", "ctr", "hc", "cn", "nc", "healthy", "normal", "benign"),
    *("negative", "neg", "none", "absent", "false", "free", "sham", "mock", "placebo", "vehicle"),
    *("survive", "survived", "survivor", "survivors", "survival", "alive", "living", "lived"),
    *("censored", "remission", "stable", "wt", "wildtype", "wild", "intact", "legitimate"),
}
EVENT_WORDS = {
    *("case", "cases", "patient", "patients", "event", "events", "positive", "pos", "yes", "true"),
    *("died", "die", "dead", "death", "deceased", "expired", "fatal", "relapse", "recurrence"),
    *("disease", "diseased", "ill", "sick", "affected", "infected", "abnormal", "present"),
    *("cancer", "carcinoma", "tumor", "tumour", "malignant", "failed", "failure", "fraud"),
}
NEGATIVE, NEUTRAL, EVENT = -1, 0, 1


def _meaning(name: str, other: str) -> int:
    """Say whether a name means the event or its absence. A negation turns the next word round."""
    squeezed, of_other = (re.sub(r"[\W_]", "", text).lower() for text in (name, other))
    parts, meanings, is_negated = words(name), [], False
    for negation in NEGATIONS:
        if squeezed == negation + of_other:  # as nonsurvivor is beside survivor
            parts = [negation, *words(other)]
    for word in parts:
        if word in NEGATIVE_WORDS:
            meanings.append(EVENT if is_negated else NEGATIVE)
        elif is_negated or word in EVENT_WORDS:
            meanings.append(NEGATIVE if is_negated else EVENT)
        is_negated = word in NEGATIONS
    return NEGATIVE if is_negated else min(meanings, default=NEUTRAL)


def likely_event(classes: list[str], codes: Mapping[str, str], counts: Array) -> int:
    """Go by the file's own 0 and 1, or else by the names, or else take the rarer class."""
    numbers = [plain_number(codes.get(name, name)) for name in classes]
    if sorted(numbers) == [0, 1]:
        return numbers.index(1)
    first, second = classes
    return int((_meaning(second, first), -counts[1]) >= (_meaning(first, second), -counts[0]))


def positive_class(
    classes: list[str],
    given: str | None,
    codes: Mapping[str, str],
    counts: Array,
    default: int | None = None,
) -> int | None:
    """Return the place of the class that the user named, or of the likely event; None of many."""
    if given is None:
        if len(classes) > 2:
            return None
        return likely_event(classes, codes, counts) if default is None else default
    if len(classes) > 2:
        raise InputError(
            f"--positive needs two classes, and there are {len(classes)}; --classes picks two"
        )
    if given not in classes:
        raise InputError(f"--positive: there is no class {given!r}; {suggestion(given, classes)}")
    return classes.index(given)


# Where a cohort's rows came from, what they are called, and the subgroups that they are in.

NOT_RECORDED = "(missing)"


def _subgroups(table: Table, name: str, groups: Array) -> Array:
    column = table.columns[name]
    if len(levels := levels_of(column)) > limits.LEVELS:
        raise InputError(
            f"--subgroups: column {name!r} has {len(levels):,} values, and the limit is "
            f"{limits.LEVELS}; cut it into ranges in a column of its own"
        )
    return np.array([x or NOT_RECORDED for x in pooled_category(column, groups).levels_in(column)])


def aliases(column: Column, groups: Array, options: Options) -> dict[str, str]:
    """Return what a report calls each level, if it may not name them: the commonest is no. 1."""
    feature = pooled_category(column, groups)
    if may_be_named(feature, column, groups, column.name in options.categories):
        return {}
    sizes = Counter(feature.levels_in(column))
    by_size = sorted(feature.levels, key=lambda level: -sizes[level])
    return {level: f"no. {place}" for place, level in enumerate(by_size, 1)}


def subject_names(schema: Schema, columns: Mapping[str, Column]) -> list[str]:
    """Return the subjects' names.

    A column such as `patient` names subjects even where each has one row.
    """
    if schema.subjects and schema.subjects.column in columns:
        return schema.subjects.names(columns[schema.subjects.column])
    name = schema.id_column or ""
    is_of_subjects = name in columns and names_subjects(name) and name.lower() != "id"
    return columns[name].names if is_of_subjects else []


class Rows(NamedTuple):
    source: str  # the file's name
    sha256: str | None
    numbers: Array  # as in a spreadsheet
    frame_index: pd.Index | None  # if they came in a data frame
    ids: list[str] | None
    subject_names: list[str]  # empty if the table names no subjects
    subgroups: dict[str, Array]  # by column, each row's value
    aliases: dict[str, dict[str, str]]  # of the sites and subgroups, by column
    left_out: int  # rows of the file with no label, or of other classes
    censored: int  # values of the features that are beyond a detection limit

    @classmethod
    def of(
        cls, source: Source, table: Table, schema: Schema, options: Options, groups: Array
    ) -> Self:
        columns, id_column = table.columns, schema.id_column
        if isinstance(source, pd.DataFrame):
            name, sha256 = "The data frame", None
            index = None if options.reading.transpose else source.index[table.row_numbers - 2]
        else:
            name, sha256, index = source.name, checksum(source), None
        return cls(
            name,
            sha256,
            table.row_numbers,
            index,
            columns[id_column].names if id_column in columns else None,
            subject_names(schema, columns),
            {name: _subgroups(table, name, groups) for name in options.subgroups},
            {
                x: aliases(columns[x], groups, options)
                for x in (options.site, *options.subgroups)
                if x
            },
            table.unlabelled_rows + sum(table.other_rows.values()),
            sum(columns[f.name].censored_rows for f in schema.features if not f.levels),
        )

    def in_order(self, rows: Array) -> Self:
        return self._replace(
            numbers=self.numbers[rows],
            frame_index=None if self.frame_index is None else self.frame_index[rows],
            ids=self.ids and [self.ids[i] for i in rows],
            subject_names=self.subject_names and [self.subject_names[i] for i in rows],
            subgroups={name: values[rows] for name, values in self.subgroups.items()},
        )

    def shown(self, column: str | None, level: str) -> str:
        """Return what a report calls a site or a subgroup."""
        return self.aliases[column or ""].get(level, level)

    @property
    def file_order(self) -> Array:
        """Return the order that puts the rows back as they stood in the file."""
        return np.argsort(self.numbers)


# A labelled table as an analysis has read it, whether to fit a model or to validate one.


@dataclass(frozen=True)
class Dataset:
    options: Options
    schema: Schema
    cohort: Cohort
    rows: Rows
    positive: int | None
    prevalence: float | None  # of the positive class, at which predictive values are given
    # Each class's share of the population that the rows are weighted to; None if all count alike.
    population: Array | None
    notes: list[str]  # on what was done to the file

    def in_order(self, rows: Array, columns: Array) -> Self:
        return replace(
            self, cohort=self.cohort.in_order(rows, columns), rows=self.rows.in_order(rows)
        )


def _check_options(options: Options, cohort: Cohort) -> None:
    if len(cohort.classes) > 2 and (options.sensitivity or is_number(options.threshold)):
        raise InputError(
            f"--{'sensitivity' if options.sensitivity else 'threshold P'} needs two classes, and "
            f"there are {len(cohort.classes)}; --classes picks two"
        )
    if (options.panel or 0) > (markers := len(cohort.features) - len(cohort.covariates)):
        raise InputError(f"--panel {options.panel} is more than its {markers} features")


def _option_notes(options: Options, cohort: Cohort, positive: int | None) -> list[str]:
    notes = []
    if options.group is not None:
        groups = cohort.groups.max() + 1
        notes.append(f"Rows with the same {options.group!r} stay together: {groups:,} groups.")
    if cohort.sites is not None:
        notes.append(
            f"Each value of {options.site!r} is held out whole: {len({*cohort.sites}):,} sites."
        )
    if options.normalize:
        notes.append(
            f"Normalised {len(cohort.measurements):,} measurements: each row is "
            f"{NORMALISATION_DESCRIPTIONS[options.normalize]}. The model needs all of them, even "
            "with a panel."
        )
    if positive is not None and options.positive is None:
        notes.append(f"The positive class is {cohort.classes[positive]!r}; --positive changes it.")
    return notes


def as_source(table: object) -> Source:
    if isinstance(table, pd.DataFrame):
        return table
    if not isinstance(table, str | PathLike):
        raise InputError(f"the table must be a data frame or a path, not {type(table).__name__}")
    return Path(table)


def source_name(source: Source) -> str:
    return "the data frame" if isinstance(source, pd.DataFrame) else str(source)


def read_dataset(source: Source, options: Options) -> tuple[Dataset, dict[str, Column]]:
    """Read a table for `compare`, and return it with the columns that a check may read."""
    raw = open_labelled(
        source,
        options.label,
        options.reading,
        limits.COMPARED,
        options.group,
        may_have=options.named_columns,
    )
    table = read_table(raw, options.label, list(options.classes) or None, {}, keep_text=True)
    schema = decide_schema(table, options, can_be_split)
    if options.group is None and not options.independent:
        check_not_long(table, schema)
    cohort = make_cohort(table, schema, options)
    _check_options(options, cohort)
    positive = positive_class(cohort.classes, options.positive, table.class_codes, cohort.counts)
    notes = [*table.notes, *schema.notes(), *coding_notes(table, cohort)]
    are_shares = isinstance(options.priors, str) and options.priors == SHARES
    return Dataset(
        options,
        schema,
        cohort,
        Rows.of(source, table, schema, options, cohort.groups),
        positive,
        None if positive is None else float(cohort.priors[positive]),
        None if are_shares else cohort.priors,
        [*notes, *_option_notes(options, cohort, positive)],
    ), readable_columns(table, options)
