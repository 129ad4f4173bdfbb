"""The picked features, how often the folds picked them, and the error of other sizes of panel."""

import numpy as np
from matplotlib.ticker import NullLocator

from ldrlab.analysis.report.findings import ComparisonFindings, Findings
from ldrlab.analysis.report.sections._style import COLUMN, SAVED_COLOUR
from ldrlab.pages.sheet import Sheet

TITLE = "The panel"
MOST_OTHERS, LEAST_SHARE = 5, 0.1  # of the features that some folds picked instead


def applies(findings: Findings) -> bool:
    return isinstance(findings, ComparisonFindings) and bool(findings.panel)


def shares(findings: ComparisonFindings) -> dict[str, float]:
    """Of the folds that picked each feature: the panel's own, and then the commonest others."""
    picked = findings.features.set_index("feature")["picked"]
    others = picked.drop(findings.panel).nlargest(MOST_OTHERS)
    return {**picked[findings.panel].to_dict(), **others[others >= LEAST_SHARE].to_dict()}  # type: ignore[dict-item]


def draw(findings: ComparisonFindings) -> Sheet:
    sheet = Sheet(1, {}, height=1.6, width=COLUMN)
    (axes,) = sheet.axes
    sizes, (values, lows, highs) = (
        [*findings.panel_errors],
        np.transpose([*findings.panel_errors.values()]),
    )
    axes.fill_between(sizes, lows, highs, color=SAVED_COLOUR, alpha=0.12, linewidth=0)
    axes.plot(sizes, values, "o-", color=SAVED_COLOUR, clip_on=False)
    axes.set(ylabel="Balanced error", ylim=(0, 1.1 * highs.max()))
    axes.grid(axis="y")
    axes.axvline(len(findings.panel), color="0.5", linewidth=0.6)
    axes.set(xscale="log", xlabel="Features in the panel")
    axes.set_xticks(list(findings.panel_errors), [f"{size:,}" for size in findings.panel_errors])
    axes.xaxis.set_minor_locator(NullLocator())
    return sheet


FIGURES = {"panel": draw}
TEMPLATE = """
<p>Each training fold picked its own {{ findings.panel | length | counted("feature") }}, so every error on this page is that of
picking a panel and then fitting to it. The saved panel was picked in the same way from all rows.
A feature that few folds picked is either noise, or stands in for another that is much like it.
{{ "The covariates are in every panel, and do not count toward its size." if cohort.covariates }}</p>
<div class="row">
{% call table(["Feature", "In the saved panel", "Folds that picked it"]) %}
<tbody>
{% for name, share in section.shares(findings).items() %}
<tr><td class="label">{{ name }}</td><td>{{ "yes" if name in findings.panel else "no" }}</td><td>{{ "%.0f%%" % (100 * share) }}</td></tr>
{% endfor %}
</tbody>
{% endcall %}
{% call figure("panel", "The error against the size of the panel") %}
The error and its 95% interval, with a line at the size that was asked for. The last point has all the features.
Choosing the size at which this curve happens to be lowest would flatter the error a little.
{% endcall %}
</div>
"""
