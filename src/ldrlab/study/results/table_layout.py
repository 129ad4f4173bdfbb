"""Write a result table: as a CSV file for programs, and laid out as a paper would print it."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from ldrlab.reporting.csv_file import Row, write_csv
from ldrlab.reporting.typeset import Bold, write_typeset
from ldrlab.study.keys import FULL, Key
from ldrlab.study.labels import Names
from ldrlab.study.study import Study


def write_table(
    path: str, columns: Sequence[str], rows: Iterable[Sequence[object]], names: Names
) -> None:
    """Write a CSV file, with columns at its end for the sweeps' factors and the user's labels."""
    factors = list(
        dict.fromkeys(name for point_factors in names.factors.values() for name, _ in point_factors)
    )
    factors = factors if "population" in columns else []
    labelled = {"population": names.population} if names.populations else {}
    labelled |= dict.fromkeys(["method", "other_method"] if names.methods else [], names.method)
    for column in ("classifier", "other_classifier") if names.baselines else ():
        labelled[column] = names.classifier
    labelled = {column: label for column, label in labelled.items() if column in columns}

    def extended(row: Sequence[object]) -> list[object]:
        cells = dict(zip(columns, row, strict=True))
        point = dict(names.factors.get(str(cells.get("population")), ()))
        labels = (label(str(cells[column])) for column, label in labelled.items())
        return [*row, *map(point.get, factors), *labels]

    header = [
        *columns,
        *(f"sweep_{name}" if name in columns else name for name in factors),
        *(f"{column}_label" for column in labelled),
    ]
    write_csv(path, header, map(extended, rows))


Words = tuple[str, ...]
Place = tuple[Words, str, str]  # in a table: the row, the population and n
NO_RESULT = "the study has no such result"


class TableRow(NamedTuple):
    """What can be compared across populations. Its r is a number, a criterion, or "p" for all."""

    method: str
    r: str
    classifier: str

    @classmethod
    def of(cls, row: Row) -> Self:
        r = row.get("criterion") or ("p" if row["method"] == FULL else row["r"])
        return cls(row["method"], r, row["classifier"])

    def words(self, study: Study) -> Words:
        """Return its cells under `headings`."""
        if self.classifier in study.baseline_names:
            return study.names.classifier(self.classifier), self.r, ""
        words = study.names.method(self.method), self.r
        return (*words, study.names.classifier(self.classifier)) if study.has_rivals else words

    def text(self, study: Study) -> str:
        if self.classifier in study.baseline_names:
            return study.names.classifier(self.classifier)
        how = f"r = {self.r}" if self.r.isdecimal() else f"r by {self.r}"
        name = "Full dimension" if self.r == "p" else f"{study.names.method(self.method)}, {how}"
        return f"{name}, {study.names.classifier(self.classifier)}" if study.has_rivals else name


class Entry(NamedTuple):
    contender: TableRow
    population: str
    n: str

    @classmethod
    def of(cls, source: Row | Key) -> Self:
        row = (
            source if isinstance(source, dict) else {k: str(v) for k, v in source._asdict().items()}
        )
        return cls(TableRow.of(row), row["population"], row["n"])


class Notes:
    """Numbered notes for a caption, which stand in a table where a blank would."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def mark(self, reason: str) -> str:
        return f"note {self._numbers.setdefault(reason, len(self._numbers) + 1)}"

    @property
    def text(self) -> str:
        return "".join(f" Note {number}: {reason}." for reason, number in self._numbers.items())


def headings(study: Study) -> list[str]:
    return ["Method", "r", "Classifier"][: 2 + study.has_rivals]


def in_order(contenders: Iterable[TableRow], study: Study) -> list[TableRow]:
    """Sort them as the config does, with the criteria after a method's fixed r."""
    classifiers, methods = (
        (*study.classifier_names, *study.baseline_names),
        (FULL, *study.method_names),
    )

    def place(contender: TableRow) -> tuple[float, ...]:
        r = int(contender.r) if contender.r.isdecimal() else math.inf
        return classifiers.index(contender.classifier), methods.index(contender.method), r

    return sorted(dict.fromkeys(contenders), key=place)


def what_was_run(settings: Sequence[Mapping[str, Any]], study: Study) -> str:
    """Say what was run, for a caption, from the settings of the cells."""
    counts = {x["replicates"] for x in settings}
    is_uneven = len(counts) > 1 or bool(study.precision)
    same = "All methods get the same samples"
    if is_uneven:
        same = "One with fewer has the first of them, and two are compared on those they share"
    rule = "" if study.has_rivals else ". The quadratic rule follows each reduction"
    return (
        f"Each entry is from {'at most ' * is_uneven}{max(counts):,} training samples with n "
        f"observations per class (seed {settings[0]['seed']}). {same}{rule}."
    )


def write_by_setting(
    files: list[str],
    caption: str,
    header: Sequence[str],
    rows: Iterable[Words],
    texts: Mapping[Place, str],
    study: Study,
    reasons: Mapping[Place, str] = {},
) -> None:
    """Write a table with a column for each population and n.

    The columns come in the order of `texts`. A place with no text points to its reason.
    """
    notes = Notes()

    def text(place: Place) -> str:
        return texts.get(place) or notes.mark(reasons.get(place, NO_RESULT))

    columns = list(dict.fromkeys(key[1:] for key in texts))
    titles = [f"{study.names.population(population)}, n = {n}" for population, n in columns]
    body = [[*row, *(text((row, *column)) for column in columns)] for row in rows]
    write_typeset(files, caption + notes.text, [*header, *titles], body, len(header))


def write_error_table(
    files: list[str],
    caption: str,
    values: Mapping[Entry, tuple[float, float]],
    study: Study,
    bold: Collection[Entry] = (),
    failed: Mapping[Entry, int] = {},
    skipped: Mapping[Entry, str] = {},
    samples: Mapping[Entry, int] = {},
) -> None:
    """Typeset the errors. `values` has each entry's mean and standard error."""
    most = max(samples.values(), default=0)
    largest_se = max((se for _, se in values.values()), default=0)
    places = min(max(3, -math.floor(math.log10(largest_se + 1e-9)) + 1), 4)

    def text(entry: Entry) -> str:
        mean, se = values[entry]
        plain = f"{mean:.{places}f} ({max(se, 10**-places):.{places}f})"  # no error is exactly 0
        plain += f" [{failed[entry]:,} failed]" if failed.get(entry) else ""
        plain += f" [{samples[entry]:,} samples]" if samples.get(entry, most) < most else ""
        return Bold(plain) if entry in bold else plain

    def place(entry: Entry) -> Place:
        return entry.contender.words(study), entry.population, entry.n

    texts = {place(entry): text(entry) for entry in values}
    reasons = {place(entry): reason for entry, reason in skipped.items()}
    rows = (
        contender.words(study)
        for contender in in_order((entry.contender for entry in values), study)
    )
    write_by_setting(files, caption, headings(study), rows, texts, study, reasons)
