"""Every classifier at its best, side by side: a panel for each population and n."""

from typing import Any

from matplotlib.ticker import MaxNLocator

from ldrlab.pages.sheet import Sheet, name_rows, shortened
from ldrlab.pages.style import BAYES_LINE
from ldrlab.storage.csv_file import Row, grouped, select
from ldrlab.study.figures.legends import MOST_PANELS, cut_note, failure_note
from ldrlab.study.keys import FULL
from ldrlab.study.study import Design

BEST: dict[str, Any] = {"color": "#882255", "marker": "D"}
OTHER: dict[str, Any] = {"color": "0.25", "marker": "o"}


def _entries(rows: list[Row], design: Design) -> dict[str, Row]:
    entries: dict[str, Row] = {}
    for name, of_classifier in grouped(rows, "classifier").items():
        full = select(of_classifier, method=FULL)
        entries |= {name if name in design.baselines else f"{name}, full": row for row in full}
        if reduced := [row for row in of_classifier if row not in full]:
            best = min(reduced, key=lambda row: float(row["epmc"]))
            entries[f"{name}, {design.names.method(best['method'])}, r = {best['r']}"] = best
    return entries


def rivals_figure(epmc: list[Row], bayes: dict[str, float], design: Design) -> Sheet:
    """`bayes` has the Bayes errors of the normal populations."""
    every = list(grouped(epmc, "population", "n").items())
    panels = every[:MOST_PANELS]
    lines = 2 * len(design.classifiers) + len(design.baselines)
    legend = {"Lowest error, with hindsight": BEST | {"linestyle": ""}} | (
        {"Bayes error": BAYES_LINE} if bayes else {}
    )
    legend |= cut_note(len(panels), len(every), "panels") | failure_note(epmc)
    sheet = Sheet(len(panels), legend, columns=1, height=0.15 * lines, left=2.3)
    for axes, ((population, n), rows) in zip(sheet.axes, panels, strict=True):
        entries = _entries(rows, design)
        least = min(float(row["epmc"]) for row in entries.values())
        for place, row in enumerate(entries.values()):
            error, margin = float(row["epmc"]), 2 * float(row["se"])
            style = BEST if error == least else OTHER
            axes.errorbar(error, place, xerr=margin, markersize=3.5, **style)
        if population in bayes:
            axes.axvline(bayes[population], **BAYES_LINE)
        name_rows(axes, [shortened(name, 42) for name in entries])
        axes.set(
            title=f"{shortened(design.names.population(population), 34)}, n = {n}",
            xlabel="Expected error",
            ylim=(len(entries) - 0.5, -0.5),
        )
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
    return sheet
