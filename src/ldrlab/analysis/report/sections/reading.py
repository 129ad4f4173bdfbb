"""All that was done to the file."""

TITLE = "What was done to the file"
IS_FOLDED = True
TEMPLATE = """
<ul>
{% for note in data.notes %}<li>{{ note }}</li>{% else %}<li>Every row and column was used as it stands.</li>{% endfor %}
</ul>
<p class="note">{% if held_out.folds is not none %}Beside this page, columns.csv has each column's role and type, and rows.csv the table as it was coded. {% endif %}
{% if data.rows.sha256 %}The file's SHA-256 is <code>{{ data.rows.sha256 }}</code>.{% endif %}</p>
"""
