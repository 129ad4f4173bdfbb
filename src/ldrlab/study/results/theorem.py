"""Theorem 1: does a projection keep every assignment of the Bayes rule?"""

from typing import NamedTuple

import numpy as np

from ldrlab.core.bayes import bayes_error, class_points, true_scores
from ldrlab.core.linalg import Array, differences_from_first, left_singular, numerical_rank
from ldrlab.core.moments import Moments, project
from ldrlab.core.rule import posteriors
from ldrlab.reduction.methods.sy import batch_directions as sy
from ldrlab.study.labels import Names
from ldrlab.study.populations import load_population
from ldrlab.study.results.table_layout import write_table


class Projection(NamedTuple):
    q: int
    bpmc: float
    reassigned: float  # the probability that a point changes class


def _outcome(truth: Moments, bpmc: float, vectors: Array, spectrum: Array) -> Projection:
    q = max(1, numerical_rank(spectrum[0]))
    if q == truth.means.shape[-1]:  # a rotation, which changes nothing
        return Projection(q, bpmc, 0.0)
    reduced, basis = project(truth, vectors[..., :q]), vectors[0, :, :q]
    costs, changed = [], []
    for points in class_points(truth):
        chances = posteriors(true_scores(truth, points))
        chosen = true_scores(reduced, points @ basis).argmin(axis=0)
        costs.append(np.mean(chances.max(axis=0) - chances[chosen, np.arange(len(points))]))
        changed.append(np.mean(chosen != chances.argmax(axis=0)))
    # Adding the cost of the changes, a rule that changes nothing gets the very same BPMC.
    return Projection(q, bpmc + float(truth.priors @ costs), float(truth.priors @ changed))


def with_covariance_differences(truth: Moments, bpmc: float) -> Projection:
    """Project on the column space of SY's matrix, as published. `bpmc` is that of `truth`."""
    return _outcome(truth, bpmc, *sy(truth))


def with_precision_differences(truth: Moments, bpmc: float) -> Projection:
    """Return the same with Σᵢ⁻¹ − Σ₁⁻¹ in place of Σᵢ − Σ₁."""
    precisions = np.linalg.inv(truth.covariances)
    linear = precisions @ truth.means[..., None]
    return _outcome(truth, bpmc, *left_singular(differences_from_first(linear, precisions)))


NEGLIGIBLE = 1e-4  # share of points that change class: rounding can move those on a boundary


def write_theorem(populations: list[str], theorem: str, names: Names) -> None:
    rows = []
    for population in map(load_population, populations):
        if population.why_no_truth:
            continue
        truth = population.truth
        bpmc = bayes_error(truth)
        sy = with_covariance_differences(truth, bpmc)
        precision = with_precision_differences(truth, bpmc)
        verdict = "holds" if sy.reassigned < NEGLIGIBLE else "fails"
        if sy.q == len(population.features):
            verdict = "no reduction"
        rows.append([population.name, bpmc, *sy, *precision, verdict, population.assumes])
    sides = [f"{side}_{name}" for side in ("sy", "precision") for name in Projection._fields]
    write_table(theorem, ["population", "bpmc", *sides, "verdict", "assumes"], rows, names)
