"""Write report.html, summary.txt and provenance.json."""

import json
import platform
from importlib.metadata import version
from pathlib import Path

from ldrlab import __version__
from ldrlab.atomic import write_text
from ldrlab.plan import outputs
from ldrlab.population import load_population
from ldrlab.report import summary
from ldrlab.report.page import render
from ldrlab.store import FORMAT, Recipe
from ldrlab.tables.files import read_table

TABLES = ("epmc", "best", "skipped", "singular_values", "separability", "roc")
CHECKS = ("fidelity", "claims", "reference", "theorem")
PACKAGES = ("snakemake", "numpy", "scipy", "pandas", "matplotlib", "ucimlrepo")
SETTINGS = ("seed", "replicates", "sample_sizes", "dimensions", "offline", "teaching")


def _provenance(study: Recipe) -> Recipe:
    names = {
        "populations": outputs.population_names(study),
        "methods": [method["method_entry"] for method in study["methods"]],
    }
    records = outputs.fetch_records(study["populations"])
    versions = {"ldrlab": __version__, "python": platform.python_version()}
    return {
        "format": FORMAT,
        "config": names | {key: study[key] for key in SETTINGS},
        "versions": versions | {name: version(name) for name in PACKAGES},
        "fetches": [json.loads(Path(record).read_bytes())["message"] for record in records],
        **{key: study[key] for key in ("populations", "methods", "engine_digest")},
    }


def run(study: Recipe) -> None:
    has_paper = bool(outputs.paper_populations(study))
    tables = {name: read_table(name) for name in (*TABLES, *(CHECKS if has_paper else ()))}
    provenance = _provenance(study)
    paper, cautions = summary.paper_lines(tables), summary.cautions(tables, study["populations"])
    page = render(
        {name: file for some in outputs.figures(study).values() for name, file in some.items()},
        study=study,
        tables=tables,
        classes={p["population"]: load_population(p).classes for p in study["populations"]},
        paper=paper,
        cautions=cautions,
        provenance=provenance,
    )
    write_text(outputs.REPORT, page)
    write_text(outputs.PROVENANCE, json.dumps(provenance, indent=1) + "\n")
    where = (
        f"Open {outputs.REPORT}. Its tables and figures are in results/tables and results/figures."
    )
    lines = [*provenance["fetches"], *summary.best_lines(tables["best"]), *paper, *cautions, where]
    write_text(outputs.SUMMARY, "\n".join(lines) + "\n")
