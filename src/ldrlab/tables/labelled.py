"""Read a table into labels and columns. The labels may come from a second file."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ldrlab.core.disclosure import FEWEST_SUBJECTS
from ldrlab.core.linalg import Array
from ldrlab.tables import header
from ldrlab.tables.column_names import ROW_NAME_HEADERS, names_rows
from ldrlab.tables.columns import Column, spreadsheet_error
from ldrlab.tables.formats import Source
from ldrlab.tables.numbers import MISSING, plain_number, written_number
from ldrlab.tables.raw import RawTable, extend
from ldrlab.tables.reading import Reading, naming
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, counted, listed, suggestion

MOST_POSSIBLE_KEYS = 10  # each takes a pass over the file
is_row_name = ROW_NAME_HEADERS.fullmatch


def _is_text(cell: str) -> bool:
    return cell.strip().lower() not in MISSING and not written_number(cell.strip())


def _keys(cells: "pd.Series[str]") -> "pd.Series[str]":
    return cells.str.strip().str.normalize("NFC")


def _check_distinct(keys: "pd.Series[str]", advice: str) -> None:
    keys = keys[keys != ""]
    if len(repeats := keys[keys.duplicated()]):
        first, second, *_ = keys.index[keys == repeats.iloc[0]]
        raise InputError(
            f"column {keys.name!r} has {repeats.iloc[0]!r} twice, in rows {first} and {second}; "
            f"{advice}"
        )


def _row_numbers(keys: "pd.Series[str]") -> str:
    """Point to rows by their numbers, since a note goes into files that may hold no ID."""
    return f"{'rows' if len(keys) > 1 else 'row'} {listed(keys.index.tolist(), 3)}"


def _blocks(names: Collection[str], samples: Collection[str]) -> dict[str, str]:
    """Return each prefix that stands before most of the samples' names, with one whole name."""
    times, examples = Counter[str](), dict[str, str]()
    for name in names:
        for start in (i for i in range(1, len(name)) if name[i:] in samples):
            times[name[:start]] += 1
            examples.setdefault(name[:start], name)
    return {x.strip(): examples[x] for x, count in times.items() if 2 * count > len(samples) > 2}


