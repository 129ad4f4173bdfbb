"""Score a fitted model on another table, and say how that table differs from its training rows."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from ldrlab import limits
from ldrlab.analysis.checks import Outcome, second_cohort
from ldrlab.analysis.data.cohort import Cohort, find_copies, read_groups
from ldrlab.analysis.data.dataset import Dataset, subject_names
from ldrlab.analysis.data.new_rows import NewRows, checked_rows, read_as_trained
from ldrlab.analysis.data.positive_class import positive_class
from ldrlab.analysis.data.rows import Rows
from ldrlab.analysis.data.schema import check_columns
from ldrlab.analysis.data.subjects import SubjectRule
from ldrlab.analysis.measures.predictions import Predictions
from ldrlab.analysis.measures.shifts import shift_table, suspects
from ldrlab.analysis.model.classifier import Model, load_model
from ldrlab.analysis.model.saved import NO_GUARDS, SavedModel
from ldrlab.analysis.model.threshold import decide
from ldrlab.analysis.options import (
    FilePath,
    Names,
    Options,
    as_name,
    as_names,
    as_reading,
    as_source,
    source_name,
)
from ldrlab.analysis.report.findings import ValidationFindings, measures_of
from ldrlab.analysis.results import Validation, warn_of
from ldrlab.core.duplicates import joined
from ldrlab.core.linalg import Array
from ldrlab.errors import InputError, listed, suggestion
from ldrlab.tables.features import Feature
from ldrlab.tables.formats import Source
from ldrlab.tables.labelled import Table, open_labelled, read_table
from ldrlab.tables.reading import Reading, naming


def _labels(table: Table, classes: list[str], label: str) -> Array:
    """In the model's numbering."""
    known = Feature(label, tuple(classes))
    levels = {name: known.level(name) for name in table.classes}
    if unknown := [name for name, level in levels.items() if level is None]:
        raise InputError(
            f"column {label!r} has the class {listed(unknown)}, which the model does not know; it "
            f"has {listed(known.levels, limits.CLASSES)}. Rename it, or leave it out with --classes"
        )
    return np.array([known.levels.index(str(level)) for level in levels.values()])[table.labels]


def _subjects(
    model: SavedModel, table: Table, options: Options
) -> tuple[SubjectRule | None, list[str]]:
    """The rule that groups these rows, and a note on it."""
    schema = model.schema
    rule = schema.subjects
    if not rule and subject_names(schema, table.columns):  # each had one row in training
        rule = SubjectRule(str(schema.id_column))
    if options.group is not None or options.independent:
        rule = None if options.group is None else SubjectRule(options.group)
    if rule is None:
        return None, []
    if rule.column not in table.columns:
        return None, [
            f"The training rows were grouped by {rule.column!r}, which this table lacks. Its rows "
            "are taken as independent, so the intervals are too narrow if they are not; --group "
            "names another column."
        ]
    return rule, [f"Rows that {rule.rows_that} stay together."]


def _prevalence(model: SavedModel, options: Options, positive: int | None) -> float | None:
    """The user's, now or in training."""
    if options.prevalence and positive is None:
        raise InputError(f"--prevalence needs two classes, and the model has {len(model.classes)}")
    if options.prevalence or not (model.training and (stated := model.training.prevalence)):
        return options.prevalence
    return stated if positive == model.training.positive else 1 - stated


