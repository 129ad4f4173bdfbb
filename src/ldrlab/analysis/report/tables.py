"""The CSV files of an analysis."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ldrlab.analysis.evaluation.findings import ComparisonFindings, Findings, ValidationFindings
from ldrlab.analysis.metrics.predictions import UNDEFINED
from ldrlab.analysis.metrics.rivals import NOT_RUN
from ldrlab.analysis.metrics.strata import MEASURES, subgroups
from ldrlab.analysis.models.equation import Term
from ldrlab.core.linalg import Array
from ldrlab.reporting.csv_file import csv_text
from ldrlab.tables.imputation import with_low_values
from ldrlab.tables.schema import ColumnSpec
from ldrlab.utils.errors import listed

COMPARISON_COLUMNS = [
    *("model", "balanced_error", "low", "high"),
    *("difference", "difference_low", "difference_high", "verdict", "auc", "reason"),
]
SPLIT_CALL = "the repeats disagree, and the report's rates are means of share_called_positive"
OTHER_THRESHOLD = "called at its folds' own thresholds, since the saved one has seen this row"


CONFIDENT = (
    0.75  # a wrong call is worth a second look from here, with the classes weighed as in the call
)


def _calls(findings: Findings) -> tuple[Array, dict[str, Array]]:
    """Return each row's call. Where each fold had its own threshold, more columns say how."""
    rule, held_out, cuts = findings.model.call_rule, findings.held_out, findings.cuts
    of_saved_rule = rule(held_out.probabilities)
    if (cuts == rule.cuts).all():
        return of_saved_rule, {}
    if rule.positive is None:  # sites, each of which is held out once
        return held_out.predicted[0], {}
    shares = (held_out.predicted == rule.positive).mean(axis=0)
    predicted = np.where(shares >= 0.5, rule.positive, 1 - rule.positive)
    notes = np.where(shares % 1 > 0, SPLIT_CALL, "").astype(object)
    notes[predicted != of_saved_rule] = OTHER_THRESHOLD
    columns = {
        "share_called_positive": shares,
        "fold_threshold": cuts[..., rule.positive].mean(axis=0),
    }
    return predicted, columns | {"note": notes}


def look_again(findings: Findings) -> Array:
    """Number the rows whose call was confidently wrong, the worst first; 0 for the others."""
    confidence = findings.confidences.max(axis=1)
    is_listed = (_calls(findings)[0] != findings.cohort.labels) & (confidence >= CONFIDENT)
    places = np.argsort(np.argsort(-confidence * is_listed, kind="stable"))
    return np.where(is_listed, places + 1, 0)


def _answers(prefix: str, predicted: Array, scores: Array, classes: Array) -> dict[str, Array]:
    probabilities = {
        f"{prefix}_p_{name}": x for name, x in zip(classes, np.exp(scores).T, strict=True)
    }
    return {f"{prefix}_call": classes[predicted], **probabilities}


