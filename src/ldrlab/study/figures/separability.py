"""How much of the classes' separation each method keeps as r grows."""

from matplotlib.ticker import MaxNLocator

from ldrlab.pages.sheet import Sheet
from ldrlab.pages.style import FULL_LINE, Styles, dodges
from ldrlab.storage.csv_file import Row, column, select
from ldrlab.study.keys import FULL

PANELS = {
    "j3": "J3 less r",
    "bhattacharyya": "Bhattacharyya",
    "bpmc": "Bayes error",
}


def _values(rows: list[Row], measure: str) -> list[float]:
    """J₃ is r where the means coincide, so what it has beyond r is the separation."""
    return [float(row[measure]) - int(row["r"]) * (measure == "j3") for row in rows]


def separability_figure(rows: list[Row], styles: Styles, legend: Styles, is_normal: bool) -> Sheet:
    panels = {key: text for key, text in PANELS.items() if is_normal or key != "bpmc"}
    legend = legend | {"Full dimension": FULL_LINE}
    sheet = Sheet(len(panels), legend, height=1.4, gap=0.42, left=0.42)
    reduced = [row for row in rows if row["bpmc"] and row["method"] in styles]
    largest = max(column(reduced, "r"), default=1)
    for axes, (measure, heading) in zip(sheet.axes, panels.items(), strict=True):
        (full,) = _values(select(rows, method=FULL), measure)
        axes.axhline(full, zorder=1, **FULL_LINE)
        for (method, style), dodge in zip(styles.items(), dodges(len(styles), 0.3), strict=True):
            of_method = select(reduced, method=method)
            x = [r + dodge for r in column(of_method, "r")]
            axes.plot(x, _values(of_method, measure), markersize=3.5, **style)
        axes.set(title=heading, xlabel="Dimension r", xlim=(0.5, largest + 0.5))
        axes.set_ylim(0, 1.08 * max(full, *_values(reduced, measure), 1e-3))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return sheet
