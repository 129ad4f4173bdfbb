"""Score a fitted model on another table, and say how that table differs from its training rows."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ldrlab.analysis.checks import FOUND, Outcome, of_results, second_cohort
from ldrlab.analysis.data.cohort import Cohort, find_copies, read_groups, read_sites
from ldrlab.analysis.data.dataset import Dataset, as_source, source_name
from ldrlab.analysis.data.new_rows import NewRows, checked_rows, read_as_trained
from ldrlab.analysis.data.positive_class import positive_class
from ldrlab.analysis.data.row_names import Rows, subject_names
from ldrlab.analysis.evaluation.findings import ValidationFindings
from ldrlab.analysis.evaluation.update import update_model
from ldrlab.analysis.metrics.calibration import headline_measures, risks_by_class
from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.analysis.metrics.shifts import shift_table, suspects
from ldrlab.analysis.metrics.verdicts import discrimination_verdict, risks_verdict
from ldrlab.analysis.models.classifier import Model, load_model
from ldrlab.analysis.models.private_rows import PrivateRows, training_fingerprints
from ldrlab.analysis.models.saved import NO_GUARDS, SavedModel
from ldrlab.analysis.options import FilePath, Options, with_keywords_of
from ldrlab.analysis.results import Validation, check_holds_no_model, warn_of
from ldrlab.core.duplicates import joined
from ldrlab.core.linalg import Array
from ldrlab.tables.features import Feature
from ldrlab.tables.formats import Source
from ldrlab.tables.labelled import Table, open_labelled, read_table
from ldrlab.tables.reading import VALIDATE, Reading, naming
from ldrlab.tables.schema import ID, SITE, SUBJECT, check_columns
from ldrlab.tables.subjects import SubjectRule
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, listed, suggestion


def _labels(table: Table, classes: list[str], label: str) -> Array:
    """Return the labels in the model's numbering."""
    known = Feature(label, tuple(classes))
    levels = dict(zip(table.classes, known.named_levels(table.classes), strict=True))
    if unknown := [name for name, level in levels.items() if level is None]:
        raise InputError(
            f"column {label!r} has the class {listed(unknown)}, which the model does not know; it "
            f"has {listed(known.levels, limits.CLASSES)}. Rename it, or leave it out with --classes"
        )
    return np.array([known.levels.index(str(level)) for level in levels.values()])[table.labels]


def _subjects(
    model: SavedModel, table: Table, options: Options
) -> tuple[SubjectRule | None, list[str]]:
    """Return the rule that groups these rows, and a note on it."""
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


def _sites(
    model: SavedModel, table: Table, options: Options, groups: Array
) -> tuple[Options, Array | None]:
    """Read the sites. By default they are in training's column, if this table has several there."""
    if options.site is None:
        for name in (name for name in model.schema.with_role(SITE) if name in table.columns):
            with suppress(InputError):  # it names one site, or not every row's
                return replace(options, site=name), read_sites(table, name, groups)
    return options, read_sites(table, options.site, groups)


def _prevalence(
    model: SavedModel, options: Options, positive: int | None, labels: Array
) -> float | None:
    """Return that of the predictive values: the user's, now or in training, or else the rows'."""
    if positive is None:
        if options.prevalence:
            raise InputError(
                f"--prevalence needs two classes, and the model has {len(model.classes)}"
            )
        return None
    if options.prevalence or not (model.training and (stated := model.training.prevalence)):
        return options.prevalence or float(np.mean(labels == positive))
    return stated if positive == model.training.positive else 1 - stated


def _read(model: SavedModel, source: Source, options: Options) -> tuple[Dataset, NewRows]:
    features, names, training = model.schema.features, model.schema.names, model.training

    def read(reading: Reading) -> tuple[Table, NewRows]:
        may_have = [
            *options.named_columns,
            *model.schema.with_role(SUBJECT),
            *model.schema.with_role(ID),
            *model.schema.with_role(SITE),
        ]
        raw = open_labelled(
            source, options.label, reading, limits.PREDICTED, options.group, names, may_have
        )
        table = read_table(raw, options.label, list(options.classes) or None, {}, keep_text=True)
        for name in (name for name in names if name not in table.columns):
            raise InputError(f"has no column {name!r}; {suggestion(name, table.columns)}")
        return table, checked_rows(features, table.columns, table.delimiter, reading.decimal)

    (table, rows), notes = read_as_trained(read, source, options.reading, model.schema)
    check_columns(
        table,
        group=(options.group,),
        site=(options.site,),
        subgroups=options.subgroups,
        categories=options.categories,
    )
    labels, m = _labels(table, model.classes, options.label), len(model.classes)
    rule, subject_notes = _subjects(model, table, options)
    id_column = model.schema.id_column if model.schema.id_column in table.columns else None
    schema = replace(model.schema, subjects=rule, id_column=id_column)
    copies = find_copies(rows.values, labels, schema)
    groups = joined(read_groups(table, rule, options.group is not None), copies)
    priors = training.priors if training else np.full(m, 1 / m)
    options, sites = _sites(model, table, options, groups)
    cohort = Cohort(
        model.classes, priors, features, rows.values, labels, groups, copies, sites=sites
    )
    notes += [
        *table.notes,
        *subject_notes,
        *[f"Rows are compared within each value of {options.site!r}."] * (sites is not None),
        *rows.notes(names_levels=False),
        *([] if training else [NO_GUARDS]),
    ]
    if absent := [name for name, n in zip(model.classes, cohort.counts, strict=True) if not n]:
        notes.append(
            f"No row is of class {listed(absent)}, so the measures are of the other classes."
        )
    codes = table.class_codes
    positive = positive_class(
        model.classes,
        options.positive,
        codes,
        cohort.counts,
        training.positive if training else None,
    )
    described = Rows.of(source, table, schema, options, groups)
    # Subjects are looked up by the rule of training, whatever groups them now.
    known_as = subject_names(model.schema, table.columns) or described.subject_names
    described = described._replace(subject_names=known_as)
    prevalence, population = _prevalence(model, options, positive, labels), None
    if options.prevalence:
        population = np.where(np.arange(2) == positive, options.prevalence, 1 - options.prevalence)
    return Dataset(
        options, schema, cohort, described, positive, prevalence, population, notes
    ), rows


