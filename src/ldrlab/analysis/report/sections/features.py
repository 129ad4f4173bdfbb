"""The report's sections on the features: those that differ, are picked, or are leant on."""

import numpy as np
import pandas as pd
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, NullLocator

from ldrlab.analysis.evaluation.findings import ComparisonFindings, Findings
from ldrlab.analysis.metrics.markers import DISCOVERY_RATE
from ldrlab.analysis.report.sections import (
    BOX_CAPTION,
    COLUMN,
    SAVED_COLOUR,
    Section,
    box_legend,
    draw_boxes,
    is_comparison,
    styles_of,
)
from ldrlab.core.columns import f_statistics, is_spectrum, standardized
from ldrlab.reporting.figures import WIDE, Sheet, Styles, room_for, shortened
from ldrlab.tables.imputation import with_medians

SHOWN_MARKERS, DRAWN = 6, 4
LOG_RANGE = 30  # positive values that span this ratio get a logarithmic axis


def markers(findings: ComparisonFindings) -> pd.DataFrame:
    """Return the markers, the clearest first.

    Many share a q-value, and in a spectrum many part the classes fully, so two more keys follow.
    """
    cohort, table = findings.cohort, findings.features
    of_columns = f_statistics(standardized(with_medians(findings.normalised_values)), cohort.labels)
    by_name = pd.Series(of_columns).groupby(np.array(cohort.names)[cohort.owners]).max()
    keys = -by_name[table["feature"]], -(table["auc"] - 0.5).abs().round(9), table["q_value"]
    ordered = table.iloc[np.lexsort(keys)]
    return ordered[ordered["q_value"] <= DISCOVERY_RATE]


def shown_markers(findings: ComparisonFindings) -> pd.DataFrame:
    """Return the leading markers, without what may not be sent."""
    cohort, table = findings.cohort, markers(findings).head(SHOWN_MARKERS).copy()
    for name in table["feature"]:
        feature = cohort.features[cohort.names.index(name)]
        values = findings.normalised_values[:, cohort.columns_of([name])]
        if feature.levels and not feature.may_be_named:
            table.loc[table["feature"] == name, "direction"] = "differs by level"
        if not cohort.is_describable_by_class(values).all():
            table.loc[table["feature"] == name, "fold_change"] = np.nan
    return table


def draw_markers(findings: ComparisonFindings) -> Sheet | None:
    cohort, styles = findings.cohort, styles_of(findings.cohort.classes)
    if not (names := [x for x in markers(findings)["feature"] if x in cohort.measurements][:DRAWN]):
        return None
    legend = box_legend(styles)
    sheet = Sheet(max(2, len(names)), legend, columns=2, height=1.2, below=0.1, width=COLUMN)
    for axes in sheet.axes[len(names) :]:
        axes.set_visible(False)
    for axes, name in zip(sheet.axes, names, strict=False):
        values = findings.normalised_values[:, cohort.columns_of([name])[0]]
        ends = draw_boxes(axes, values, cohort.labels, cohort.groups, styles)
        if 0 < LOG_RANGE * np.fmin.reduce(ends, None) < np.fmax.reduce(ends, None):
            axes.set_yscale("log")
            axes.yaxis.set(major_locator=LogLocator(numticks=5), minor_formatter=NullFormatter())
        axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{y:g}"))
        axes.set_title(shortened(name, 16))
    return sheet


MARKERS_SECTION = Section(
    "markers",
    title="Markers",
    applies=is_comparison,
    figures={"markers": draw_markers},
    helpers={"markers": markers, "shown_markers": shown_markers, "BOX_CAPTION": BOX_CAPTION},
    template="""
{% set markers, count = helpers.markers(findings), cohort.features | length %}
{% set by = " Each subject counts once, and one with several classes is compared with itself." * (held_out.units.count < cohort.labels | length)
    ~ " Rows are compared within their sites." * (cohort.sites is not none) %}
{% if markers.empty %}
<p>None of the {{ count | counted("feature") }} differs between the classes by itself, at a false discovery rate of 5%.{{ by }} features.csv has each one's test.</p>
{% else %}
<p>{{ "{:,}".format(markers | length) }} of the {{ count | counted("feature") }} {{ "differs" if markers | length == 1 else "differ" }} between the classes
by a rank test, at a false discovery rate of 5%.{{ by }} features.csv has them all, with their medians.</p>
{% call figure("markers", "The leading markers' values by class") %}
The {{ "normalised " if findings.options.normalize }}values of each class. {{ helpers.BOX_CAPTION }} The leading markers were picked from many, so their differences are flattered.
{% endcall %}
{% set shown = helpers.shown_markers(findings) %}
{% call table(["Feature", "Direction", "Fold change", "AUC", "q-value", "Missing"], names=2) %}
<tbody>
{% for x in shown.to_dict("records") %}
<tr><td class="label">{{ x.feature }}</td><td class="label">{{ x.direction }}</td><td>{{ "%.3g" % x.fold_change if x.fold_change == x.fold_change else "undefined" }}</td>
<td>{{ "%.2f" % x.auc }}</td><td>{{ "%.2g" % x.q_value }}</td><td>{{ "%.0f%%" % (100 * x.missing) }}</td></tr>
{% endfor %}
</tbody>
{% endcall %}
<p class="note">{% if data.positive is none %}The fold change is the highest class's median over the lowest's, and the AUC is of the class that the direction names, against the rest.
{% else %}The fold change and the AUC are of “{{ cohort.classes[data.positive] }}” against the other class. {% endif %}
{{ "A fold change needs positive medians, of five subjects each." if shown.fold_change.isna().any() }}
<b>Do not pick the best features by hand and run again:</b> the error would be too low, even on noise (Ambroise and McLachlan 2002).
<code>--panel K</code> picks them inside each fold.</p>
{% endif %}
""",
)


