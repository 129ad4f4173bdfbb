"""Read a study's settings from its config files and the command line's overrides."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ldrlab.layout import BUNDLE, PACKAGE
from ldrlab.reduction.classifiers import CLASSIFIERS
from ldrlab.reduction.criteria import CRITERIA, suits, who_may_use
from ldrlab.reduction.methods import METHODS, Method, Value, parameter_names
from ldrlab.reduction.tuning import Parameters, TunedMethod, load_setting
from ldrlab.study.keys import FULL, QUADRATIC, Plugin, setting_name
from ldrlab.study.labels import PAPER_TITLES, TITLES, Names, plain_method_name
from ldrlab.study.paths import PAPER_METHODS, population_file
from ldrlab.study.populations._covariances import read_covariance, read_vector
from ldrlab.study.settings.names import NAME, NAME_RULE, entry_name, read_label
from ldrlab.study.sizes import Size
from ldrlab.study.study import Matrix, Study, Teaching
from ldrlab.study.yamlfile import Node, read_yaml
from ldrlab.utils import limits
from ldrlab.utils.code_digest import code_digest, digest
from ldrlab.utils.errors import suggestion
from ldrlab.utils.plugins import BASELINES, SUFFIXES, Folder

LONGEST_NAME = 200  # it is a file's name


class Setting(NamedTuple):
    name: str
    entry: str
    parameters: Parameters
    label: str | None
    replicates: int  # the most that it gets
    node: Node


def _value(node: Node) -> Value:
    if isinstance(word := node.scalar(), str) and not re.fullmatch(r"[\w.-]+", word, re.ASCII):
        node.fail("a word ends up in paths, so use letters, digits, '_', '.' and '-'")
    return word


def _level(node: Node) -> Value | tuple[Value, ...]:
    """Return one value, or those that `tune` picks from."""
    if not isinstance(node.value, dict):
        return _value(node)
    values = node.fields(["tune"])["tune"]
    return tuple(values.distinct([*map(_value, values.items(limits.TUNED_VALUES))]))


def _levels(node: Node) -> list[Value | tuple[Value, ...]]:
    return [*map(_level, node.items(limits.METHODS) if isinstance(node.value, list) else [node])]


def _label(stem: str | None, varied: Parameters) -> str | None:
    """Label a setting. The settings of a grid share a label, so each adds what sets it apart."""
    return stem and stem + plain_method_name(setting_name("", varied))


def _home(entry: str, folder: Folder) -> Folder:
    """Return an entry's folder. Any baseline may also be listed among the classifiers."""
    return BASELINES if folder is CLASSIFIERS and entry not in folder.built_in else folder


def _grid(node: Node, folder: Folder) -> Iterator[Setting]:
    fields = node.entries() if isinstance(node.value, dict) else {"name": node}
    if "name" not in fields:
        node.fail("the key 'name' is missing; write it as in {name: sy_shrunk, shrinkage: 0.1}")
    entry, has_label = (named := fields.pop("name")).text(), "label" in fields
    replicates = limits.REPLICATES
    if folder is METHODS:
        if entry.lower() in (FULL, "qda"):
            named.fail(f"QDA in full dimension always runs, as {FULL!r}; leave {entry!r} out")
        stem = entry_name(named, folder, (FULL, *PAPER_METHODS))
        with node.blamed(f"method {entry}"):  # a method's own parameter may be called label
            has_label = has_label and "label" not in parameter_names(entry)
    else:
        if folder is CLASSIFIERS and entry in folder.built_in:
            for key in fields.keys() - {"label"}:
                fields[key].fail(f"{entry} has no parameter, and runs on all the replicates")
        elif folder is CLASSIFIERS and not (
            entry in BASELINES.built_in or entry.endswith(SUFFIXES)
        ):
            known = [*CLASSIFIERS.built_in, *BASELINES.built_in]
            named.fail(f"unknown classifier {entry!r}; {suggestion(entry, known)}")
        stem = entry_name(named, _home(entry, folder), CLASSIFIERS.built_in)
        if "replicates" in fields:
            replicates = fields.pop("replicates").integer(2, limits.REPLICATES)
    label = read_label(fields.pop("label")) if has_label else None
    grid = {key: _levels(given) for key, given in fields.items()}
    if (count := prod(map(len, grid.values()))) > limits.METHODS:
        node.fail(f"has {count:,} settings; the limit is {limits.METHODS}")
    for values in product(*grid.values()):
        parameters = dict(zip(grid, values, strict=True))
        if (
            count := prod(len(value) for value in values if isinstance(value, tuple))
        ) > limits.TUNED_VALUES:
            node.fail(f"tunes over {count:,} combinations; the limit is {limits.TUNED_VALUES}")
        if len(name := setting_name(stem, parameters)) > LONGEST_NAME:
            node.fail(
                f"its name, with its values, goes past the limit of {LONGEST_NAME} characters"
            )
        varied = {key: value for key, value in parameters.items() if grid[key][1:]}
        yield Setting(name, entry, parameters, _label(label, varied), replicates, node)


