"""The CSV files of an analysis."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ldrlab.analysis.data.schema import ColumnSpec
from ldrlab.analysis.measures.standings import NOT_RUN
from ldrlab.analysis.model.equation import Term
from ldrlab.analysis.model.threshold import decide
from ldrlab.analysis.report.findings import ComparisonFindings, Findings
from ldrlab.core.linalg import Array
from ldrlab.preprocessing.detection import with_low_values
from ldrlab.storage.csv_file import csv_text

COMPARISON_COLUMNS = [
    *("model", "balanced_error", "low", "high"),
    *("difference", "difference_low", "difference_high", "verdict", "auc", "reason"),
]
SPLIT_CALL = "the repeats disagree, and the report's rates are means of share_called_positive"
OTHER_THRESHOLD = "called at its folds' own thresholds, since the saved one has seen this row"


def _calls(findings: ComparisonFindings) -> tuple[Array, dict[str, Array]]:
    """Each fold had its own threshold. A row's call goes by majority, and columns say how."""
    threshold, held_out = findings.model.threshold, findings.held_out
    assert threshold
    shares = (held_out.predicted == threshold.positive).mean(axis=0)
    predicted = np.where(shares >= 0.5, threshold.positive, 1 - threshold.positive)
    notes = np.where(shares % 1 > 0, SPLIT_CALL, "").astype(object)
    notes[predicted != decide(held_out.probabilities, threshold)] = OTHER_THRESHOLD
    columns = {"share_called_positive": shares, "fold_threshold": findings.thresholds.mean(axis=0)}
    return predicted, columns | {"note": notes}


def held_out_table(findings: Findings) -> pd.DataFrame:
    """Probabilities are means over the repeats."""
    classes, rows = np.array(findings.cohort.classes, dtype=object), findings.data.rows
    probabilities, threshold = findings.held_out.probabilities, findings.model.threshold
    predicted, of_calls = decide(probabilities, threshold), dict[str, Array]()
    if threshold and isinstance(findings, ComparisonFindings):
        predicted, of_calls = _calls(findings)
    columns = {
        "row": rows.numbers,
        "label": classes[findings.cohort.labels],
        "predicted": classes[predicted],
        **{f"probability_{name}": x for name, x in zip(classes, probabilities.T, strict=True)},
        **of_calls,
        **({"id": rows.ids} if rows.ids else {}),
    }
    return pd.DataFrame(columns, rows.frame_index)


def comparison_table(findings: ComparisonFindings) -> pd.DataFrame:
    lines: list[list[Any]] = [
        [model.name, *held_out.error, *difference, verdict, held_out.auc.value, ""]
        for model, held_out, difference, verdict in findings.standings
    ]
    blanks = [np.nan] * 6
    lines += [[x.name, *blanks, NOT_RUN, np.nan, why] for x, why in findings.not_run.items()]
    return pd.DataFrame(lines, columns=COMPARISON_COLUMNS)


def _frame_csv(table: pd.DataFrame) -> str:
    cells = table.astype(object).where(table.notna(), None)
    return csv_text([*map(str, table)], cells.to_numpy().tolist())


def _rows_csv(findings: ComparisonFindings) -> str:
    """The table as it was read and coded, to the last digit."""
    cohort = findings.cohort
    names = [name for feature in cohort.features for name in feature.coded_names]
    header = csv_text([*names, findings.options.label, "class number"], [])
    ends = [csv_text([name, str(i)], []) for i, name in enumerate(cohort.classes)]
    rows = (",".join(map(repr, row.tolist())) for row in with_low_values(cohort.values))
    lines = (f"{x.replace('nan', '')},{ends[i]}" for x, i in zip(rows, cohort.labels, strict=True))
    return header + "".join(lines)


def csv_files(findings: Findings) -> Iterator[tuple[str, str]]:
    yield "held_out.csv", _frame_csv(held_out_table(findings))
    if findings.subgroups:
        lines = (
            [*subgroup[:3], name, *interval]
            for subgroup in findings.subgroups
            for name, interval in subgroup.measures.items()
        )
        columns = ["column", "subgroup", "rows", "measure", "value", "low", "high"]
        yield "subgroups.csv", csv_text(columns, lines)
    if isinstance(findings, ComparisonFindings):
        yield "comparison.csv", _frame_csv(comparison_table(findings))
        yield "features.csv", _frame_csv(findings.features)
        yield "columns.csv", csv_text(ColumnSpec._fields, findings.data.schema.columns)
        yield "rows.csv", _rows_csv(findings)
        if findings.equation:
            yield "formula.csv", csv_text(Term._fields, findings.equation)
