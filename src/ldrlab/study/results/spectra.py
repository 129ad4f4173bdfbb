"""Write the paper's tables of singular values and ranks, and the check of its Theorem 1."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ldrlab.core.bayes import bayes_error, class_points, true_scores
from ldrlab.core.linalg import Array, differences_from_first, left_singular, numerical_rank
from ldrlab.core.moments import Moments, project
from ldrlab.core.rule import posteriors
from ldrlab.reduction.methods.sy import batch_directions as sy
from ldrlab.reporting.typeset import write_typeset
from ldrlab.study.keys import Plugin
from ldrlab.study.paths import TABLE_1
from ldrlab.study.populations import Population, load_population
from ldrlab.study.results.separability import PopulationReduction
from ldrlab.study.results.table_layout import write_table
from ldrlab.study.simulation.sizes import Size
from ldrlab.study.study import Names
from ldrlab.utils.storage import Archive

# Write singular_values.csv, ranks.csv, and their typeset forms: the paper's Tables 1-7.

Spectra = dict[tuple[Size, str], tuple[Array, Array]]  # (n, method): means and standard deviations


def _spectra(directions: list[str]) -> dict[str, Spectra]:
    spectra: dict[str, Spectra] = defaultdict(dict)
    for archive in map(Archive, directions):
        if not np.isnan(means := archive["spectrum_mean"]).any():
            population, n, method = (archive.settings[key] for key in ("population", "n", "method"))
            spectra[population][n, method] = means, archive["spectrum_sd"]
    return spectra


def _write_spectrum_table(
    files: list[str], population: Population, spectra: Spectra, replicates: int, names: Names
) -> None:
    columns = [
        [f"{value:.2f}" if value >= 0.005 else "<0.01" for value in means]
        for means, _ in spectra.values()
    ]
    rows = [
        [str(i + 1), *(values[i] if i < len(values) else "" for values in columns)]
        for i in range(max(map(len, columns), default=0))
    ]
    header = ["Singular value", *(f"{names.method(method)}, n = {n}" for n, method in spectra)]
    caption = (
        f"Singular values of each method's matrix for {names.population(population.name)} "
        f"(classes: {'; '.join(population.classes)}): means over {replicates:,} training "
        "samples of n observations per class."
    )
    if len({*map(len, columns)}) > 1:
        caption += " A blank is a value that the method's matrix does not have."
    caption = caption if rows else "No method has singular values here."
    write_typeset(files, caption, header, rows)


def write_spectrum_tables(
    populations: list[str],
    directions: list[str],
    singular_values: str,
    ranks: str,
    table1: list[str],
    typeset: list[str],
    methods: tuple[Plugin, ...],
    names: Names,
) -> None:
    """Write the singular values and ranks. `typeset` has three files for each population."""
    replicates = {
        archive.settings["population"]: archive.settings["replicates"]
        for archive in map(Archive, directions)
    }
    values: list[list[object]] = []
    spectra, rank_rows, table1_rows = _spectra(directions), [], []
    for i, population in enumerate(map(load_population, populations)):
        name = population.name
        _write_spectrum_table(
            typeset[3 * i : 3 * i + 3], population, spectra[name], replicates.get(name, 0), names
        )
        for key, (means, sds) in spectra[name].items():
            values += [[name, *key, j + 1, means[j], sds[j]] for j in range(len(means))]
        by_method = {
            m.name: None
            if population.why_no_truth
            else PopulationReduction(m.load(), population.truth).rank
            for m in methods
        }
        rank_rows += [[name, method, rank] for method, rank in by_method.items()]
        if name in TABLE_1:
            counts = ["" if rank is None else str(rank) for rank in by_method.values()]
            shown = names.populations.get(name, name.removeprefix("config"))
            table1_rows.append([shown, str(len(population.classes)), *counts])
    write_table(
        singular_values, ["population", "n", "method", "index", "mean", "sd"], values, names
    )
    write_table(ranks, ["population", "method", "rank"], rank_rows, names)
    if table1:
        header = ["Configuration", "m", *(names.method(method.name) for method in methods)]
        table1_rows.sort()
        caption = "The number of classes, and the rank of each method's population matrix."
        if any("" in row for row in table1_rows):
            caption += " A blank is a method that has no such matrix."
        write_typeset(table1, caption, header, table1_rows)


# Theorem 1: does a projection keep every assignment of the Bayes rule?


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


# Write theorem.csv.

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
