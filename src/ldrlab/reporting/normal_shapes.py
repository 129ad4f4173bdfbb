"""Draw normal classes as the paper's Figures 1 and 2 do: as ellipses, or as densities."""

import numpy as np
from matplotlib.axes import Axes

from ldrlab.core.linalg import Array, cholesky
from ldrlab.core.moments import Moments
from ldrlab.reporting.figures import Styles


def ellipse(mean: Array, covariance: Array, mass: float) -> Array:
    """Return the (2, N) outline that holds `mass` of a normal distribution in the plane."""
    angles = np.linspace(0, 2 * np.pi, 121)
    circle = np.sqrt(-2 * np.log(1 - mass)) * np.array([np.cos(angles), np.sin(angles)])
    return mean[:, None] + cholesky(covariance[None, None])[0, 0] @ circle


def density(x: Array, mean: float, variance: float) -> Array:
    return np.exp(-((x - mean) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)


def draw_ellipses(axes: Axes, moments: Moments, styles: Styles) -> None:
    """Outline 90% of each class in a plane, and shade its central half."""
    classes = zip(moments.means[0], moments.covariances[0], styles.values(), strict=True)
    for mean, covariance, style in classes:
        axes.plot(*mean, "+", color=style["color"])
        axes.plot(*ellipse(mean, covariance, 0.9), **style)
        axes.fill(*ellipse(mean, covariance, 0.5), color=style["color"], alpha=0.25, linewidth=0)


def draw_densities(axes: Axes, moments: Moments, styles: Styles) -> None:
    """Draw each class's density on a line."""
    means, sds = moments.means.ravel(), np.sqrt(moments.covariances.ravel())
    x = np.linspace((means - 4 * sds).min(), (means + 4 * sds).max(), 500)
    sds = np.maximum(sds, x[1] - x[0] or 1)  # a class that is one point must still show
    for mean, sd, style in zip(means, sds, styles.values(), strict=True):
        axes.plot(x, heights := density(x, mean, sd**2), **style)
        axes.fill_between(x, heights, color=style["color"], alpha=0.2, linewidth=0)
    axes.set(ylabel="Density", ylim=(0, None))
