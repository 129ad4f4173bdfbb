"""What each check came to."""

TITLE = "What was checked"
IS_FOLDED = True
WORDS = {"found": "Found; see the top", "nothing_seen": "Nothing seen", "not_run": "Not run"}
TEMPLATE = """
<p>A check sees only what it looks for, and only if that leaves a trace in the table.</p>
{% call table(["Outcome", "Looked for"], texts=["Looked for"]) %}
<tbody>
{% for outcome in findings.outcomes | sort(attribute="state") %}
<tr><td class="name">{{ section.WORDS[outcome.state] }}</td>
<td class="text">{{ outcome.looks_for[0] | upper }}{{ outcome.looks_for[1:] }}.{% if outcome.state == "not_run" %} It was not run, because {{ outcome.obstacle }}.{% endif %}</td></tr>
{% endfor %}
</tbody>
{% endcall %}
"""