def _training_overlap(
    model: SavedModel, data: Dataset, at_hand: Sequence[PrivateRows], folders: Sequence[Path]
) -> tuple[list[Outcome], int | None]:
    """Look for training rows and subjects. Also count those rows, if that can be told."""
    assert model.training
    cohort, outcomes, counts = data.cohort, [], list[int | None]()
    # The fingerprints in a model of format 2 or 3 have no numbers for what is below a limit.
    values = cohort.values if model.training.fingerprints else PrivateRows.of(data, model).values
    for fingerprints in training_fingerprints(model, at_hand, folders):
        if fingerprints is None:
            looks_for = second_cohort.LOOKS_FOR["repeated_rows"]
            outcomes.append(Outcome("repeated_rows", looks_for, second_cohort.NO_PRIVATE_FILES))
            counts.append(None)
            continue
        overlap = fingerprints.overlap(values, cohort.copies, data.rows.ids)
        outcomes.append(second_cohort.met_rows(data, overlap))
        outcomes += second_cohort.met_subjects(data, model.schema, fingerprints)
        counts.append(overlap.seen)
    seen = min(sum(filter(None, counts)), len(values))
    return list(dict.fromkeys(x._replace(cautions=tuple(x.cautions)) for x in outcomes)), seen or (
        None if None in counts else 0
    )


def run_validation(fitted: Model, source: Source, options: Options) -> Validation:
    """Score the probabilities and calls as the model issues them, and write them to any `out`."""
    model, at_hand, file = Model.contents(fitted)
    out = options.out
    if out and file and file.resolve() == (out / "model.npz").resolve():
        raise InputError(
            f"--out {out} holds the model, whose files it would replace; choose another"
        )
    if out and not options.update:
        check_holds_no_model(out)
    if not (options.label or model.training):
        raise InputError("a model of format 1 does not record its label's column; give --label")
    options = replace(
        options, label=options.label or (model.training.label if model.training else "")
    )
    with naming(source_name(source)):
        as_read, rows = _read(model, source, options)
        scores_as_read = model.log_probabilities(rows)
    order, columns = as_read.cohort.content_order()
    data, scores = as_read.in_order(order, columns), scores_as_read[None, order]
    cohort, predicted = data.cohort, model.call_rule(np.exp(scores))
    held_out = Predictions(
        predicted, scores, cohort.labels, cohort.groups, cohort.priors, sites=cohort.sites
    )
    measures = headline_measures(held_out, data.positive, data.prevalence, data.population)

    outcomes, seen, shifts, training = list[Outcome](), None, None, model.training
    if training:
        folders = [x for x in (options.training, file and file.parent) if x]
        outcomes, seen = _training_overlap(model, data, at_hand, folders)
    doubt = (
        "this cohort overlaps the training rows"
        if any(x.state == FOUND for x in outcomes)
        else None
    )
    risks = risks_by_class(held_out, cohort.classes, data.positive, data.population)
    verdicts = {
        "discrimination": discrimination_verdict(model.promises, held_out, doubt),
        "risks": risks_verdict(risks, held_out, doubt),
    }
    if training:
        guards, wrong = model.guards(rows), held_out.wrong[0, data.rows.file_order]
        causes = suspects(rows, guards.values, training, as_read.cohort, wrong)
        with_error = {"balanced_error": held_out.error, **measures}
        outcomes.append(second_cohort.shortfall(model, data, with_error, verdicts, causes))
        outcomes.append(second_cohort.unlike_rows(guards))
        shifts = shift_table(rows, guards.values, training, as_read.cohort.groups)
    else:
        why = "a model of format 1 knows nothing of its training rows"
        outcomes = [Outcome(kind, what, why) for kind, what in second_cohort.LOOKS_FOR.items()]
    outcomes += of_results.confounded_sites(held_out, data.options)
    # An update answers the shortfall of the model that it comes from, and no other warning.
    standing = [x.finding for y in outcomes for x in y.cautions if x.kind != "shortfall"]
    update = update_model(model, data, held_out, standing) if options.update else None
    findings = ValidationFindings(
        data, model, held_out, measures, outcomes, verdicts, shifts, seen, update
    )
    validation = Validation(findings, fitted)
    if out:
        validation.write(out)
    return validation


@with_keywords_of(VALIDATE)
def validate(
    model: Model | FilePath, table: pd.DataFrame | FilePath, label: Any = None, **keywords: Any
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
    options = Options.of(VALIDATE, {"label": label, **keywords})
    validation = run_validation(model, as_source(table), options)
    warn_of(validation._findings)
    return validation
