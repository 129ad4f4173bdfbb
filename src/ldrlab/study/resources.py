"""Generous estimates of a job's time and memory, for a cluster's scheduler."""

import math

from ldrlab.core.moments import is_wide
from ldrlab.reduction.cross_validation import FOLDS
from ldrlab.reduction.methods import METHODS
from ldrlab.study.keys import Task
from ldrlab.study.sizes import block_size, class_sizes
from ldrlab.study.study import PopulationFacts, Study
from ldrlab.utils import limits

OPERATIONS_PER_SECOND = 1e9  # several times slower than a present-day core
SNAKEMAKE_MB = 400  # on a node, up to three Snakemake processes wrap the job
SHORT_SECONDS = 30  # a job under this is not worth a submission of its own
# The methods that neither iterate nor need rows; a user's method may do either.
QUICK = {*METHODS.built_in} - {"lad", "sy_glasso", "sy_ledoit_wolf"}


def minutes(seconds: float) -> int:
    return 1 + math.ceil(seconds / 60)  # one more for starting up


def simulation_seconds(facts: PopulationFacts, task: Task, fits_method: bool) -> float:
    """Estimate the time for any stage, which may have to draw its samples again."""
    m, p, r, method = facts.m, facts.p, task.r or 1, task.method
    rows = int((sizes := class_sizes(task.n, m)).sum())
    # The side of the matrices that are factorised.
    side = min(p, rows if p > limits.MATRIX_FEATURES or (is_wide(sizes, p) and not method) else p)
    operations, rank = 20 * m * m * p * side**2 + 10**5, min(r, side)
    if method and fits_method and method.entry not in QUICK:
        operations *= 30
    fits = 10 * len(method.combinations) if method and method.combinations[1:] else 0
    if task.criteria:
        each = {"permutation": 300, "cv": 100}.get(task.criteria[0].name, p)
        fits = max(fits, 1) * each * len(task.classifiers)
    operations = (operations + rows * p * side) * fits if fits else operations
    if facts.recipe.why_no_truth:  # each sample is drawn or prepared, and tested, by itself
        operations += 10**6 + 100 * (rows * (facts.columns or p) + (facts.rows or 1000 * m) * p)
    if facts.evaluation == "rows":
        operations += rows * p * p + (facts.rows or 10**5) * m * r * (p + 10)
    else:
        operations += 200 * m * m * (rank + 2) ** 2
        if facts.evaluation != "normal":
            operations += rows * p * (side + 50)
    for classifier in (x for x in task.classifiers if not x.is_moment_rule):
        candidates = len(classifier.combinations)
        own_fits = 1 + FOLDS * candidates if candidates > 1 else 1
        operations += max(fits, 1) * own_fits * (5 * 10**8 + 10**4 * rows * p)
    return task.replicates * operations / OPERATIONS_PER_SECOND


def _data_mb(facts: PopulationFacts) -> float:
    return (facts.rows or 0) * ((facts.columns or facts.p) + 10) * 24 / 1e6


def simulation_mb(facts: PopulationFacts) -> int:
    numbers = facts.m * facts.p**2 if facts.p <= limits.MATRIX_FEATURES else limits.TRAINING_VALUES
    stack_mb = block_size(facts.m, facts.p) * numbers * 8 / 1e6
    return math.ceil(SNAKEMAKE_MB + 250 + (16 + facts.m / 2) * stack_mb + 2 * _data_mb(facts))


def gathering(study: Study) -> dict[str, int]:
    """Estimate the resources for any job outside the simulation."""
    sizes = sum(
        (facts.m * min(facts.p, limits.MATRIX_FEATURES)) ** 2 + (facts.rows or 0)
        for facts in study.populations
    )
    plots = len(study.populations) * len(study.methods) * len(study.sample_sizes)
    seconds = 2 * plots + len(study.cells) * study.replicates / 1e6 + sizes / 2000
    memory = SNAKEMAKE_MB + 600 + max(map(_data_mb, study.populations))
    return {"mem_mb": math.ceil(memory), "runtime": minutes(seconds)}
