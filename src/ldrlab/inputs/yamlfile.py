"""Read YAML with every scalar left as typed, and give it a type where it is used.

So `1e-3` is a number where a number is wanted, and a class called `no` or `01`
keeps its name. Each value knows its file and key, for messages.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import yaml

from ldrlab.errors import InputError, suggestion
from ldrlab.inputs import limits

FORMAT = 1  # of configs and population files


@dataclass(frozen=True)
class Node:
    value: Any  # a string, list or dict
    file: str
    key: str = ""

    def fail(self, problem: str) -> NoReturn:
        raise InputError(f"{self.file}: {self.key + ': ' if self.key else ''}{problem}")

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
        """`values`, which were read from this node, unless one is repeated."""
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


class _Builder:
    """Assembles parser events, refusing deep nesting and aliases that expand too far."""

    def __init__(self, events: Iterator[Any], file: str) -> None:
        self.events, self.file = events, file
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.values = 0

    def fail(self, event: Any, problem: str) -> NoReturn:
        raise InputError(f"{self.file}: line {event.start_mark.line + 1}: {problem}")

    def children(self, depth: int) -> Iterator[tuple[Any, Any, int]]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event, *self.build(event, depth + 1)

    def build(self, event: Any, depth: int) -> tuple[Any, int]:
        """The value that starts at `event`, and how many levels it has below it."""
        before, size, height = self.values, 1, 0
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                self.fail(event, f"the alias *{event.anchor} has no finished anchor before it")
            value, size, height = self.anchors[event.anchor]
        if depth + height > limits.YAML_DEPTH:
            self.fail(event, f"nesting goes past the limit of {limits.YAML_DEPTH} levels")
        self.values += size
        if self.values > limits.YAML_VALUES:
            self.fail(event, f"values and aliases go past the limit of {limits.YAML_VALUES:,}")
        if isinstance(event, yaml.AliasEvent):
            return value, height
        if isinstance(event, yaml.ScalarEvent):
            value = event.value
        else:
            value = [] if isinstance(event, yaml.SequenceStartEvent) else {}
            children = self.children(depth)
            for start, child, below in children:
                if isinstance(value, list):
                    value.append(child)
                elif not isinstance(child, str):
                    self.fail(start, "a key must be a name")
                elif child in value:
                    self.fail(start, f"the key {child!r} appears twice")
                else:
                    _, value[child], below = next(children)
                height = max(height, below + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - before, height
        return value, height


def read_yaml(path: Path) -> Node:
    """The file's one document, less its `format` key, which is checked here."""
    file = str(path)
    try:
        if path.stat().st_size > limits.YAML_BYTES:
            raise InputError(f"{file}: is larger than the limit of {limits.YAML_BYTES:,} bytes")
        events = yaml.parse(path.read_bytes(), Loader=yaml.CBaseLoader)
        builder = _Builder(events, file)
        documents = [builder.build(e, 0)[0] for e in events if isinstance(e, yaml.NodeEvent)]
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except yaml.YAMLError as error:
        problem = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise InputError(f"{file}: not valid YAML in UTF-8: {problem}") from error
    documents = [document for document in documents if document != ""]
    if len(documents) != 1:
        raise InputError(f"{file}: {'has several YAML documents' if documents else 'is empty'}")
    root = Node(documents[0], file)
    if version := root.entries().get("format"):
        if version.integer(1, 10**6) > FORMAT:
            version.fail(f"this ldrlab reads format {FORMAT}; upgrade it to read {version.value}")
        del root.value["format"]
    return root
