"""Check a study's config, populations and methods, and work out its cells."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ldrlab.core.moments import is_wide
from ldrlab.reduction.methods import Method
from ldrlab.study import paths
from ldrlab.study.keys import Plugin, setting_name
from ldrlab.study.labels import Names
from ldrlab.study.populations import KINDS
from ldrlab.study.settings.cells import choices, grid
from ldrlab.study.settings.config import LONGEST_NAME, read_config
from ldrlab.study.settings.population_file import (
    DataClasses,
    GivenClasses,
    RowCounts,
    SampledClasses,
    read_labelled,
    read_population,
)
from ldrlab.study.settings.sweep import at_point, factor_labels, read_sweep
from ldrlab.study.sizes import class_sizes
from ldrlab.study.study import Point, PopulationFacts, Study
from ldrlab.study.yamlfile import Node
from ldrlab.utils import limits
from ldrlab.utils.code_digest import code_digest, digest
from ldrlab.utils.errors import InputError, prefixed
from ldrlab.utils.storage import Archive, checksum, write_text


class PopulationFile(NamedTuple):
    """What a study needs to know of one before any job runs."""

    points: tuple[PopulationFacts, ...]
    label: str | None
    factor_labels: dict[str, str]


def _row_counts(
    facts: PopulationFacts, dataset: DataClasses, data: Path, results: str
) -> RowCounts:
    """Read and check the data, unless the stored population is of these very files."""
    with suppress(InputError, KeyError, TypeError):
        stored = Archive(
            paths.ResultPaths(results).population.format(population=facts.population)
        ).settings
        files = filter(None, [data, dataset.reading.labels])
        if stored["sources"] == [facts.digest, *map(checksum, files)]:
            return RowCounts(*stored["counts"])._replace(trainable=tuple(stored["counts"][-1]))
    from ldrlab.study.settings.datasets import read_dataset  # pandas is slow to import

    return read_dataset(dataset, data).counts


def _populations(name: str, root: Node, study: Study) -> Iterator[PopulationFacts]:
    """Yield the population, or each point of its sweep."""
    for factors in read_sweep(root) or [()]:
        values = {key: int(value) if value.is_integer() else value for key, value in factors}
        if len(point_name := setting_name(name, values)) > LONGEST_NAME:
            root.fail(f"its name, with a point's values, goes past {LONGEST_NAME} characters")
        facts = _population(point_name, at_point(root, factors), study)
        yield replace(facts, point=Point(name, factors)) if factors else facts


def _population(name: str, root: Node, study: Study) -> PopulationFacts:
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
        if study.offline:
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
            **_row_counts(facts, given, data, study.results)._asdict(),
        )


def _remembered(folder: Path | None, key: str, work: Callable[[], Any]) -> Any:
    """Return what slow work gives, as JSON holds it. A folder remembers that from run to run."""
    with suppress(OSError, ValueError):
        if folder:
            return json.loads((folder / f"{key}.json").read_bytes())
    text = json.dumps(work())
    with suppress(InputError):
        if folder:
            write_text(folder / f"{key}.json", text)
    return json.loads(text)


def _read_file(name: str, study: Study, memory: Path | None) -> PopulationFile:
    """Read and check a population's file. One with written-out matrices takes many seconds."""
    file, kinds = paths.population_file(name), {x: Plugin.of(KINDS, x) for x in KINDS.built_in}

    @cache
    def read() -> PopulationFile:
        root, label = read_labelled(file)
        return PopulationFile(tuple(_populations(name, root, study)), label, factor_labels(root))

    def in_brief() -> object:
        if any(x.has_data or x.recipe.sampler for x in read().points):  # they rest on other files
            return None
        points = [
            [x.population, x.kind.name, x.m, x.p, x.digest, x.point and x.point.factors]
            for x in read().points
        ]
        return points, *read()[1:]

    key = digest(name, checksum(file), code_digest(Path(__file__)), kinds)
    if (known := _remembered(memory, key, in_brief)) is None:
        return read()
    points = (
        PopulationFacts(
            point, kinds[kind], m, p, content, factors and Point(name, tuple(map(tuple, factors)))
        )
        for point, kind, m, p, content, factors in known[0]
    )
    return PopulationFile(tuple(points), *known[1:])


