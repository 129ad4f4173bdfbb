"""Check a study's config, populations and methods, and work out its cells."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ldrlab import limits
from ldrlab.classifiers import CLASSIFIERS
from ldrlab.errors import InputError, prefixed
from ldrlab.methods import METHODS, Method
from ldrlab.plugins import BASELINES
from ldrlab.storage.archive import Archive
from ldrlab.storage.checksum import checksum
from ldrlab.storage.code import code_digest, digest
from ldrlab.study import paths
from ldrlab.study.keys import Plugin, setting_name
from ldrlab.study.names import Names
from ldrlab.study.populations import KINDS
from ldrlab.study.settings.config import Config, read_config
from ldrlab.study.settings.grid import choices, grid
from ldrlab.study.settings.method_list import LONGEST_NAME, Setting
from ldrlab.study.settings.population_file import (
    Dataset,
    GivenClasses,
    RowCounts,
    SampledClasses,
    read_labelled,
    read_population,
)
from ldrlab.study.settings.sweep import at_point, factor_labels, read_sweep
from ldrlab.study.settings.yamlfile import Node
from ldrlab.study.simulation.sizes import class_sizes
from ldrlab.study.study import Point, PopulationFacts, Study
from ldrlab.tuning.tuned import TunedMethod

Labelled = Mapping[str, tuple[Node, str | None]]  # each population's file, and the label in it


def _method(setting: Setting, standardize: bool) -> Plugin:
    parameters = {**({"standardize": True} if standardize else {}), **setting.parameters}
    plugin = Plugin.of(METHODS, setting.entry)
    return replace(plugin, name=setting.name, parameters=tuple(sorted(parameters.items())))


def _row_counts(facts: PopulationFacts, dataset: Dataset, data: Path, results: str) -> RowCounts:
    """Read and check the data, unless the stored population is of these very files."""
    with suppress(InputError, KeyError, TypeError):
        stored = Archive(
            paths.Results(results).population.format(population=facts.population)
        ).settings
        files = filter(None, [data, dataset.reading.labels])
        if stored["sources"] == [facts.digest, *map(checksum, files)]:
            return RowCounts(*stored["counts"])._replace(trainable=tuple(stored["counts"][-1]))
    from ldrlab.study.data.dataset import read_dataset  # pandas is slow to import

    return read_dataset(dataset, data).counts


def _populations(name: str, root: Node, config: Config) -> Iterator[PopulationFacts]:
    """The population, or each point of its sweep."""
    for factors in read_sweep(root) or [()]:
        values = {key: int(value) if value.is_integer() else value for key, value in factors}
        if len(point_name := setting_name(name, values)) > LONGEST_NAME:
            root.fail(f"its name, with a point's values, goes past {LONGEST_NAME} characters")
        facts = _population(point_name, at_point(root, factors), config)
        yield replace(facts, point=Point(name, factors)) if factors else facts


def _population(name: str, root: Node, config: Config) -> PopulationFacts:
    file, given = root.file, read_population(root, name)
    kind = Plugin.of(KINDS, given.evaluation)
    facts = PopulationFacts(name, kind, len(given.classes), len(given.features), digest(root.value))
    if isinstance(given, GivenClasses):
        return facts
    if isinstance(given, SampledClasses):
        code = code_digest(given.sampler.file.resolve())
        return replace(facts, recipe=given.recipe, digest=digest(root.value, code))
    columns = len(given.coded_names)
    facts = replace(facts, p=given.recipe.keep or columns, columns=columns, recipe=given.recipe)
    facts = replace(facts, file=given.file, uci=given.uci, labels_file=given.reading.labels)
    data = paths.snapshot_file(given.uci) if given.uci else Path(str(given.file))
    if not data.is_file():
        if given.file:
            raise InputError(f"{file}: dataset.file: there is no file {data}")
        if config.offline:
            raise InputError(
                f"{file}: dataset.uci: offline is true, and there is no snapshot "
                f"data/uci/{given.uci}.csv; `ldrlab add --uci` makes one"
            )
        return facts
    if data.stat().st_size > limits.DATA_FILE_BYTES:
        raise InputError(f"{data}: is larger than the limit of {limits.DATA_FILE_BYTES:,} bytes")
    with prefixed(f"{file}: dataset"):
        return replace(
            facts,
            data_sha256=checksum(data),
            **_row_counts(facts, given, data, config.results)._asdict(),
        )


def _check_size(study: Study, methods: Mapping[str, Method]) -> None:
    if len(study.populations) > limits.POPULATIONS:
        raise InputError(f"populations: the sweeps go past the limit of {limits.POPULATIONS}")
    for n in study.sample_sizes:
        if all(len(class_sizes(n, facts.m)) != facts.m for facts in study.populations):
            raise InputError(f"sample_sizes: no population has a class for each size of {n}")
    if (
        len(study.cells) + len(study.choices) > limits.CELLS
        or len(study.cells + study.skipped) > 10 * limits.CELLS
    ):
        raise InputError(
            "populations × sample_sizes × methods × dimensions × classifiers "
            f"goes past the limit of {limits.CELLS:,} cells"
        )
    if not study.cells:
        cell, why = study.skipped[0]
        raise InputError(
            f"sample_sizes: no cell is defined; for {cell.population} at n = {cell.n}, {why}"
        )
    on_rows = {*study.baseline_names, *(name for name in methods if methods[name].needs_rows)}
    for cell in study.cells:
        facts = study.facts[cell.population]
        needs_rows = facts.evaluation != "normal" or on_rows & {cell.method, cell.classifier}
        rows = class_sizes(cell.n, facts.m).sum()
        if (
            needs_rows or {"permutation", "cv"} & {*study.choose_r}
        ) and rows > limits.TRAINING_ROWS:
            raise InputError(
                f"sample_sizes: {cell.population} would train on {rows:,} rows; "
                f"where samples are rows, the limit is {limits.TRAINING_ROWS:,}"
            )


def _names(config: Config, read: Labelled, populations: Sequence[PopulationFacts]) -> Names:
    """A label in the config wins over one in the population's file."""
    labels = {name: config.populations[name] or label for name, (_, label) in read.items()}
    if len(set(shown := [label or name for name, label in labels.items()])) < len(shown):
        raise InputError(f"populations: two have the label {max(shown, key=shown.count)!r}")
    return Names(
        methods={setting.name: setting.label for setting in config.methods if setting.label},
        populations={name: label for name, label in labels.items() if label},
        factors={facts.population: facts.point.factors for facts in populations if facts.point},
        factor_labels={name: factor_labels(root) for name, (root, _) in read.items()},
    )


