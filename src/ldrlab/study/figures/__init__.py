"""Draw the figures. Each function takes numbers and returns a Matplotlib figure."""

from statistics import fmean

from ldrlab.reporting.csv_file import Row, column, grouped
from ldrlab.reporting.figures import (
    Styles,
)
from ldrlab.study.labels import Names

MOST_METHODS = 12  # more could not be told apart, and would have no markers of their own
MOST_PANELS = 24
NO_MARK = {"linestyle": ""}


def leading_methods(methods: tuple[str, ...], epmc: list[Row]) -> tuple[str, ...]:
    """Return all the methods; or of too many, those whose best cells are nearest their settings'
    best.
    """
    if len(methods) <= MOST_METHODS:
        return methods
    gaps: dict[str, list[float]] = {}
    for rows in grouped(epmc, "population", "n").values():
        least = min(column(rows, "epmc"))
        for method, of_method in grouped(rows, "method").items():
            gaps.setdefault(method, []).append(min(column(of_method, "epmc")) - least)
    leading = sorted(methods, key=lambda method: fmean(gaps.get(method, [1])))[:MOST_METHODS]
    return tuple(method for method in methods if method in leading)


def method_legend(styles: Styles, names: Names, of: int) -> Styles:
    """Name the methods. `of` is the number of methods in the study."""
    legend = {names.method(method): style for method, style in styles.items()}
    return legend | cut_note(len(styles), of, "methods") if of > MOST_METHODS else legend


def failure_note(rows: list[Row]) -> Styles:
    """Return a legend's entry that counts the replicates which these rows' errors leave out."""
    most = max((int(row["failed"]) for row in rows), default=0)
    return {f"(Failed replicates are left out: up to {most:,} in a cell)": NO_MARK} if most else {}


def cut_note(shown: int, of: int, what: str) -> Styles:
    """Return a legend's entry that says how much the figure leaves to the tables, if anything."""
    return {f"({shown:,} of {of:,} {what} are shown)": NO_MARK} if shown < of else {}


def baseline_legend(lines: Styles, names: Names) -> Styles:
    return {names.classifier(name): style for name, style in lines.items()}


TITLE_ROOM = 300  # characters × points, across a panel
