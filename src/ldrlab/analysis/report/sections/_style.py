"""What the sections share."""

from ldrlab.analysis.report.findings import ComparisonFindings, Findings
from ldrlab.pages.sheet import shortened
from ldrlab.pages.style import COLOURS, MARKERS, Styles

SAVED_COLOUR = "#882255"
COLUMN = 3.5  # inches: a journal's column
MOST_POINTS = 1500  # in a scatter plot


def is_comparison(findings: Findings) -> bool:
    return isinstance(findings, ComparisonFindings)


def styles_of(classes: list[str], first: int = 0) -> Styles:
    """By the names that a legend shows, which stay distinct however they are cut.

    The styles start at the place `first`.
    """
    names = [shortened(name, 24) for name in classes]
    if len(set(names)) < len(names):
        names = [f"{i}: {name}" for i, name in enumerate(names, 1)]
    return {
        name: {"color": COLOURS[i % len(COLOURS)], "marker": MARKERS[i % len(MARKERS)], "ls": ""}
        for i, name in enumerate(names, first)
    }