def _example(config: Config) -> PopulationFacts:
    root, _ = read_labelled(paths.population_file(paths.EXAMPLE))
    return _population(paths.EXAMPLE, root, config)


def load_study(files: Sequence[Path], overrides: Mapping[str, object]) -> Study:
    """Later files win over earlier ones, and `overrides` over all."""
    config = read_config(files, overrides)
    read = {name: read_labelled(paths.population_file(name)) for name in config.populations}
    populations = tuple(
        facts for name, (root, _) in read.items() for facts in _populations(name, root, config)
    )
    loaded = {setting.name: setting.method for setting in config.methods}
    tuned = tuple(name for name, method in loaded.items() if isinstance(method, TunedMethod))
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
        methods=tuple(_method(setting, config.standardize) for setting in config.methods),
        dimensions=config.dimensions,
        classifiers=tuple(Plugin.of(CLASSIFIERS, entry) for entry in config.classifiers),
        baselines=tuple(Plugin.of(BASELINES, entry) for entry in config.baselines),
        standardize=config.standardize,
        precision=config.precision,
        choose_r=config.choose_r,
        target_error=config.target_error,
        results=config.results,
        reference=config.reference,
        each_r=tuple(
            name for name, method in loaded.items() if method.each_r and name not in tuned
        ),
        tuned=tuned,
        names=_names(config, read, populations),
        example=_example(config) if has_paper else None,
    )
    every = list(islice(grid(study, loaded), 10 * limits.CELLS + 1))
    cells, skipped = (c for c, why in every if not why), ((c, why) for c, why in every if why)
    study = replace(study, cells=tuple(cells), skipped=tuple(skipped))
    picks = list(islice(choices(study, loaded), 10 * limits.CELLS + 1))
    study = replace(
        study,
        choices=tuple(key for key, why in picks if not why),
        skipped_choices=tuple((key, why) for key, why in picks if why),
    )
    sources = [
        *files,
        *(override.file for override in overrides.values() if isinstance(override, Node)),
    ]
    with prefixed(
        next((source for source in reversed(sources) if source != "--config"), "--config")
    ):
        _check_size(study, loaded)
    return study
