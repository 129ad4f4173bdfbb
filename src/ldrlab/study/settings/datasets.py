"""Read the rows that a population file asks for."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ldrlab.core.duplicates import duplicate_groups
from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments, row_moments
from ldrlab.core.parameters import check_class_sizes, split_moments
from ldrlab.study.settings.population_file import DataClasses, RowCounts
from ldrlab.tables.columns import Column, check_numbers, stack
from ldrlab.tables.features import Feature, levels_of
from ldrlab.tables.imputation import with_medians
from ldrlab.tables.labelled import Table, open_labelled, read_table
from ldrlab.tables.reading import naming
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, suggestion


@dataclass(frozen=True)
class LabelledRows:
    values: Array
    labels: Array
    moments: Moments
    other_features: list[str]  # the file's other clean numeric columns
    other_values: Array
    other_rows: dict[str, int]  # rows of classes that the population does not list
    copies: Array  # a number for each row, which only its copies share

    @property
    def counts(self) -> RowCounts:
        sizes = np.bincount(self.labels).tolist()
        repeats = np.bincount(self.copies)[self.copies]
        trainable = [n - int(repeats[self.labels == i].min()) for i, n in enumerate(sizes)]
        duplicates = len(self.labels) - 1 - int(self.copies.max())
        return RowCounts(
            sum(sizes), min(sizes), sum(self.other_rows.values()), duplicates, tuple(trainable)
        )


def _category(column: Column, levels: list[str]) -> Array:
    """Return a column of 0 and 1 for each level but the first."""
    feature = Feature(column.name, tuple(levels))
    for level, known in zip(
        present := levels_of(column), feature.named_levels(present), strict=True
    ):
        if known is None:
            raise InputError(f"column {column.name!r} has {level!r}, which `categories` lacks")
    return feature.coded(column)[:, 1 - len(levels) :]


def _values(table: Table, dataset: DataClasses) -> Array:
    """Return the features' columns, with NaN for what is missing, and perhaps BELOW_DETECTION."""
    for name in dataset.features:
        if name not in table.columns:
            raise InputError(f"has no column {name!r}; {suggestion(name, table.columns)}")
    numeric = [table.columns[name] for name in dataset.features if name not in dataset.categories]
    for column in (column for column in numeric if column.stray):
        raise InputError(f"column {column.name!r} {column.stray}")
    check_numbers(numeric, table.delimiter, dataset.reading.decimal)
    if not dataset.categories:
        return stack(numeric, len(table.labels))
    limits.DATA.check_values(len(table.labels), len(dataset.coded_names))
    coded = {
        name: _category(table.columns[name], levels) for name, levels in dataset.categories.items()
    }
    return np.column_stack(
        [coded.get(name, table.columns[name].values) for name in dataset.features]
    )


def _check_complete(values: Array, table: Table, dataset: DataClasses) -> None:
    if not (is_whole := np.isfinite(values)).all():
        row, j = np.argwhere(~is_whole)[0]
        raise InputError(
            f"column {dataset.coded_names[j]!r} has no measured value in row "
            f"{table.row_numbers[row]}. With `fill: true` under `dataset`, each training sample "
            "fills such gaps"
        )


def _moments(values: Array, labels: Array, dataset: DataClasses) -> Moments:
    """Return the classes' moments.

    Where training samples prepare the rows, these serve only for their shape and priors.
    """
    counts, classes = np.bincount(labels, minlength=len(dataset.classes)), dataset.classes
    if dataset.recipe.why_no_truth:
        check_class_sizes(counts, classes, 3, "training on some and testing on others")
        return row_moments(with_medians(values[:, : dataset.recipe.keep]), labels, dataset.priors)
    if dataset.evaluation != "rows":
        why = f"a covariance of {values.shape[1]} features, unlike `evaluation: rows`,"
        check_class_sizes(counts, classes, values.shape[1] + 1, why)
    moments, faults = split_moments(values, labels, classes, dataset.priors)
    for j, fault in faults.items():
        raise InputError(f"column {dataset.features[j]!r} {fault}")
    return moments


def read_dataset(dataset: DataClasses, file: Path) -> LabelledRows:
    with naming(file):
        raw = open_labelled(file, dataset.label, dataset.reading, limits.DATA)
        table = read_table(raw, dataset.label, dataset.classes, dataset.where, dataset.categories)
        values, used = _values(table, dataset), set(dataset.features)
        if not dataset.recipe.fill:
            _check_complete(values, table, dataset)
        moments = _moments(values, table.labels, dataset)
    others = [
        column
        for name, column in table.columns.items()
        if name not in used and not (column.fault or column.not_a_measurement())
    ]
    return LabelledRows(
        values,
        table.labels,
        moments,
        [column.name for column in others],
        stack(others, len(values)),
        table.other_rows,
        duplicate_groups(values, table.labels),
    )
