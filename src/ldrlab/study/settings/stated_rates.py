"""Read a table of published error rates, and find the study's own name for each name in it."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ldrlab.reduction.classifiers import CLASSIFIERS
from ldrlab.reduction.methods import METHODS
from ldrlab.reporting.csv_file import Row
from ldrlab.reporting.maths import with_dollars
from ldrlab.study.keys import FULL, QUADRATIC
from ldrlab.study.paths import population_file
from ldrlab.study.study import Study
from ldrlab.tables.raw import RawTable
from ldrlab.tables.reading import Reading, naming
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, prefixed, suggestion
from ldrlab.utils.plugins import BASELINES, SUFFIXES

COLUMNS = ("population", "n", "method", "r", "classifier", "epmc", "se", "source")


def _plain(word: str) -> str:
    with suppress(ValueError):
        return f"{float(word):.12g}"
    return word.casefold()


def _meaning(name: str) -> tuple[object, ...]:
    """Return what no letter case, order of parameters or spelling of a number changes."""
    stem, *parameters = (part.strip() for part in name.split("+"))
    stem = Path(stem).stem if stem.endswith(SUFFIXES) else stem
    pairs = (tuple(map(_plain, re.split(r"\s*=\s*", part))) for part in parameters)
    return stem.casefold(), *sorted(pairs)


def _finder(
    names: Iterable[str], label: Callable[[str], str], exists: Callable[[str], bool]
) -> Callable[[str], str]:
    """Return a function from a name or a label to the study's name.

    A name that `exists` in ldrlab, and that the study leaves out altogether, is no mistake.
    """
    spellings = {with_dollars(label(name)): name for name in names} | {name: name for name in names}
    known = {_meaning(spelling): name for spelling, name in spellings.items()}
    stems = {name.partition("+")[0] for name in names}

    def find(text: str) -> str:
        stem = text.partition("+")[0]
        if name := spellings.get(text) or known.get(_meaning(text)):
            return name
        if stem not in stems and exists(stem):
            return text
        raise InputError(f"the study has no {text!r}; {suggestion(text, spellings)}")

    return find


def _rate(text: str, name: str) -> str:
    with suppress(ValueError):
        if 0 <= float(text := text.replace(",", ".")) <= 1:
            return text
    raise InputError(f"{name} must be a number from 0 to 1, not {text!r}")


def _check_any_match(rows: list[Row], study: Study) -> None:
    names: Collection[object] = {(x.population, x.method, x.classifier) for x in study.cells}
    if not any((row["population"], row["method"], row["classifier"]) in names for row in rows):
        raise InputError("no row has a population, a method and a classifier of the study's")


def read_stated_rates(file: Path, study: Study) -> list[Row]:
    """An empty method is the full dimension, and an empty classifier the quadratic rule."""
    built_in = {*CLASSIFIERS.built_in, *BASELINES.built_in}
    names, classifiers = study.names, (*study.classifier_names, *study.baseline_names)
    finders = {
        "population": _finder(
            study.population_names, names.population, lambda x: population_file(x).is_file()
        ),
        "method": _finder((FULL, *study.method_names), names.method, METHODS.built_in.__contains__),
        "classifier": _finder(classifiers, names.classifier, built_in.__contains__),
    }
    rows = []
    with naming(file):
        for chunk in RawTable(file, COLUMNS, Reading(), limits.COMPARED).chunks():
            for number, *cells in chunk[[*COLUMNS]].itertuples():
                row = dict(zip(COLUMNS, map(str.strip, cells), strict=True))
                row |= {
                    "method": row["method"] or FULL,
                    "classifier": row["classifier"] or QUADRATIC,
                }
                with prefixed(f"row {number}"):
                    row |= {name: _rate(row[name], name) for name in ("epmc", "se")}
                    row |= {name: find(row[name]) for name, find in finders.items()}
                rows.append(row | {name: _plain(row[name]) for name in ("n", "r")})
        _check_any_match(rows, study)
    return rows
