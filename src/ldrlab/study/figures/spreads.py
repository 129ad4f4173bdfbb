"""A population's error rates: a panel for each n and classifier."""

from itertools import product

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ldrlab.pages.sheet import Sheet
from ldrlab.pages.style import (
    BAYES_LINE,
    FULL_LINE,
    Styles,
    baseline_styles,
    dodges,
)
from ldrlab.storage.csv_file import Row, column, select
from ldrlab.study.figures.legends import MOST_PANELS, NO_MARK, cut_note, failure_note, method_legend
from ldrlab.study.keys import FULL, QUADRATIC
from ldrlab.study.study import Design, PopulationFacts


def _panel(
    axes: Axes, rows: list[Row], styles: Styles, lines: Styles, dimensions: list[int]
) -> None:
    for (method, style), dodge in zip(styles.items(), dodges(len(styles), 0.8), strict=True):
        cells = select(rows, method=method)
        x = [dimensions.index(int(cell["r"])) + dodge for cell in cells]
        crowd = len(styles) * len(dimensions)
        bar = {"color": style["color"], "alpha": 0.45, "linewidth": min(6, 80 / crowd)}
        axes.vlines(x, column(cells, "q05"), column(cells, "q95"), style["color"], linewidth=0.7)
        axes.vlines(x, column(cells, "q25"), column(cells, "q75"), **bar)
        size = min(5, 1.5 + 80 / crowd)
        axes.plot(x, column(cells, "epmc"), linestyle="", mec="black", mew=0.4, ms=size, **style)
    for full in select(rows, method=FULL):
        axes.axhline(float(full["epmc"]), zorder=1, **lines.get(full["classifier"], FULL_LINE))
    if not rows:
        axes.text(0.5, 0.7, "every cell is skipped", ha="center", transform=axes.transAxes)
    step = 1 + len(dimensions) // 12
    axes.set_xticks(range(0, len(dimensions), step), map(str, dimensions[::step]))
    axes.set(xlim=(-0.5, len(dimensions) - 0.5), xlabel="Reduced dimension r")
    for place in range(1, len(dimensions), 2):
        axes.axvspan(place - 0.5, place + 0.5, color="0.965", linewidth=0, zorder=0)
    axes.grid(axis="y")


def error_figure(
    facts: PopulationFacts, rows: list[Row], bpmc: float | None, design: Design, styles: Styles
) -> Sheet:
    every = list(product(design.sample_sizes, design.classifiers))
    panels, rows = every[:MOST_PANELS], [row for row in rows if row["method"] in (FULL, *styles)]
    dimensions = [r for r in design.dimensions if r <= facts.p] or list(design.dimensions)
    lines = baseline_styles(design.baselines)
    marks = {name: style | NO_MARK for name, style in styles.items()}
    legend = method_legend(marks, design.names, len(design.methods))
    legend |= {f"Full dimension, p = {facts.p}": FULL_LINE} | lines
    legend |= {} if bpmc is None else {"Bayes error": BAYES_LINE}
    legend |= cut_note(len(panels), len(every), "panels") | failure_note(rows)
    sheet = Sheet(len(panels), legend, columns=2, height=2, gap=0.42)
    values = [x for name in ("q05", "epmc", "q95") for x in column(rows, name)]
    values += [bpmc or 0] if bpmc is not None or not values else []
    margin = max(0.05 * (max(values) - min(values)), 0.005)
    for axes, (n, classifier) in zip(sheet.axes, panels, strict=True):
        of_panel = [row for row in select(rows, n=n) if row["classifier"] in (classifier, *lines)]
        _panel(axes, of_panel, styles, lines, dimensions)
        axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
        if bpmc is not None:
            axes.axhline(bpmc, **BAYES_LINE)
        rule = "" if design.classifiers == (QUADRATIC,) else f", {classifier}"
        axes.set(title=f"n = {n}{rule}", ylim=(min(values) - margin, max(values) + margin))
    on_rows = facts.evaluation == "rows"
    for axes in sheet.axes[::2]:
        axes.set_ylabel("Error on held-out rows" if on_rows else "Conditional error")
    return sheet
