"""Orange's .tab: tab-separated text that declares its columns' types and roles.

It does so in two rows below the header, or in flags before the names, as in `mS#sample`.
"""

import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from ldrlab.tables.formats.records import Records, count_lines
from ldrlab.tables.formats.text import read_delimited, split_lines
from ldrlab.tables.reading import Reading
from ldrlab.utils import limits

ORANGE_NUMBERS = {"c", "continuous", "n", "numeric"}
CATEGORIES = {"d", "discrete", "categorical"}
ORANGE_TEXTS = {"s", "string", "text", "t", "time"}
FEATURE_ROLES = {"c", "class"}  # a class column that is not the label is like any other
OTHER_ROLES = {"i", "ignore", "m", "meta", "w", "weight"}
FLAGGED_NAME = re.compile(r"([cimwCDNST]{1,2})#(.+)")  # small letters are roles, capitals types
UNKNOWN = {"?", "~"}


class Declared(NamedTuple):
    name: str
    kind: str  # a type, or the list of a category's values
    roles: set[str]

    @classmethod
    def of_flags(cls, header: str) -> "Declared":
        flags, name = match.groups() if (match := FLAGGED_NAME.fullmatch(header)) else ("", header)
        return cls(name, "".join(filter(str.isupper, flags)).lower(), {*filter(str.islower, flags)})

    @property
    def levels(self) -> frozenset[str] | None:
        if " " in self.kind:
            return frozenset(x.replace("\\ ", " ") for x in re.split(r"(?<!\\) +", self.kind))
        return frozenset() if self.kind.lower() in CATEGORIES else None

    @property
    def is_feature(self) -> bool:
        return not (self.roles & OTHER_ROLES or self.kind.lower() in ORANGE_TEXTS)


def _are_declarations(types: list[str], roles: list[str]) -> bool:
    known_types, known_roles = (
        ORANGE_NUMBERS | CATEGORIES | ORANGE_TEXTS | {""},
        FEATURE_ROLES | OTHER_ROLES,
    )
    return (
        any(types)
        and all(kind.lower() in known_types or " " in kind for kind in types)
        and all(word in known_roles or "=" in word for role in roles for word in role.split()[:1])
    )


def read_orange(file: Path, reading: Reading, most: limits.TableSize) -> list[Records]:
    """Read Orange's file. Other programs write plain tab-separated text under the same suffix."""
    count = count_lines(file, reading)
    top = [[*map(str.strip, row)] for row in islice(split_lines(file, "\t", reading), 3)]
    names, types, roles = [*top, [], [], []][:3]
    if len(top) == 3 and _are_declarations(types, roles):
        declared = zip_longest(names, types, roles, fillvalue="")
        columns = [Declared(name, kind, {*role.split()}) for name, kind, role in declared]
        header_rows, note = 3, "Read rows 2 and 3 as Orange's types and roles."
    elif any(map(FLAGGED_NAME.fullmatch, names)):
        columns = [*map(Declared.of_flags, names)]
        header_rows, note = 1, "Read the flags before the names as Orange's types and roles."
    else:
        return read_delimited(file, reading, most)

    def records() -> Iterator[list[str]]:
        yield [column.name for column in columns]
        yield from ([] for _ in range(1, header_rows))  # so that rows keep their numbers
        for record in islice(split_lines(file, "\t", reading), header_rows, None):
            yield ["" if cell.strip() in UNKNOWN else cell for cell in record]

    categories = {c.name: c.levels for c in columns if c.levels is not None}
    annotations = frozenset(column.name for column in columns if not column.is_feature)
    return [
        Records(records, count, "\t", categories=categories, annotations=annotations, notes=(note,))
    ]
