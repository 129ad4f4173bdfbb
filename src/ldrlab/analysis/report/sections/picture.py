"""The report's sections on the classes in a plane, and on a saved reduction."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ldrlab.analysis.evaluation.findings import ComparisonFindings, Findings
from ldrlab.analysis.models.procedure import UNREDUCED
from ldrlab.analysis.models.reduction import PLANE
from ldrlab.analysis.report.sections import (
    BOX_CAPTION,
    COLUMN,
    MOST_POINTS,
    Section,
    box_legend,
    draw_boxes,
    is_comparison,
    styles_of,
)
from ldrlab.analysis.report.sections.features import (
    SHOWN_IMPORTANCES,
    bar_sheet,
    spectrum_axis,
    spectrum_sheet,
)
from ldrlab.analysis.report.tables import loadings_table
from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments, row_moments
from ldrlab.core.rule import log_odds
from ldrlab.reporting.figures import (
    FULL_LINE,
    NARROW,
    Sheet,
    Styles,
    dodges,
    method_styles,
    shortened,
)
from ldrlab.reporting.normal_shapes import draw_densities, draw_ellipses

HEIGHT, MOST_MARKED, GRID_POINTS = 2.6, 12, 161
BOUNDARY = {"color": "0.35", "linewidth": 0.6}


def _scatter(axes: Axes, points: Array, kinds: Array, styles: Styles) -> None:
    shown = np.random.default_rng(0).permutation(len(points))[:MOST_POINTS]
    for i, style in enumerate(styles.values()):
        members = points[shown[kinds[shown] == i]]
        axes.plot(*members.T, ms=3.6, mec="white", mew=0.25, alpha=0.85, **style)


def _with_classes_alike(points: Array, labels: Array) -> Moments:
    return row_moments(points, labels, np.full(labels.max() + 1, 1 / (labels.max() + 1)))


def _draw_boundaries(axes: Axes, findings: ComparisonFindings, d: int) -> None:
    limits = axes.get_xlim(), axes.get_ylim()
    x, y = (np.linspace(*ends, GRID_POINTS) for ends in limits)
    grid = np.dstack(np.meshgrid(x, y)).reshape(-1, PLANE)
    leads = findings.leads_in_plane(grid[:, :d]).reshape(-1, GRID_POINTS, GRID_POINTS)
    for i, lead in enumerate(leads[1:], 1):  # every boundary has a class other than the first
        margin = lead - np.delete(leads, i, axis=0).max(axis=0)
        if margin.min() < 0 < margin.max():
            axes.contour(
                x,
                y,
                margin,
                [0],
                colors=BOUNDARY["color"],
                linewidths=BOUNDARY["linewidth"],
                zorder=1,
            )
    axes.set(xlim=limits[0], ylim=limits[1])


def _draw_plane(findings: ComparisonFindings, points: Array, styles: Styles) -> Sheet:
    labels, d = findings.cohort.labels, points.shape[1]
    sheet = Sheet(1, styles | {"Boundary": BOUNDARY}, height=HEIGHT, width=COLUMN)
    (axes,), moments = sheet.axes, _with_classes_alike(points, labels)
    lines: Styles = {name: {"color": x["color"], "lw": 0.8} for name, x in styles.items()}
    names = _axis_names(findings)
    if d == PLANE:
        draw_ellipses(axes, moments, lines)
        axes.set_ylabel(names[1])
    else:  # the rows lie in strips below the densities
        draw_densities(axes, moments, lines)
        top, ticks = axes.get_ylim()[1], axes.get_yticks()
        points = np.column_stack([points, -0.2 * top * (labels + 1) / (len(styles) + 1)])
        axes.set(yticks=ticks[ticks <= top], ylim=(-0.2 * top, top))
    _scatter(axes, points, labels, styles)
    _draw_boundaries(axes, findings, d)
    axes.set_xlabel(f"{names[0]}, held out")
    return sheet


def _as_boxes(scores: dict[str, Array], kinds: Array, groups: Array, styles: Styles) -> Sheet:
    """Draw scores that combine so few columns that a dot would be close to a measured value."""
    sheet = Sheet(len(scores), box_legend(styles), height=HEIGHT, below=0.1, width=COLUMN)
    for axes, (name, values) in zip(sheet.axes, scores.items(), strict=True):
        draw_boxes(axes, values, kinds, groups, styles)
        axes.set_ylabel(name)
    return sheet


def _axis_names(findings: ComparisonFindings) -> list[str]:
    return ["z1", "z2"] if findings.model.dimensions else ["First discriminant", "Second"]


def draw_held_out(findings: ComparisonFindings) -> Sheet:
    held_out, positive = findings.held_out, findings.data.positive or 0
    styles = styles_of(findings.cohort.classes)
    odds = log_odds(held_out.scores)[..., positive].mean(axis=0)
    name = f"Held-out log odds of {list(styles)[positive]}"
    if not findings.may_draw_rows:
        of_rows = {name: odds}
        if findings.plane is not None:
            of_rows = dict(zip(_axis_names(findings), findings.plane.T, strict=False))
        return _as_boxes(of_rows, held_out.labels, held_out.groups, styles)
    if findings.plane is not None:
        return _draw_plane(findings, findings.plane, styles)
    component = findings.first_components[0][:, 0]
    (axes,) = (sheet := Sheet(1, styles, height=HEIGHT, width=COLUMN)).axes
    _scatter(axes, np.column_stack([odds, component]), held_out.labels, styles)
    cuts = np.maximum(findings.cuts.mean(axis=(0, 1)), 1e-12)
    boundary = np.log(cuts[positive] / cuts[1 - positive])
    axes.axvline(boundary, color="0.5", linewidth=0.6, zorder=0)
    reach = max(2, 1.05 * np.abs(odds - boundary).max())  # so that small differences look small
    axes.set(xlabel=name)
    axes.set(xlim=(boundary - reach, boundary + reach), ylabel="First principal component")
    return sheet


def is_by_batch(findings: ComparisonFindings) -> bool:
    return findings.batches is not None and len(np.unique(findings.batches[1])) <= MOST_MARKED


def has_dots(findings: ComparisonFindings) -> bool:
    """Say whether the principal components combine enough columns to be drawn as dots."""
    return findings.cohort.combines_enough(np.arange(len(findings.cohort.owners)))


def draw_components(findings: ComparisonFindings) -> Sheet:
    (points, shares), kinds = findings.first_components, findings.cohort.labels
    styles = styles_of(findings.cohort.classes)
    if findings.batches and is_by_batch(findings):
        names, kinds = np.unique(findings.batches[1], return_inverse=True)
        styles = styles_of(names.tolist(), first=len(styles))  # so that no batch looks like a class
    if not has_dots(findings):  # nor the shares, which of two columns would give their correlation
        of_rows = dict(zip(("First principal component", "Second"), points.T, strict=True))
        return _as_boxes(of_rows, kinds, findings.cohort.groups, styles)
    (axes,) = (sheet := Sheet(1, styles, height=HEIGHT, width=COLUMN)).axes
    _scatter(axes, points, kinds, styles)
    axes.set(
        xlabel=f"First principal component ({shares[0]:.0%})", ylabel=f"Second ({shares[1]:.0%})"
    )
    return sheet


PICTURE_SECTION = Section(
    "picture",
    title="The classes in a picture",
    applies=is_comparison,
    figures={"plane": draw_held_out, "components": draw_components},
    helpers={
        "is_by_batch": is_by_batch,
        "BOX_CAPTION": BOX_CAPTION,
    },
    template="""
