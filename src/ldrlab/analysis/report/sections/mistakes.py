"""The rows that were most confidently wrong, which are often mislabelled."""

import numpy as np

from ldrlab.analysis.report.findings import Findings

TITLE = "Rows to look at again"
IS_FOLDED = True
SHOWN, CONFIDENT = 10, 0.75


def mistakes(findings: Findings) -> list[tuple[str, str, str, float]]:
    """Each one's ID or number, label, likeliest class and the probability of that."""
    probabilities = findings.held_out.probabilities
    labels, classes = findings.cohort.labels, findings.cohort.classes
    likeliest = probabilities.argmax(axis=1)
    confidence = np.where(likeliest == labels, 0, probabilities.max(axis=1))
    return [
        (findings.data.rows.name(i), classes[labels[i]], classes[likeliest[i]], confidence[i])
        for i in np.argsort(-confidence, kind="stable")[:SHOWN]
        if confidence[i] >= CONFIDENT
    ]


TEMPLATE = """
{% set rows = section.mistakes(findings) %}
{% if rows %}
<p>The model was most confidently wrong about these rows, so check their labels and values against the records.
Correct only what the records show to be wrong: dropping the hard rows would make the error too low.
{{ "" if data.rows.ids else "Rows count as in a spreadsheet. " }}held_out.csv has them all.</p>
{% call table([data.schema.id_column if data.rows.ids else "Row", "Label", "Predicted", "Probability, under " ~ findings.priors if findings.priors | length < 20 else "Probability"], names=3) %}
<tbody>
{% for row, label, predicted, probability in rows %}
<tr><td class="label">{{ row }}</td><td class="label">{{ label }}</td><td class="label">{{ predicted }}</td><td>{{ "%.3f" % probability }}</td></tr>
{% endfor %}
</tbody>
{% endcall %}
{% if findings.priors | length >= 20 %}<p class="note">The probabilities assume {{ findings.priors }}.</p>{% endif %}
{% else %}
<p>No row was confidently wrong. held_out.csv has every row's prediction.</p>
{% endif %}
"""
