"""Draw each population's error rates."""

from ldrlab.io.tables import column, read_table, select
from ldrlab.results.figures.errors import error_figure
from ldrlab.results.figures.sheet import Sheet, save_all
from ldrlab.results.figures.style import method_styles
from ldrlab.study.keys import FULL
from ldrlab.study.study import PopulationFacts


def draw(
    epmc: str,
    separability: str,
    figures: list[str],
    facts: tuple[PopulationFacts, ...],
    sample_sizes: tuple[int, ...],
    methods: tuple[str, ...],
    dimensions: tuple[int, ...],
) -> None:
    errors, measures = read_table(epmc), read_table(separability)

    def sheet(own: PopulationFacts) -> Sheet:
        (bpmc,) = column(select(measures, population=own.population, method=FULL), "bpmc")
        rows = select(errors, population=own.population)
        return error_figure(own, rows, bpmc, method_styles(methods), sample_sizes, dimensions)

    save_all(map(sheet, facts), figures)
