"""Draw the two teaching figures."""

from ldrlab.engine.blocks import generator
from ldrlab.figures.teaching import overlap_figure, scatter_figure
from ldrlab.store import Recipe


def run(recipe: Recipe) -> None:
    for name, draw in (("teaching_scatter", scatter_figure), ("teaching_roc", overlap_figure)):
        draw(recipe["teaching"], generator(name, recipe["seed"])).save(name)
