"""Write comparison.csv, summary.json, report.html and the lines that end a comparison."""

import json
import shlex
from importlib.metadata import version
from pathlib import Path

import numpy as np

from ldrlab import __version__
from ldrlab.assessment.intervals import DEPENDENCE
from ldrlab.assessment.models import components, python_lines
from ldrlab.assessment.table import Rows
from ldrlab.blend.plane import Plane
from ldrlab.io.archive import FORMAT, Archive
from ldrlab.io.atomic import write_text
from ldrlab.io.features import listed
from ldrlab.io.tables import write_table
from ldrlab.results.comparison import figures
from ldrlab.results.comparison.findings import BETTER, Findings
from ldrlab.results.report.page import data_uri, load_template
from ldrlab.study.comparison import SAVED

COLUMNS = [
    "model",
    "balanced_error",
    "low",
    "high",
    "difference",
    "difference_low",
    "difference_high",
    "verdict",
]


def _summary(found: Findings, notes: list[str]) -> dict[str, object]:
    rows, saved = found.rows, found.saved
    return {
        "format": FORMAT,
        "rows": len(rows.labels),
        "features": [feature.name for feature in rows.features],
        "classes": rows.classes,
        "priors": rows.priors.tolist(),
        "model": SAVED,
        **{k: getattr(saved, k) for k in ("balanced_error", "low", "high", "error", "per_class")},
        "confusion": saved.confusion.to_numpy().tolist(),
        "clearly_better": [own.model for own in found.models(BETTER)],
        "notes": notes,
    }


def _closing(found: Findings, out: Path, program: list[str]) -> str:
    predict = shlex.join(
        ["ldrlab", "predict", str(out / "model.npz"), "NEW.csv", "--out", "predictions.csv"]
    )
    lines = [
        found.error_line(),
        found.rivals_line(),
        f"Open {out / 'report.html'}. For new rows: {predict}",
    ]
    if program:
        lines = [f"To fit {found.models(BETTER)[0].model} in Python:", "", *program, "", *lines]
    return "\n".join(lines) + "\n"


def write(
    table: str,
    about: str,
    folds: str,
    scores: list[str],
    learning: list[str],
    fit: str,
    templates: list[str],
    comparison: str,
    summary: str,
    page: str,
    closing: str,
) -> None:
    rows, told, blend = Rows.load(table), json.loads(Path(about).read_bytes()), Archive(fit)
    models = {archive.settings["model"]: archive for archive in map(Archive, scores)}
    found = Findings(
        rows,
        Archive(folds)["folds"],
        {name: archive["predicted"] for name, archive in models.items() if "predicted" in archive},
        [(archive.settings["rows"], archive["predicted"]) for archive in map(Archive, learning)],
    )
    out, better = Path(told["out"]), found.models(BETTER)
    program = python_lines(better[0].model, rows, str(out / "rows.csv")) if better else []
    lines = [[own.model, *own.error, *own.difference, own.verdict] for own in found.standings]
    write_table(comparison, COLUMNS, lines)
    write_text(
        summary, json.dumps(_summary(found, told["notes"]), indent=1, ensure_ascii=False) + "\n"
    )
    write_text(closing, _closing(found, out, program))

    sheets = {
        "comparison": figures.comparison(found),
        "plane": figures.plane(rows, Plane(*(blend[name] for name in Plane._fields))),
        "features": figures.features(rows, blend["importances"]),
        "learning": figures.learning(found),
        "probabilities": figures.probabilities(rows, models[SAVED]["log_probabilities"]),
    }
    sources = {Path(file).name: Path(file).read_text(encoding="utf-8") for file in templates}
    text = load_template(sources, "comparison.html.j2").render(
        found=found,
        rows=rows,
        about=told,
        blend=blend.settings,
        listed=listed,
        images={name: data_uri(sheet.png()) for name, sheet in sheets.items()},
        not_run={n: a.settings["obstacle"] for n, a in models.items() if "predicted" not in a},
        program=program,
        has_gaps=np.isnan(rows.values).any(),
        components=components(rows),
        dependence=DEPENDENCE,
        versions={"ldrlab": __version__, "scikit-learn": version("scikit-learn")},
    )
    write_text(page, text)
