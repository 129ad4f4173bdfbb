"""Make a population from the class means and covariances of a data set."""

from pathlib import Path

from ldrlab.io.checksum import checksum
from ldrlab.io.dataset import read_dataset
from ldrlab.io.population_file import Dataset, read_population_file
from ldrlab.populations import Population
from ldrlab.study.keys import Plugin


def estimate(source: str, data: str, population: str, kind: Plugin) -> None:
    sources = [checksum(source), checksum(data)]  # with the counts, they spare planning a read
    given = read_population_file(Path(source))
    assert isinstance(given, Dataset)
    rows = read_dataset(given, Path(data))
    arrays = {"values": rows.values, "other_values": rows.other_values, "labels": rows.labels}
    arrays |= {"copies": rows.copies} if rows.counts.duplicates else {}
    names = Path(source).stem, kind.name, given.classes, given.features
    made = Population(*names, rows.moments, tuple(rows.other_features), arrays, given.shape)
    made.save(population, sources=sources, counts=rows.counts)
    for name, count in rows.other_rows.items():
        print(f"left out {count} rows of {name!r}, which is not among the population's classes")
