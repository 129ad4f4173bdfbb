"""Draw each population's error rates, and all classifiers side by side."""

from ldrlab.io.tables import read_table, select
from ldrlab.results.figures.errors import error_figure
from ldrlab.results.figures.rivals import rivals_figure
from ldrlab.results.figures.sheet import save_all
from ldrlab.study.keys import FULL
from ldrlab.study.study import Design, PopulationFacts


def draw(
    epmc: str,
    separability: str,
    figures: list[str],
    rivals: list[str],
    facts: tuple[PopulationFacts, ...],
    design: Design,
) -> None:
    errors, measures = read_table(epmc), select(read_table(separability), method=FULL)
    normal = {own.population for own in facts if own.evaluation == "normal"}
    bayes = {
        row["population"]: float(row["bpmc"]) for row in measures if row["population"] in normal
    }
    sheets = (
        error_figure(
            own, select(errors, population=own.population), bayes.get(own.population), design
        )
        for own in facts
    )
    save_all(sheets, figures)
    if rivals:
        rivals_figure(errors, bayes, design).save(rivals)
