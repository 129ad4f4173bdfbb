"""The report's sections on the answer, the next step, and what was checked and done."""

import math

import numpy as np
from scipy.special import ndtri

from ldrlab.analysis.checks import NOT_RUN
from ldrlab.analysis.evaluation.findings import ComparisonFindings, Findings
from ldrlab.analysis.report import lines
from ldrlab.analysis.report.sections import Section, is_comparison
from ldrlab.analysis.report.tables import look_again
from ldrlab.utils.errors import typed


def next_step(findings: ComparisonFindings) -> tuple[str, str]:
    """Return a sentence, and any command that goes with it."""
    if findings.cautions:
        return "Settle the warnings above before you report any figure.", ""
    if not findings.held_out.has_signal:
        return (
            "Report no marker and no model. “How many more rows” says what this table rules out.",
            "",
        )
    command = typed("ldrlab", "validate", "model.npz", "COHORT.csv")
    advice = [*lines.choice_lines(findings)[1:], "Test the model on a cohort that it has not met:"]
    return " ".join(advice), command


def checks_not_run(findings: Findings) -> int:
    return sum(outcome.state == NOT_RUN for outcome in findings.outcomes)


ANSWER_SECTION = Section(
    "answer",
    title="",
    helpers={"checks_not_run": checks_not_run, "next_step": next_step},
    template="""
{% set is_new = held_out.folds is none %}
<h1>How well {{ ("does the model predict %s in new rows" if is_new else "can %s be predicted") % findings.options.label }}?</h1>
{% if is_new %}<div class="answer"><p><b>{{ lines.cases_line(findings) }}</b></p>
{% for line in lines.verdict_lines(findings) %}{% set verdict, _, reason = line.partition(". ") %}<p><b>{{ verdict }}.</b> {{ reason }}</p>{% endfor %}</div>{% endif %}
{% for caution in findings.cautions %}<p class="caution"><b>Warning.</b> {{ caution.text }}</p>{% endfor %}
<div class="answer">
{% for line in lines.answer_lines(findings) %}<p>{% if loop.index <= 2 %}<b>{{ line }}</b>{% else %}{{ line }}{% endif %}</p>{% endfor %}
</div>
<p>{{ data.rows.source }} has {{ cohort.labels | length | counted("row") }}
{%- if held_out.units.count < cohort.labels | length %} in {{ held_out.units.count | counted("independent group") }}{% endif %},
{{ cohort.features | length | counted("feature") }} and {{ held_out.present | length }} classes.
{% if is_new %}The model was fitted beforehand, and nothing in it was changed for these rows.
{% else %}Each row was predicted by a {{ "reduction" if findings.model.dimensions else findings.model.kind }} that never saw it. {% endif %}
The balanced error is the mean of the classes' error rates.
{% if findings.sites %}The intervals are for the mean over {{ "sites like these" if held_out.units.bounds_other_sites else "these sites alone" }}, and <a href="#sites">any one site</a> may differ.
{% else %}The intervals are for new rows from the same source, and say nothing of another hospital or instrument.
{% endif %}
{% if helpers.checks_not_run(findings) %}<a href="#checks">{{ helpers.checks_not_run(findings) | counted("check") }}</a> could not be run.{% endif %}</p>
{% if not is_new %}
{% if findings.rests_on %}<p><b>What it rests on.</b> {{ lines.reliance_line(findings) }}</p>{% endif %}
{% set advice, command = helpers.next_step(findings) %}
<p><b>Next step.</b> {{ advice }} {% if command %}<code>{{ command }}</code>{% endif %}</p>
{% elif findings.update %}
<div class="answer">{% for line in lines.update_lines(findings) %}<p>{{ line }}</p>{% endfor %}</div>
{% endif %}
<p class="note">{{ lines.privacy_line(findings) }}</p>
<nav aria-label="Contents">{% for name, other in sections.items() if other.title %}<a href="#{{ name }}">{{ other.title }}</a> {% endfor %}</nav>
""",
)


