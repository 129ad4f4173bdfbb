"""A table of measurements, with its labels from a second file."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ldrlab import limits
from ldrlab.errors import InputError, counted, listed
from ldrlab.tables import transposed
from ldrlab.tables.column_names import ROW_NAME_HEADERS
from ldrlab.tables.columns import Column
from ldrlab.tables.formats import Source
from ldrlab.tables.raw import RawTable
from ldrlab.tables.reading import Reading, naming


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
    ) -> None:
        self._file = Path(str(reading.labels))
        with naming(self._file):
            second = RawTable(self._file, [label], Reading(encoding=reading.encoding), most)
            if not (chunks := list(second.chunks())):
                raise InputError("has no rows below its header")
            labels = pd.concat(chunks)
        self._first, self._second = RawTable(source, (), reading, most), second
        self.reading, self.delimiter = reading, self._first.delimiter
        if label in self._first.names:
            raise InputError(f"has its own column {label!r}, so leave out --labels")
        self._key, their_key = self._find_keys(labels.drop(columns=label))
        theirs, ours = _keys(labels[their_key]), self._first_keys(self._key)
        with naming(self._file):
            _check_distinct(theirs, "each sample needs one label")
        if group != self._key:
            _check_distinct(ours, "if those rows are of one subject, name the column with --group")
        added = [name for name in labels if name not in (their_key, *self._first.names)]
        self._labels = labels.set_axis(pd.Index(theirs))[added].drop(index="", errors="ignore")
        self.names = [*self._first.names, *map(str, added)]
        is_matched = ours.isin(self._labels.index)
        if not is_matched.any():
            raise InputError(f"no value of column {self._key!r} is in {self._file}")
        self._notes = [f"Took the labels from {self._file.name}, by {self._key!r}."]
        if alone := ours[~is_matched].tolist():
            rows = counted(len(alone), "row")
            self._notes.append(f"Left out: {rows} with no partner there ({listed(alone, 3)}).")
        if unused := self._labels.index.difference(ours.tolist()).tolist():
            rows = counted(len(unused), "row")
            self._notes.append(f"Not used: {rows} of labels with no partner ({listed(unused, 3)}).")

    @property
    def notes(self) -> list[str]:
        return [*self._first.notes, *self._notes]

    def _first_keys(self, name: str) -> "pd.Series[str]":
        if not (pieces := [_keys(chunk[name]) for chunk in self._first.chunks()]):
            raise InputError("has no rows below its header")
        return pd.concat(pieces)

    def _find_keys(self, others: pd.DataFrame) -> tuple[str, str]:
        """The column to join on, in the measurements and in the labels."""
        names, first = self._first.names, self._first.names[0]
        cells = {str(name): set(_keys(column)) for name, column in others.items()}
        if not self.reading.transpose and any(
            2 * len(values & {*names}) > len(names) > 3 for values in cells.values()
        ):
            raise InputError(f"its header has the samples of {self._file}; {transposed.ADVICE}")
        if self.reading.transpose or ROW_NAME_HEADERS.fullmatch(first):
            samples = set(self._first_keys(first))
            best = max(cells, key=lambda name: len(cells[name] & samples), default=None)
            if (
                best
                and cells[best] & samples
                and (self.reading.transpose or not cells.keys() & {*names[1:]})
            ):
                return first, best
        if shared := [name for name in names if name in cells]:
            key = max(shared, key=lambda name: len(cells[name]))
            return key, key
        raise InputError(
            f"shares no column with {self._file}, so their rows cannot be matched; "
            "give the column of samples the same name in both"
        )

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
