"""Write normality.csv: do a data set's real rows agree with the normal model of them?"""

from dataclasses import replace

import numpy as np

from ldrlab.reduction.classifiers import quadratic, shrunk_quadratic
from ldrlab.study.labels import Names
from ldrlab.study.populations import load_population
from ldrlab.study.results.table_layout import write_table
from ldrlab.study.simulation.simulation import Simulation
from ldrlab.study.sizes import Size, class_sizes
from ldrlab.study.study import PopulationFacts

TESTED_ROWS = 10**6  # over all replicates
LEAST_GAP = 0.02


def write_normality(
    populations: list[str],
    normality: str,
    facts: tuple[PopulationFacts, ...],
    sample_sizes: tuple[Size, ...],
    seed: int,
    names: Names,
) -> None:
    """Compare normal classes with the real rows, at the study's largest n, or as near it as the
    rows allow.
    """
    lines = []
    for population in map(load_population, populations):
        counts = np.array([*map(len, population.members)])
        (its_facts,) = (f for f in facts if f.population == population.name)
        largest = max(class_sizes(n, len(counts)).min() for n in sample_sizes)
        n = int(min(largest, *(its_facts.trainable or counts - 1), 2000))
        if n < 2:
            continue
        fit = (quadratic if n > len(population.features) else shrunk_quadratic).fit
        errors = []
        for kind in ("normal", "rows"):
            replicates = int(np.clip(TESTED_ROWS // counts.sum(), 5, 200))
            simulation = Simulation(replace(population, kind=kind), n, seed, replicates)
            errors.append(simulation.errors(simulation.draw(0), fit, None)[0].mean())
        normal, rows = errors
        worst, priors = max(errors), population.truth.priors
        luck = np.sqrt(worst * (1 - worst) * (priors**2 / counts).sum())  # of having these rows
        differs = abs(rows - normal) > max(LEAST_GAP, 2 * luck)
        lines.append([population.name, n, normal, rows, "differs" if differs else "agrees"])
    write_table(normality, ["population", "n", "normal", "rows", "verdict"], lines, names)