def ruled_out(findings: ComparisonFindings) -> str:
    """Say what a table that can't be told from guessing rules out."""
    auc, error = findings.measures["auc"], findings.held_out.error
    distance = math.sqrt(2) * ndtri(min(auc.high, 0.999))  # of two normal classes with that AUC
    return (
        "This table can't be told from guessing, and if it has no signal, no number of rows will "
        f"help. At its present size it rules out an error below {error.low:.2f}, and an AUC above "
        f"{auc.high:.2f}, which is that of classes {distance:.1f} standard deviations apart. A "
        "weaker signal, or one that takes more rows to learn, is not ruled out."
    )


MORE_ROWS_SECTION = Section(
    "more_rows",
    title="How many more rows",
    applies=is_comparison,
    helpers={"ruled_out": ruled_out},
    template="""
{% if not held_out.has_signal %}<p>{{ helpers.ruled_out(findings) }}</p>{% endif %}
{% set rows, subjects = cohort.labels | length, held_out.units.count %}
{% set rates = "each class's error rate" if data.positive is none else "sensitivity and specificity" %}
{% call table(["For a 95% interval of", "Rows", "Subjects"]) %}
<tbody>
{% for size in findings.needed_sizes %}
<tr><td class="label">±{{ "%.2f" % size.margin }} on {{ "the error" if size.purpose == "error" else rates ~ ", in validation" }}</td>
<td>{{ "{:,}".format(size.rows) }}</td><td>{{ "{:,}".format(size.subjects) }}</td></tr>
{% endfor %}
</tbody>
{% endcall %}
<p class="note">Each count is of all classes, in this table's proportions; it has {{ rows | counted("row") }} of {{ subjects | counted("subject") }}.
It assumes that the error rates stay as they are.</p>
""",
)


def count_mistakes(findings: Findings) -> int:
    return int(np.count_nonzero(look_again(findings)))


MISTAKES_SECTION = Section(
    "mistakes",
    title="Rows to look at again",
    is_folded=True,
    helpers={"count_mistakes": count_mistakes},
    template="""
{% if helpers.count_mistakes(findings) %}
<p>The model's call was confidently wrong for {{ helpers.count_mistakes(findings) | counted("row") }}. This page may be sent, so it does not name them:
the column <code>look_again</code> of the private file held_out.csv numbers them, the worst first. Check their labels and values against the records.
Correct only what the records show to be wrong: dropping the hard rows would make the error too low.</p>
{% else %}
<p>No row's call was confidently wrong. The private file held_out.csv has every row's prediction.</p>
{% endif %}
""",
)


CHECK_STATES = {"found": "Found; see the top", "nothing_seen": "Nothing seen", "not_run": "Not run"}


CHECKS_SECTION = Section(
    "checks",
    title="What was checked",
    is_folded=True,
    helpers={"CHECK_STATES": CHECK_STATES},
    template="""
<p>A check sees only what it looks for, and only if that leaves a trace in the table.</p>
{% call table(["Outcome", "Looked for"], texts=["Looked for"]) %}
<tbody>
{% for outcome in findings.outcomes | sort(attribute="state") %}
<tr><td class="name">{{ helpers.CHECK_STATES[outcome.state] }}</td>
<td class="text">{{ outcome.looks_for[0] | upper }}{{ outcome.looks_for[1:] }}.{% if outcome.state == "not_run" %} It was not run, because {{ outcome.obstacle }}.{% endif %}</td></tr>
{% endfor %}
</tbody>
{% endcall %}
""",
)


READING_SECTION = Section(
    "reading",
    title="What was done to the file",
    is_folded=True,
    template="""
<ul>
{% for note in data.notes %}<li>{{ note }}</li>{% else %}<li>Every row and column was used as it stands.</li>{% endfor %}
</ul>
<p class="note">{% if held_out.folds is not none %}In the private folder, columns.csv has each column's role and type, and rows.csv the table as it was coded. {% endif %}
{% if data.rows.sha256 %}The file's SHA-256 is <code>{{ data.rows.sha256 }}</code>.{% endif %}</p>
""",
)
