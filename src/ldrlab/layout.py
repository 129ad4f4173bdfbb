"""Where things are: ldrlab's own files, and the simulation's files in a study folder."""

from pathlib import Path

PACKAGE = Path(__file__).parent
# A wheel carries the repository's workflow and data in `bundle`; a checkout uses them in place.
BUNDLE = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]

STAGE_FILES = {
    "population": "results/populations/{population}.npz",
    "draws": "results/draws/{population}/n{n}.npz",
    "directions": "results/directions/{population}/n{n}/{method}.npz",
    "cell": "results/cells/{population}/n{n}/{method}/r{r}.npz",
}
STAMPS = Path("results/.stamps")  # ldrlab's own bookkeeping
FETCHED_ROWS = "results/uci/{uci}.csv"
FETCHED_RECORD = "results/uci/{uci}.json"


def find(relative: str) -> Path:
    """The study's own file if it has one, and otherwise ldrlab's."""
    return Path(relative) if Path(relative).exists() else BUNDLE / relative


def population_file(name: str) -> Path:
    return find(f"data/populations/{name}.yaml")


def snapshot_file(uci: int) -> Path:
    return find(f"data/uci/{uci}.csv")
