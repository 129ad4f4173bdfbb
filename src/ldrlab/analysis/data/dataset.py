"""A labelled table as an analysis has read it, whether to fit a model or to validate one."""

from collections.abc import Mapping
from dataclasses import dataclass

from ldrlab import limits
from ldrlab.analysis.data.cohort import Cohort, coding_notes, make_cohort
from ldrlab.analysis.data.long_form import check_not_long
from ldrlab.analysis.data.positive_class import positive_class
from ldrlab.analysis.data.rows import Rows
from ldrlab.analysis.data.schema import Schema, decide_schema
from ldrlab.analysis.options import Options
from ldrlab.errors import InputError
from ldrlab.preprocessing.normalisation import DESCRIPTIONS
from ldrlab.tables.column_names import names_subjects
from ldrlab.tables.columns import Column
from ldrlab.tables.formats import Source
from ldrlab.tables.labelled import open_labelled, read_table


@dataclass(frozen=True)
class Dataset:
    options: Options
    schema: Schema
    cohort: Cohort
    rows: Rows
    subject_names: list[str]  # each row's, if the table names its subjects
    positive: int | None
    stated_prevalence: float | None  # of the positive class
    notes: list[str]  # on what was done to the file

    @property
    def prevalence(self) -> float:
        """Of the positive class: the user's, or else the rows'."""
        share = self.cohort.counts[self.positive] / len(self.cohort.labels)
        return self.stated_prevalence or float(share)


def subject_names(schema: Schema, columns: Mapping[str, Column]) -> list[str]:
    """A column such as `patient` names subjects even where each has one row."""
    if schema.subjects and schema.subjects.column in columns:
        return schema.subjects.names(columns[schema.subjects.column])
    name = schema.id_column or ""
    is_of_subjects = name in columns and names_subjects(name) and name.lower() != "id"
    return columns[name].names if is_of_subjects else []


def _check_options(options: Options, cohort: Cohort) -> None:
    if options.sensitivity and len(cohort.classes) > 2:
        raise InputError(
            f"--sensitivity needs two classes, and there are {len(cohort.classes)}; "
            "--classes picks two"
        )
    if (options.panel or 0) > (markers := len(cohort.features) - len(cohort.covariates)):
        raise InputError(f"--panel {options.panel} is more than its {markers} features")


def _option_notes(options: Options, cohort: Cohort, positive: int | None) -> list[str]:
    notes = []
    if options.group is not None:
        groups = cohort.groups.max() + 1
        notes.append(f"Rows with the same {options.group!r} stay together: {groups:,} groups.")
    if options.normalize:
        notes.append(
            f"Normalised {len(cohort.measurements):,} measurements: each row is "
            f"{DESCRIPTIONS[options.normalize]}. The model needs all of them, even with a panel."
        )
    if positive is not None and options.positive is None:
        notes.append(f"The positive class is {cohort.classes[positive]!r}; --positive changes it.")
    return notes


def read_dataset(source: Source, options: Options) -> tuple[Dataset, dict[str, Column]]:
    """For `compare`. Also gives the columns that a check may read."""
    raw = open_labelled(source, options.label, options.reading, limits.COMPARED, options.group)
    table = read_table(raw, options.label, list(options.classes) or None, {}, keep_text=True)
    schema = decide_schema(table, options)
    if options.group is None and not options.independent:
        check_not_long(table, schema)
    cohort = make_cohort(table, schema, options)
    _check_options(options, cohort)
    positive = positive_class(cohort.classes, options.positive)
    is_stated = positive is not None and not isinstance(options.priors, str)
    notes = [*table.notes, *schema.notes(), *coding_notes(table, cohort)]
    columns = {name: c for name, c in table.columns.items() if name not in options.exclude}
    return Dataset(
        options,
        schema,
        cohort,
        Rows.of(source, table, schema, options),
        subject_names(schema, columns),
        positive,
        float(cohort.priors[positive]) if is_stated else None,
        [*notes, *_option_notes(options, cohort, positive)],
    ), columns