class JoinedTable:
    """Reads as a RawTable does. The second file's other columns are no features unless asked for.

    Only `group` may be a key that the measurements repeat.
    """

    def __init__(
        self,
        source: Source,
        label: str,
        reading: Reading,
        most: limits.TableSize,
        group: str | None,
        may_have: Collection[str],
    ) -> None:
        self._file = Path(str(reading.labels))
        with naming(self._file):
            second = RawTable(
                self._file, [label], Reading(encoding=reading.encoding), most, may_have
            )
            if not (chunks := list(second.chunks())):
                raise InputError("has no rows below its header")
            labels = pd.concat(chunks)
            # Controls and blanks have no label, and are often listed twice.
            if (labels := labels[_keys(labels[label]) != ""]).empty:
                raise InputError(f"column {label!r} is empty")
        self._first, self._second = RawTable(source, (), reading, most, may_have), second
        self.reading, self.delimiter = reading, self._first.delimiter
        if label in self._first.names:
            raise InputError(f"has its own column {label!r}, so leave out --labels")
        self._key, their_key = self._find_keys(labels.drop(columns=label))
        theirs, ours = _keys(labels[their_key]), self._first_keys(self._key)
        with naming(self._file):
            _check_distinct(theirs, "each sample needs one label")
        is_matched = ours.isin(theirs[theirs != ""])
        if group != self._key:
            advice = "if those rows are of one subject, name the column with --group"
            _check_distinct(ours[is_matched], advice)
        added = [name for name in labels if name not in (their_key, *self._first.names)]
        self._labels = labels.set_axis(pd.Index(theirs))[added].drop(index="", errors="ignore")
        self.names = [*self._first.names, *map(str, added)]
        if not is_matched.any():
            raise InputError(f"no value of column {self._key!r} is in {self._file}")
        self._notes = [f"Took the labels from {self._file.name}, by {self._key!r}."]
        if len(alone := ours[~is_matched]):
            rows = counted(len(alone), "row")
            self._notes.append(f"Left out: {rows} with no label there ({_row_numbers(alone)}).")
        if len(unused := theirs[~theirs.isin(ours)]):
            rows = counted(len(unused), "row")
            self._notes.append(
                f"Not used: {rows} of labels with no partner ({_row_numbers(unused)})."
            )

    @property
    def notes(self) -> list[str]:
        return [*self._first.notes, *self._notes]

    def _first_keys(self, name: str) -> "pd.Series[str]":
        if not (pieces := [_keys(chunk[name]) for chunk in self._first.chunks()]):
            raise InputError("has no rows below its header")
        return pd.concat(pieces)

    def _find_keys(self, others: pd.DataFrame) -> tuple[str, str]:
        """Return the column to join on, in the measurements and in the labels."""
        names, first = self._first.names, self._first.names[0]
        cells = {str(name): set(_keys(column)) - {""} for name, column in others.items()}
        if not self.reading.transpose and any(
            2 * len(values & {*names}) > len(names) > 3 for values in cells.values()
        ):
            raise InputError(f"its header has the samples of {self._file}; {header.ADVICE}")
        shared = [] if self.reading.transpose else [name for name in names if name in cells]
        # A shared name says more than shared values, unless it is only that of the rows' numbers.
        named = max(shared, key=lambda x: (not is_row_name(x), len(cells[x])), default=None)
        if named and not is_row_name(named) and 2 * len(cells[named]) > len(others):
            return named, named
        ours = {name: set(self._first_keys(name)) for name in self._possible_keys()}
        overlaps = {(x, y): len(ours[x] & cells[y]) for x in ours for y in cells}
        best = max(overlaps, key=lambda pair: (overlaps[pair], pair[0] == pair[1]), default=None)
        if best and 2 * overlaps[best] > min(len(ours[best[0]]), len(others)):
            return best
        if named:
            return named, named
        for samples in cells.values():
            if blocks := _blocks(sorted(ours[first]), samples):
                raise InputError(
                    f"has {counted(len(blocks), 'block')} of columns that end in the samples' "
                    f"names: {listed([*blocks], 12)}. To pick one, write its whole names in "
                    f"{self._file}, such as {min(blocks.values())!r}; the others are then left "
                    "out"
                )
        raise InputError(
            f"shares no column with {self._file}, by its name or by most of its values, so their "
            "rows cannot be matched; give the column of samples the same name in both"
        )

    def _possible_keys(self) -> list[str]:
        """Return the first column, and those that hold text or are named as IDs."""
        first, *others = self._first.names
        if self.reading.transpose or (chunk := next(self._first.chunks(), None)) is None:
            return [first]
        top = zip(others, chunk.iloc[0, 1:], strict=True)
        texts = [name for name, cell in top if names_rows(name) or _is_text(cell)]
        return [first, *texts[:MOST_POSSIBLE_KEYS]]

    def column(self, name: str, keep_text: bool) -> Column:
        column = self._first.column(name, keep_text)
        if name in self._labels:
            theirs = self._second.column(name, False)
            column.declared_levels, column.codes = theirs.declared_levels, theirs.codes
        column.is_annotation |= name == self._key or name in self._labels
        return column

    def chunks(self) -> Iterator[pd.DataFrame]:
        for chunk in self._first.chunks():
            keys = _keys(chunk[self._key])
            keys = keys[keys.isin(self._labels.index)]
            partners = self._labels.loc[keys.tolist()].set_axis(keys.index)
            yield pd.concat([chunk.loc[keys.index], partners], axis=1)


# `--missing 0` is meant for measurements. In the label, these always name classes.
CLASS_CODES = (0, 1)


class RowError(InputError):
    """A fault that editing some rows would mend."""


@dataclass(frozen=True)
class Table:
    delimiter: str
    columns: dict[str, Column]  # all but the label and those that select rows
    classes: list[str]
    labels: Array  # each row's place in `classes`
    row_numbers: Array  # in the file
    other_rows: dict[str, int]  # rows of classes that were not asked for
    notes: list[str]  # on what was skipped
    header: list[str]  # the names of all the columns, in order
    unlabelled_rows: int
    class_codes: Mapping[str, str]  # the file's own code for each class, if it has value labels

    def unasked(self, features: Sequence[str], exclude: Sequence[str]) -> list[str]:
        """Return the columns that --features and --exclude leave out."""
        for name in (*features, *exclude):
            if name not in self.columns:
                raise InputError(
                    f"has no feature column {name!r}; {suggestion(name, self.columns)}"
                )
        wanted = set(features or self.columns) - set(exclude)
        return [name for name in self.columns if name not in wanted]


