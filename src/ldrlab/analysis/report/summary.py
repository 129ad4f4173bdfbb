"""summary.json: the answer, for a program."""

import math
from collections.abc import Mapping
from typing import Any

from ldrlab.analysis.checks import outcomes_by_kind
from ldrlab.analysis.evaluation.findings import ComparisonFindings, Findings, ValidationFindings
from ldrlab.analysis.metrics.rivals import BETTER, with_verdict
from ldrlab.analysis.models.contenders import MIXTURE
from ldrlab.analysis.report.lines import warning_lines
from ldrlab.core.intervals import Interval

FORMAT = 1  # of summary.json and the tables beside it


def _intervals(measures: Mapping[str, Interval]) -> dict[str, dict[str, float | None]]:
    """Spell out the intervals. JSON has no NaN, so what is undefined is null."""
    return {
        name: {key: None if math.isnan(x) else float(x) for key, x in interval._asdict().items()}
        for name, interval in measures.items()
    }


def _of_a_comparison(findings: ComparisonFindings) -> dict[str, Any]:
    kind = findings.model.kind
    content = {
        "clearly_better": [x.contender.name for x in with_verdict(findings.standings, BETTER)],
        "not_run": {rival.name: reason for rival, reason in findings.not_run.items()},
        "weights": findings.final.classifier.weights_ if kind == MIXTURE else {kind: 1.0},
        "repeats": len(findings.held_out.predicted),
        "rests_on": [
            {"column": name, "error_without": x.error_without}
            for x in findings.rests_on
            for name in x.columns.used
        ],
        "needed": [x._asdict() for x in findings.needed_sizes],
    }
    asked_for: dict[str, Any] = {"panel": findings.panel, "permutation_p": findings.permutation_p}
    if added := findings.added_value:
        alone = added.covariates_alone.auc
        asked_for["added_value"] = _intervals({"auc": added.auc, "brier": added.brier}) | {
            "p_value": added.p_value
        }
        asked_for["covariates_alone"] = _intervals(
            {"auc": alone, "brier": added.covariates_alone.brier}
        )
    if findings.model.dimensions:
        asked_for["principal_components"] = findings.final.classifier.principal_components
        asked_for["separability"] = {key: x._asdict() for key, x in findings.separability.items()}
    if known := findings.known_sites:
        asked_for["known_sites"] = _intervals({"balanced_error": known.error, "auc": known.auc})
    return content | {key: value for key, value in asked_for.items() if value}


def summary(findings: Findings) -> dict[str, Any]:
    data, cohort, held_out = findings.data, findings.cohort, findings.held_out
    content = {
        "format": FORMAT,
        "rows": len(cohort.labels),
        "features": [*cohort.names],
        "classes": [*cohort.classes],
        "priors": cohort.priors.tolist(),
        "model": findings.model.kind,
        **dict(zip(("balanced_error", "low", "high"), held_out.error, strict=True)),
        "error": float(held_out.wrong.mean()),
        "per_class": {cohort.classes[i]: x.value for i, x in held_out.class_errors.items()},
        "confusion": held_out.confusion.tolist(),
        "clearly_better": [],
        "notes": [*data.notes, *warning_lines(findings), findings.model.prevalence_text],
        "warnings": [
            {"kind": x.kind, "columns": [*x.columns], "text": x.text} for x in findings.cautions
        ],
        "groups": held_out.units.count,
        "measures": _intervals(findings.measures),
        "checks": outcomes_by_kind(findings.outcomes),
    }
    if data.positive is not None:
        content |= {"positive": cohort.classes[data.positive], "prevalence": data.prevalence}
    if findings.model.dimensions:
        content["dimensions"] = findings.model.dimensions
    content["call"] = findings.model.call_rule.kind
    if (threshold := findings.model.call_rule.threshold) is not None:
        content["threshold"] = threshold
    content["cases"] = {
        name: {"observed": x.observed, "expected": x.expected} for name, x in findings.risks.items()
    }
    if findings.sites:
        content["sites"], means = {}, _intervals(findings.headlines)
        for key, spread in findings.site_spreads.items():
            low, high = spread.at_a_new_site or (None, None)
            content["sites"][key] = means[key] | {"new_site_low": low, "new_site_high": high}
    if findings.verdicts:
        content["verdict"] = {key: x.state for key, x in findings.verdicts.items()}
    if findings.subgroups:
        content["subgroups"] = [
            x._asdict() | {"measures": _intervals(x.measures)} for x in findings.subgroups
        ]
    if isinstance(findings, ValidationFindings):
        content["rows_in_training"] = findings.seen_rows
        if update := findings.update:
            measures = _intervals({"balanced_error": update.held_out.error, **update.measures})
            offsets = update.step.offsets.tolist()
            content["update"] = {
                "slope": update.step.slope,
                "offsets": offsets,
                "measures": measures,
            }
    if isinstance(findings, ComparisonFindings):
        content |= _of_a_comparison(findings)
    return content
