"""Make a population from the parameters in its file."""

from pathlib import Path

from ldrlab.io.population_file import NormalClasses, read_population_file
from ldrlab.populations import Population
from ldrlab.study.keys import Plugin


def generate(source: str, population: str, kind: Plugin) -> None:
    given = read_population_file(Path(source))
    assert isinstance(given, NormalClasses)
    made = Population(Path(source).stem, kind.name, given.classes, given.features, given.truth)
    made.save(population)
