"""Check a study's config, populations and methods, and work out its cells."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ldrlab.classifiers import CLASSIFIERS
from ldrlab.errors import InputError, prefixed
from ldrlab.io import limits
from ldrlab.io.archive import Archive
from ldrlab.io.checksum import checksum
from ldrlab.io.population_file import Dataset, RowCounts, read_population_file
from ldrlab.methods import METHODS, Value
from ldrlab.plugins import BASELINES, Folder
from ldrlab.populations import KINDS
from ldrlab.study import paths
from ldrlab.study.code import code_digest
from ldrlab.study.config import read_config
from ldrlab.study.grid import grid
from ldrlab.study.keys import Plugin
from ldrlab.study.study import PopulationFacts, Study


def _plugin(folder: Folder, entry: str, **parameters: Value) -> Plugin:
    file = folder.file(entry)
    return Plugin(file.stem, entry, code_digest(file), tuple(sorted(parameters.items())))


def _row_counts(name: str, dataset: Dataset, data: Path) -> RowCounts:
    """Read and check the data, unless the stored population is of these very files."""
    with suppress(InputError, KeyError, TypeError):
        stored = Archive(paths.POPULATION.format(population=name)).settings
        if stored["sources"] == [checksum(paths.population_file(name)), checksum(data)]:
            return RowCounts(*stored["counts"])._replace(trainable=tuple(stored["counts"][-1]))
    from ldrlab.io.dataset import read_dataset  # pandas is slow to import

    return read_dataset(dataset, data).counts


def _population(name: str, offline: bool) -> PopulationFacts:
    file = paths.population_file(name)
    given = read_population_file(file)
    kind = _plugin(KINDS, given.evaluation)
    facts = PopulationFacts(name, kind, len(given.classes), len(given.features))
    if not isinstance(given, Dataset):
        return facts
    facts = replace(facts, file=given.file, uci=given.uci)
    data = paths.snapshot_file(given.uci) if given.uci else Path(str(given.file))
    if not data.is_file():
        if given.file:
            raise InputError(f"{file}: dataset.file: there is no file {data}")
        if offline:
            raise InputError(
                f"{file}: dataset.uci: offline is true, and there is no snapshot "
                f"data/uci/{given.uci}.csv; `ldrlab add --uci` makes one"
            )
        return facts
    if data.stat().st_size > limits.DATA_FILE_BYTES:
        raise InputError(f"{data}: is larger than the limit of {limits.DATA_FILE_BYTES:,} bytes")
    with prefixed(f"{file}: dataset"):
        return replace(
            facts, data_sha256=checksum(data), **_row_counts(name, given, data)._asdict()
        )


def _check_size(study: Study) -> None:
    if len(study.cells) > limits.CELLS or len(study.cells + study.skipped) > 10 * limits.CELLS:
        raise InputError(
            "populations × sample_sizes × methods × dimensions × classifiers "
            f"goes past the limit of {limits.CELLS:,} cells"
        )
    if not study.cells:
        cell, why = study.skipped[0]
        raise InputError(
            f"sample_sizes: no cell is defined; for {cell.population} at n = {cell.n}, {why}"
        )
    for cell in study.cells:
        facts = study.facts[cell.population]
        needs_rows = facts.evaluation != "normal" or cell.classifier in study.baseline_names
        if needs_rows and facts.m * cell.n > limits.TRAINING_ROWS:
            raise InputError(
                f"sample_sizes: {cell.population} would train on {facts.m * cell.n:,} rows; "
                f"where samples are rows, the limit is {limits.TRAINING_ROWS:,}"
            )


def load_study(files: Sequence[Path], overrides: Mapping[str, object]) -> Study:
    """Later files win over earlier ones, and `overrides` over all."""
    config = read_config(files, overrides)
    populations = tuple(_population(name, config.offline) for name in config.populations)
    common = {"standardize": True} if config.standardize else {}
    methods, loaded = tuple(_plugin(METHODS, entry, **common) for entry in config.methods), {}
    for method in methods:
        with prefixed(f"method {method.entry}"):
            loaded[method.name] = method.load()
    for entry in set(config.baselines) - set(BASELINES.built_in):
        from ldrlab.baselines import load_baseline  # scikit-learn is slow to import

        with prefixed(f"baseline {entry}"):
            load_baseline(entry)
    has_paper = any(name in paths.PAPER_TABLES for name in config.populations)
    study = Study(
        seed=config.seed,
        replicates=config.replicates,
        offline=config.offline,
        teaching=config.teaching,
        populations=populations,
        sample_sizes=config.sample_sizes,
        methods=methods,
        dimensions=config.dimensions,
        classifiers=tuple(_plugin(CLASSIFIERS, entry) for entry in config.classifiers),
        baselines=tuple(_plugin(BASELINES, entry) for entry in config.baselines),
        standardize=config.standardize,
        example=_population(paths.EXAMPLE, config.offline) if has_paper else None,
    )
    every = list(islice(grid(study, loaded), 10 * limits.CELLS + 1))
    cells, skipped = (c for c, why in every if not why), ((c, why) for c, why in every if why)
    study = replace(study, cells=tuple(cells), skipped=tuple(skipped))
    with prefixed(files[-1]):
        _check_size(study)
    return study
