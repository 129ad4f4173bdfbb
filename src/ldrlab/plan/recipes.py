"""Recipes: for each job, one JSON object of just the settings that it depends on.

A recipe is the job's only parameter. It includes digests of the job's code and
data, so a change to any of them changes the recipe, and the job reruns.
"""

from importlib.metadata import version

from ldrlab.layout import BUNDLE, PACKAGE
from ldrlab.plan.sources import digest, file_digest, job_digest
from ldrlab.store import Recipe

MATPLOTLIB = version("matplotlib")
SIMULATION_RULES = ("draws", "directions", "cell")
_REDUCTIONS = ("populations", "methods", "dimensions")
_SIMULATION = (*_REDUCTIONS, "sample_sizes", "seed", "replicates", "engine_digest")
GATHER_SETTINGS = {
    "error_tables": _SIMULATION,
    "separability_tables": _REDUCTIONS,
    "spectrum_tables": _SIMULATION,
    "theorem": ("populations",),
    "check": _SIMULATION,
    "error_figures": _SIMULATION,
    "separability_figures": _REDUCTIONS,
    "example_figures": ("example",),
    "teaching_figures": ("teaching", "seed"),
    "write_report": (*_SIMULATION, "teaching", "offline"),
}


def _other_files(rule: str) -> list[str]:
    """Digests and versions of what a rule uses besides ldrlab's modules."""
    if rule.endswith("_figures"):
        return [file_digest(PACKAGE / "figures/ldrlab.mplstyle"), MATPLOTLIB]
    folder = {"check": "data/paper", "write_report": "workflow/report"}.get(rule)
    files = sorted((BUNDLE / folder).iterdir()) if folder else []
    return [file_digest(file) for file in files if file.is_file()]


def gather_recipe(rule: str, study: Recipe) -> Recipe:
    settings = {key: study[key] for key in GATHER_SETTINGS[rule]}
    return settings | {"code_digest": digest(job_digest(rule), *_other_files(rule))}
