"""The names of the tables and figures that a study produces."""

from collections.abc import Iterable

from ldrlab.layout import FETCHED_RECORD
from ldrlab.store import Recipe

# The paper's populations, with the numbers of their tables; each one's figure is one higher.
PAPER_TABLES = {"config1": 2, "config2": 3, "config3": 4, "config4": 5, "config5": 6, "spectf": 7}
EXAMPLE = "example6"  # the population of Figures 1 and 2
REPORT, SUMMARY, PROVENANCE = (
    "results/report.html",
    "results/summary.txt",
    "results/provenance.json",
)
TABLE_FORMATS = ("csv", "md", "tex")
FIGURE_FORMATS = ("png", "pdf")


def table(name: str, extension: str = "csv") -> str:
    return f"results/tables/{name}.{extension}"


def figure(name: str, extension: str = "png") -> str:
    return f"results/figures/{name}.{extension}"


def fetch_records(populations: Iterable[Recipe]) -> list[str]:
    return sorted({FETCHED_RECORD.format_map(p) for p in populations if p["uci"]})


def population_names(study: Recipe) -> list[str]:
    return [population["population"] for population in study["populations"]]


def paper_populations(study: Recipe) -> list[str]:
    return [name for name in PAPER_TABLES if name in population_names(study)]


def table1_populations(study: Recipe) -> list[str]:
    return [name for name in paper_populations(study) if name != "spectf"]


def spectrum_table(population: str) -> str:
    number = PAPER_TABLES.get(population)
    return f"table{number}" if number else f"singular_values_{population}"


def typeset_tables(study: Recipe) -> list[str]:
    names = [spectrum_table(name) for name in population_names(study)]
    return ["table1", *names] if table1_populations(study) else names


def error_figure(population: str) -> str:
    number = PAPER_TABLES.get(population)
    return f"figure{number + 1}" if number else f"errors_{population}"


def figures(study: Recipe) -> dict[str, dict[str, str]]:
    """The figures that each rule draws, each with the name of its caption in workflow/report."""
    names = population_names(study)
    two_class = [p["population"] for p in study["populations"] if p["m"] == 2]
    example = {"figure1": "figure_plane", "figure2": "figure_line"}
    teaching = {"teaching_scatter": "figure_scatter", "teaching_roc": "figure_overlap"}
    return {
        "error_figures": {error_figure(name): "figure_errors" for name in names},
        "separability_figures": {
            f"{kind}_{name}": f"figure_{kind}"
            for kind, some in (("separability", names), ("features", names), ("roc", two_class))
            for name in some
        },
        "example_figures": example if paper_populations(study) else {},
        "teaching_figures": teaching if study["teaching"] else {},
    }