def _check_parameters(study: Study, memory: Path | None) -> None:
    """Try each classifier that has parameters, on the fewest features and rows that it gets."""
    for plugin in (x for x in study.estimators if x.parameters):
        from ldrlab.estimators.baselines import check_on_made_up_rows  # slow to import

        cells = [cell for cell in study.cells if cell.classifier == plugin.name]
        sizes = [class_sizes(cell.n, study.facts[cell.population].m) for cell in cells]
        if cells:
            shape = min(sizes, key=sum), min(cell.r for cell in cells)
            check = partial(check_on_made_up_rows, plugin.entry, dict(plugin.parameters), *shape)
            with prefixed(f"classifier {plugin.name}"):
                _remembered(memory, digest(plugin, shape), check)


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
    on_rows = {
        *(x.name for x in study.estimators),
        *(name for name in methods if methods[name].needs_rows),
    }
    for cell in study.cells:
        facts = study.facts[cell.population]
        needs_rows = facts.evaluation != "normal" or on_rows & {cell.method, cell.classifier}
        rows = (sizes := class_sizes(cell.n, facts.m)).sum()
        if is_wide(sizes, facts.p) and rows * facts.p > limits.TRAINING_VALUES:
            raise InputError(
                f"sample_sizes: {cell.population} would train on {rows:,} rows of {facts.p:,} "
                f"features; the limit is {limits.TRAINING_VALUES:,} values"
            )
        if (
            needs_rows or {"permutation", "cv"} & {*study.choose_r}
        ) and rows > limits.TRAINING_ROWS:
            raise InputError(
                f"sample_sizes: {cell.population} would train on {rows:,} rows; "
                f"where samples are rows, the limit is {limits.TRAINING_ROWS:,}"
            )


def _names(
    study: Study, in_config: Mapping[str, str | None], read: Mapping[str, PopulationFile]
) -> Names:
    """Gather the labels. A label in the config wins over one in the population's file."""
    labels = {name: in_config[name] or file.label for name, file in read.items()}
    if len(set(shown := [label or name for name, label in labels.items()])) < len(shown):
        raise InputError(f"populations: two have the label {max(shown, key=shown.count)!r}")
    return replace(
        study.names,
        populations={name: label for name, label in labels.items() if label},
        factors={
            facts.population: facts.point.factors for facts in study.populations if facts.point
        },
        factor_labels={name: file.factor_labels for name, file in read.items()},
    )


def _example(study: Study) -> PopulationFacts:
    root, _ = read_labelled(paths.population_file(paths.EXAMPLE))
    return _population(paths.EXAMPLE, root, study)


def load_study(
    files: Sequence[Path], overrides: Mapping[str, object], memory: Path | None = None
) -> Study:
    """Read and check a study. Later files win over earlier ones, and `overrides` over all."""
    study, labels, loaded = read_config(files, overrides)
    read = {name: _read_file(name, study, memory) for name in labels}
    populations = tuple(facts for file in read.values() for facts in file.points)
    has_population = any(name in paths.PAPER_TABLES for name in labels)
    is_papers = has_population and any(name in paths.PAPER_METHODS for name in study.method_names)
    study = replace(study, populations=populations, example=_example(study) if is_papers else None)
    study = replace(study, extras=study.extras or is_papers, names=_names(study, labels, read))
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
        _check_parameters(study, memory)
    if study.published:
        from ldrlab.study.settings.stated_rates import read_stated_rates  # pandas is slow to import

        read_stated_rates(paths.published_file(study.published), study)
    return study
