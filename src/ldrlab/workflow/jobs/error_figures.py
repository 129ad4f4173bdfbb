"""Draw each population's error rates, all classifiers side by side, and the curves."""

from ldrlab.io.tables import read_table, select
from ldrlab.results.figures.curves import size_figure, sweep_figure
from ldrlab.results.figures.errors import error_figure
from ldrlab.results.figures.rivals import rivals_figure
from ldrlab.results.figures.sheet import save_all
from ldrlab.study.keys import FULL
from ldrlab.study.study import Design, Point, PopulationFacts


def draw(
    epmc: str,
    separability: str,
    figures: list[str],
    rivals: list[str],
    sweeps: list[str],
    sizes: list[str],
    facts: tuple[PopulationFacts, ...],
    design: Design,
    growing: tuple[str, ...],
    target_error: float | None,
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

    points: dict[str, dict[str, Point]] = {}
    for own in facts:
        if own.point:
            points.setdefault(own.point.population, {})[own.population] = own.point
    save_all((sweep_figure(own, errors, bayes, design) for own in points.values()), sweeps)
    sheets = (
        size_figure(select(errors, population=name), bayes.get(name), target_error, design)
        for name in growing
    )
    save_all(sheets, sizes)
