"""The config's `methods`: each entry is a name, or a name with parameters and a label."""

import re
from itertools import product
from math import prod
from typing import NamedTuple

from ldrlab import limits
from ldrlab.methods import METHODS, Method, Value, parameter_names
from ldrlab.study.keys import FULL, setting_name
from ldrlab.study.names import plain_method_name
from ldrlab.study.paths import PAPER_METHODS
from ldrlab.study.settings.names import entry_name, read_label
from ldrlab.study.settings.yamlfile import Node
from ldrlab.tuning.tuned import Parameters, load_setting

LONGEST_NAME = 200  # it is a file's name


class Setting(NamedTuple):
    name: str
    entry: str
    parameters: Parameters
    method: Method
    label: str | None


def _value(node: Node) -> Value:
    if isinstance(word := node.scalar(), str) and not re.fullmatch(r"[\w.-]+", word, re.ASCII):
        node.fail("a word ends up in paths, so use letters, digits, '_', '.' and '-'")
    return word


def _level(node: Node) -> Value | tuple[Value, ...]:
    """One value, or those that `tune` picks from."""
    if not isinstance(node.value, dict):
        return _value(node)
    values = node.fields(["tune"])["tune"]
    return tuple(values.distinct([*map(_value, values.items(limits.TUNED_VALUES))]))


def _levels(node: Node) -> list[Value | tuple[Value, ...]]:
    return [*map(_level, node.items(limits.METHODS) if isinstance(node.value, list) else [node])]


def _label(stem: str | None, varied: Parameters) -> str | None:
    """The settings of a grid share a label, so each adds what sets it apart."""
    return stem and stem + plain_method_name(setting_name("", varied))


def _grid(node: Node) -> list[Setting]:
    fields = node.entries() if isinstance(node.value, dict) else {"name": node}
    if "name" not in fields:
        node.fail("the key 'name' is missing; write it as in {name: sy_shrunk, shrinkage: 0.1}")
    entry = (named := fields.pop("name")).text()
    if entry.lower() in (FULL, "qda"):
        named.fail(f"QDA in full dimension always runs, as {FULL!r}; leave {entry!r} out")
    stem, settings = entry_name(named, METHODS, (FULL, *PAPER_METHODS)), []
    with node.blamed(f"method {entry}"):  # a method's own parameter may be called label
        has_label = "label" in fields and "label" not in parameter_names(entry)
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
        with node.blamed(f"method {entry}"):
            method = load_setting(entry, parameters)
        varied = {key: value for key, value in parameters.items() if grid[key][1:]}
        settings.append(Setting(name, entry, parameters, method, _label(label, varied)))
    return settings


def read_methods(node: Node) -> list[Setting]:
    settings: list[Setting] = []
    for item in node.items(limits.METHODS):
        if len(settings := settings + _grid(item)) > limits.METHODS:
            node.fail(f"has over {limits.METHODS} settings; the limit is {limits.METHODS}")
    node.distinct([setting.name for setting in settings])
    node.distinct(
        [FULL, *(setting.label or plain_method_name(setting.name) for setting in settings)]
    )
    return settings