def open_labelled(
    source: Source,
    label: str,
    reading: Reading,
    most: limits.TableSize,
    group: str | None = None,
    also_wanted: Sequence[str] = (),
    may_have: Sequence[str] = (),
) -> RawTable | JoinedTable:
    if reading.labels:
        return JoinedTable(source, label, reading, most, group, [*also_wanted, *may_have])
    raw = RawTable(source, [label, *also_wanted], reading, most, may_have)
    raw.check_header(label)
    return raw


def _labels(
    cells: "pd.Series[str]", column: Column, codes: Collection[str], classes: Collection[str]
) -> "pd.Series[str]":
    """Return the labels of the rows that have one."""
    labels = pd.Series(column.without_missing_codes(cells.tolist(), codes), cells.index, object)
    labels = labels.str.strip().str.normalize("NFC")  # é is é, however it was typed
    firsts = labels.drop_duplicates()
    for row, label in zip(firsts.index, firsts, strict=True):
        if error := spreadsheet_error(label, row):
            raise RowError(f"column {cells.name!r} {error}")
    gaps = [label for label, code in column.codes.items() if not code and label not in classes]
    return labels[(labels != "") & ~labels.isin(gaps)]


def read_table(
    raw: RawTable | JoinedTable,
    label: str,
    classes: list[str] | None,
    where: Mapping[str, str],
    keep_text: bool | Collection[str] = False,
) -> Table:
    """Return the rows of `classes` (None: of all, in sorted order) whose `where` columns match."""
    for name in where:
        if name not in raw.names:
            raise InputError(f"has no column {name!r}; {suggestion(name, raw.names)}")
    columns = {
        name: raw.column(name, keep_text if isinstance(keep_text, bool) else name in keep_text)
        for name in raw.names
        if name != label and name not in where
    }
    counts, unlabelled, codes, row_numbers = Counter[str](), 0, [], []
    unknown = [
        code
        for code in raw.reading.missing
        if plain_number(code) not in CLASS_CODES and code not in (classes or ())
    ]
    for chunk in raw.chunks():
        for name, wanted in where.items():
            chunk = chunk[chunk[name].str.strip() == wanted]
        labels = _labels(chunk[label], raw.column(label, False), unknown, classes or ())
        unlabelled += len(chunk) - len(labels)
        counts.update(labels.tolist())
        if classes is None and len(counts) > limits.CLASSES:
            raise InputError(
                f"column {label!r} has more than the limit of {limits.CLASSES} classes; "
                "is it the label?"
            )
        places = pd.Index(classes or list(counts), dtype=object).get_indexer(pd.Index(labels))
        codes.append(places[places >= 0].astype(np.int8))
        row_numbers.append(labels.index[places >= 0].to_numpy())
        extend(columns.values(), chunk.loc[row_numbers[-1]])
    if unlabelled and not counts:
        raise InputError(f"column {label!r} is empty")
    if not counts:
        raise InputError(f"has no rows{f' where {dict(where)}' if where else ' below its header'}")
    for name in classes or []:
        if name not in counts:
            raise InputError(f"column {label!r} has no class {name!r}; {suggestion(name, counts)}")
    chosen = classes or sorted(counts)
    if len(chosen) < 2:
        raise InputError(f"column {label!r} has one class, {chosen[0]!r}; at least two are needed")
    if len(chosen) > limits.CLASSES:
        raise InputError(f"{len(chosen)} classes are asked for; the limit is {limits.CLASSES}")
    order = np.array([chosen.index(name) for name in classes or counts], dtype=np.int8)
    others = {name: rows for name, rows in counts.items() if name not in chosen}
    notes = list(raw.notes)
    if others:
        rows = counted(sum(others.values()), "row")
        # The note may be sent, and a class of a few rows is not named there.
        common = [name for name, count in others.items() if count >= FEWEST_SUBJECTS]
        which = listed(common) if len(common) == len(others) else "other classes"
        notes.append(f"Left out, as asked: {rows} of {which}.")
    if unlabelled:
        notes.append(f"Left out: {counted(unlabelled, 'row')} with no label in {label!r}.")
    in_order, numbers = order[np.concatenate(codes)], np.concatenate(row_numbers)
    return Table(
        raw.delimiter,
        columns,
        chosen,
        in_order,
        numbers,
        others,
        notes,
        raw.names,
        unlabelled,
        raw.column(label, False).codes,
    )
