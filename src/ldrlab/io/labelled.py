"""Read a data file into labels and columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ldrlab.core.linalg import Array
from ldrlab.errors import InputError, suggestion
from ldrlab.io import limits
from ldrlab.io.cells import Cells
from ldrlab.io.columns import Column
from ldrlab.io.records import Reading


class RowError(InputError):
    """A fault that editing some rows would mend."""


@dataclass(frozen=True)
class Table:
    delimiter: str
    columns: dict[str, Column]  # all but the label and those that select rows
    classes: list[str]
    labels: Array  # each row's place in `classes`
    other_rows: dict[str, int]  # rows of classes that were not asked for
    notes: list[str]  # on what was skipped

    def unasked(self, features: Sequence[str], exclude: Sequence[str]) -> list[str]:
        """The columns that --features and --exclude leave out."""
        for name in (*features, *exclude):
            if name not in self.columns:
                raise InputError(
                    f"has no feature column {name!r}; {suggestion(name, self.columns)}"
                )
        return [c for c in self.columns if c in exclude or (features and c not in features)]


def open_labelled(file: Path, label: str, reading: Reading, most: limits.TableSize) -> Cells:
    """For a label that the user has just typed."""
    cells = Cells(file, [label], reading, most)
    cells.check_header(label)
    return cells


def read_table(
    cells: Cells,
    label: str,
    classes: list[str] | None,
    where: Mapping[str, str],
    keep_text: bool = False,
) -> Table:
    """The rows of `classes` (None: of all, in sorted order) whose `where` columns match."""
    names = cells.names
    for name in where:
        if name not in names:
            raise InputError(f"has no column {name!r}; {suggestion(name, names)}")
    columns = {
        name: Column(name, [] if keep_text else None)
        for name in names
        if name != label and name not in where
    }
    found: Counter[str] = Counter()
    codes: list[Array] = []
    for chunk in cells.chunks():
        for name, wanted in where.items():
            chunk = chunk[chunk[name].str.strip() == wanted]
        labels = chunk[label].str.strip().str.normalize("NFC")  # é is é, however it was typed
        if len(unlabelled := labels.index[labels == ""]):
            raise RowError(f"row {unlabelled[0]} has a missing label in column {label!r}")
        found.update(labels.tolist())
        if classes is None and len(found) > limits.CLASSES:
            raise InputError(
                f"column {label!r} has more than the limit of {limits.CLASSES} classes; "
                "is it the label?"
            )
        places = pd.Index(classes or list(found), dtype=object).get_indexer(pd.Index(labels))
        chunk = chunk[places >= 0]
        codes.append(places[places >= 0].astype(np.int8))
        for column, texts in zip(columns.values(), chunk[list(columns)].to_numpy().T, strict=True):
            column.extend(texts.tolist(), chunk.index.to_numpy())
    if not found:
        raise InputError(f"has no rows{f' where {dict(where)}' if where else ' below its header'}")
    for name in classes or []:
        if name not in found:
            raise InputError(f"column {label!r} has no class {name!r}; {suggestion(name, found)}")
    chosen = classes or sorted(found)
    if len(chosen) < 2:
        raise InputError(f"column {label!r} has one class, {chosen[0]!r}; at least two are needed")
    order = np.array([chosen.index(name) for name in classes or found], dtype=np.int8)
    others = {name: rows for name, rows in found.items() if name not in chosen}
    return Table(
        cells.delimiter, columns, chosen, order[np.concatenate(codes)], others, cells.notes
    )
