"""Check a study's config, populations and methods, and describe it in plain JSON terms."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ldrlab.atomic import write_text
from ldrlab.errors import InputError
from ldrlab.inputs import limits
from ldrlab.inputs.config import Config
from ldrlab.inputs.population_file import Dataset, read_population_file
from ldrlab.layout import STAMPS, population_file, snapshot_file
from ldrlab.method import load_method
from ldrlab.plan.grid import grid
from ldrlab.plan.recipes import SIMULATION_RULES
from ldrlab.plan.sources import code_digest, digest, file_digest, job_digest
from ldrlab.store import Recipe


def _row_counts(name: str, dataset: Dataset, data: Path, population_digest: str) -> Recipe:
    """Read and check the data, unless these very bytes passed before."""
    memo = STAMPS / f"rows-{name}.json"
    with suppress(OSError, ValueError, KeyError, TypeError):
        return dict(json.loads(memo.read_text())[population_digest])
    from ldrlab.inputs.dataset import read_dataset  # pandas is slow to import

    rows = read_dataset(dataset, data)
    counts = {
        "rows": len(rows.labels),
        "smallest_class": int(rows.moments.counts.min()),
        "other_rows": sum(rows.other_rows.values()),
    }
    write_text(memo, json.dumps({population_digest: counts}))
    return counts


def describe_population(name: str, offline: bool) -> Recipe:
    file = population_file(name)
    population = read_population_file(file)
    facts = {
        "population": name,
        "m": len(population.classes),
        "p": len(population.features),
        "evaluation": "normal",
        **dict.fromkeys(["file", "uci", "data_sha256", "rows", "smallest_class", "other_rows"]),
    }
    if not isinstance(population, Dataset):
        return facts | {"population_digest": digest(file_digest(file), job_digest("generate"))}

    facts |= {"evaluation": population.evaluation, "file": population.file, "uci": population.uci}
    parts = [file_digest(file), job_digest("estimate")]
    data = snapshot_file(population.uci) if population.uci else Path(str(population.file))
    if not data.is_file():
        if population.file:
            raise InputError(f"{file}: dataset.file: there is no file {data}")
        if offline:
            raise InputError(
                f"{file}: dataset.uci: offline is true, and there is no snapshot "
                f"data/uci/{population.uci}.csv; `ldrlab add --uci` makes one"
            )
        return facts | {"population_digest": digest(*parts)}
    if data.stat().st_size > limits.DATA_FILE_BYTES:
        raise InputError(f"{data}: is larger than the limit of {limits.DATA_FILE_BYTES:,} bytes")
    population_digest = digest(*parts, file_digest(data))
    try:
        facts |= _row_counts(name, population, data, population_digest)
    except InputError as error:
        raise InputError(f"{file}: dataset: {error}") from error
    return facts | {"population_digest": population_digest, "data_sha256": file_digest(data)}


def _describe_method(entry: str, populations: list[Recipe]) -> Recipe:
    try:
        method = load_method(entry)
        largest = {p["population"]: method.largest_r(p["m"], p["p"]) for p in populations}
    except InputError as error:
        raise InputError(f"method {entry}: {error}") from error
    return {
        "method": method.name,
        "method_entry": entry,
        "method_digest": code_digest(method.file),
        "accepts_singular": method.accepts_singular,
        "largest_r": largest,
    }


def _check_size(study: Recipe, config_file: str) -> None:
    cells, first_obstacle = 0, ""
    for tried, (cell, obstacle) in enumerate(grid(study)):
        cells += obstacle is None
        first_obstacle = first_obstacle or f"for {cell.population} at n = {cell.n}, {obstacle}"
        if cells > limits.CELLS or tried > 10 * limits.CELLS:
            raise InputError(
                f"{config_file}: populations × sample_sizes × methods × dimensions "
                f"goes past the limit of {limits.CELLS:,} cells"
            )
    if not cells:
        raise InputError(f"{config_file}: sample_sizes: no cell is defined; {first_obstacle}")
    for population in study["populations"]:
        usable = [n for n in study["sample_sizes"] if n < (population["smallest_class"] or np.inf)]
        rows = population["m"] * max(usable, default=0)
        if population["evaluation"] == "rows" and rows > limits.TRAINING_ROWS:
            raise InputError(
                f"{config_file}: sample_sizes: {population['population']} would train on "
                f"{rows:,} rows; with `evaluation: rows` the limit is {limits.TRAINING_ROWS:,}"
            )


def describe_study(config: Config, config_file: str) -> Recipe:
    populations = [describe_population(name, config.offline) for name in config.populations]
    study = asdict(config) | {
        "populations": populations,
        "methods": [_describe_method(entry, populations) for entry in config.methods],
        "engine_digest": digest(job_digest(*SIMULATION_RULES), np.__version__),
    }
    _check_size(study, config_file)
    return study
