"""Draw the error rates: of each population, of all classifiers, along sweeps, and as ranks."""

from itertools import chain, product
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ldrlab.reporting.csv_file import Row, column, grouped, read_csv, select
from ldrlab.reporting.figures import (
    BAYES_LINE,
    FULL_LINE,
    WIDE,
    Sheet,
    Styles,
    baseline_styles,
    dodges,
    in_house_style,
    method_styles,
    name_rows,
    room_for,
    save_all,
)
from ldrlab.study.figures import (
    MOST_PANELS,
    NO_MARK,
    TITLE_ROOM,
    baseline_legend,
    cut_note,
    failure_note,
    leading_methods,
    method_legend,
)
from ldrlab.study.figures.curves import size_figure, sweep_figure
from ldrlab.study.keys import FULL, QUADRATIC
from ldrlab.study.labels import Names
from ldrlab.study.populations import load_population
from ldrlab.study.results.agreement import MOST_Z, TOO_FEW
from ldrlab.study.results.headline import Pairs, headline_rows, podiums
from ldrlab.study.results.ranking import LEVEL, Ranking, rankings
from ldrlab.study.results.table_layout import TableRow
from ldrlab.study.study import Point, PopulationFacts, Study
from ldrlab.utils.errors import counted


def _panel(
    axes: Axes, rows: list[Row], styles: Styles, lines: Styles, dimensions: list[int]
) -> None:
    for (method, style), dodge in zip(styles.items(), dodges(len(styles), 0.8), strict=True):
        cells = select(rows, method=method)
        x = [dimensions.index(int(cell["r"])) + dodge for cell in cells]
        crowd = len(styles) * len(dimensions)
        bar = {"color": style["color"], "alpha": 0.45, "linewidth": min(6, 80 / crowd)}
        axes.vlines(x, column(cells, "q05"), column(cells, "q95"), style["color"], linewidth=0.7)
        axes.vlines(x, column(cells, "q25"), column(cells, "q75"), **bar)
        size = min(5, 1.5 + 80 / crowd)
        axes.plot(x, column(cells, "epmc"), linestyle="", mec="black", mew=0.4, ms=size, **style)
    for full in select(rows, method=FULL):
        # Each baseline has its marker at a place of its own, in case two lines coincide.
        place = (1 + [*lines, full["classifier"]].index(full["classifier"])) / (len(lines) + 2)
        style = lines.get(full["classifier"], FULL_LINE) | {"markevery": [1], "zorder": 1}
        axes.plot(
            [0, place, 1], [float(full["epmc"])] * 3, transform=axes.get_yaxis_transform(), **style
        )
    if not rows:
        axes.text(0.5, 0.7, "every cell is skipped", ha="center", transform=axes.transAxes)
    step = 1 + len(dimensions) // 12
    axes.set_xticks(range(0, len(dimensions), step), map(str, dimensions[::step]))
    axes.set(xlim=(-0.5, len(dimensions) - 0.5), xlabel="Reduced dimension r")
    for place in range(1, len(dimensions), 2):
        axes.axvspan(place - 0.5, place + 0.5, color="0.965", linewidth=0, zorder=0)
    axes.grid(axis="y")


def error_figure(
    facts: PopulationFacts, rows: list[Row], bpmc: float | None, study: Study, styles: Styles
) -> Sheet:
    every = list(product(study.sample_sizes, study.classifier_names))
    panels, rows = every[:MOST_PANELS], [row for row in rows if row["method"] in (FULL, *styles)]
    dimensions = [r for r in study.dimensions if r <= facts.p] or list(study.dimensions)
    lines = baseline_styles(study.baseline_names)
    marks = {name: style | NO_MARK for name, style in styles.items()}
    legend = method_legend(marks, study.names, len(study.method_names))
    if any(row["classifier"] not in lines for row in select(rows, method=FULL)):
        legend[f"Full dimension, p = {facts.p}"] = FULL_LINE
    legend |= baseline_legend(lines, study.names)
    legend |= {} if bpmc is None else {"Bayes error": BAYES_LINE}
    legend |= cut_note(len(panels), len(every), "panels") | failure_note(rows)
    sheet = Sheet(len(panels), legend, columns=2, height=2, gap=0.42)
    values = [x for name in ("q05", "epmc", "q95") for x in column(rows, name)]
    values += [bpmc or 0] if bpmc is not None or not values else []
    margin = max(0.05 * (max(values) - min(values)), 0.005)
    for axes, (n, classifier) in zip(sheet.axes, panels, strict=True):
        of_panel = [row for row in select(rows, n=n) if row["classifier"] in (classifier, *lines)]
        _panel(axes, of_panel, styles, lines, dimensions)
        axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
        if bpmc is not None:
            axes.axhline(bpmc, **BAYES_LINE)
        rule = (
            ""
            if study.classifier_names == (QUADRATIC,)
            else f", {study.names.classifier(classifier)}"
        )
        axes.set(title=f"n = {n}{rule}", ylim=(min(values) - margin, max(values) + margin))
    on_rows = facts.evaluation == "rows"
    for axes in sheet.axes[::2]:
        axes.set_ylabel("Error on held-out rows" if on_rows else "Conditional error")
    return sheet


