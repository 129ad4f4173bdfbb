"""Draw the figures that explain: a reduction of an example, scatter criteria and ROC areas."""

from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes

from ldrlab.core.bayes import bayes_error
from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments, project, row_moments
from ldrlab.core.roc import binormal_roc_area, empirical_roc_area, roc_points
from ldrlab.core.separability import Separability, measure
from ldrlab.reduction.methods.sy import batch_directions as sy
from ldrlab.reporting.figures import (
    CLASS_COLOURS,
    WIDE,
    Sheet,
    Styles,
    class_styles,
    in_house_style,
)
from ldrlab.reporting.normal_shapes import density, draw_densities, draw_ellipses, ellipse
from ldrlab.study.populations import load_population
from ldrlab.study.sizes import generator
from ldrlab.study.study import Teaching


def _plane(moments: Moments, styles: Styles) -> Sheet:
    sheet = Sheet(1, styles, height=2.8)
    (axes,) = sheet.axes
    draw_ellipses(axes, moments, styles)
    axes.set(xlabel="First SY direction", ylabel="Second SY direction", aspect="equal")
    return sheet


def _line(moments: Moments, styles: Styles) -> Sheet:
    sheet = Sheet(1, styles, height=2.2)
    (axes,) = sheet.axes
    draw_densities(axes, moments, styles)
    axes.set(xlabel="First SY direction")
    return sheet


@in_house_style
def draw_example_figures(population: str, plane: list[str], line: list[str]) -> None:
    example = load_population(population)
    truth, styles = example.truth, class_styles(example.classes)
    directions = sy(truth)[0]
    directions = directions * np.where(
        truth.means[:, -1:] @ directions < 0, -1, 1
    )  # signs are free
    full = f"{bayes_error(truth):.3f} in all {len(example.features)} dimensions"
    for files, sheet, r, where in (
        (plane, _plane, 2, "in this plane"),
        (line, _line, 1, "on this line"),
    ):
        reduced = project(truth, directions[..., :r])
        drawn = sheet(reduced, styles)
        drawn.axes[0].text(
            0,
            1.02,
            f"Bayes error: {bayes_error(reduced):.3f} {where}, {full}",
            transform=drawn.axes[0].transAxes,
        )
        drawn.save(files)


COVARIANCES = {"wide_covariances": "Wide and correlated", "tight_covariances": "Tight and diagonal"}


def _scatter_text(found: Separability) -> str:
    matrices = {"S_w": found.s_w, "S_b": found.s_b, "S_m": found.s_m}
    lines = ["", "".join(f"{name:^17}" for name in matrices)]
    for row in (0, 1):
        lines.append("".join(f"{m[row, 0]:8.2f}{m[row, 1]:7.2f}  " for m in matrices.values()))
    return "\n".join(
        [*lines, "", f"J₁ = {found.j1:.2f}   J₂ = {found.j2:.2f}   J₃ = {found.j3:.2f}"]
    )


def scatter_figure(settings: Teaching, rng: np.random.Generator) -> Sheet:
    means, points = np.array(settings.means), settings.points
    styles = class_styles([f"class {i + 1}" for i in range(len(means))])
    sheet = Sheet(2, styles, height=2.5, below=1.05, gap=0.45, width=WIDE)
    labels, priors = np.repeat(np.arange(len(means)), points), np.full(len(means), 1 / len(means))
    for axes, (key, heading) in zip(sheet.axes, COVARIANCES.items(), strict=True):
        samples = []
        for mean, covariance, style in zip(
            means, np.array(getattr(settings, key)), styles.values(), strict=True
        ):
            samples.append(rng.multivariate_normal(mean, covariance, points, method="cholesky"))
            axes.plot(*samples[-1].T, ".", color=style["color"], markersize=3, alpha=0.6, mew=0)
            axes.plot(*ellipse(mean, covariance, 0.9), zorder=3, **style)
        text = _scatter_text(measure(row_moments(np.vstack(samples), labels, priors)))
        axes.set_xlabel(text, family="monospace", size=7)
        axes.set(title=heading, aspect="equal")
    sheet.axes[1].sharex(sheet.axes[0])
    sheet.axes[1].sharey(sheet.axes[0])
    return sheet


def _mirrored_densities(axes: Axes, samples: Array, separation: float) -> None:
    x, threshold = np.linspace(-4, separation + 4, 401), separation / 2
    for sample, mean, sign, colour in zip(
        samples, (0, separation), (1, -1), CLASS_COLOURS, strict=False
    ):
        heights, edges = np.histogram(sample, 18, density=True)
        axes.stairs(sign * heights, edges, fill=True, color=colour, alpha=0.2)
        curve, wrong = sign * density(x, mean, 1), sign * (x - threshold) >= -1e-9
        axes.plot(x, curve, color=colour)
        axes.fill_between(x, curve, where=wrong, color=colour, alpha=0.75, linewidth=0)
    axes.axvline(threshold, color="black", linewidth=0.8)
    axes.set(title=f"Means {separation:g} apart", ylim=(-0.55, 0.55), yticks=[])


def overlap_figure(settings: Teaching, rng: np.random.Generator) -> Sheet:
    separations, points = settings.separations, settings.points
    legend: Styles = {
        "First class": {"color": CLASS_COLOURS[0]},
        "Second class, mirrored": {"color": CLASS_COLOURS[1]},
        "Threshold; errors are solid": {"color": "black", "linewidth": 0.8},
    }
    count = len(separations)
    sheet = Sheet(2 * count, legend, columns=count, height=1.3, gap=0.35, width=WIDE)
    for top, bottom, separation in zip(
        sheet.axes[:count], sheet.axes[count:], separations, strict=True
    ):
        # Inverse-transform sampling: uniform numbers, one from each of N strata, put through Φ⁻¹.
        uniform = (np.arange(points) + rng.random((2, points))) / points
        samples = np.vectorize(NormalDist().inv_cdf)(uniform) + np.array([[0], [separation]])
        _mirrored_densities(top, samples, separation)
        x, y = roc_points(*samples)
        bottom.fill_between(x, x, y, color="0.8", linewidth=0)
        bottom.plot(x, y, color="black", clip_on=False)
        bottom.plot([0, 1], [0, 1], color="0.5", linewidth=0.6)
        exact = binormal_roc_area(0, 1, separation, 1)
        bottom.set_title(f"Area {empirical_roc_area(*samples):.3f}\n(exact: {exact:.3f})", size=8)
        bottom.set(xlim=(0, 1), ylim=(0, 1), xticks=[0, 1], yticks=[0, 1], aspect="equal")
        bottom.set_xlabel("False positive rate", size=min(8, 40 / count))
    sheet.axes[0].set_ylabel("Density")
    sheet.axes[count].set_ylabel("True positive rate")
    return sheet


@in_house_style
def draw_teaching_figures(
    scatter: list[str], overlap: list[str], teaching: Teaching, seed: int
) -> None:
    scatter_figure(teaching, generator("teaching_scatter", seed)).save(scatter)
    overlap_figure(teaching, generator("teaching_roc", seed)).save(overlap)
