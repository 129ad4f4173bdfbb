"""calculator.html: a saved formula in one file, for a colleague who has no Python."""

from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from ldrlab.analysis.evaluation.findings import Findings, ValidationFindings
from ldrlab.analysis.models.saved import SavedModel
from ldrlab.analysis.report.equation_text import MACRO, equation_text
from ldrlab.core.disclosure import safe_quantiles
from ldrlab.core.linalg import Array
from ldrlab.reporting.html import environment
from ldrlab.tables.features import owners

TEMPLATES = [
    Path(__file__).with_name(x)
    for x in ("calculator.html.j2", "calculator.js", "calculator-model.js")
]
CENTRAL = (0.05, 0.5, 0.95)
IMPOSSIBLE = 10  # times the training range, beyond which a value gets no probability
LARGEST = 1e300  # stands for infinity, which JSON lacks


def _central(values: Array, groups: Array) -> list[list[float] | None]:
    """Return each column's central range with its median, rounded, if it may be given."""
    central = safe_quantiles(np.where(np.isfinite(values), values, np.nan), CENTRAL, groups)
    lines: list[list[float] | None] = []
    for low, median, high in central.T.tolist():
        # Three digits, and more if the values lie close together beside their size.
        digits = 3 + int(np.log10(max(1, abs(median) / (high - low)))) if high > low else 3
        lines.append(
            [float(f"{x:.{digits}g}") for x in (low, median, high)] if high >= low else None
        )
    return lines


def _fields(model: SavedModel, values: Array, groups: Array) -> list[dict[str, Any]]:
    """Describe each feature. Its typical values are as typed, and its ranges as normalised."""
    assert model.training
    ranges, features = model.training.ranges, model.schema.features
    typical, central = _central(values, groups), _central(model.on_training_scale(values), groups)
    reach = IMPOSSIBLE * (ranges.greatest - ranges.least)
    seen = np.clip([ranges.least, ranges.greatest], -LARGEST, LARGEST)
    lowest = np.where(ranges.least >= 0, 0, ranges.least - reach)
    possible = np.clip([lowest, ranges.greatest + reach], -LARGEST, LARGEST)
    is_yes_or_no = (
        (ranges.least == 0)
        & (ranges.greatest == 1)
        & np.isin(np.nan_to_num(values), (0, 1)).all(axis=0)
    )
    firsts = np.unique(owners(features), return_index=True)[1]
    return [
        {
            "name": feature.name,
            "unit": feature.unit,
            "levels": feature.levels,
            "indicated": feature.indicated,
            "column": j,
            "isYesOrNo": bool(is_yes_or_no[j]),
            "isReliedOn": feature.name in model.training.rests_on,
            "typical": typical[j],
            "central": central[j] or [seen[0, j], seen[:, j].mean(), seen[1, j]],
            "seen": seen[:, j].tolist(),
            "possible": possible[:, j].tolist(),
        }
        for feature, j in zip(features, firsts.tolist(), strict=True)
    ]


def _normaliser(model: SavedModel) -> dict[str, Any] | None:
    assert model.training
    if not (normaliser := model.preparation.normaliser):
        return None
    return {
        "method": normaliser.method,
        "columns": normaliser.columns.tolist(),
        "reference": normaliser.reference.tolist(),
        "isJudged": model.training.is_normalised,
    }


def calculator_page(findings: Findings) -> str:
    model, cohort = findings.new_model, findings.cohort
    assert model and model.training
    update = findings.update if isinstance(findings, ValidationFindings) else None
    needed: tuple[str, ...] = ("outcome", "against", "feature", "transform", "coefficient")
    needed += ("level", "shift", "floor", "mean")
    content = {
        "classes": model.classes,
        "positive": model.training.positive,
        "priors": model.training.priors.tolist(),
        "call": model.call_rule.kind,
        "cuts": model.call_rule.cuts.tolist(),
        "fields": _fields(
            model, cohort.values[:, cohort.columns_of({*model.schema.names})], cohort.groups
        ),
        "terms": [{key: getattr(term, key) for key in needed} for term in findings.equation],
        "normaliser": _normaliser(model),
        # A formula that was updated from an earlier format imputes, which only `predict` can do.
        "takesGaps": model.preparation.imputer is None,
    }
    templates = {file.name: file.read_text(encoding="utf-8") for file in TEMPLATES}
    page = environment(templates | {"equation": MACRO}, {}).get_template(TEMPLATES[0].name)
    return page.render(
        model=content,
        saved=model,
        source=findings.data.rows.source,
        today=date.today().isoformat(),
        held_out=update.held_out if update else findings.held_out,
        text=equation_text(model, findings.equation),
    )