MOST_OTHERS, LEAST_SHARE = 5, 0.1  # of the features that some folds picked instead


def has_panel(findings: Findings) -> bool:
    return isinstance(findings, ComparisonFindings) and bool(findings.panel)


def panel_shares(findings: ComparisonFindings) -> dict[str, float]:
    """Return the share of folds that picked each feature: the panel's, and then the commonest."""
    picked = findings.features.set_index("feature")["picked"]
    others = picked.drop(findings.panel).nlargest(MOST_OTHERS)
    return {**picked[findings.panel].to_dict(), **others[others >= LEAST_SHARE].to_dict()}  # type: ignore[dict-item]


def draw_panel(findings: ComparisonFindings) -> Sheet:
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


PANEL_SECTION = Section(
    "panel",
    title="The panel",
    applies=has_panel,
    figures={"panel": draw_panel},
    helpers={"panel_shares": panel_shares},
    template="""
<p>Each training fold picked its own {{ findings.panel | length | counted("feature") }}, so every error on this page is that of
picking a panel and then fitting to it. The saved panel was picked in the same way from all rows.
A feature that few folds picked is either noise, or stands in for another that is much like it.
{{ "The covariates are in every panel, and do not count toward its size." if cohort.covariates }}</p>
<div class="row">
{% call table(["Feature", "In the saved panel", "Folds that picked it"]) %}
<tbody>
{% for name, share in helpers.panel_shares(findings).items() %}
<tr><td class="label">{{ name }}</td><td>{{ "yes" if name in findings.panel else "no" }}</td><td>{{ "%.0f%%" % (100 * share) }}</td></tr>
{% endfor %}
</tbody>
{% endcall %}
{% call figure("panel", "The error against the size of the panel") %}
The error and its 95% interval, with a line at the size that was asked for. The last point has all the features.
Choosing the size at which this curve happens to be lowest would flatter the error a little.
{% endcall %}
</div>
""",
)


SHOWN_IMPORTANCES = 15


def spectrum_axis(findings: ComparisonFindings) -> "pd.Series[float] | None":
    """Return each measurement's place along a spectrum, by its name, if the table looks like one."""
    cohort = findings.cohort
    names = pd.Index([name for name in cohort.names if name in cohort.measurements])
    if not is_spectrum(cohort.values[:, cohort.columns_of(cohort.measurements)]):
        return None
    numbers = names.str.extract(r"(-?\d+\.?\d*)\D*$", expand=False).astype(float)
    if numbers.is_unique and (numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing):
        return pd.Series(numbers, names, name="Position in the spectrum, from the columns' names")
    return pd.Series(np.arange(len(names)) + 1.0, names, name="Place among the columns")


def spectrum_sheet(
    spectrum: "pd.Series[float]", label: str, legend: Styles, height: float
) -> Sheet:
    """Lay out a panel for values along a spectrum, which runs as its columns do."""
    sheet = Sheet(1, legend, height=height, width=WIDE)
    sheet.axes[0].set(xlabel=spectrum.name, xlim=spectrum.iloc[[0, -1]], ylabel=label)
    return sheet


def bar_sheet(names: list[str], label: str, legend: Styles, left: float, width: float) -> Sheet:
    """Lay out a panel for a bar at 0, 1, … for each name, with the first at the top."""
    sheet = Sheet(1, legend, height=0.19 * len(names) + 0.1, left=left, width=width)
    (axes,) = sheet.axes
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=label, ylim=(len(names) - 0.4, -0.6))
    axes.grid(axis="x")
    return sheet


def draw_importances(findings: ComparisonFindings) -> Sheet:
    label = "Share of the influence, %"
    if (spectrum := spectrum_axis(findings)) is not None:
        along = findings.features.set_index("feature").loc[spectrum.index]
        (axes,) = (sheet := spectrum_sheet(spectrum, label, {}, height=2.3)).axes
        low, high = 100 * along["importance_low"], 100 * along["importance_high"]
        axes.fill_between(spectrum, low, high, color="0.8", linewidth=0)
        axes.plot(spectrum, 100 * along["importance"], color="black", linewidth=0.8)
        axes.set_ylim(0, None)
        return sheet
    shown = findings.features.head(SHOWN_IMPORTANCES)
    places, names = range(len(shown)), [shortened(name, 24) for name in shown["feature"]]
    (axes,) = (sheet := bar_sheet(names, label, {}, left=room_for(names), width=COLUMN)).axes
    axes.barh(places, 100 * shown["importance"], 0.7, color="0.7")
    axes.hlines(places, 100 * shown["importance_low"], 100 * shown["importance_high"], "black")
    axes.set_xlim(0, None)
    return sheet


FEATURES_SECTION = Section(
    "features",
    title="Feature importance",
    applies=is_comparison,
    figures={"features": draw_importances},
    is_folded=True,
    template="""
{% if not held_out.has_signal %}<p class="caution">The model can't be told from guessing, so this order may be noise.</p>{% endif %}
{% call figure("features", "Each feature's influence") %}
How far one standard deviation of a feature moves the saved model's log odds, with the range in which 80% of the folds put it.
The folds share most of their rows, so they agree even on noise.
Correlated features share their influence, and influence is not cause.
{% endcall %}
""",
)
