"""Read YAML with every scalar left as typed, and give it a type where it is used.

So `1e-3` is a number where a number is wanted, and a class called `no` or `01`
keeps its name. Each value knows its file and key, for messages.
"""

import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, NoReturn

import yaml

from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, prefixed, suggestion

FORMAT = 1  # of configs and population files


@dataclass(frozen=True)
class Node:
    value: Any  # a string, list or dict
    file: str
    key: str = ""

    def fail(self, problem: str) -> NoReturn:
        raise InputError(f"{self.file}: {self.key + ': ' if self.key else ''}{problem}")

    @contextmanager
    def blamed(self, what: str = "") -> Iterator[None]:
        """Start any message with this file and key."""
        try:
            yield
        except InputError as error:
            self.fail(f"{what}: {error}" if what else str(error))

    def _expected(self, what: str) -> NoReturn:
        if isinstance(self.value, str):
            self.fail(f"must be {what}, not {repr(self.value[:60]) if self.value else 'empty'}")
        self.fail(f"must be {what}, not a {'list' if isinstance(self.value, list) else 'mapping'}")

    def entries(self) -> dict[str, "Node"]:
        if not isinstance(self.value, dict):
            self._expected("a mapping of keys to values")
        prefix = f"{self.key}." if self.key else ""
        return {key: Node(value, self.file, prefix + key) for key, value in self.value.items()}

    def fields(
        self, required: Collection[str], optional: Collection[str] = ()
    ) -> dict[str, "Node"]:
        entries = self.entries()
        for key in entries:
            if key not in required and key not in optional:
                self.fail(f"unknown key {key!r}; {suggestion(key, [*required, *optional])}")
        for key in required:
            if key not in entries:
                self.fail(f"the key {key!r} is missing")
        return entries

    def items(self, most: int | None = None) -> list["Node"]:
        if not isinstance(self.value, list):
            self._expected("a list, such as [a, b]")
        if not self.value:
            self.fail("the list is empty")
        if most is not None and len(self.value) > most:
            self.fail(f"has {len(self.value):,} entries; the limit is {most:,}")
        return [Node(item, self.file, f"{self.key}[{i}]") for i, item in enumerate(self.value, 1)]

    def distinct(self, values: list[Any]) -> list[Any]:
        """Return `values`, which were read from this node, unless one is repeated."""
        seen = set()
        for value in values:
            if value in seen:
                self.fail(f"{value!r} is listed twice")
            seen.add(value)
        return values

    def text(self) -> str:
        if not isinstance(self.value, str) or not self.value.strip():
            self._expected("a name")
        return self.value.strip()

    def texts(self, most: int) -> list[str]:
        return self.distinct([item.text() for item in self.items(most)])

    def choice(self, *options: str) -> str:
        if self.value not in options:
            self._expected(" or ".join(map(repr, options)))
        return str(self.value)

    def flag(self) -> bool:
        word = self.value.lower() if isinstance(self.value, str) else None
        if word not in ("true", "false", "yes", "no", "on", "off"):
            self._expected("true or false")
        return word in ("true", "yes", "on")

    def number(self) -> float:
        try:
            number = float(self.value)
        except (TypeError, ValueError):
            self._expected("a number")
        if not math.isfinite(number) or abs(number) > limits.MAGNITUDE:
            self._expected(f"a finite number within ±{limits.MAGNITUDE:g}")
        return number

    def scalar(self) -> bool | int | float | str | None:
        """Return a value of any type, by how it is spelt."""
        if not isinstance(self.value, str):
            self._expected("one value")
        word = self.value.strip()
        constants = {"true": True, "false": False, "null": None, "~": None, "": None}
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word):
            return constants.get(word.lower(), word)
        return (
            int(number) if (number := self.number()).is_integer() and abs(number) < 1e15 else number
        )

    def numbers(self, most: int) -> list[float]:
        return [item.number() for item in self.items(most)]

    def integer(self, least: int, most: int) -> int:
        number = self.number()
        if not number.is_integer():
            self._expected("a whole number")
        if number > most:
            self.fail(f"{number:,.0f} is above the limit of {most:,}")
        if number < least:
            self._expected(f"at least {least}")
        return int(number)


class _Loader(yaml.composer.Composer, yaml.CSafeLoader):
    """PyYAML, building only strings, lists and dicts."""

    yaml_constructors: ClassVar = {}
    yaml_implicit_resolvers = {"<": yaml.SafeLoader.yaml_implicit_resolvers["<"]}  # noqa: RUF012

    def __init__(self, content: bytes) -> None:
        yaml.CSafeLoader.__init__(self, content)
        self.anchors = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()
        if not isinstance(event, yaml.AliasEvent):
            self.anchors.pop(event.anchor, None)  # YAML lets an anchor be used again
        return super().compose_node(parent, index)

    def construct_document(self, node: yaml.Node) -> Any:
        if _values(node, 0, {}) > limits.YAML_VALUES:
            raise InputError(f"values and aliases go past the limit of {limits.YAML_VALUES:,}")
        return super().construct_document(node)


def _values(node: yaml.Node, depth: int, known: dict[tuple[yaml.Node, int], int]) -> int:
    """Return how many values a node has once aliases are expanded.

    PyYAML checks neither this nor keys.
    """
    if depth > limits.YAML_DEPTH:
        raise RecursionError
    if isinstance(node, yaml.ScalarNode):
        return 1
    if (node, depth) not in known:
        children = node.value
        if isinstance(node, yaml.MappingNode):
            children, seen = list(chain(*children)), set()
            for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
                if key.value in seen:
                    line = key.start_mark.line + 1
                    raise InputError(f"line {line}: the key {key.value!r} appears twice")
                seen.add(key.value)
        known[node, depth] = 1 + sum(_values(child, depth + 1, known) for child in children)
    return known[node, depth]


def read_yaml(path: Path) -> Node:
    """Return the file's one document, less its `format` key, which is checked here."""
    with prefixed(path):
        try:
            if path.stat().st_size > limits.YAML_BYTES:
                raise InputError(f"is larger than the limit of {limits.YAML_BYTES:,} bytes")
            documents = [d for d in yaml.load_all(path.read_bytes(), _Loader) if d != ""]
        except OSError as error:
            raise InputError(error.strerror) from error
        except RecursionError:
            raise InputError(f"nesting goes past the limit of {limits.YAML_DEPTH} levels") from None
        except yaml.YAMLError as error:
            problem = " ".join(str(error).replace('in "<byte string>",', "at").split())
            raise InputError(f"not valid YAML in UTF-8: {problem}") from error
        if len(documents) != 1:
            raise InputError("has several YAML documents" if documents else "is empty")
    root = Node(documents[0], str(path))
    if version := root.entries().get("format"):
        if version.integer(1, 10**6) > FORMAT:
            version.fail(f"this ldrlab reads format {FORMAT}; upgrade it to read {version.value}")
        del root.value["format"]
    return root
