"""The report's sections on who is in the table, and how they differ from the training rows."""

from collections.abc import Iterator

import numpy as np

from ldrlab.analysis.data.row_names import NOT_RECORDED
from ldrlab.analysis.evaluation.findings import ComparisonFindings, Findings, ValidationFindings
from ldrlab.analysis.report.sections import (
    Section,
)
from ldrlab.core.disclosure import FEWEST_SUBJECTS, safe_quantiles, subject_count
from ldrlab.core.linalg import Array
from ldrlab.tables.imputation import with_low_values

MOST_OPEN, MOST_DESCRIBED = 4, 60  # columns, besides the covariates and the subgroups
Line = tuple[str, list[str]]  # its heading, and a cell for each class and then for the gaps


FEW, WITHHELD = f"under {FEWEST_SUBJECTS} subjects", "withheld"


def _classes(findings: Findings) -> list[Array]:
    """Mark the rows of each class that has any."""
    return [findings.cohort.labels == i for i in findings.held_out.present]


def _counts(findings: Findings, levels: list[Array]) -> list[list[str]]:
    """Count each level's rows in each class, unless they are of too few subjects.

    A class's counts add up to its rows, so if one is withheld, the next smallest is too.
    """
    groups, is_known, by_class = findings.cohort.groups, np.any(levels, axis=0), []
    is_rare = np.array([subject_count(groups[x]) < FEWEST_SUBJECTS for x in levels])
    for members in _classes(findings):
        rows = np.array([(x & members).sum() for x in levels])
        subjects = np.array([subject_count(groups[x & members]) for x in levels])
        cells = [f"{n:,} ({n / max((is_known & members).sum(), 1):.0%})" for n in rows]
        # A 0 would tell the class of the few who have a rare level.
        few = np.flatnonzero(((subjects > 0) | is_rare) & (subjects < FEWEST_SUBJECTS))
        others = np.flatnonzero(subjects >= FEWEST_SUBJECTS)
        for place in few:
            cells[place] = FEW
        if len(few) == 1 and len(others):
            cells[others[rows[others].argmin()]] = WITHHELD
        by_class.append(cells)
    return [*map(list, zip(*by_class, strict=True))]


def _gaps(findings: Findings, is_missing: Array) -> str:
    counts = [f"{is_missing[members].sum():,}" for members in _classes(findings)]
    return " / ".join(counts) if is_missing.any() else "0"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}"


def _quartiles(values: Array, groups: Array) -> str:
    median, lower, upper = safe_quantiles(values[:, None], [0.5, 0.25, 0.75], groups)[:, 0]
    if np.isnan(lower):
        return FEW if np.isnan(median) else _rounded(median)
    return f"{_rounded(median)} ({_rounded(lower)} to {_rounded(upper)})"


def _of_a_number(findings: Findings, name: str, values: Array) -> Line:
    cells = [_quartiles(values[x], findings.cohort.groups[x]) for x in _classes(findings)]
    return name, [*cells, _gaps(findings, np.isnan(values))]


def _of_a_category(findings: Findings, name: str, texts: Array) -> Iterator[Line]:
    levels, gaps = np.unique(texts[texts != NOT_RECORDED]), _gaps(findings, texts == NOT_RECORDED)
    if not len(levels):
        return
    lines = [*zip(levels, _counts(findings, [texts == level for level in levels]), strict=True)]
    for level, cells in lines[1:] if len(levels) == 2 else lines:
        yield f"{name}: {level}", [*cells, gaps]
        gaps = ""


def _of_a_column(findings: Findings, name: str) -> Iterator[Line]:
    cohort = findings.cohort
    if name in findings.data.rows.subgroups:
        rows = findings.data.rows
        shown = np.array([rows.shown(name, level) for level in rows.subgroups[name]])
        yield from _of_a_category(findings, name, shown)
        return
    values, feature = (
        cohort.values[:, cohort.columns_of([name])],
        cohort.features[cohort.names.index(name)],
    )
    is_indicator = np.isin(values[~np.isnan(values)], (0, 1)).all()
    if not (levels := feature.levels or ("0", "1") * bool(is_indicator)):
        yield _of_a_number(findings, name, with_low_values(values)[:, 0])
        return
    if feature.levels and not feature.may_be_named:
        blanks = [WITHHELD] * len(findings.held_out.present)
        yield f"{name}: {len(levels):,} levels", [*blanks, _gaps(findings, np.isnan(values[:, 0]))]
        return
    places = np.nan_to_num(values) @ np.arange(len(levels))[-values.shape[1] :]
    texts = np.array(levels, dtype=object)[places.astype(int)]
    yield from _of_a_category(findings, name, np.where(np.isnan(values[:, 0]), NOT_RECORDED, texts))


