"""The house style of every figure, and a sheet of panels that is fit for a journal.

Margins and labels have fixed places, in inches. Matplotlib's search for them is slow.
"""

import io
import math
from collections.abc import Iterable, Mapping
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import TextToPath
from matplotlib.transforms import ScaledTranslation

from ldrlab.reporting.maths import has_maths, with_dollars
from ldrlab.utils.storage import replacing

# Okabe and Ito's colour-blind safe palette, continued from Paul Tol's muted one.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#332288", "#CC79A7"),
    *("#999933", "#882255", "#44AA99", "#AA4499", "#117733", "#CC6677", "#DDCC77"),
)
CLASS_COLOURS = ("#004488", "#BB5566", "#DDAA33", "#555555", "#6699CC", "#997700")
BASELINE_COLOURS = (
    *("#882255", "#6699CC", "#997700", "#117733", "#555555", "#EE3377"),
    *("#332288", "#44AA99", "#CC3311", "#AA4499", "#999933", "#663300"),
)
# So that lines differ in grey too. None is that of the full dimension, or of the Bayes error.
BASELINE_DASHES = (
    *("-", (0, (6, 1.5, 1, 1.5)), (0, (10, 2)), (0, (4, 1, 1, 1, 1, 1)), (0, (2, 1))),
    *((0, (8, 1.5, 3, 1.5)), (0, (3, 4)), (0, (1, 1, 1, 4)), (0, (6, 1, 1, 1, 1, 1, 1, 1))),
)
FIXED = ("sy", "be", "sir", "save", "lda", "sy_whitened", "sy_shrunk", "chernoff", "dr")
MARKERS = "os^DvPX<>phd*"
FULL_LINE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 0.9}
BAYES_LINE: dict[str, Any] = {"color": "0.35", "linestyle": ":", "linewidth": 1.1}

Styles = dict[str, dict[str, Any]]


def class_styles(classes: list[str]) -> Styles:
    """Return colours that none of the paper's methods has."""
    pairs = zip(cycle(CLASS_COLOURS), cycle(("-", "--", "-.", ":")), classes)
    return {name: {"color": colour, "linestyle": line} for colour, line, name in pairs}


def method_styles(names: tuple[str, ...]) -> Styles:
    """Give each method a style.

    A method in FIXED looks the same in every study; others take the styles left over.
    """
    others = iter([name for name in names if name not in FIXED])
    order = [*(name if name in names else next(others, name) for name in FIXED), *others]
    styles = zip(cycle(COLOURS), cycle(MARKERS), order)
    every = {name: {"color": colour, "marker": marker} for colour, marker, name in styles}
    return {name: every[name] for name in names}


def baseline_styles(names: tuple[str, ...]) -> Styles:
    """Return lines with open markers, in colours that none of the paper's methods has."""
    styles = zip(cycle(BASELINE_COLOURS), cycle(BASELINE_DASHES), cycle(MARKERS), names)
    return {
        name: {"color": colour, "linestyle": line, "marker": marker, "mfc": "white", "mew": 0.7}
        for colour, line, marker, name in styles
    }


def dodges(count: int, width: float) -> list[float]:
    """Return offsets that set `count` series side by side within `width`."""
    return [width * ((i + 0.5) / count - 0.5) for i in range(count)]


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
LEAST_PANEL = 2.2  # across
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


def room_for(names: Iterable[str]) -> float:
    """Return the margin, in inches, that these names need beside a panel."""
    font, paths = FontProperties(), TextToPath()
    widths = (paths.get_text_width_height_descent(with_dollars(x), font, False)[0] for x in names)
    return 0.25 + max(widths, default=0) / 72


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
        """Lay out the panels.

        `legend` gives each entry's line style; `height`, `below` and `gap` are of a panel.
        """
        columns = min(columns, panels)
        widths = [0.45 + CHARACTER * len(entry) for entry in legend]
        width = max(width, left + LEAST_PANEL, *widths)  # so that no name is cut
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
    """Save the sheets. `files` has each sheet's formats side by side."""
    starts = range(0, len(files), len(FORMATS))
    for sheet, start in zip(sheets, starts, strict=True):
        sheet.save(files[start : start + len(FORMATS)])
