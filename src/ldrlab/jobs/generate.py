"""Make a population from the parameters in its file."""

from ldrlab.inputs.population_file import NormalClasses, read_population_file
from ldrlab.layout import population_file
from ldrlab.population import save_population
from ldrlab.store import Recipe


def run(recipe: Recipe) -> None:
    given = read_population_file(population_file(recipe["population"]))
    assert isinstance(given, NormalClasses)
    names = {"classes": given.classes, "features": given.features, "other_features": []}
    save_population(recipe, names | {"evaluation": "normal"}, given.truth)
