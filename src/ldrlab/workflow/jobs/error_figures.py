"""Draw each population's error rates, all classifiers side by side, the curves and the ranks."""

from ldrlab.pages.sheet import in_house_style, save_all
from ldrlab.pages.style import method_styles
from ldrlab.storage.csv_file import read_csv, select
from ldrlab.study.figures.curves import size_figure, sweep_figure
from ldrlab.study.figures.legends import failure_note, leading_methods
from ldrlab.study.figures.ranks import rank_figure
from ldrlab.study.figures.rivals import rivals_figure
from ldrlab.study.figures.spreads import error_figure
from ldrlab.study.keys import FULL
from ldrlab.study.results.headline import headline_rows
from ldrlab.study.results.ranking import rankings
from ldrlab.study.study import Design, Point, PopulationFacts


@in_house_style
def draw(
    epmc: str,
    choice_of_r: list[str],
    separability: str,
    figures: list[str],
    rivals: list[str],
    sweeps: list[str],
    sizes: list[str],
    ranks: list[str],
    facts: tuple[PopulationFacts, ...],
    design: Design,
    growing: tuple[str, ...],
    target_error: float | None,
) -> None:
    errors, measures = read_csv(epmc), select(read_csv(separability), method=FULL)
    normal = {population.population for population in facts if population.evaluation == "normal"}
    bayes = {
        row["population"]: float(row["bpmc"]) for row in measures if row["population"] in normal
    }
    styles = method_styles(leading_methods(design.methods, errors))
    sheets = (
        error_figure(
            population,
            select(errors, population=population.population),
            bayes.get(population.population),
            design,
            styles,
        )
        for population in facts
    )
    save_all(sheets, figures)
    if rivals:
        rivals_figure(errors, bayes, design).save(rivals)
    headline = headline_rows(errors, [row for f in choice_of_r for row in read_csv(f)], design)
    if ranks:
        every = [*rankings(headline, design.reference, design.baselines)]
        rank_figure(every, design, failure_note(headline)).save(ranks)

    points: dict[str, dict[str, Point]] = {}
    for swept in facts:
        if swept.point:
            points.setdefault(swept.point.population, {})[swept.population] = swept.point
    save_all(
        (sweep_figure(sweep, headline, bayes, design, styles) for sweep in points.values()), sweeps
    )
    sheets = (
        size_figure(select(errors, population=name), bayes.get(name), target_error, design, styles)
        for name in growing
    )
    save_all(sheets, sizes)
