"""The figures of a comparison's page."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from ldrlab.assessment.table import Rows
from ldrlab.blend.plane import Plane
from ldrlab.core.linalg import Array
from ldrlab.core.roc import roc_curve
from ldrlab.results.comparison.findings import Findings
from ldrlab.results.figures.sheet import Sheet, shortened
from ldrlab.results.figures.style import BAYES_LINE, COLOURS, MARKERS, Styles

SAVED_COLOUR, MOST_FEATURES, MOST_POINTS = "#882255", 20, 2000


def _styles(classes: list[str]) -> Styles:
    """By the names that a legend shows, which stay distinct however they are cut."""
    names = [shortened(name, 24) for name in classes]
    if len(set(names)) < len(names):
        names = [f"{i}: {name}" for i, name in enumerate(names, 1)]
    return {
        name: {"color": COLOURS[i % len(COLOURS)], "marker": MARKERS[i % len(MARKERS)]}
        for i, name in enumerate(names)
    }


def comparison(found: Findings) -> Sheet:
    count = len(found.standings)
    sheet = Sheet("", 2, {}, height=0.2 * count, gap=0.35, left=0.9)
    errors, differences = sheet.axes
    for place, (_, error, excess, _) in enumerate(found.standings):
        colour = "0.25" if place else SAVED_COLOUR
        for axes, (value, *ends) in ((errors, error), (differences, excess)):
            axes.plot(ends, [place, place], color=colour)
            axes.plot(value, place, "o", color=colour, clip_on=False)
    if max(own.error.high for own in found.standings) > 0.8 * found.chance:
        errors.axvline(found.chance, **BAYES_LINE)
    differences.axvline(0, color=SAVED_COLOUR, linewidth=0.6)
    errors.set_yticks(range(count), [own.model for own in found.standings])
    errors.set(title="Balanced error", xlim=(0, None), xlabel="Lower is better")
    differences.set_yticks(range(count), [""] * count)
    differences.set(title="Less the blend's, on the same folds", xlabel="Left of 0 is better")
    for axes in sheet.axes:
        axes.set_ylim(count - 0.5, -0.5)
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
    return sheet


def plane(rows: Rows, found: Plane) -> Sheet:
    styles = _styles(rows.classes)
    sheet = Sheet("", 1, {name: s | {"linestyle": ""} for name, s in styles.items()}, height=3.8)
    (axes,) = sheet.axes
    colours, winners = [style["color"] for style in styles.values()], found.scores.argmin(axis=0)
    shades = ListedColormap(colours)
    axes.pcolormesh(
        *found.axes, winners, cmap=shades, vmin=-0.5, vmax=len(colours) - 0.5, alpha=0.13
    )
    for i, style in enumerate(styles.values()):
        if 0 < np.mean(winners == i) < 1:
            lead = np.delete(found.scores, i, axis=0).min(axis=0) - found.scores[i]
            axes.contour(*found.axes, lead, [0], colors="0.25", linewidths=0.7)
        own = found.points[rows.labels == i][: MOST_POINTS // len(colours)]
        axes.plot(*own.T, linestyle="", markersize=3.8, mec="white", mew=0.3, **style)
    axes.set(xlabel="First direction", ylabel="Second direction")
    return sheet


def features(rows: Rows, importances: Array) -> Sheet:
    order = np.argsort(-importances, kind="stable")[:MOST_FEATURES]
    sheet = Sheet("", 1, {}, height=0.19 * len(order) + 0.1, left=2.1)
    (axes,) = sheet.axes
    axes.barh(range(len(order)), 100 * importances[order], 0.7, color="0.35")
    axes.set_yticks(range(len(order)), [shortened(rows.features[j].name, 32) for j in order])
    axes.set(xlabel="Share of the influence on the log odds, %", ylim=(len(order) - 0.4, -0.6))
    axes.grid(axis="x")
    return sheet


def learning(found: Findings) -> Sheet:
    sheet = Sheet("", 1, {}, height=1.9)
    (axes,) = sheet.axes
    sizes, (errors, lows, highs) = (
        [s for s, _ in found.curve],
        np.transpose([e for _, e in found.curve]),
    )
    axes.fill_between(sizes, lows, highs, color=SAVED_COLOUR, alpha=0.12, linewidth=0)
    axes.plot(sizes, errors, "o-", color=SAVED_COLOUR, clip_on=False)
    axes.set(xlabel="Training rows", ylabel="Balanced error", xlim=(0, 1.05 * sizes[-1]))
    axes.set_ylim(0, 1.1 * highs.max())
    axes.grid(axis="y")
    return sheet


def probabilities(rows: Rows, logs: Array) -> Sheet:
    """ROC and calibration, from held-out log probabilities (repeats, N, m)."""
    m, labels = len(rows.classes), np.tile(rows.labels, len(logs))
    logs, curves, legend = logs.reshape(-1, m), [], {}
    for i, (name, style) in list(enumerate(_styles(rows.classes).items()))[m == 2 :]:
        odds = logs[:, i] - np.logaddexp.reduce(np.delete(logs, i, axis=1), axis=1)
        curves.append(roc_curve(odds[labels != i], odds[labels == i]))
        area = np.trapezoid(*curves[-1][::-1])
        legend[f"{name}: area {area:.3f}"] = {"color": style["color"]}
    sheet = Sheet("", 2, legend, height=2.7)
    roc, calibration = sheet.axes
    for curve, style in zip(curves, legend.values(), strict=True):
        roc.plot(*curve, clip_on=False, **style)
    roc.set(title="ROC", xlabel="False positive rate", ylabel="True positive rate")

    stated, true = np.exp(logs).ravel(), (labels[:, None] == np.arange(m)).ravel()
    weights = (rows.priors / rows.counts)[labels].repeat(m)
    bins = np.minimum((stated * 7).astype(int), 6)
    sizes = np.bincount(bins) * len(rows.labels) / len(labels)
    x, y = (
        np.bincount(bins, weights * v)[sizes > 0] / np.bincount(bins, weights)[sizes > 0]
        for v in (stated, true)
    )
    calibration.plot(x, y, color=SAVED_COLOUR)
    areas = 4 + 90 * np.sqrt(sizes[sizes > 0] / sizes.max())
    calibration.scatter(x, y, areas, SAVED_COLOUR, clip_on=False, linewidths=0)
    calibration.set(title="Calibration", xlabel="Stated probability", ylabel="Share that was true")
    for axes in sheet.axes:
        axes.plot([0, 1], [0, 1], color="0.75", linewidth=0.6, zorder=0)
        axes.set(xlim=(0, 1), ylim=(0, 1))
    return sheet
