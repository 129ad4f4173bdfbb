"""A population file's sweep: named numbers, which each give a population."""

import re
from itertools import product
from math import prod
from typing import Any

from ldrlab.study.labels import Factors, factors_text
from ldrlab.study.settings.names import read_label
from ldrlab.study.yamlfile import Node
from ldrlab.utils import limits

USE = r"(?:(-)|([-+]?(?:\d+\.?\d*|\.\d+)) *\* *)?\$"  # $x, -$x or 0.5 * $x


def _factor(node: Node) -> dict[str, Node]:
    """Read a list of values, or the values with a label."""
    return node.fields(["values"], ["label"]) if isinstance(node.value, dict) else {"values": node}


def factor_labels(root: Node) -> dict[str, str]:
    sweep = root.entries().get("sweep")
    factors = {name: _factor(node) for name, node in sweep.entries().items()} if sweep else {}
    return {
        name: read_label(fields["label"]) for name, fields in factors.items() if "label" in fields
    }


def read_sweep(root: Node) -> list[Factors]:
    """Return every combination of the factors' values, each in rising order, if it has a sweep."""
    if (node := root.entries().get("sweep")) is None:
        return []
    if "dataset" in root.value:
        node.fail("is for classes that are given by their parameters, or by a sampler")
    if not (entries := node.entries()):
        node.fail("must name a number, as in {distance: [0.5, 1, 2]}")
    levels = []
    for name, values in entries.items():
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,29}", name):
            node.fail(f"rename {name!r}: use up to 30 letters, digits and '_', with a letter first")
        values = _factor(values)["values"]
        numbers = sorted(values.distinct(values.numbers(limits.POPULATIONS)))
        if _replaced(root.value, name, 0) == root.value:
            node.fail(f"nothing uses {name!r}; write ${name} in place of a number")
        levels.append([(name, number) for number in numbers])
    if (count := prod(map(len, levels))) > limits.POPULATIONS:
        node.fail(f"has {count:,} combinations; the limit is {limits.POPULATIONS}")
    return list(product(*levels))


def _replaced(value: Any, name: str, number: float) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(item, name, number) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, name, number) for item in value]
    use = "$" in value and re.fullmatch(USE + name, value)
    return repr(number * (-1 if use[1] else float(use[2] or 1))) if use else value


def at_point(root: Node, factors: Factors) -> Node:
    """Return the file as if these numbers had been written out."""
    if not factors:
        return root
    rest = {key: value for key, value in root.value.items() if key != "sweep"}
    for name, number in factors:
        rest = _replaced(rest, name, number)
    return Node(rest, f"{root.file}, at {factors_text(factors)}")
