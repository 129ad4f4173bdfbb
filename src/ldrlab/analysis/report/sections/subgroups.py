"""The measures within each subgroup."""

from ldrlab.analysis.report.findings import Findings

TITLE = "Subgroups"
NAMES = {
    "balanced_error": "Balanced error",
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}


def applies(findings: Findings) -> bool:
    return bool(findings.subgroups)


TEMPLATE = """
{% set keys = (section.NAMES | list)[: 2 if data.positive is none else 4] %}
{% call table(["Column", "Value", "Rows"] + (section.NAMES.values() | list)[: keys | length], names=2) %}
<tbody>
{% for subgroup in findings.subgroups %}
<tr><td class="label">{{ subgroup.column }}</td><td class="label">{{ subgroup.value }}</td><td>{{ subgroup.rows }}</td>
{% for key in keys %}<td>{{ interval(subgroup.measures[key], 2) if key in subgroup.measures else "lacks a class" }}</td>{% endfor %}</tr>
{% endfor %}
</tbody>
{% endcall %}
<p class="note">These are the same model's predictions, with 95% intervals. Small subgroups differ by chance, so compare the intervals.</p>
"""
