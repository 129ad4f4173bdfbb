"""Make a population from the class means and covariances of a data set."""

from pathlib import Path

from ldrlab.inputs.dataset import read_dataset
from ldrlab.inputs.population_file import Dataset, read_population_file
from ldrlab.layout import FETCHED_ROWS, population_file, snapshot_file
from ldrlab.population import save_population
from ldrlab.store import Recipe


def _data_file(dataset: Dataset) -> Path:
    if dataset.uci is None:
        return Path(str(dataset.file))
    snapshot = snapshot_file(dataset.uci)  # which the fetch has checked
    return snapshot if snapshot.is_file() else Path(FETCHED_ROWS.format(uci=dataset.uci))


def run(recipe: Recipe) -> None:
    dataset = read_population_file(population_file(recipe["population"]))
    assert isinstance(dataset, Dataset)
    rows = read_dataset(dataset, _data_file(dataset))
    names = {
        "classes": dataset.classes,
        "features": dataset.features,
        "other_features": rows.other_features,
        "evaluation": dataset.evaluation,
    }
    arrays = {"values": rows.values, "other_values": rows.other_values, "labels": rows.labels}
    save_population(recipe, names, rows.moments, **arrays)
    for name, count in rows.other_rows.items():
        print(f"left out {count} rows of {name!r}, which is not among the population's classes")
