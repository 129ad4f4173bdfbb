"""The study's settings: those of some files, and then the overrides."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ldrlab import limits
from ldrlab.classifiers import CLASSIFIERS
from ldrlab.criteria import CRITERIA, suits, who_may_use
from ldrlab.errors import suggestion
from ldrlab.layout import BUNDLE
from ldrlab.plugins import BASELINES
from ldrlab.study.keys import FULL, QUADRATIC
from ldrlab.study.paths import population_file
from ldrlab.study.settings.matrices import read_covariance, read_vector
from ldrlab.study.settings.method_list import Setting, read_methods
from ldrlab.study.settings.names import NAME, NAME_RULE, entry_name, read_label
from ldrlab.study.settings.yamlfile import Node, read_yaml
from ldrlab.study.simulation.sizes import Size
from ldrlab.study.study import Matrix, Teaching

LISTS = ("populations", "sample_sizes", "methods", "dimensions")
DEFAULTS = {
    **{"seed": "2015", "replicates": "10000", "classifiers": [QUADRATIC], "baselines": []},
    **{"choose_r": [], "precision": "", "target_error": ""},
    **{"results": "results", "reference": ""},
    **dict.fromkeys(("offline", "teaching", "standardize"), "false"),
}
KEYS = (*LISTS, *DEFAULTS)
TEACHING = ("means", "wide_covariances", "tight_covariances", "separations", "points")


@dataclass(frozen=True)
class Config:
    seed: int
    replicates: int
    populations: dict[str, str | None]  # with any label
    sample_sizes: tuple[Size, ...]
    methods: list[Setting]
    dimensions: tuple[int, ...]
    classifiers: list[str]
    baselines: list[str]
    standardize: bool
    precision: float | None
    choose_r: tuple[str, ...]
    target_error: float | None
    offline: bool
    teaching: Teaching | None
    results: str
    reference: str | None


def _population_name(node: Node) -> str:
    name = node.text()
    if not (re.fullmatch(NAME, name) and population_file(name).is_file()):
        known = {f.stem for root in (Path(), BUNDLE) for f in root.glob("data/populations/*.yaml")}
        if name in known:
            node.fail(f"rename the population {name!r}: {NAME_RULE}")
        node.fail(
            f"unknown population {name!r} (no such file in data/populations); "
            f"{suggestion(name, sorted(known))}"
        )
    return name


def _populations(node: Node) -> dict[str, str | None]:
    """Each is a name, or a name with a label."""
    entries = [
        item.fields(["name"], ["label"]) if isinstance(item.value, dict) else {"name": item}
        for item in node.items(limits.POPULATIONS)
    ]
    names = node.distinct([_population_name(fields["name"]) for fields in entries])
    labels = [read_label(fields["label"]) if "label" in fields else None for fields in entries]
    return dict(zip(names, labels, strict=True))


def _classifier(node: Node) -> str:
    if node.text() in BASELINES.built_in or node.text().endswith(".py"):
        node.fail(f"{node.text()!r} takes no reduction, so list it under `baselines`")
    return entry_name(node, CLASSIFIERS, ())


def _integers(node: Node, least: int, most: int) -> tuple[int, ...]:
    values = [item.integer(least, most) for item in node.items(limits.CELLS)]
    return tuple(sorted(node.distinct(values)))


def _sample_sizes(node: Node) -> tuple[Size, ...]:
    """Equal classes first. A list is the size of each class."""
    sizes: list[list[int]] = []
    for item in node.items(limits.CELLS):
        is_list = isinstance(item.value, list)
        sizes.append(
            [
                n.integer(2, limits.SAMPLE_SIZE)
                for n in (item.items(limits.CLASSES) if is_list else [item])
            ]
        )
        if is_list and len(sizes[-1]) < 2:
            item.fail("a list needs a size for each of at least two classes")
    sizes.sort(key=lambda size: (len(size), sum(size), size))
    return tuple(
        node.distinct(["+".join(map(str, size)) if size[1:] else size[0] for size in sizes])
    )


def _share(node: Node) -> float | None:
    """A number between 0 and 1, if one is given."""
    if node.scalar() is None:
        return None
    if not 0 < node.number() < 1:
        node.fail(f"must be above 0 and below 1, not {node.number():g}")
    return node.number()


def _criteria(node: Node, methods: list[Setting]) -> tuple[str, ...]:
    items = [] if node.value == [] else node.items()
    for item in items:
        if not any(
            suits(item.choice(*CRITERIA.built_in), setting.method.name) for setting in methods
        ):
            item.fail(f"none of the methods can use {item.value!r}: {who_may_use(item.value)}")
    return tuple(node.distinct([item.value for item in items]))


def _results(node: Node) -> str:
    folder = os.path.normpath(node.text())
    if folder == "." or re.search("[{}]", folder) or "logs" in Path(folder).parts:
        node.fail("must be a folder of its own, with no braces and no part called 'logs'")
    return folder


def _reference(node: Node, methods: list[Setting], baselines: list[str]) -> str | None:
    """A method's name, or its entry or label where only one setting has that."""
    if node.scalar() is None:
        return None
    word, others = node.text(), [FULL, *(Path(entry).stem for entry in baselines)]
    if word in (names := [*(setting.name for setting in methods), *others]):
        return word
    meant = [
        setting.name
        for setting in methods
        if word in (setting.entry, Path(setting.entry).stem, setting.label)
    ]
    if len(meant) != 1:
        problem = "has several settings" if meant else "is none of the study's methods"
        node.fail(f"{word!r} {problem}; {suggestion(word, meant or names)}")
    return meant[0]


