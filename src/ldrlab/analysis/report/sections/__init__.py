"""The sections of a report, and the styles that they share. page.py lists them in order."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ldrlab.analysis.evaluation.findings import ComparisonFindings, Findings
from ldrlab.core.disclosure import safe_quantiles
from ldrlab.core.linalg import Array
from ldrlab.reporting.figures import COLOURS, MARKERS, Sheet, Styles, shortened

SAVED_COLOUR = "#882255"
COLUMN = 3.5  # inches: a journal's column
MOST_POINTS = 1500  # in a scatter plot
BOX = (0.05, 0.25, 0.5, 0.75, 0.95)  # the quantiles of a box and its whiskers
BOX_CAPTION = (
    "A box has the median and the quartiles, and its whiskers reach toward 5% and 95%. None goes "
    "beyond the mean of the five most extreme subjects, and a small class has its median alone."
)


@dataclass(frozen=True)
class Section:
    """A part of the page. `compare` and `validate` each show those that apply to their findings."""

    name: str
    title: str
    template: str  # in Jinja
    applies: Callable[[Findings], bool] = lambda findings: True
    # Each figure's name, and a function that draws it from the findings or returns None.
    figures: Mapping[str, Callable[[Any], Sheet | None]] = field(default_factory=dict)
    helpers: Mapping[str, object] = field(default_factory=dict)  # for the template
    is_folded: bool = False


def is_comparison(findings: Findings) -> bool:
    return isinstance(findings, ComparisonFindings)


def styles_of(classes: list[str], first: int = 0) -> Styles:
    """Return the classes' styles, by the names that a legend shows, which stay distinct however
    they are cut.

    The styles start at the place `first`.
    """
    names = [shortened(name, 24) for name in classes]
    if len(set(names)) < len(names):
        names = [f"{i}: {name}" for i, name in enumerate(names, 1)]
    return {
        name: {"color": COLOURS[i % len(COLOURS)], "marker": MARKERS[i % len(MARKERS)], "ls": ""}
        for i, name in enumerate(names, first)
    }


def draw_boxes(axes: Axes, values: Array, kinds: Array, groups: Array, styles: Styles) -> Array:
    """Draw a box for each kind of row, and return the boxes' ends. No row has a mark of its own."""
    boxes = np.full((len(styles), len(BOX)), np.nan)
    for i, style in enumerate(styles.values()):
        if (members := kinds == i).any():
            boxes[i] = safe_quantiles(values[members, None], BOX, groups[members])[:, 0]
        low, lower, median, upper, high = boxes[i]
        axes.vlines([i, i], [low, upper], [lower, high], style["color"], linewidth=0.8)
        axes.fill_between([i - 0.3, i + 0.3], lower, upper, color=style["color"], alpha=0.35, lw=0)
        axes.hlines(median, i - 0.3, i + 0.3, style["color"], linewidth=1.6)
    axes.set(xticks=[], xlim=(-0.6, len(styles) - 0.4))
    return boxes


def box_legend(styles: Styles) -> Styles:
    return {name: {"color": style["color"], "lw": 4} for name, style in styles.items()}
