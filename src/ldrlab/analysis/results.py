"""What `compare` and `validate` return: tables to use, a page to read, and a folder to write."""

import html
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from ldrlab.analysis.evaluation.findings import ComparisonFindings, Findings, ValidationFindings
from ldrlab.analysis.models.classifier import Model
from ldrlab.analysis.models.private_rows import PrivateRows
from ldrlab.analysis.options import FilePath
from ldrlab.analysis.report import lines, tables
from ldrlab.analysis.report.folder import result_folder
from ldrlab.analysis.report.summary import summary
from ldrlab.utils.errors import InputError


def check_holds_no_model(folder: Path) -> None:
    """Refuse the folder to a run that has no model to put in place of the one there."""
    if (folder / "model.npz").exists():
        raise InputError(
            f"{folder} holds a model, which this run would delete; choose another --out"
        )


class Result:
    """`summary` is summary.json as a dictionary, and `held_out` is held_out.csv as a data frame."""

    _COMMAND: ClassVar[str]

    def __init__(self, findings: Findings, model: Model) -> None:
        self._findings, self.model = findings, model
        self.sites: pd.DataFrame = tables.sites_table(findings)
        self.summary: dict[str, Any] = summary(findings)
        self.held_out: pd.DataFrame = tables.held_out_table(findings)

    @cached_property
    def _files(self) -> dict[str, bytes]:
        """Make them from the findings, so that no edit to `summary` or a table changes a file."""
        from ldrlab.analysis.report.page import result_files  # Matplotlib is slow to import

        return result_files(self._findings)

    def write(self, folder: FilePath) -> None:
        """Write the command's files. They replace an earlier run's, and never a file of yours."""
        with (claim := result_folder(Path(folder), self._COMMAND)).claimed():
            if not self._findings.new_model:
                check_holds_no_model(claim.path)
            claim.publish(self._files)

    def __repr__(self) -> str:
        return lines.brief(self._findings)

    def _repr_html_(self) -> str:
        """Return the report, in a frame that keeps its style apart from the notebook's."""
        text = "".join(f"<p>{html.escape(line)}</p>" for line in repr(self).splitlines() if line)
        page = html.escape(self._files["report.html"].decode())
        style = "width: 100%; height: 40rem; border: 1px solid #ccc"
        frame = f'<iframe title="The report" sandbox style="{style}" srcdoc="{page}"></iframe>'
        return f"<div>{text}{frame}</div>"


class Comparison(Result):
    """Also has comparison.csv, features.csv and columns.csv as data frames, and the `model`.

    `scores` has every model's held-out scores by its name, as an array of repeats × rows × classes:
    log probabilities, or the margins of a model that has none. With a saved reduction,
    `reduced_rows` is scores.csv and `loadings` is loadings.csv.
    """

    _COMMAND = "compare"

    def __init__(self, findings: ComparisonFindings) -> None:
        super().__init__(
            findings, Model(findings.model, [PrivateRows.of(findings.data, findings.model)])
        )
        self.comparison: pd.DataFrame = tables.comparison_table(findings)
        self.features: pd.DataFrame = findings.features.copy()
        self.columns = pd.DataFrame(findings.data.schema.columns)
        is_reduction = bool(findings.model.dimensions)
        self.reduced_rows = tables.scores_table(findings) if is_reduction else None
        self.loadings = tables.loadings_table(findings) if is_reduction else None
        order = findings.data.rows.file_order
        self.scores = {x.contender.name: x.predictions.scores[:, order] for x in findings.standings}


class Validation(Result):
    """With `update`, its `model` is the recalibrated one."""

    _COMMAND = "validate"

    def __init__(self, findings: ValidationFindings, model: Model) -> None:
        if update := findings.update:
            _, private_rows, file = Model.contents(model)
            beside = PrivateRows.read(file.parent, update.model) if file else None
            known = [
                *private_rows,
                *filter(None, [beside]),
                PrivateRows.of(findings.data, update.model),
            ]
            model = Model(update.model, known)
        super().__init__(findings, model)


def warn_of(findings: Findings) -> None:
    """Raise the warnings at the line that called `compare` or `validate`."""
    for caution in findings.cautions:
        warnings.warn(caution.text, stacklevel=3)
