"""calculator.html: a saved formula in one file, for a colleague who has no Python."""

from pathlib import Path
from typing import Any

import numpy as np

from ldrlab.analysis.report.findings import ComparisonFindings
from ldrlab.pages.html import environment
from ldrlab.tables.features import owners

TEMPLATES = [Path(__file__).with_name(name) for name in ("calculator.html.j2", "calculator.js")]


def _fields(findings: ComparisonFindings) -> list[dict[str, Any]]:
    model = findings.model
    assert model.training
    features, ranges = model.schema.features, model.training.ranges
    firsts = np.unique(owners(features), return_index=True)[1]
    return [
        {
            **feature._asdict(),
            "least": ranges.least[j].item(),
            "greatest": ranges.greatest[j].item(),
        }
        for feature, j in zip(features, firsts, strict=True)
    ]


def calculator_page(findings: ComparisonFindings) -> str:
    model, threshold = findings.model, findings.model.threshold
    needed = ("outcome", "feature", "transform", "coefficient", "level", "shift", "floor", "mean")
    content = {
        "classes": model.classes,
        "positive": findings.data.positive,
        "priors": findings.cohort.priors.tolist(),
        "threshold": threshold and float(threshold.probability),
        "fields": _fields(findings),
        "terms": [{key: getattr(term, key) for key in needed} for term in findings.equation],
        "normalize": findings.options.normalize,
        "references": [*{x.feature: x.reference for x in findings.equation if x.normalize}.items()],
    }
    templates = {file.name: file.read_text(encoding="utf-8") for file in TEMPLATES}
    page = environment(templates, {}).get_template(TEMPLATES[0].name)
    return page.render(findings=findings, model=content)
