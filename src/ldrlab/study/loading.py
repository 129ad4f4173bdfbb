"""Check a study's config, populations and methods, and work out its cells."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

from ldrlab.classifiers import CLASSIFIERS
from ldrlab.errors import InputError, prefixed
from ldrlab.io import limits
from ldrlab.io.archive import Archive
from ldrlab.io.checksum import checksum
from ldrlab.io.population_file import Dataset, read_population_file
from ldrlab.methods import METHODS, Method, load_method
from ldrlab.plugins import Folder
from ldrlab.populations import KINDS
from ldrlab.study import paths
from ldrlab.study.code import code_digest
from ldrlab.study.config import Config, read_config
from ldrlab.study.keys import FULL, QUADRATIC, CellKey, Plugin
from ldrlab.study.study import PopulationFacts, Study


def _plugin(folder: Folder, entry: str) -> Plugin:
    file = folder.file(entry)
    return Plugin(file.stem, entry, code_digest(file))


def _row_counts(name: str, dataset: Dataset, data: Path) -> list[int]:
    """Read and check the data, unless the stored population is of these very files."""
    with suppress(InputError, KeyError):
        stored = Archive(paths.POPULATION.format(population=name)).settings
        if stored["sources"] == [checksum(paths.population_file(name)), checksum(data)]:
            return stored["counts"]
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
        rows, smallest, others = _row_counts(name, given, data)
    return replace(
        facts, data_sha256=checksum(data), rows=rows, smallest_class=smallest, other_rows=others
    )


def _obstacle(facts: PopulationFacts, cell: CellKey, method: Method | None) -> str | None:
    """Why a cell is undefined, if it is."""
    n, r, p, smallest = cell.n, cell.r, facts.p, facts.smallest_class
    if method:
        with prefixed(f"method {method.name}"):
            largest = method.largest_r(facts.m, p)
        if r > largest:
            return f"r is above the method's limit of {largest} for m = {facts.m}, p = {p}"
    if facts.evaluation == "rows" and smallest is not None and n >= smallest:
        return f"the smallest class has {smallest} rows, so n = {n} leaves none to test on"
    if n <= p and not (method and method.accepts_singular):
        return f"n ≤ p = {p}, so the sample covariances are singular"
    if n <= r:
        return "n ≤ r, so the reduced sample covariances are singular"
    return None


def _grid(
    config: Config, populations: Sequence[PopulationFacts], methods: Sequence[Method]
) -> Iterator[tuple[CellKey, str | None]]:
    """Every cell, in the tables' order, with the reason if it is skipped."""
    for facts, n in product(populations, config.sample_sizes):
        for method, r in [(None, facts.p), *product(methods, config.dimensions)]:
            cell = CellKey(facts.population, n, method.name if method else FULL, r)
            yield cell, _obstacle(facts, cell, method)


def _check_size(study: Study) -> None:
    if len(study.cells) > limits.CELLS or len(study.cells + study.skipped) > 10 * limits.CELLS:
        raise InputError(
            "populations × sample_sizes × methods × dimensions "
            f"goes past the limit of {limits.CELLS:,} cells"
        )
    if not study.cells:
        cell, why = study.skipped[0]
        raise InputError(
            f"sample_sizes: no cell is defined; for {cell.population} at n = {cell.n}, {why}"
        )
    for cell in study.cells:
        facts = study.facts[cell.population]
        if facts.evaluation == "rows" and facts.m * cell.n > limits.TRAINING_ROWS:
            raise InputError(
                f"sample_sizes: {cell.population} would train on {facts.m * cell.n:,} rows; "
                f"with `evaluation: rows` the limit is {limits.TRAINING_ROWS:,}"
            )


def load_study(files: Sequence[Path], overrides: Mapping[str, object]) -> Study:
    """Later files win over earlier ones, and `overrides` over all."""
    config = read_config(files, overrides)
    populations = tuple(_population(name, config.offline) for name in config.populations)
    methods = []
    for entry in config.methods:
        with prefixed(f"method {entry}"):
            methods.append(load_method(entry))
    grid = list(islice(_grid(config, populations, methods), 10 * limits.CELLS + 1))
    has_paper = any(name in paths.PAPER_TABLES for name in config.populations)
    study = Study(
        seed=config.seed,
        replicates=config.replicates,
        offline=config.offline,
        teaching=config.teaching,
        populations=populations,
        sample_sizes=config.sample_sizes,
        methods=tuple(_plugin(METHODS, entry) for entry in config.methods),
        dimensions=config.dimensions,
        classifiers=(_plugin(CLASSIFIERS, QUADRATIC),),
        cells=tuple(cell for cell, why in grid if not why),
        skipped=tuple((cell, why) for cell, why in grid if why),
        example=_population(paths.EXAMPLE, config.offline) if has_paper else None,
    )
    with prefixed(files[-1]):
        _check_size(study)
    return study
