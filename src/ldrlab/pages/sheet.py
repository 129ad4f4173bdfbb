"""A figure for a journal: a grid of panels, and a legend below. Its caption is the page's to give.

Margins and labels have fixed places, in inches. Matplotlib's search for them is slow.
"""

import io
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from ldrlab.maths import has_maths, with_dollars
from ldrlab.storage.atomic import replacing

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a class or feature named $x_1$ must show as typed
    # STIX suits a journal and embeds in a PDF quickly; DejaVu has the characters that it lacks.
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.titley": 1.0,  # a fixed place spares Matplotlib a slow search for one
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.4,
    "legend.handletextpad": 0.5,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3 fonts
}
# A decorator for whatever draws and saves. It leaves a notebook's own settings as they were.
in_house_style = matplotlib.rc_context(STYLE)

# Shrunk to a journal's column of 3.5 inches, a narrow figure's text is still over 6 points.
NARROW, WIDE = 5.0, 7.0
LEFT, RIGHT, TOP = 0.62, 0.12, 0.04
ABOVE_PANEL, TEXT_LINE, CHARACTER = 0.26, 0.2, 0.062
# Without a date or a version, the same figure is the same bytes.
FORMATS: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 2}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most or has_maths(text) else f"{text[: most - 1]}…"


def _for_mathtext(text: str) -> str:
    return with_dollars(text, lambda part: part.replace("$", r"\$"))


def name_rows(axes: Axes, names: list[str]) -> None:
    """Label the ticks 0, 1, … of the y axis."""
    axes.set_yticks(range(len(names)), [_for_mathtext(x) if has_maths(x) else x for x in names])
    for label, name in zip(axes.get_yticklabels(), names, strict=True):
        label.set_parse_math(has_maths(name))


class Sheet:
    def __init__(
        self,
        panels: int,
        legend: Mapping[str, Mapping[str, Any]],
        *,
        columns: int = 3,
        height: float = 2.3,
        below: float = 0.45,
        gap: float = 0.6,
        left: float = LEFT,
        width: float = NARROW,
    ) -> None:
        """`legend` gives each entry's line style; `height`, `below` and `gap` are of a panel."""
        columns = min(columns, panels)
        widths = [0.45 + CHARACTER * len(entry) for entry in legend]
        entries_a_line = max(1, len(widths) if sum(widths) < width else int(width // max(widths)))
        legend_lines = math.ceil(len(legend) / entries_a_line)
        row = ABOVE_PANEL + height + below
        total = TOP + row * math.ceil(panels / columns) + TEXT_LINE * legend_lines + 0.08
        across = (width - left - RIGHT - gap * (columns - 1)) / columns

        self.figure = Figure(figsize=(width, total))
        self.axes: list[Axes] = []
        for i in range(panels):
            x, y = (
                left + (across + gap) * (i % columns),
                total - TOP - row * (i // columns + 1) + below,
            )
            self.axes.append(
                self.figure.add_axes((x / width, y / total, across / width, height / total))
            )
        if legend:
            handles = [Line2D([], [], **style) for style in legend.values()]
            ncols = math.ceil(len(legend) / legend_lines)
            self.figure.legend(handles, list(legend), loc="lower center", ncols=ncols)

    def _fix_labels(self, axes: Axes) -> None:
        inches = self.figure.dpi_scale_trans
        axes.xaxis.set_label_coords(0.5, 0, axes.transAxes + ScaledTranslation(0, -0.25, inches))
        axes.yaxis.set_label_coords(0, 0.5, axes.transAxes + ScaledTranslation(-0.42, 0, inches))

    def content(self, extension: str) -> bytes:
        self._finish()
        self.figure.savefig(buffer := io.BytesIO(), format=extension, **FORMATS[extension])
        return buffer.getvalue()

    def _finish(self) -> None:
        for axes in self.axes:
            self._fix_labels(axes)
        legends = (text for legend in self.figure.legends for text in legend.get_texts())
        labels = (x for axes in self.axes for x in (axes.title, axes.xaxis.label, axes.yaxis.label))
        notes = (text for axes in self.axes for text in axes.texts)
        for text in (*legends, *labels, *notes):
            if hasattr(text, "set_fontfeatures"):  # from 3.11, which has ligatures
                text.set_fontfeatures(["-liga"])  # the fi of "config" would embed the font twice
            if has_maths(text.get_text()):
                text.set(text=_for_mathtext(text.get_text()), parse_math=True)

    def save(self, files: Iterable[str]) -> None:
        for file in files:
            with replacing(file) as scratch:
                scratch.write_bytes(self.content(Path(file).suffix[1:]))


def save_all(sheets: Iterable[Sheet], files: list[str]) -> None:
    """`files` has each sheet's formats side by side."""
    starts = range(0, len(files), len(FORMATS))
    for sheet, start in zip(sheets, starts, strict=True):
        sheet.save(files[start : start + len(FORMATS)])
