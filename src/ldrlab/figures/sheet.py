"""A figure as wide as a journal's page: a title, a grid of panels, and a legend below.

Margins and labels have fixed places, in inches. Matplotlib's search for them is slow.
"""

import io
import math
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from ldrlab.plan.outputs import figure
from ldrlab.seal import write_sealed

matplotlib.style.use(Path(__file__).with_name("ldrlab.mplstyle"))

WIDTH, LEFT, RIGHT = 7.0, 0.62, 0.12
ABOVE_PANEL, TEXT_LINE, CHARACTER = 0.26, 0.2, 0.062
# Without a date or a version, the same figure is the same bytes.
FORMATS: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 2}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


class Sheet:
    def __init__(
        self,
        title: str,
        panels: int,
        legend: Mapping[str, Mapping[str, Any]],
        *,
        columns: int = 3,
        height: float = 2.3,
        below: float = 0.45,
        gap: float = 0.6,
    ) -> None:
        """`legend` gives each entry's line style; `height`, `below` and `gap` are of a panel."""
        columns = min(columns, panels)
        title_lines = textwrap.wrap(title, 100, max_lines=3)
        widths = [0.45 + CHARACTER * len(entry) for entry in legend]
        entries_a_line = max(1, len(widths) if sum(widths) < WIDTH else int(WIDTH // max(widths)))
        legend_lines = math.ceil(len(legend) / entries_a_line)
        top, row = 0.1 + TEXT_LINE * len(title_lines), ABOVE_PANEL + height + below
        total = top + row * math.ceil(panels / columns) + TEXT_LINE * legend_lines + 0.08
        width = (WIDTH - LEFT - RIGHT - gap * (columns - 1)) / columns

        self.figure = Figure(figsize=(WIDTH, total))
        self.figure.text(
            0.5, 1 - 0.08 / total, "\n".join(title_lines), ha="center", va="top", size=10.5
        )
        self.axes: list[Axes] = []
        for i in range(panels):
            x, y = (
                LEFT + (width + gap) * (i % columns),
                total - top - row * (i // columns + 1) + below,
            )
            self.axes.append(
                self.figure.add_axes((x / WIDTH, y / total, width / WIDTH, height / total))
            )
        if legend:
            handles = [Line2D([], [], **style) for style in legend.values()]
            ncols = math.ceil(len(legend) / legend_lines)
            self.figure.legend(handles, list(legend), loc="lower center", ncols=ncols)

    def _fix_labels(self, axes: Axes) -> None:
        inches = self.figure.dpi_scale_trans
        axes.xaxis.set_label_coords(0.5, 0, axes.transAxes + ScaledTranslation(0, -0.25, inches))
        axes.yaxis.set_label_coords(0, 0.5, axes.transAxes + ScaledTranslation(-0.42, 0, inches))

    def save(self, name: str) -> None:
        for axes in self.axes:
            self._fix_labels(axes)
        for text in self.figure.texts:
            text.set_fontfeatures(["-liga"])  # the fi of "config" would embed the font twice
        for extension, options in FORMATS.items():
            content = io.BytesIO()
            self.figure.savefig(content, format=extension, **options)
            write_sealed(figure(name, extension), content.getvalue())
