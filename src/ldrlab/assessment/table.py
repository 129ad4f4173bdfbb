"""An analyst's table, ready for the models: numbers, classes and groups."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ldrlab.core.duplicates import duplicate_groups, joined
from ldrlab.core.linalg import Array
from ldrlab.errors import Caution, InputError, counted, suggestion
from ldrlab.io import limits
from ldrlab.io.archive import Archive, write_archive
from ldrlab.io.columns import Column, check_decimal_marks
from ldrlab.io.features import NO_LEVEL, Feature, feature_of, is_grouping, listed
from ldrlab.io.labelled import Table
from ldrlab.io.parameters import group_numbers

ARRAYS = ("values", "labels", "groups", "priors")


@dataclass(frozen=True)
class Rows:
    label: str
    group: str | None
    classes: list[str]
    features: list[Feature]
    values: Array  # (N, p), with NaN for what is missing
    labels: Array
    groups: Array  # rows that must stay together share a number
    priors: Array

    @property
    def counts(self) -> Array:
        return np.bincount(self.labels)

    def save(self, path: str) -> None:
        names = {key: value for key, value in vars(self).items() if key not in ARRAYS}
        write_archive(path, "table", [(key, getattr(self, key)) for key in ARRAYS], **names)

    @classmethod
    def load(cls, path: str) -> Self:
        archive = Archive(path)
        features = [Feature(name, tuple(levels)) for name, levels in archive.settings["features"]]
        return cls(**archive.settings | {"features": features} | {k: archive[k] for k in ARRAYS})


def _features(
    table: Table, columns: list[Column], asked: Sequence[str], notes: list[str]
) -> list[Feature]:
    features, reasons = [], {}
    for column in columns:
        if column.name not in asked and is_grouping(column, table.labels):
            notes.append(
                Caution(
                    f"Warning: column {column.name!r} looks like a grouping, and is left out. "
                    "If rows that share it belong together, the error is too low unless you name "
                    "it with --group. If it is a measurement, list it with --features."
                )
            )
        elif isinstance(found := feature_of(column, column.name in asked), str):
            reasons[column.name] = found
        else:
            features.append(found)
            notes += filter(None, [column.warning()])
    for reason in dict.fromkeys(reasons.values()):
        names = [name for name in reasons if reasons[name] == reason]
        notes.append(f"Left out: {'each of' if names[1:] else 'column'} {listed(names)} {reason}.")
    if not features:
        raise InputError(f"has no usable feature. {' '.join(notes)}".strip())
    return features


def _groups(table: Table, group: str | None, notes: list[str]) -> Array:
    if group is None:
        return np.arange(len(table.labels))
    if group not in table.columns:
        raise InputError(f"has no column {group!r} to group by; {suggestion(group, table.columns)}")
    texts = table.columns[group].texts or []
    if missing := sum(text == "" for text in texts):
        raise InputError(
            f"column {group!r} is empty in {counted(missing, 'row')}; each needs a group"
        )
    notes.append(f"Rows with the same {group!r} stay together: {len(set(texts)):,} groups.")
    return group_numbers(texts, len(texts))


def prepare(
    table: Table,
    label: str,
    group: str | None,
    asked: Sequence[str],
    exclude: Sequence[str],
    decimal: str | None,
    priors: Array,
) -> tuple[Rows, list[str]]:
    """The rows, and notes on all that was done to the file."""
    if len(table.labels) > limits.COMPARED_ROWS:
        raise InputError(f"has {len(table.labels):,} rows; the limit is {limits.COMPARED_ROWS:,}")
    notes, unasked = list(table.notes), table.unasked(asked, exclude)
    groups, unused = _groups(table, group, notes), {*unasked, group}
    features = _features(
        table, [c for c in table.columns.values() if c.name not in unused], asked, notes
    )
    numeric = [table.columns[f.name] for f in features if not f.levels]
    check_decimal_marks(numeric, table.delimiter, decimal)
    coded = [feature.coded(table.columns[feature.name]) for feature in features]
    values, labels = np.hstack(coded), table.labels.astype(int)
    if values.size > limits.COMPARED.values:
        raise InputError(
            f"with categories coded, it goes past the limit of {limits.COMPARED.values:,} values"
        )
    gaps = Counter({f.name: np.isnan(x[:, 0]).sum() for f, x in zip(features, coded, strict=True)})
    copies = duplicate_groups(values, labels)
    if unasked:
        notes.append(f"Left out, as asked: {listed(unasked)}.")
    if others := table.other_rows:
        notes.append(
            f"Left out, as asked: {counted(sum(others.values()), 'row')} of {listed([*others])}."
        )
    if categories := [feature.name for feature in features if feature.levels]:
        notes.append(f"Coded the categories of {listed(categories)} as indicators.")
    if gaps := +gaps:
        notes.append(
            f"Filled {counted(gaps.total(), 'missing value')}, in {listed([*gaps])}, "
            "with medians of each fold's training rows."
        )
    if surplus := len(labels) - 1 - copies.max():
        notes.append(
            Caution(
                f"Warning: {surplus:,} of the rows are exact duplicates of others. "
                "Duplicates stay on one side of each split."
            )
        )
    if odd := [name for name in table.classes if name.lower() in NO_LEVEL]:
        notes.append(
            Caution(
                f"Warning: the label {listed(odd)} is taken as a class. "
                "If it means unknown, list the others with --classes."
            )
        )
    together = joined(groups, copies)
    return Rows(label, group, table.classes, features, values, labels, together, priors), notes
