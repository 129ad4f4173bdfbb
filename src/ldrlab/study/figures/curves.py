"""Draw the error as a curve: along a sweep, or against the sample size."""

import textwrap
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ldrlab.reporting.csv_file import Row, column, grouped
from ldrlab.reporting.figures import (
    BAYES_LINE,
    FULL_LINE,
    Sheet,
    Styles,
    baseline_styles,
    shortened,
)
from ldrlab.reporting.maths import has_maths
from ldrlab.study.figures import (
    MOST_PANELS,
    NO_MARK,
    TITLE_ROOM,
    baseline_legend,
    cut_note,
    failure_note,
    method_legend,
)
from ldrlab.study.keys import FULL, QUADRATIC
from ldrlab.study.labels import factors_text
from ldrlab.study.results.sample_size import EQUAL, needed, place_of, soonest, with_ratios
from ldrlab.study.study import Point, Study

TARGET_LINE: dict[str, Any] = {"color": "0.6", "linewidth": 0.7}
MOST_TICKS = 7  # with names, across a panel


def _curves(
    groups: Mapping[str, list[Row]],
    place: Callable[[Row], float],
    study: Study,
    styles: Styles,
    extra: Styles,
    is_chosen: bool = False,
) -> tuple[Sheet, list[tuple[Axes, list[Row]]]]:
    """Draw a panel for each group and classifier, with the rows that it shows."""
    lines, full = baseline_styles(study.baseline_names), FULL_LINE | {"marker": "."}
    drawn = {
        row["method"] for rows in groups.values() for row in rows if row["classifier"] not in lines
    }
    styles = {name: style for name, style in styles.items() if name in drawn}
    every = [(name, rule) for name in groups for rule in study.classifier_names or [""]]
    panels = every[:MOST_PANELS] or [("", "")]
    legend = {"Full dimension": full} if FULL in drawn else {}
    legend |= method_legend(styles, study.names, len(study.method_names))
    legend |= baseline_legend(lines, study.names) | extra
    legend |= cut_note(len(panels), len(every), "panels")
    legend |= failure_note([row for rows in groups.values() for row in rows])
    sheet, shown = Sheet(len(panels), legend, columns=2, height=1.8, gap=0.45), []
    styles = styles | {FULL: full}
    for axes, (name, rule) in zip(sheet.axes, panels, strict=True):
        rows = [row for row in groups.get(name, []) if row["classifier"] in (rule, *lines)]
        rows = [row for row in rows if row["method"] in styles]
        for (method, classifier), of_method in grouped(rows, "method", "classifier").items():
            best = {
                place(row): row for row in sorted(of_method, key=lambda row: -float(row["epmc"]))
            }
            x, style = sorted(best), lines.get(classifier) or styles[method]
            y, se = (np.array(column(map(best.__getitem__, x), key)) for key in ("epmc", "se"))
            axes.errorbar(x, y, 2 * se, markersize=3.5, elinewidth=0.6, **style)
        words = [
            name,
            "" if study.classifier_names == (QUADRATIC,) else study.names.classifier(rule),
        ]
        title = ", ".join(filter(None, words))
        axes.set_title(title, size=min(10, TITLE_ROOM / max(len(title), 1)))
        axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
        shown.append((axes, rows))
    label = "Error at the chosen r" if is_chosen else "Error at the best r, in hindsight"
    for axes in sheet.axes[::2]:
        axes.set_ylabel(label if is_chosen or study.dimensions[1:] else "Expected error")
    for axes in sheet.axes[1:]:
        axes.sharey(sheet.axes[0])
    sheet.axes[0].autoscale(axis="y")
    return sheet, shown


def _tick_values(axes: Axes, values: list[float]) -> None:
    """Put a tick at each value, and name those that have room."""
    texts, named = [], -np.inf
    for value in values:
        has_room = value - named >= (values[-1] - values[0]) / MOST_TICKS
        texts.append(f"{value:g}" * has_room)
        named = value if has_room else named
    axes.set_xticks(values, texts)


def sweep_figure(
    points: Mapping[str, Point],
    headline: list[Row],
    bayes: Mapping[str, float],
    study: Study,
    styles: Styles,
) -> Sheet:
    """Draw the errors along a sweep.

    `points` are those of one sweep. Its first factor is the axis, and the others make panels.
    """
    groups: dict[str, list[Row]] = {}
    for row in (row for row in headline if row["population"] in points):
        others = factors_text(study.names.labelled_factors(row["population"])[1:])
        groups.setdefault(", ".join(filter(None, [others, f"n = {row['n']}"])), []).append(row)

    def place(row: Row) -> float:
        return points[row["population"]].factors[0][1]

    extra: dict[str, Any] = {"Bayes error": BAYES_LINE} if bayes.keys() & points.keys() else {}
    if unchosen := ", ".join(map(study.names.method, study.unchosen_methods)):
        extra[shortened(f"(No criterion chose r for {unchosen})", 70)] = NO_MARK
    sheet, panels = _curves(groups, place, study, styles, extra, bool(study.criteria))
    for axes, rows in panels:
        floor = {place(row): bayes[row["population"]] for row in rows if row["population"] in bayes}
        axes.plot([*floor], [*floor.values()], **BAYES_LINE)
        axes.set_xlabel(study.names.labelled_factors(next(iter(points)))[0][0])
        _tick_values(axes, sorted({point.factors[0][1] for point in points.values()}))
    return sheet


def size_figure(
    rows: list[Row], bpmc: float | None, target: float | None, study: Study, styles: Styles
) -> Sheet:
    """Draw one population's errors against the sample size."""
    groups = {"" if k == EQUAL else k: v for k, v in grouped(with_ratios(rows), "ratio").items()}
    levels = {"Bayes error": (bpmc, BAYES_LINE), f"Target of {target}": (target, TARGET_LINE)}
    extra = {name: style for name, (level, style) in levels.items() if level is not None}
    sheet, panels = _curves(groups, lambda row: place_of(row["n"]), study, styles, extra)
    for axes, shown in panels:
        for name in extra:
            axes.axhline(levels[name][0] or 0, **extra[name])
        sizes = [*grouped(shown, "n")]
        sizes = sizes[:: 1 + len(sizes) // 6]
        axes.set(xscale="log", xlabel="Observations per class, n")
        axes.set_xticks([*map(place_of, sizes)], sizes)
        axes.minorticks_off()
        if target and (first := soonest([*needed(shown, target)])) and first["interpolated_n"]:
            name = (
                study.names.classifier(first["classifier"])
                if first["classifier"] in study.baseline_names
                else study.names.method(first["method"])
            )
            axes.axvline(place_of(first["interpolated_n"]), **TARGET_LINE)
            name = name if has_maths(name) else textwrap.fill(name, 30)
            text = f"Target reached near n = {first['interpolated_n']},\nby {name}"
            box = {"color": "white", "alpha": 0.8, "pad": 1}
            axes.text(0.98, 0.98, text, ha="right", va="top", transform=axes.transAxes, bbox=box)
    return sheet