<div class="row narrow">
{% call figure("plane", "Each row, placed by models that never saw it") %}
Each row is placed by models that never saw it, so noise overlaps here, unlike in a PLS-DA score plot.
{% if not findings.may_draw_rows %}A score of fewer than five columns is too like a measured value to be drawn as a dot. {{ helpers.BOX_CAPTION }}
{% elif findings.plane is none %}The line is the threshold of the call.
{% else %}
{{ "The ellipses hold 50% and 90% of a normal class like these points." if findings.plane.shape[1] == 2 else "The curves are normal densities like these points." }}
{% if findings.shows_saved_rule %}The boundaries are those of the saved model's call.
{% elif findings.model.dimensions %}These are the first two of {{ findings.model.dimensions }} directions, and the boundaries are those of the quadratic rule on these two alone.
{% else %}The directions are Fisher's, and the boundaries are those of the quadratic rule on them. The saved model may see more.
{% endif %}
They were fitted to all rows, which flatters them a little.
{% endif %}
{% if findings.plane is not none %}<b>The picture's own balanced error is {{ "%.2f" % findings.plane_error }}</b>, and the model's {{ "%.2f" % held_out.error.value }}.{% endif %}
{% endcall %}
{% call figure("components", "The first two principal components") %}
Principal components of the standardized features, which use no label.
The colours show {{ "“%s”" % findings.batches[0] if helpers.is_by_batch(findings) else "the classes" }}.
{% endcall %}
</div>
""",
)


DIRECTION_COLOURS = ("#004488", "#DDAA33")


def has_reduction(findings: Findings) -> bool:
    return is_comparison(findings) and bool(findings.model.dimensions)


def draw_errors_by_dimension(findings: ComparisonFindings) -> Sheet:
    errors = dict(findings.errors_by_dimension)
    (unreduced,), saved = errors.pop(UNREDUCED), findings.model.kind
    styles = method_styles(tuple(errors))
    styles[saved] |= {"linewidth": 2, "zorder": 3}
    full = "All components" if findings.final.classifier.principal_components else "Full dimension"
    (axes,) = (sheet := Sheet(1, styles | {full: FULL_LINE}, height=2.1)).axes
    for (name, style), dodge in zip(styles.items(), dodges(len(styles), 0.3), strict=True):
        axes.plot(np.arange(len(errors[name])) + 1 + dodge, errors[name], clip_on=False, **style)
    axes.axhline(unreduced, **FULL_LINE)
    top = 1.1 * max(0.02, unreduced, *map(max, errors.values()))
    axes.set(xlabel="Dimension r", xlim=(0.5, 0.5 + max(map(len, errors.values()))))
    axes.set(ylabel="Balanced error", ylim=(0, top))
    axes.xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
    axes.grid(axis="y")
    return sheet


def draw_loadings(findings: ComparisonFindings) -> Sheet:
    table = loadings_table(findings, in_spreads=True).set_index("feature").iloc[:, :PLANE]
    legend: Styles = {str(z): {"color": c} for z, c in zip(table, DIRECTION_COLOURS, strict=False)}
    label = "Loading × standard deviation"
    if (spectrum := spectrum_axis(findings)) is not None:
        (axes,) = (sheet := spectrum_sheet(spectrum, label, legend, height=2)).axes
        for z, style in legend.items():
            axes.plot(spectrum, table[z].reindex(spectrum.index, fill_value=0), lw=0.8, **style)
        axes.axhline(0, color="0.6", linewidth=0.6, zorder=0)
        return sheet
    table = table.iloc[
        np.argsort(-np.linalg.norm(table, axis=1), kind="stable")[:SHOWN_IMPORTANCES]
    ]
    names = [shortened(name, 26) for name in table.index]
    (axes,) = (sheet := bar_sheet(names, label, legend, left=1.8, width=NARROW)).axes
    for (z, style), dodge in zip(legend.items(), dodges(len(legend), 0.8), strict=True):
        axes.barh(np.arange(len(table)) + dodge, table[z], 0.8 / len(legend), **style)
    axes.axvline(0, color="black", linewidth=0.6)
    return sheet


REDUCTION_SECTION = Section(
    "reduction",
    title="The reduction",
    applies=has_reduction,
    figures={"dimensions": draw_errors_by_dimension, "loadings": draw_loadings},
    template="""
{% set components = findings.final.classifier.principal_components %}
<p>{{ lines.reduction_line(findings) }}</p>
{% call figure("dimensions", "Each reduction's error against its dimension") %}
The held-out error of the plain quadratic rule at each r, with the saved reduction in bold. The dashed line is that rule with no reduction,
shrunk if a class has too few rows for it. The lowest point is picked with hindsight, so quote the error at the top of this page.
{% endcall %}
{% set stages = {
    "before": "Before: the %s" % ("principal components" if components else "features"),
    "after": "After: the scores",
    "held_out": "The picture's held-out points",
} %}
{% call table(["Separation", "Dimensions", "J₁", "J₂", "J₃"]) %}
<tbody>
{% for stage, scatter in findings.separability.items() %}
<tr><td class="label">{{ stages[stage] }}</td><td>{{ scatter.dimensions }}</td>
{% for value in scatter[1:] %}<td>{{ "undefined" if value is none else "%.4g" % value }}</td>{% endfor %}</tr>
{% endfor %}
</tbody>
{% endcall %}
<p class="note">With S<sub>w</sub> the scatter within the classes and S<sub>m</sub> that of all rows, on standardized columns,
J₁ = tr S<sub>m</sub> / tr S<sub>w</sub>, J₂ = |S<sub>m</sub>| / |S<sub>w</sub>| and J₃ = tr(S<sub>w</sub><sup>−1</sup>S<sub>m</sub>).
Equal means give J₁ = J₂ = 1, and a J₃ of the number of dimensions. All three ignore differences in spread.
The first two lines are of the rows that the reduction was fitted to, which flatters them.</p>
<p>The loadings are directions in the table, so this page, which may be sent, leaves them out. The private folder has them in loadings.csv, in the
features' own units. Its figures/loadings.pdf shows how far one standard deviation of a feature moves each of the first scores.
Correlated features share their loadings, and another sample may share them out differently.</p>
""",
)