def _in_file_order(table: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    rows = findings.data.rows
    if rows.frame_index is None:
        return table.iloc[rows.file_order].reset_index(drop=True)
    return table.iloc[rows.file_order].set_axis(rows.frame_index[rows.file_order])


def held_out_table(findings: Findings) -> pd.DataFrame:
    """Make held_out.csv.

    The first probabilities are means over the repeats. Each repeat's own follow.
    """
    cohort, rows, held_out = findings.cohort, findings.data.rows, findings.held_out
    classes, (predicted, of_calls) = np.array(cohort.classes, dtype=object), _calls(findings)
    columns: dict[str, Any] = {
        "row": rows.numbers,
        "label": classes[cohort.labels],
        "predicted": classes[predicted],
        **{
            f"probability_{name}": x
            for name, x in zip(classes, held_out.probabilities.T, strict=True)
        },
        **of_calls,
    }
    for name, values in (("id", rows.ids), ("subject", rows.subject_names), ("site", cohort.sites)):
        if values is not None and len(values):
            columns[name] = values
    if cohort.sites is not None:
        columns["weight"] = held_out.units.weights
    columns["look_again"] = pd.array([x or None for x in look_again(findings).tolist()], "Int64")
    if training := findings.model.training:
        priors = (
            findings.fold_priors[0].T
            if isinstance(findings, ComparisonFindings)
            else training.priors
        )
        columns |= {f"prevalence_{name}": x for name, x in zip(classes, priors, strict=True)}
    if len(held_out.predicted) > 1:
        for i, answers in enumerate(zip(held_out.predicted, held_out.scores, strict=True), 1):
            columns |= _answers(f"repeat{i}", *answers, classes)
    if isinstance(findings, ValidationFindings) and findings.update:
        updated = findings.update.held_out
        columns |= _answers("updated", updated.predicted[0], updated.scores[0], classes)
    return _in_file_order(pd.DataFrame(columns), findings)


def sites_table(findings: Findings) -> pd.DataFrame:
    keys = MEASURES if findings.data.positive is not None else MEASURES[:2]
    lines = [
        [
            site.name,
            site.rows,
            *(end for key in keys for end in site.measures.get(key, UNDEFINED)),
            f"has no row of {listed([findings.cohort.classes[i] for i in site.lacks])}"
            if site.lacks
            else "",
            findings.data.rows.shown(findings.options.site, site.name),
        ]
        for site in findings.sites
    ]
    measures = [f"{key}{end}" for key in keys for end in ("", "_low", "_high")]
    return pd.DataFrame(lines, columns=["site", "rows", *measures, "note", "in_report"])


def comparison_table(findings: ComparisonFindings) -> pd.DataFrame:
    lines: list[list[Any]] = [
        [model.name, *held_out.error, *difference, verdict, held_out.auc.value, ""]
        for model, held_out, difference, verdict in findings.standings
    ]
    blanks = [np.nan] * 6
    lines += [[x.name, *blanks, NOT_RUN, np.nan, why] for x, why in findings.not_run.items()]
    table = pd.DataFrame(lines, columns=COMPARISON_COLUMNS)
    dimensions = {model.name: r for model, r in findings.dimensions.items()}
    return table.assign(r=table["model"].map(dimensions).astype("Int64"))


def scores_table(findings: ComparisonFindings) -> pd.DataFrame:
    """Make scores.csv, which also has each row's held-out place in the report's picture."""
    cohort, rows = findings.cohort, findings.data.rows
    columns: dict[str, Any] = {"row": rows.numbers, **({"id": rows.ids} if rows.ids else {})}
    columns |= {
        "label": np.array(cohort.classes, dtype=object)[cohort.labels],
        **findings.projected,
    }
    columns |= zip(("picture_x", "picture_y"), np.asarray(findings.plane).T, strict=False)
    return _in_file_order(pd.DataFrame(columns), findings)


def loadings_table(findings: ComparisonFindings, in_spreads: bool = False) -> pd.DataFrame:
    """Make loadings.csv, with a line for each coded column that the reduction uses."""
    preparation, fit = findings.final.preparation, findings.final.classifier
    coded = [name for feature in findings.cohort.features for name in feature.coded_names]
    gaps = findings.cohort.owners[preparation.used_columns[preparation.gap_columns]]
    names = [coded[j] for j in preparation.used_columns]
    names += [f"[{findings.cohort.names[place]} is missing]" for place in gaps]
    loadings = fit.rule_.projection.loadings * (fit.spreads[:, None] if in_spreads else 1)
    table = pd.DataFrame(loadings, columns=[*findings.projected])
    table.insert(0, "feature", names)
    is_gap = np.arange(len(names)) >= len(preparation.used_columns)
    return table.iloc[np.lexsort((preparation.sources, is_gap))].reset_index(drop=True)


def _frame_csv(table: pd.DataFrame) -> str:
    cells = table.astype(object).where(table.notna(), None)
    return csv_text([*map(str, table)], cells.to_numpy().tolist())


def _rows_csv(findings: Findings) -> str:
    """Return the table as it was read and coded, to the last digit."""
    cohort = findings.cohort
    names = [name for feature in cohort.features for name in feature.coded_names]
    header = csv_text([*names, findings.options.label, "class number"], [])
    ends = [csv_text([name, str(i)], []) for i, name in enumerate(cohort.classes)]
    preparation = (
        findings.final if isinstance(findings, ComparisonFindings) else findings.model
    ).preparation
    order = findings.data.rows.file_order
    values, labels = with_low_values(cohort.values, preparation.lows)[order], cohort.labels[order]
    rows = (",".join(map(repr, row.tolist())) for row in values)
    lines = (f"{x.replace('nan', '')},{ends[i]}" for x, i in zip(rows, labels, strict=True))
    return header + "".join(lines)


def csv_files(findings: Findings) -> Iterator[tuple[str, str]]:
    yield "held_out.csv", _frame_csv(held_out_table(findings))
    if (rows := findings.data.rows).subgroups:
        every = subgroups(findings.held_out, rows.subgroups, findings.data.positive, to_send=False)
        lines = (
            [*subgroup[:3], name, *interval, rows.shown(subgroup.column, subgroup.value)]
            for subgroup in every
            for name, interval in subgroup.measures.items()
        )
        columns = ["column", "subgroup", "rows", "measure", "value", "low", "high", "in_report"]
        yield "subgroups.csv", csv_text(columns, lines)
    if isinstance(findings, ComparisonFindings):
        yield "comparison.csv", _frame_csv(comparison_table(findings))
        yield "features.csv", _frame_csv(findings.features)
        yield "columns.csv", csv_text(ColumnSpec._fields, findings.data.schema.columns)
        if findings.model.dimensions:
            yield "scores.csv", _frame_csv(scores_table(findings))
            yield "loadings.csv", _frame_csv(loadings_table(findings))
    if findings.sites:
        yield "sites.csv", _frame_csv(sites_table(findings))
    if findings.new_model:
        yield "rows.csv", _rows_csv(findings)
    if findings.equation:
        yield "formula.csv", csv_text(Term._fields, findings.equation)
