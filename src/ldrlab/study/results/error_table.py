"""Lay cells out as a paper would: a row for each method and r, and a column for each setting."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from ldrlab.pages.typeset import Bold, write_typeset
from ldrlab.storage.csv_file import Row
from ldrlab.study.keys import FULL, Key
from ldrlab.study.study import Design

Words = tuple[str, ...]
Place = tuple[Words, str, str]  # in a table: the row, the population and n
NO_RESULT = "there is no such result; see skipped.csv"


class Contender(NamedTuple):
    """What can be compared across populations. Its r is a number, a criterion, or "p" for all."""

    method: str
    r: str
    classifier: str

    @classmethod
    def of(cls, row: Row) -> Self:
        r = row.get("criterion") or ("p" if row["method"] == FULL else row["r"])
        return cls(row["method"], r, row["classifier"])

    def words(self, design: Design) -> Words:
        """Under `headings`."""
        words = design.names.method(self.method), self.r
        return (*words, self.classifier) if design.has_rivals else words

    def text(self, design: Design) -> str:
        if self.classifier in design.baselines:
            return self.classifier
        how = f"r = {self.r}" if self.r.isdecimal() else f"r by {self.r}"
        name = "Full dimension" if self.r == "p" else f"{design.names.method(self.method)}, {how}"
        return f"{name}, {self.classifier}" if design.has_rivals else name


class Entry(NamedTuple):
    contender: Contender
    population: str
    n: str

    @classmethod
    def of(cls, source: Row | Key) -> Self:
        row = (
            source if isinstance(source, dict) else {k: str(v) for k, v in source._asdict().items()}
        )
        return cls(Contender.of(row), row["population"], row["n"])


class Notes:
    """Numbered notes for a caption, which stand in a table where a blank would."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def mark(self, reason: str) -> str:
        return f"note {self._numbers.setdefault(reason, len(self._numbers) + 1)}"

    @property
    def text(self) -> str:
        return "".join(f" Note {number}: {reason}." for reason, number in self._numbers.items())


def headings(design: Design) -> list[str]:
    return ["Method", "r", "Classifier"][: 2 + design.has_rivals]


def in_order(contenders: Iterable[Contender], design: Design) -> list[Contender]:
    """That of the config, with the criteria after a method's fixed r."""
    classifiers, methods = (*design.classifiers, *design.baselines), (FULL, *design.methods)

    def place(contender: Contender) -> tuple[float, ...]:
        r = int(contender.r) if contender.r.isdecimal() else math.inf
        return classifiers.index(contender.classifier), methods.index(contender.method), r

    return sorted(dict.fromkeys(contenders), key=place)


def what_was_run(settings: Mapping[str, object], design: Design) -> str:
    """For a caption, from the settings of any cell."""
    count = f"{'at most ' * bool(settings.get('precision'))}{settings['replicates']:,}"
    rule = "" if design.has_rivals else ", and the quadratic rule follows each"
    return (
        f"Each entry is from {count} training samples with n observations per class (seed "
        f"{settings['seed']}). All methods get the same samples{rule}."
    )


def write_by_setting(
    files: list[str],
    caption: str,
    header: Sequence[str],
    rows: Iterable[Words],
    texts: Mapping[Place, str],
    design: Design,
    reasons: Mapping[Place, str] = {},
) -> None:
    """The columns come in the order of `texts`. A place with no text points to its reason."""
    notes = Notes()

    def text(place: Place) -> str:
        return texts.get(place) or notes.mark(reasons.get(place, NO_RESULT))

    columns = list(dict.fromkeys(key[1:] for key in texts))
    titles = [f"{design.names.population(population)}, n = {n}" for population, n in columns]
    body = [[*row, *(text((row, *column)) for column in columns)] for row in rows]
    write_typeset(files, caption + notes.text, [*header, *titles], body, len(header))


def write_error_table(
    files: list[str],
    caption: str,
    values: Mapping[Entry, tuple[float, float]],
    design: Design,
    bold: Collection[Entry] = (),
    failed: Mapping[Entry, int] = {},
    skipped: Mapping[Entry, str] = {},
) -> None:
    """`values` has each entry's mean and standard error."""
    largest_se = max((se for _, se in values.values()), default=0)
    places = min(max(3, -math.floor(math.log10(largest_se + 1e-9)) + 1), 4)

    def text(entry: Entry) -> str:
        mean, se = values[entry]
        plain = f"{mean:.{places}f} ({max(se, 10**-places):.{places}f})"  # no error is exactly 0
        plain += f" [{failed[entry]:,} failed]" if failed.get(entry) else ""
        return Bold(plain) if entry in bold else plain

    def place(entry: Entry) -> Place:
        return entry.contender.words(design), entry.population, entry.n

    texts = {place(entry): text(entry) for entry in values}
    reasons = {place(entry): reason for entry, reason in skipped.items()}
    rows = (
        contender.words(design)
        for contender in in_order((entry.contender for entry in values), design)
    )
    write_by_setting(files, caption, headings(design), rows, texts, design, reasons)
