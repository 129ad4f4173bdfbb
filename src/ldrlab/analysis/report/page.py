"""Make report.html and its figures, and gather all the files that an analysis writes."""

import json
import warnings

from ldrlab.analysis.evaluation.findings import Findings
from ldrlab.analysis.models.file import model_bytes
from ldrlab.analysis.report import equation_text, lines, share
from ldrlab.analysis.report.calculator import calculator_page
from ldrlab.analysis.report.folder import figure_file
from ldrlab.analysis.report.sections import (
    answer,
    features,
    methods,
    models,
    participants,
    performance,
    picture,
    strata,
)
from ldrlab.analysis.report.summary import summary
from ldrlab.analysis.report.tables import csv_files
from ldrlab.reporting.figures import FORMATS, in_house_style
from ldrlab.reporting.html import data_uri, environment
from ldrlab.utils.errors import counted, listed

SECTIONS = (
    answer.ANSWER_SECTION,
    performance.PERFORMANCE_SECTION,
    strata.SITES_SECTION,
    strata.SUBGROUPS_SECTION,
    performance.PROBABILITIES_SECTION,
    models.FORMULA_SECTION,
    participants.PARTICIPANTS_SECTION,
    participants.SHIFTS_SECTION,
    features.MARKERS_SECTION,
    features.PANEL_SECTION,
    picture.PICTURE_SECTION,
    picture.REDUCTION_SECTION,
    answer.MORE_ROWS_SECTION,
    methods.METHODS_SECTION,
    models.RIVALS_SECTION,
    features.FEATURES_SECTION,
    models.MODEL_SECTION,
    answer.MISTAKES_SECTION,
    answer.CHECKS_SECTION,
    answer.READING_SECTION,
)
REM_AN_INCH = 8  # of a figure, so that its text is about the size of the page's
MACROS = """\
{% from "page.html.j2" import table %}
{% macro figure(name, alt) %}
{% if name in images %}
<figure><img src="{{ images[name] }}" alt="{{ alt }}" style="max-width: {{ widths[name] }}rem"><figcaption>{{ caller() }}
<span class="file">figures/{{ name }}.pdf</span></figcaption></figure>
{% endif %}
{% endmacro %}
{% macro interval(x, places=3) %}
{%- if x.value != x.value %}undefined{% else %}{{ "%.*f" % (places, x.value) }} <small>({{ "%.*f to %.*f" % (places, x.low, places, x.high) }})</small>{% endif -%}
{% endmacro %}
{% set data, cohort, held_out = findings.data, findings.cohort, findings.held_out %}
"""
PAGE = """\
{% from "page.html.j2" import page %}
{% call page("Predicting " ~ findings.options.label ~ " in " ~ findings.data.rows.source) %}
{% for name, section in sections.items() %}
{% set helpers = section.helpers %}
{% if section.is_folded %}
{# The anchor is inside the fold, so a link to it opens the section. #}
<details><summary><h2>{{ section.title }}</h2></summary><div id="{{ name }}" class="folded">{% include name %}</div></details>
{% else %}
{% if section.title %}<h2 id="{{ name }}">{{ section.title }}</h2>{% endif %}
{% include name %}
{% endif %}
{% endfor %}
{% endcall %}
"""


@in_house_style
def page_files(findings: Findings) -> dict[str, bytes]:
    shown = {section.name: section for section in SECTIONS if section.applies(findings)}
    files, images, widths = dict[str, bytes](), {}, {}
    for name, draw in (item for section in shown.values() for item in section.figures.items()):
        if sheet := draw(findings):
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph")  # the page shows such a name in full
                files |= {
                    figure_file(name, extension): sheet.content(extension) for extension in FORMATS
                }
            if name in share.FIGURES:
                images[name] = data_uri(files[figure_file(name, "png")])
                widths[name] = round(REM_AN_INCH * sheet.figure.get_figwidth())
    templates = {"report": PAGE, "equation": equation_text.MACRO} | {
        name: MACROS + x.template for name, x in shown.items()
    }
    page = environment(templates, {"listed": listed, "counted": counted}).get_template("report")
    text = page.render(findings=findings, sections=shown, lines=lines, images=images, widths=widths)
    return {"report.html": text.encode(), **files}


def result_files(findings: Findings) -> dict[str, bytes]:
    texts = {"summary.json": json.dumps(summary(findings), indent=1, ensure_ascii=False) + "\n"}
    texts |= csv_files(findings)
    files = page_files(findings)
    if model := findings.new_model:
        files["model.npz"] = model_bytes(model)
    if findings.equation:
        texts["calculator.html"] = calculator_page(findings)
    files |= {name: text.encode() for name, text in texts.items()}
    return files | {share.ARCHIVE: share.archive(files, findings)}