def _read(model: SavedModel, source: Source, options: Options) -> tuple[Dataset, NewRows]:
    features, names, training = model.schema.features, model.schema.names, model.training

    def read(reading: Reading) -> tuple[Table, NewRows]:
        raw = open_labelled(source, options.label, reading, limits.PREDICTED, options.group, names)
        table = read_table(raw, options.label, list(options.classes) or None, {}, keep_text=True)
        for name in (name for name in names if name not in table.columns):
            raise InputError(f"has no column {name!r}; {suggestion(name, table.columns)}")
        return table, checked_rows(features, table.columns, table.delimiter, reading.decimal)

    (table, rows), notes = read_as_trained(read, source, options.reading, model.schema)
    check_columns(table, group=(options.group,), subgroups=options.subgroups)
    labels, m = _labels(table, model.classes, options.label), len(model.classes)
    rule, subject_notes = _subjects(model, table, options)
    id_column = model.schema.id_column if model.schema.id_column in table.columns else None
    schema = replace(model.schema, subjects=rule, id_column=id_column)
    copies = find_copies(rows.values, labels, schema)
    groups = joined(read_groups(table, rule, options.group is not None), copies)
    priors = training.priors if training else np.full(m, 1 / m)
    cohort = Cohort(model.classes, priors, features, rows.values, labels, groups, copies)
    notes += [*table.notes, *subject_notes, *rows.notes(), *([] if training else [NO_GUARDS])]
    if absent := [name for name, n in zip(model.classes, cohort.counts, strict=True) if not n]:
        notes.append(
            f"No row is of class {listed(absent)}, so the measures are of the other classes."
        )
    positive = positive_class(
        model.classes, options.positive, training.positive if training else None
    )
    # Subjects are looked up by the rule of training, whatever groups them now.
    known_as = subject_names(model.schema, table.columns) or subject_names(schema, table.columns)
    described, prevalence = (
        Rows.of(source, table, schema, options),
        _prevalence(model, options, positive),
    )
    return Dataset(options, schema, cohort, described, known_as, positive, prevalence, notes), rows


def run_validation(model: SavedModel, source: Source, options: Options) -> ValidationFindings:
    with naming(source_name(source)):
        data, rows = _read(model, source, options)
        scores = model.log_probabilities(rows)[None]
    cohort, predicted = data.cohort, decide(np.exp(scores), model.threshold)
    held_out = Predictions(predicted, scores, cohort.labels, cohort.groups, cohort.priors)
    measures = measures_of(data, held_out)
    if not (training := model.training):
        why = "a model of format 1 knows nothing of its training rows"
        outcomes = [Outcome(kind, what, why) for kind, what in second_cohort.LOOKS_FOR.items()]
        return ValidationFindings(data, model, held_out, measures, outcomes, None, None)
    overlap = training.fingerprints.overlap(rows.values, cohort.copies, data.rows.ids)
    causes = suspects(rows, training, cohort.labels, held_out.wrong[0], cohort.classes)
    outcomes = [
        second_cohort.met_rows(data, overlap),
        *second_cohort.met_subjects(data, model),
        second_cohort.shortfall(
            model, data, {"balanced_error": held_out.error, **measures}, causes
        ),
        second_cohort.unlike_rows(rows, training),
    ]
    shifts = shift_table(rows, training)
    return ValidationFindings(data, model, held_out, measures, outcomes, shifts, overlap.seen)


def validate(
    model: Model | FilePath,
    table: pd.DataFrame | FilePath,
    label: Any,
    *,
    group: Any = None,
    independent: bool = False,
    classes: Names = None,
    positive: Any = None,
    no_header: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    transpose: bool = False,
    labels: FilePath | None = None,
    missing: Names = None,
    out: FilePath | None = None,
    prevalence: float | None = None,
    subgroups: Names = None,
) -> Validation:
    """Score a model of `compare`, or the path of its model.npz, on rows that it never saw.

    Each keyword is the flag of that name in `ldrlab validate`; see docs/predict.md.
    """
    if not isinstance(model, Model):
        if not isinstance(model, str | Path):
            raise InputError(
                f"model must be that of `compare`, or its path; got {type(model).__name__}"
            )
        model = load_model(model)
    options = Options(
        as_name(label),
        as_reading(
            labels,
            missing,
            no_header=no_header,
            sheet=sheet,
            encoding=encoding,
            decimal=decimal,
            transpose=transpose,
        ),
        group=None if group is None else as_name(group),
        independent=independent,
        classes=as_names(classes),
        positive=None if positive is None else as_name(positive),
        prevalence=prevalence,
        subgroups=as_names(subgroups),
    )
    findings = run_validation(Model.contents(model), as_source(table), options)
    validation = Validation(findings)
    if out:
        validation.write(out)
    warn_of(findings)
    return validation