def _teaching(fields: dict[str, Node]) -> Teaching:
    means = tuple(tuple(read_vector(mean, 2).tolist()) for mean in fields["means"].items(6))
    if len(means) < 2:
        fields["means"].fail("has one class; at least two are needed")

    def matrices(node: Node) -> tuple[Matrix, ...]:
        if len(items := node.items()) != len(means):
            node.fail(f"has {len(items)} matrices, but there are {len(means)} means")
        covariances = [read_covariance(item, 2, f"class {i}") for i, item in enumerate(items, 1)]
        return tuple(tuple(map(tuple, matrix.tolist())) for matrix in covariances)

    wide, tight = matrices(fields["wide_covariances"]), matrices(fields["tight_covariances"])
    separations = tuple(fields["separations"].numbers(8))
    if not all(0 <= separation <= 100 for separation in separations):
        fields["separations"].fail("must lie between 0 and 100")
    return Teaching(means, wide, tight, separations, fields["points"].integer(10, 10_000))


def as_typed(value: Any) -> Any:
    """A value that Snakemake parsed, in the form that `read_yaml` gives."""
    if isinstance(value, Mapping):
        return {str(key): as_typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_typed(item) for item in value]
    return "" if value is None else str(value)


def _layer(key: str, value: object) -> Node:
    """One setting, as a file of its own would give it."""
    if isinstance(value, Node):
        return Node({key: value.value}, value.file)
    return Node({key: as_typed(value)}, "--config")


def read_config(files: Sequence[Path], overrides: Mapping[str, object]) -> Config:
    """An override that is a Node names its own source; any other is from the command line."""
    layers = [*map(read_yaml, files), *(_layer(*override) for override in overrides.items())]
    sources = [layer.file for layer in layers]
    fields = Node(DEFAULTS, sources[0]).entries()
    teaching: dict[str, Node] = {}  # a mapping, so its keys merge
    for layer in layers:
        given = layer.fields([], KEYS)
        fields |= given
        if "teaching" in given and isinstance(given["teaching"].value, dict):
            teaching |= given["teaching"].fields([], TEACHING)
    Node(dict.fromkeys(fields), sources[0]).fields(LISTS, DEFAULTS)
    teach = isinstance(fields["teaching"].value, dict) or fields["teaching"].flag()
    if teach:
        Node(dict.fromkeys(teaching), fields["teaching"].file, "teaching").fields(TEACHING)

    methods, classifiers = read_methods(fields["methods"]), fields["classifiers"]
    baselines = (
        [] if fields["baselines"].value == [] else fields["baselines"].items(limits.BASELINES)
    )
    fields["baselines"].distinct(
        [entry_name(b, BASELINES, CLASSIFIERS.built_in) for b in baselines]
    )
    return Config(
        seed=fields["seed"].integer(0, 2**53 - 1),
        replicates=fields["replicates"].integer(2, limits.REPLICATES),
        populations=_populations(fields["populations"]),
        sample_sizes=_sample_sizes(fields["sample_sizes"]),
        methods=methods,
        dimensions=_integers(fields["dimensions"], 1, limits.FEATURES),
        classifiers=classifiers.distinct([*map(_classifier, classifiers.items())]),
        baselines=[item.text() for item in baselines],
        standardize=fields["standardize"].flag(),
        precision=_share(fields["precision"]),
        choose_r=_criteria(fields["choose_r"], methods),
        target_error=_share(fields["target_error"]),
        offline=fields["offline"].flag(),
        teaching=_teaching(teaching) if teach else None,
        results=_results(fields["results"]),
        reference=_reference(fields["reference"], methods, [item.text() for item in baselines]),
    )
