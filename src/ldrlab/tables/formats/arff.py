"""Weka's ARFF, dense or sparse. Values are parted by commas, tabs or spaces."""

import re
from collections.abc import Iterator
from pathlib import Path

from ldrlab.tables.formats.records import Records, count_lines, open_text
from ldrlab.tables.reading import Reading
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError

# No pattern here can backtrack, so none hangs on a long list of values.
QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
WORD = re.compile(rf"{QUOTED}|[^\s,]++")
PHRASE = re.compile(rf"{QUOTED}|[^\s,][^\t,]*+")  # a bare value may hold spaces, as New York does
QUOTED_OR_COMMENT = re.compile(rf"(?<![^\s,{{])({QUOTED})|(?<![^\s,}}'\"])%.*")
ATTRIBUTE = re.compile(rf"(?i)@attribute\s++({QUOTED}|[^\s{{]++)\s*+(.++)")
WEIGHT = re.compile(r"[,\s]\{\s*+[\d.eE+-]++\s*+\}$")
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
ARFF_NUMBERS, ARFF_TEXTS = ("numeric", "real", "integer"), ("string", "date")


def _damaged(line: int, problem: str) -> InputError:
    return InputError(f"is damaged, or no ARFF file: line {line} {problem}")


def _text(token: str) -> str:
    if token[0] not in "'\"":
        return "" if token.strip() == "?" else token.strip()
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _lines(file: Path, reading: Reading) -> Iterator[tuple[int, str]]:
    """Yield the lines that hold more than a comment, with their numbers."""
    with open_text(file, reading) as text:
        for number, line in enumerate(text, 1):
            if "%" in line:
                line = QUOTED_OR_COMMENT.sub(lambda match: match[1] or "", line)
            if line := line.strip():
                yield number, line


def _attributes(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[str, list[str] | None]]:
    """Yield each attribute's name, and its levels if it is nominal.

    It reads `lines` up to the data.
    """
    for number, line in lines:
        if line.lower().startswith("@data"):
            return
        if line.lower().startswith("@relation"):
            continue
        if not (attribute := ATTRIBUTE.match(line)):
            raise _damaged(number, "is no @attribute")
        name, kind = _text(attribute[1]), attribute[2]
        if kind.startswith("{"):
            listed = kind[1:].rpartition("}")[0]
            yield name, [*map(_text, (PHRASE if "," in listed else WORD).findall(listed))]
        elif kind.lower().startswith((*ARFF_NUMBERS, *ARFF_TEXTS)):
            yield name, None
        else:
            raise _damaged(number, f"has the type {kind[:40]!r}, which ldrlab cannot read")
    raise InputError("is damaged, or no ARFF file: it has no @data")


def _row(number: int, line: str, zeros: list[str]) -> list[str]:
    """Read a row. `zeros` are what a sparse row leaves out."""
    if line.startswith("{"):
        row, tokens = zeros.copy(), WORD.findall(line[1:].removesuffix("}"))
        try:
            for place, token in zip(tokens[::2], tokens[1::2], strict=True):
                row[int(place)] = _text(token)
        except (ValueError, IndexError):
            raise _damaged(number, "is no sparse row") from None
        return row
    for pattern in (PHRASE, WORD):
        if len(tokens := pattern.findall(line)) == len(zeros):
            return [*map(_text, tokens)]
    raise _damaged(number, f"does not have {len(zeros)} values")


def read_arff(file: Path, reading: Reading, most: limits.TableSize) -> list[Records]:
    count_lines(file, reading)
    lines = _lines(file, reading)
    attributes, has_weights = list(_attributes(lines)), False
    rows = [[name for name, _ in attributes]]
    zeros = [levels[0] if levels else "0" for _, levels in attributes]
    for number, line in lines:
        most.check_values(len(rows), len(zeros))  # sparse rows can stand for many values
        line, weights = WEIGHT.subn("", line)
        has_weights |= bool(weights)
        rows.append(_row(number, line.rstrip(", \t"), zeros))
    nominal = {name: frozenset(levels) for name, levels in attributes if levels is not None}
    notes = ("Ignored the rows' weights: each row counts once.",) if has_weights else ()
    return [Records(lambda: rows, len(rows), is_typed=True, categories=nominal, notes=notes)]
