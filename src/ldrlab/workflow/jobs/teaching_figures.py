"""Draw the two teaching figures."""

from ldrlab.results.figures.teaching import overlap_figure, scatter_figure
from ldrlab.simulation.blocks import generator
from ldrlab.study.study import Teaching


def draw(scatter: list[str], overlap: list[str], teaching: Teaching, seed: int) -> None:
    scatter_figure(teaching, generator("teaching_scatter", seed)).save(scatter)
    overlap_figure(teaching, generator("teaching_roc", seed)).save(overlap)