BEST: dict[str, Any] = {"color": "#882255", "marker": "D"}
OTHER: dict[str, Any] = {"color": "0.25", "marker": "o"}


def _entries(rows: list[Row], pairs: Pairs, study: Study) -> list[Row]:
    """Return each classifier alone, after its best reduction, and after the reference."""
    entries = []
    for of_classifier in grouped(rows, "classifier").values():
        reduced = [row for row in of_classifier if row["method"] != FULL]
        bests = [
            pairs.best(some) for some in (reduced, select(reduced, method=study.reference)) if some
        ]
        entries += [row for row in of_classifier if row["method"] == FULL or row in bests]
    return entries


def rivals_figure(
    headline: list[Row], pairs: Pairs, bayes: dict[str, float], study: Study
) -> Sheet:
    """Draw each classifier at its best. `bayes` has the Bayes errors of the normal populations."""
    every = list(grouped(headline, "population", "n").items())
    panels = {setting: _entries(rows, pairs, study) for setting, rows in every[:MOST_PANELS]}
    names = {key: [TableRow.of(row).text(study) for row in rows] for key, rows in panels.items()}
    legend = {"The best, with hindsight": BEST | {"linestyle": ""}}
    legend |= {"Bayes error": BAYES_LINE} if bayes else {}
    legend |= cut_note(len(panels), len(every), "panels") | failure_note(headline)
    height, left = 0.16 * max(2, *map(len, names.values())), room_for(chain(*names.values()))
    sheet, winners = (
        Sheet(len(panels), legend, columns=1, height=height, left=left),
        podiums(headline, pairs),
    )
    for axes, ((population, n), rows) in zip(sheet.axes, panels.items(), strict=True):
        for place, row in enumerate(rows):
            style = BEST if row is winners[population][n].winner else OTHER
            axes.errorbar(
                float(row["epmc"]), place, xerr=2 * float(row["se"]), markersize=3.5, **style
            )
        if population in bayes:
            axes.axvline(bayes[population], **BAYES_LINE)
        name_rows(axes, names[population, n])
        title = f"{study.names.population(population)}, n = {n}"
        axes.set_title(title, x=1, ha="right", size=min(10, 2 * TITLE_ROOM / len(title)))
        axes.set(xlabel="Expected error", ylim=(len(rows) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
    ends = [end for axes in sheet.axes for end in axes.get_xlim()]
    for axes in sheet.axes:
        axes.set_xlim(min(ends), max(ends))
    return sheet


MOST_RANK_PANELS, MOST_LINES = 6, 20
UNDECIDED: dict[str, Any] = {"color": "black", "marker": "o", "linestyle": ""}
BEHIND = UNDECIDED | {"mfc": "white"}


def rank_figure(every: list[Ranking], study: Study, failures: Styles) -> Sheet:
    every = every[:MOST_RANK_PANELS]
    shown = [[*ranking.mean_ranks][:MOST_LINES] for ranking in every]
    names = [[c.text(study) for c in panel] for panel in shown]
    last = max(x.mean_ranks[panel[-1]] for x, panel in zip(every, shown, strict=True))
    against = study.reference_label or "the first"
    legend = {f"Not shown to differ from {against}": UNDECIDED}
    if any(ranking.differing for ranking in every):
        legend[f"Differs from {against}, at {LEVEL:.0%}"] = BEHIND
    left = room_for(chain(*names))
    sheet = Sheet(
        len(every), legend | failures, columns=1, height=0.16 * max(map(len, shown)), left=left
    )
    for axes, ranking, contenders, texts in zip(sheet.axes, every, shown, names, strict=True):
        behind, count = ranking.differing, len(ranking.contenders)
        for style, wanted in ((UNDECIDED, False), (BEHIND, True)):
            places = [
                i for i, contender in enumerate(contenders) if (contender in behind) == wanted
            ]
            axes.plot([ranking.mean_ranks[contenders[i]] for i in places], places, **style)
        some = f" (the first {len(texts)})" if len(texts) < count else ""
        name_rows(axes, texts)
        axes.set(title=f"n = {ranking.n}{some}", ylim=(len(texts) - 0.5, -0.5))
        axes.set_xlim(0.5, 0.5 + last)
        axes.set_xlabel(
            f"Mean rank among {count}, over {counted(len(ranking.units), 'population')}"
        )
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.grid(axis="y")
    return sheet


def _bayes_errors(populations: list[str]) -> dict[str, float]:
    every = ((x.name, x.bayes_error) for x in map(load_population, populations))
    return {name: error for name, error in every if error is not None}


def _save_error_figures(
    files: list[str], drawn: tuple[str, ...], epmc: list[Row], bayes: dict[str, float], study: Study
) -> None:
    styles = method_styles(leading_methods(study.method_names, epmc))
    sheets = (
        error_figure(
            study.facts[name], select(epmc, population=name), bayes.get(name), study, styles
        )
        for name in drawn
    )
    save_all(sheets, files)


@in_house_style
def draw_point_figures(
    epmc: str, populations: list[str], figures: list[str], drawn: tuple[str, ...], study: Study
) -> None:
    _save_error_figures(figures, drawn, read_csv(epmc), _bayes_errors(populations), study)


@in_house_style
def draw_error_figures(
    epmc: str,
    paired: str,
    choice_of_r: list[str],
    populations: list[str],
    figures: list[str],
    rivals: list[str],
    sweeps: list[str],
    sizes: list[str],
    ranks: list[str],
    drawn: tuple[str, ...],
    study: Study,
    growing: tuple[str, ...],
    target_error: float | None,
) -> None:
    errors, bayes = read_csv(epmc), _bayes_errors(populations)
    styles = method_styles(leading_methods(study.method_names, errors))
    _save_error_figures(figures, drawn, errors, bayes, study)
    headline = headline_rows(errors, [row for f in choice_of_r for row in read_csv(f)], study)
    if rivals:
        rivals_figure(headline, Pairs(read_csv(paired)), bayes, study).save(rivals)
    if ranks:
        every = [*rankings(headline, study.reference, study.baseline_names)]
        rank_figure(every, study, failure_note(headline)).save(ranks)

    points: dict[str, dict[str, Point]] = {}
    for swept in study.populations:
        if swept.point:
            points.setdefault(swept.point.population, {})[swept.population] = swept.point
    save_all(
        (sweep_figure(sweep, headline, bayes, study, styles) for sweep in points.values()), sweeps
    )
    sheets = (
        size_figure(select(errors, population=name), bayes.get(name), target_error, study, styles)
        for name in growing
    )
    save_all(sheets, sizes)


MOST_PUBLISHED = 45  # rows of the figure


def _published_name(row: Row, names: Names) -> str:
    reduction = "" if row["method"] == FULL else f"{names.method(row['method'])}, r = {row['r']}, "
    rule = reduction + names.classifier(row["classifier"])
    return f"{names.population(row['population'])}, n = {row['n']}: {rule}"


@in_house_style
def draw_published_figure(published: str, figure: list[str], names: Names) -> None:
    """Draw the z-score of each published error rate, with the largest at the top."""
    rows = [row for row in read_csv(published) if row["z"]]
    rows = sorted(rows, key=lambda row: -abs(float(row["z"])))[:MOST_PUBLISHED]
    places, texts = range(len(rows)), [_published_name(row, names) for row in rows]
    left = room_for(texts)
    sheet = Sheet(1, {}, height=0.16 * len(rows) + 0.3, left=left, width=WIDE)
    (axes,) = sheet.axes
    for z, line in ((-MOST_Z, "--"), (0, "-"), (MOST_Z, "--")):
        axes.axvline(z, color="0.6", linewidth=0.7, linestyle=line)
    fills = ["white" if row["verdict"] == TOO_FEW else "black" for row in rows]
    axes.scatter(column(rows, "z"), places, s=20, c=fills, edgecolors="black", zorder=2)
    name_rows(axes, texts)
    axes.grid(axis="y")
    axes.set(xlabel="Ours less the published, in standard errors", ylim=(len(rows), -1))
    sheet.save(figure)
