"""Where a study's files are."""

from pathlib import Path

from ldrlab.layout import BUNDLE

PAPER_METHODS = ("sy", "be", "sir", "save")
# The paper's populations, with the numbers of their tables; each one's figure is one higher.
PAPER_TABLES = {"config1": 2, "config2": 3, "config3": 4, "config4": 5, "config5": 6, "spectf": 7}
TABLE_1 = tuple(PAPER_TABLES)[:5]
KEPT = ".replicates"  # the folder, among the results, of every replicate that has been computed
EXAMPLE = "example6"  # the population of Figures 1 and 2


def _find(relative: str) -> Path:
    """Return the study's own file if it has one, and otherwise ldrlab's."""
    return Path(relative) if Path(relative).exists() else BUNDLE / relative


def population_file(name: str) -> Path:
    """Return the population's file, which a sweep's points share."""
    return _find(f"data/populations/{name.partition('+')[0]}.yaml")


def published_file(entry: str) -> Path:
    """Find a table of published error rates in the study's folder, or else among ldrlab's own."""
    return _find(entry) if _find(entry).exists() else Path(entry)


def sampler_file(population: str, entry: str) -> Path:
    """Find it from the study's folder, as a method's file is; or else from that of the population
    file.
    """
    beside = population_file(population).parent / entry
    return beside if beside.is_file() and not Path(entry).is_file() else Path(entry)


def snapshot_file(uci: int) -> Path:
    return _find(f"data/uci/{uci}.csv")


class ResultPaths:
    """The files in a study's folder of results. Those with {wildcards} are its rules' patterns."""

    def __init__(self, folder: str = "results") -> None:
        self.folder = folder
        self.fetched_rows = folder + "/uci/{uci}.csv"
        self.fetched_record = folder + "/uci/{uci}.json"
        self.population = folder + "/populations/{population}.npz"
        self.draws = folder + "/draws/{population}/n{n}.npz"
        self.directions = folder + "/directions/{population}/n{n}/{fit}.npz"  # sy, or lad/r2
        self.part = folder + "/parts/{task}/{part}.npz"
        self.choice = folder + "/choices/{population}/n{n}/{method}/{criteria}.npz"  # or aic+bic
        self.cell = folder + "/cells/{population}/n{n}/{method}/r{stem}.npz"  # 2, or 2.linear
        self.report = folder + "/report.html"
        self.summary = folder + "/summary.txt"
        self.provenance = folder + "/provenance.json"

    def table(self, name: str, extension: str = "csv") -> str:
        return f"{self.folder}/tables/{name}.{extension}"

    def figure(self, name: str, extension: str = "png") -> str:
        return f"{self.folder}/figures/{name}.{extension}"

    def log(self, name: str) -> str:
        return f"{self.folder}/logs/{name}.log"


def spectrum_table(population: str) -> str:
    number = PAPER_TABLES.get(population)
    return f"table{number}" if number else f"singular_values_{population}"


def error_figure(population: str) -> str:
    number = PAPER_TABLES.get(population)
    return f"figure{number + 1}" if number else f"errors_{population}"