def _settings(node: Node, folder: Folder, most: int) -> list[Setting]:
    settings: list[Setting] = []
    for item in [] if node.value == [] else node.items(most):
        if len(settings := [*settings, *_grid(item, folder)]) > most:
            node.fail(f"has over {most} settings; the limit is {most}")
    node.distinct([setting.name for setting in settings])
    labels = {setting.label for setting in settings}
    for i, setting in enumerate(settings):
        title, own = (plain_method_name(setting.name, titles) for titles in (TITLES, PAPER_TITLES))
        is_a_users = setting.entry.endswith(SUFFIXES)
        if (
            not setting.label and title != own and (is_a_users or title in labels)
        ):  # the title is not its
            settings[i] = setting._replace(label=own)
    node.distinct([FULL, *(x.label or plain_method_name(x.name) for x in settings)])
    return settings


def _method(setting: Setting) -> Method:
    with setting.node.blamed(f"method {setting.entry}"):
        return load_setting(setting.entry, setting.parameters)


def _check_estimator(setting: Setting) -> None:
    if setting.parameters or setting.entry.endswith(SUFFIXES):
        from ldrlab.estimators.baselines import load_candidates  # scikit-learn is slow to import

        with setting.node.blamed(f"baseline {setting.entry}"):
            load_candidates(setting.entry, setting.parameters)


LISTS = ("populations", "sample_sizes", "methods", "dimensions")
DEFAULTS = {
    **{"seed": "2015", "replicates": "10000", "classifiers": [QUADRATIC], "baselines": []},
    **{"choose_r": [], "precision": "", "target_error": "", "parts": "8"},
    **{"results": "results", "reference": "", "published": ""},
    **dict.fromkeys(("offline", "teaching", "standardize", "extras"), "false"),
}
KEYS = (*LISTS, *DEFAULTS)
TEACHING = ("means", "wide_covariances", "tight_covariances", "separations", "points")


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
    """Read the populations. Each is a name, or a name with a label."""
    entries = [
        item.fields(["name"], ["label"]) if isinstance(item.value, dict) else {"name": item}
        for item in node.items(limits.POPULATIONS)
    ]
    names = node.distinct([_population_name(fields["name"]) for fields in entries])
    labels = [read_label(fields["label"]) if "label" in fields else None for fields in entries]
    return dict(zip(names, labels, strict=True))


def _integers(node: Node, least: int, most: int) -> tuple[int, ...]:
    values = [item.integer(least, most) for item in node.items(limits.CELLS)]
    return tuple(sorted(node.distinct(values)))


def _sample_sizes(node: Node) -> tuple[Size, ...]:
    """Read the sample sizes, with equal classes first. A list is the size of each class."""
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
    """Return a number between 0 and 1, if one is given."""
    if node.scalar() is None:
        return None
    if not 0 < node.number() < 1:
        node.fail(f"must be above 0 and below 1, not {node.number():g}")
    return node.number()


def _criteria(node: Node, methods: Mapping[str, Method]) -> tuple[str, ...]:
    items = [] if node.value == [] else node.items()
    for item in items:
        if not any(suits(item.choice(*CRITERIA.built_in), method) for method in methods.values()):
            item.fail(f"none of the methods can use {item.value!r}: {who_may_use(item.value)}")
    return tuple(node.distinct([item.value for item in items]))


def _results(node: Node) -> str:
    folder = os.path.normpath(node.text())
    if folder == "." or re.search("[{}]", folder) or "logs" in Path(folder).parts:
        node.fail("must be a folder of its own, with no braces and no part called 'logs'")
    return folder