def participant_tables(findings: Findings) -> tuple[list[Line], list[Line]]:
    """Return the lines that are open, and those that are folded."""
    cohort, covariates = findings.cohort, findings.model.schema.with_role("covariate")
    first = [*dict.fromkeys([*covariates, *findings.data.rows.subgroups])]
    order = (
        findings.features["feature"] if isinstance(findings, ComparisonFindings) else cohort.names
    )
    rest = [name for name in order if name not in first][:MOST_DESCRIBED]
    counts: list[Line] = [("Rows", [*(f"{n:,}" for n in cohort.counts if n), ""])]
    if findings.held_out.units.count < len(cohort.labels):
        subjects = (f"{n:,}" for n in cohort.subject_counts if n)
        counts.append(("Independent groups", [*subjects, ""]))
    has_gap = cohort.is_missing.sum(axis=1) > 0
    incomplete = (f"{x.sum():,} ({x.mean():.0%})" for x in (has_gap[y] for y in _classes(findings)))
    counts.append(("Rows with a missing value", [*incomplete, ""]))
    shown, folded = (
        [line for name in names for line in _of_a_column(findings, name)]
        for names in ([*first, *rest[:MOST_OPEN]], rest[MOST_OPEN:])
    )
    return [*counts, *shown], folded


PARTICIPANTS_SECTION = Section(
    "participants",
    title="Participants",
    helpers={"participant_tables": participant_tables},
    template="""
{% macro described(rows) %}
{% set header = [""] %}
{% for i in held_out.present %}{% set _ = header.append(cohort.classes[i]) %}{% endfor %}
{% call table(header + ["Missing, by class"]) %}
<tbody>
{% for heading, cells in rows %}<tr><td class="label">{{ heading }}</td>{% for cell in cells %}<td class="wraps">{{ cell }}</td>{% endfor %}</tr>
{% endfor %}
</tbody>
{% endcall %}
{% endmacro %}
{% set shown, folded = helpers.participant_tables(findings) %}
{{ described(shown) }}
<p class="note">A number has its median and quartiles, and a category its count and its share of those who have a value.
This page may be sent, so it withholds what comes from fewer than five subjects, and a count from which that would follow.</p>
{% if folded %}<details><summary>More features</summary>{{ described(folded) }}</details>{% endif %}
""",
)


SHOWN_SHIFTS = 6


def has_shifts(findings: Findings) -> bool:
    return isinstance(findings, ValidationFindings) and findings.shifts is not None


SHIFTS_SECTION = Section(
    "shifts",
    title="How these rows differ from the training rows",
    applies=has_shifts,
    helpers={"SHOWN_SHIFTS": SHOWN_SHIFTS},
    template="""
{% set before = findings.model.training.counts %}
<p>Another mix of classes moves the features too, so look at the shares first.</p>
{% call table(["Class", "Share in training", "Share here"]) %}
<tbody>
{% for name in cohort.classes %}
{% set i = loop.index0 %}
<tr><td class="label">{{ name }}</td>
{% for counts in (before, cohort.counts) %}<td>{{ "%.0f%%" % (100 * counts[i] / counts.sum()) }}</td>{% endfor %}</tr>
{% endfor %}
</tbody>
{% endcall %}
<p class="title">The features that moved most. A shift is in standard deviations of the training rows;
one beyond about 0.5 is large.{{ " Measurements are normalised." if findings.model.training.is_normalised }}</p>
{% call table(["Feature", "Mean in training", "Mean here", "Shift", "Outside the training range", "Missing"]) %}
<tbody>
{% for x in findings.shifts.head(helpers.SHOWN_SHIFTS).to_dict("records") %}
<tr><td class="label">{{ x.feature }}</td>{% for form, value in (("{:.4g}", x.training_mean), ("{:.4g}", x.mean), ("{:+z.2f}", x.shift)) %}
<td>{{ form.format(value) if value == value else "withheld" }}</td>{% endfor %}
<td>{{ "%.0f%%" % (100 * x.outside) }}</td><td>{{ "%.0f%%" % (100 * x.missing) }}</td></tr>
{% endfor %}
</tbody>
{% endcall %}
""",
)
