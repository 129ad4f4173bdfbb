"""The names of all the files that an analysis may write, and so may replace."""

from pathlib import Path

from ldrlab.analysis.report import share
from ldrlab.reporting import FIGURE_FORMATS
from ldrlab.utils.result_folder import ResultFolder

FILES = (
    "summary.json",
    "report.html",
    "held_out.csv",
    "subgroups.csv",
    "comparison.csv",
    "features.csv",
    "columns.csv",
    "rows.csv",
    "model.npz",
    "formula.csv",
    "calculator.html",
    "sites.csv",
    "scores.csv",
    "loadings.csv",
    share.ARCHIVE,
)
FIGURES = (*share.FIGURES, "loadings")


def figure_file(figure: str, extension: str) -> str:
    return f"figures/{figure}.{extension}"


def result_folder(path: Path, command: str) -> ResultFolder:
    figures = (figure_file(name, extension) for name in FIGURES for extension in FIGURE_FORMATS)
    return ResultFolder(path, command, [*FILES, *figures])