def _reference(node: Node, settings: list[Setting]) -> str | None:
    """Return a method's name, or its entry or label where only one setting has that."""
    if node.scalar() is None:
        return None
    if (word := node.text()) in (names := [*(setting.name for setting in settings), FULL]):
        return word
    meant = [
        setting.name
        for setting in settings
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
        return tuple(tuple(map(tuple, form.times(np.eye(2)).tolist())) for form in covariances)

    wide, tight = matrices(fields["wide_covariances"]), matrices(fields["tight_covariances"])
    separations = tuple(fields["separations"].numbers(8))
    if not all(0 <= separation <= 100 for separation in separations):
        fields["separations"].fail("must lie between 0 and 100")
    return Teaching(means, wide, tight, separations, fields["points"].integer(10, 10_000))


def as_typed(value: Any) -> Any:
    """Return a value that Snakemake parsed, in the form that `read_yaml` gives."""
    if isinstance(value, Mapping):
        return {str(key): as_typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_typed(item) for item in value]
    return "" if value is None else str(value)


def _layer(key: str, value: object) -> Node:
    """Return one setting, as a file of its own would give it."""
    if isinstance(value, Node):
        return Node({key: value.value}, value.file)
    return Node({key: as_typed(value)}, "--config")


def _plugin(setting: Setting, folder: Folder, standardize: bool = False) -> Plugin:
    parameters = {**({"standardize": True} if standardize else {}), **setting.parameters}
    plugin = Plugin.of(folder := _home(setting.entry, folder), setting.entry)
    if folder is BASELINES:  # the simulation imports this file only for such a classifier
        runner = code_digest(PACKAGE / "study/simulation/estimator.py")
        plugin = replace(plugin, digest=digest(plugin.digest, runner))
    return replace(plugin, name=setting.name, parameters=tuple(sorted(parameters.items())))


def read_config(
    files: Sequence[Path], overrides: Mapping[str, object]
) -> tuple[Study, dict[str, str | None], dict[str, Method]]:
    """Return the study's settings, its populations' names with any labels, and its methods.

    An override that is a Node names its own source; any other is from the command line.
    """
    layers = [*map(read_yaml, files), *(_layer(*override) for override in overrides.items())]
    sources = [layer.file for layer in layers]
    fields = Node(DEFAULTS, sources[0]).entries()
    teaching: dict[str, Node] = {}  # a mapping, so its keys merge
    for layer in layers:
        given = layer.fields([], KEYS)
        fields |= given
        if "teaching" in given and isinstance(given["teaching"].value, dict):
            teaching |= given["teaching"].fields([], TEACHING)
    if "methods" in fields and fields["methods"].value == []:  # there is nothing to reduce to
        fields["dimensions"] = Node(["1"], sources[0])
    Node(dict.fromkeys(fields), sources[0]).fields(LISTS, DEFAULTS)
    teach = isinstance(fields["teaching"].value, dict) or fields["teaching"].flag()
    if teach:
        Node(dict.fromkeys(teaching), fields["teaching"].file, "teaching").fields(TEACHING)

    methods = _settings(fields["methods"], METHODS, limits.METHODS)
    classifiers = fields["classifiers"]
    baselines = _settings(fields["baselines"], BASELINES, limits.BASELINES)
    standardize = fields["standardize"].flag()
    loaded = {setting.name: _method(setting) for setting in methods}
    tuned = tuple(name for name, method in loaded.items() if isinstance(method, TunedMethod))
    # Without a reduction to follow, a rule runs beside the baselines only if it is listed.
    lists_rules = classifiers.value != [] and any("classifiers" in x.value for x in layers)
    has_rules = methods or lists_rules or not baselines
    followers = (
        _settings(classifiers, CLASSIFIERS, limits.BASELINES)
        if has_rules and classifiers.items()
        else []
    )
    for setting in baselines:
        if setting.name in (follower.name for follower in followers):
            setting.node.fail(
                f"{setting.name} is among the classifiers, which run in full dimension too"
            )
    for setting in (every := [*followers, *baselines]):
        _check_estimator(setting)
    study = Study(
        seed=fields["seed"].integer(0, 2**53 - 1),
        replicates=fields["replicates"].integer(2, limits.REPLICATES),
        sample_sizes=_sample_sizes(fields["sample_sizes"]),
        methods=tuple(_plugin(setting, METHODS, standardize) for setting in methods),
        dimensions=_integers(fields["dimensions"], 1, limits.FEATURES),
        classifiers=tuple(_plugin(setting, CLASSIFIERS) for setting in followers),
        baselines=tuple(_plugin(setting, BASELINES) for setting in baselines),
        standardize=standardize,
        precision=_share(fields["precision"]),
        choose_r=_criteria(fields["choose_r"], loaded),
        target_error=_share(fields["target_error"]),
        published=None if fields["published"].scalar() is None else fields["published"].text(),
        offline=fields["offline"].flag(),
        teaching=_teaching(teaching) if teach else None,
        results=_results(fields["results"]),
        reference=_reference(fields["reference"], [*methods, *baselines]),
        names=Names(
            methods={setting.name: setting.label for setting in methods if setting.label},
            baselines={setting.name: setting.label for setting in every if setting.label},
        ),
        each_r=tuple(name for name in loaded if loaded[name].each_r and name not in tuned),
        tuned=tuned,
        most_replicates={setting.name: setting.replicates for setting in every},
        parts=fields["parts"].integer(1, limits.PARTS),
        extras=fields["extras"].flag(),
    )
    return study, _populations(fields["populations"]), loaded
