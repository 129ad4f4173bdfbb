"""Generous estimates of a job's time and memory, for a cluster's scheduler."""

import math

from ldrlab.engine.blocks import block_size
from ldrlab.store import Recipe

OPERATIONS_A_SECOND = 1e9  # several times slower than a present-day core
SNAKEMAKE_MB = 400  # on a node, up to three Snakemake processes wrap the job
SHORT_SECONDS = 30  # a job under this is not worth a submission of its own


def simulation_seconds(study: Recipe, population: Recipe, n: int, r: int) -> float:
    """For any stage: a cell may have to repeat the draws and the directions."""
    m, p = population["m"], population["p"]
    operations = 20 * m * m * p**3 + 10**5
    if population["evaluation"] == "rows":
        operations += m * n * p * p + (population["rows"] or 10**5) * m * r * (p + 10)
    else:
        operations += 200 * m * m * (r + 2) ** 2
    return float(study["replicates"] * operations / OPERATIONS_A_SECOND)


def _data_mb(population: Recipe) -> float:
    return float((population["rows"] or 0) * (population["p"] + 10) * 24 / 1e6)


def simulation_memory_mb(population: Recipe) -> int:
    m, p = population["m"], population["p"]
    stack_mb = block_size(m, p) * m * p * p * 8 / 1e6
    return math.ceil(SNAKEMAKE_MB + 250 + (16 + m / 2) * stack_mb + 2 * _data_mb(population))


def gather_seconds(study: Recipe, cells: int) -> float:
    sizes = sum(p["m"] ** 2 * p["p"] ** 2 + (p["rows"] or 0) for p in study["populations"])
    plots = len(study["populations"]) * len(study["methods"]) * len(study["sample_sizes"])
    return float(2 * plots + cells * study["replicates"] / 1e6 + sizes / 2000)


def gather_memory_mb(study: Recipe) -> int:
    return math.ceil(SNAKEMAKE_MB + 600 + max(map(_data_mb, study["populations"])))


def minutes(seconds: float) -> int:
    return 1 + math.ceil(seconds / 60)  # one more for starting up
