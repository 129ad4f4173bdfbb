"""Draw each population's separability, its features' ROC areas, and its ROC curves."""

from collections import defaultdict
from statistics import fmean

from matplotlib.ticker import MaxNLocator

from ldrlab.reporting.csv_file import Row, column, grouped, read_csv, select
from ldrlab.reporting.figures import (
    CHARACTER,
    FULL_LINE,
    NARROW,
    WIDE,
    Sheet,
    Styles,
    dodges,
    in_house_style,
    method_styles,
    save_all,
    shortened,
)
from ldrlab.study.figures import MOST_METHODS, NO_MARK, cut_note, method_legend
from ldrlab.study.keys import FULL
from ldrlab.study.labels import Names
from ldrlab.study.populations import Population, load_population

PANELS = {
    "j3": "J3 less r",
    "bhattacharyya": "Bhattacharyya",
    "bpmc": "Bayes error",
}


def _values(rows: list[Row], measure: str) -> list[float]:
    """Return the values to draw.

    J₃ is r where the means coincide, so what it has beyond r is the separation.
    """
    return [float(row[measure]) - int(row["r"]) * (measure == "j3") for row in rows]


def _theory_note(rows: list[Row]) -> Styles:
    is_assumed = any(row["assumes"] for row in rows)
    return {"(For normal classes with the same moments)": NO_MARK} if is_assumed else {}


def separability_figure(rows: list[Row], styles: Styles, legend: Styles, is_normal: bool) -> Sheet:
    panels = {key: text for key, text in PANELS.items() if is_normal or key != "bpmc"}
    legend = legend | {"Full dimension": FULL_LINE} | _theory_note(rows)
    sheet = Sheet(len(panels), legend, height=1.4, gap=0.42, left=0.42)
    reduced = [row for row in rows if row["bpmc"] and row["method"] in styles]
    largest = max(column(reduced, "r"), default=1)
    for axes, (measure, heading) in zip(sheet.axes, panels.items(), strict=True):
        (full,) = _values(select(rows, method=FULL), measure)
        axes.axhline(full, zorder=1, **FULL_LINE)
        for (method, style), dodge in zip(styles.items(), dodges(len(styles), 0.3), strict=True):
            of_method = select(reduced, method=method)
            x = [r + dodge for r in column(of_method, "r")]
            axes.plot(x, _values(of_method, measure), markersize=3.5, **style)
        axes.set(title=heading, xlabel="Dimension r", xlim=(0.5, largest + 0.5))
        axes.set_ylim(0, 1.08 * max(full, *_values(reduced, measure), 1e-3))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return sheet


MOST_FEATURES, MOST_PANELS = 50, 9
MOST_IN_A_COLUMN = 30  # features; the names of more need a page's width
USED, UNUSED = "0.25", "0.78"


def feature_figure(population: Population, rows: list[Row]) -> Sheet:
    areas = defaultdict(list)
    for row in rows:
        areas[row["feature"]].append(float(row["area"]))
    names = sorted(areas, key=lambda name: -fmean(areas[name]))[:MOST_FEATURES]
    labels = [shortened(name, 28) for name in names]
    two_classes = len(population.classes) == 2
    with_pairs = 2 < len(population.classes) <= 5  # more would bury the bars
    legend, used = Styles(), set(population.features)
    if population.other_features:
        swatch = {"marker": "s", "markersize": 7, "linestyle": ""}
        legend[f"The population's {len(population.features)} features"] = swatch | {"color": USED}
        legend["Other columns of the data"] = swatch | {"color": UNUSED}
    if with_pairs:
        legend["One pair of classes"] = {
            "marker": "o",
            "linestyle": "",
            "color": "black",
            "mfc": "white",
        }
    legend |= cut_note(len(names), len(areas), "features") | _theory_note(rows)
    below = 0.2 + CHARACTER * max(map(len, labels))
    width = NARROW if len(names) <= MOST_IN_A_COLUMN else WIDE
    sheet = Sheet(1, legend, height=1.7, below=below, width=width)
    (axes,) = sheet.axes
    colours = [USED if name in used else UNUSED for name in names]
    axes.bar(range(len(names)), [fmean(areas[name]) for name in names], 0.7, color=colours)
    if with_pairs:
        dots = [(place, area) for place, name in enumerate(names) for area in areas[name]]
        axes.plot(
            *zip(*dots, strict=True),
            "o",
            color="black",
            mfc="white",
            mew=0.6,
            ms=3.5,
            clip_on=False,
        )
    axes.set_xticks(range(len(names)), labels, rotation=90)
    axes.set(xlim=(-0.7, len(names) - 0.3), ylim=(0, 0.5))
    axes.set_ylabel("ROC area" if two_classes else "ROC area, mean over pairs")
    axes.grid(axis="y")
    return sheet


def curve_figure(
    population: Population,
    rows: list[Row],
    dimensions: tuple[int, ...],
    styles: Styles,
    legend: Styles,
) -> Sheet:
    def curve(**key: object) -> tuple[list[float], list[float]]:
        points = select(rows, **key)
        return column(points, "false_positive_rate"), column(points, "true_positive_rate")

    legend = legend | {"Full dimension": FULL_LINE} | _theory_note(rows)
    legend[f"(Positive: {shortened(population.classes[1], 24)})"] = NO_MARK
    shown = dimensions[:MOST_PANELS]
    height = 1.2 if len(shown) > 2 else 1.9
    sheet = Sheet(len(shown), legend, height=height, gap=0.35)
    for axes, r in zip(sheet.axes, shown, strict=True):
        axes.plot([0, 1], [0, 1], color="0.8", linewidth=0.6)
        axes.plot(*curve(method=FULL), zorder=3, **FULL_LINE)
        for place, (method, style) in enumerate(styles.items()):
            # Staggered markers show the methods whose curves coincide.
            first = 20 + 40 * place // len(styles)
            axes.plot(*curve(method=method, r=r), markevery=(first, 40), markersize=3.5, **style)
        if not any(select(rows, method=method, r=r) for method in styles):
            axes.text(0.97, 0.05, "no method\nhas this rank", ha="right", color="0.35")
        axes.set(title=f"r = {r}", xlabel="False positive rate", aspect="equal")
        axes.set(xlim=(-0.02, 1), ylim=(0, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    for axes in sheet.axes[::3]:
        axes.set_ylabel("True positive rate")
    return sheet


@in_house_style
def draw_separability_figures(
    populations: list[str],
    separability: str,
    feature_roc: str,
    roc_curves: str,
    kept: list[str],
    features: list[str],
    curves: list[str],
    methods: tuple[str, ...],
    dimensions: tuple[int, ...],
    names: Names,
) -> None:
    every = [*map(load_population, populations)]
    measures, areas, points = (
        grouped(read_csv(file), "population") for file in (separability, feature_roc, roc_curves)
    )
    drawn = {row["method"] for rows in measures.values() for row in rows if not row["note"]}
    methods = tuple(method for method in methods if method in drawn)
    styles = method_styles(methods[:MOST_METHODS])
    legend = method_legend(styles, names, len(methods))
    measured = [p for p in every if not p.why_no_truth]
    sheets = (
        separability_figure(measures[p.name], styles, legend, p.kind == "normal") for p in measured
    )
    save_all(sheets, kept)
    save_all((feature_figure(p, areas[p.name]) for p in every if p.name in areas), features)
    two_class = [p for p in measured if len(p.classes) == 2]
    save_all(
        (curve_figure(p, points[p.name], dimensions, styles, legend) for p in two_class), curves
    )
