"""Stop at a column of text that may name people, whatever its heading is.

As a feature it would let a model recognise each subject, and put their codes in a formula. Left
out, it would leave a subject's rows on both sides of a split. Only the user knows which it is.
"""

import numpy as np

from ldrlab.analysis.checks._context import Context
from ldrlab.analysis.checks._groupings import LEVEL, implied_features, whole_column
from ldrlab.core.disclosure import MOST_NAMED_LEVELS
from ldrlab.core.linalg import Array
from ldrlab.tables.column_names import are_dates
from ldrlab.tables.columns import Column
from ldrlab.tables.features import levels_of
from ldrlab.utils.errors import InputError, flag

# Both run from 0 by chance to 1. A subject's rows reach about 1, and those of a diagnosis, which
# only shifts the odds and the measurements, stay far below.
LEAST_PURITY, LEAST_LIKENESS = 0.8, 0.5
SHUFFLES = round(2 / LEVEL)


def _agreement(numbers: Array, labels: Array) -> float:
    """Return how often a row and another of its level have one class. Each row has such a mate."""
    m = labels.max() + 1
    cells = numbers * m + labels
    mates = np.bincount(numbers)[numbers] - 1
    return float(np.mean((np.bincount(cells)[cells] - 1) / mates))


def _holds_one_class_each(numbers: Array, labels: Array, groups: Array) -> bool:
    """Say whether the levels are nearly pure, beyond chance. A known subject counts once."""
    numbers, labels, _ = np.unique(np.column_stack([numbers, labels, groups]), axis=0).T
    has_mate = np.bincount(numbers)[numbers] > 1
    if has_mate.sum() < len(numbers) / 2:  # subjects with one row each can do no harm
        return False
    observed, shares = (
        _agreement(numbers[has_mate], labels[has_mate]),
        np.bincount(labels) / len(labels),
    )
    if observed - shares @ shares < LEAST_PURITY * (1 - shares @ shares):
        return False
    rng = np.random.default_rng(0)
    by_chance = (rng.permutation(labels)[has_mate] for _ in range(SHUFFLES))
    return not any(_agreement(numbers[has_mate], x) >= observed for x in by_chance)


def _sign_of_subjects(column: Column, context: Context) -> str | None:
    grouping, cohort = whole_column(column), context.cohort
    if grouping.size == column.rows:
        return None
    if _holds_one_class_each(grouping.numbers, cohort.labels, cohort.groups):
        return "each of them holds nearly one class"
    without = [column.name, *implied_features(grouping, cohort)]
    closeness = context.neighbours.sharing(grouping.numbers, without)
    if closeness.excess >= LEAST_LIKENESS and closeness.p_value < LEVEL:
        return "the rows that share one are alike"
    return None


def refuse_possible_subjects(context: Context) -> None:
    options, subjects, features = context.options, context.schema.subjects, {*context.cohort.names}
    settled = {*options.categories, *options.covariates, *options.subgroups}
    settled |= {subjects.column} if subjects else set()
    for name, column in context.columns.items():
        # Once it is known who the subjects are, only a feature can do harm.
        is_harmless = (subjects or options.independent) and name not in features
        if name in settled or is_harmless or not (column.is_category or column.stray):
            continue
        levels = levels_of(column)
        if len(levels) <= MOST_NAMED_LEVELS or are_dates(levels):
            continue
        if sign := _sign_of_subjects(column, context):
            raise InputError(
                f"column {name!r} may name subjects: it has {len(levels):,} values, and {sign}. A "
                "model could then recognise each subject, and the error would be far too low. If "
                f"its rows are of one subject each, give {flag('group', name)}; if it is a true "
                f"category, {flag('categories', name)}; or else {flag('exclude', name)}"
            )
