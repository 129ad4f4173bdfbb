"""A site, plate or date that goes with the label, and that a model can learn in its place."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ldrlab.analysis.checks._context import Context, Suspicion, Variant, Wording
from ldrlab.analysis.checks._groupings import LEVEL, Grouping, whole_column
from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.data.row_names import aliases
from ldrlab.analysis.metrics.rank_tests import rank_tests
from ldrlab.core.intervals import has_risen
from ldrlab.core.linalg import Array
from ldrlab.tables.column_names import are_dates, names_batches, names_subjects, words
from ldrlab.tables.columns import Column
from ldrlab.tables.features import pooled_category
from ldrlab.tables.subjects import are_many_and_small
from ldrlab.utils import limits
from ldrlab.utils.errors import flag

KIND = "batch"
LOOKS_FOR = (
    "a column whose classes' shares differ, and that is named like a site or a batch, holds dates "
    "or a run order, or shifts the other features"
)
ORDER_WORDS = {"order", "injection", "acquisition", "timestamp"}
BIRTH_WORDS = {"birth", "dob", "born", "birthdate"}
LARGE_GROUP = 10  # rows
LEAST_SHIFT = 0.1  # the share of a measurement's variance that a batch explains
MANY_SHIFTED = (3, 5)  # half of the measurements must be shifted, within these bounds
PERIODS = 6  # into which dates or a run order are cut


def _times(column: Column) -> "pd.Series[float] | None":
    """Return each row's rank in time, if the column holds dates or a run order."""
    name = set(words(column.name))
    if column.word and are_dates([*filter(None, column.texts)]):
        texts = pd.Series(column.texts)
        is_day_first = bool((pd.to_numeric(texts.str.extract(r"^(\d\d?)\D")[0]) > 12).any())
        dates = pd.to_datetime(texts, "coerce", is_day_first, format="mixed", utc=True)
        return None if name & BIRTH_WORDS else dates.rank()
    if name & ORDER_WORDS and column.is_whole and len(set(column.names)) > limits.LEVELS:
        return pd.Series(column.values).rank()
    return None


def _named_batches(context: Context) -> Iterator[Grouping]:
    """Find batches by their columns' names, or as periods of time."""
    for column in context.columns.values():
        times = _times(column)
        if times is not None and times.notna().all() and times.nunique() > PERIODS:
            periods = np.unique((times - 1) * PERIODS // len(times), return_inverse=True)[1]
            yield Grouping(column.name, periods, f"are of one period of {column.name!r}", True)
        elif times is not None or names_batches(column.name):
            grouping, is_code = whole_column(column), column.stray or column.is_whole
            if is_code and 1 < grouping.size <= column.rows / 3:
                yield grouping


def batch_names(context: Context) -> tuple[str, Array] | None:
    """Return the likeliest column of batches, with each row's, for a picture to mark."""
    unnamed = (x for x in context.alike_groupings if not are_many_and_small(x.numbers))
    for grouping in (
        *_named_batches(context),
        *(x for x in unnamed if context.columns[x.column].stray),
    ):
        if grouping.is_derived:
            return grouping.column, np.array([f"part {i + 1}" for i in grouping.numbers])
        column = context.columns[grouping.column]
        names = pooled_category(column, context.cohort.groups).levels_in(column)
        shown = aliases(column, context.cohort.groups, context.options)
        return grouping.column, np.array([shown.get(x, x) if x else "(missing)" for x in names])
    return None


def _class_counts(numbers: Array, cohort: Cohort) -> Array:
    """Count the subjects of each batch and class, as (batches, m)."""
    counts = np.zeros((numbers.max() + 1, len(cohort.classes)))
    np.add.at(counts, (numbers, cohort.labels), 1 / np.bincount(cohort.groups)[cohort.groups])
    return counts


def _pearson(grouping: Grouping, cohort: Cohort) -> float:
    """Return the chi-squared statistic of the batches against the classes."""
    counts = _class_counts(grouping.numbers, cohort)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(((counts - expected) ** 2 / expected).sum())


def _shares_differ(grouping: Grouping, cohort: Cohort) -> bool:
    freedom = (grouping.size - 1) * (len(cohort.classes) - 1)
    return bool(chdtrc(freedom, _pearson(grouping, cohort)) < LEVEL)


def _is_a_grade(grouping: Grouping, context: Context) -> bool:
    """Say whether the order of its numbers explains most of its tie to the label, as a code's
    can't.
    """
    column, cohort = context.columns[grouping.column], context.cohort
    if column.stray or column.is_category or grouping.is_derived:
        return False
    statistic, _ = rank_tests(column.values[:, None], cohort.labels, cohort.groups)
    return bool(2 * statistic[0] > _pearson(grouping, cohort))


def _shifts_many(grouping: Grouping, cohort: Cohort) -> bool:
    """Say whether it shifts many measurements within the classes.

    An ordinary category goes with one or two, as marriage does with age.
    """
    values = cohort.values[:, cohort.columns_of(cohort.measurements - {grouping.column})]
    if not values.size:
        return False
    rows = np.arange(len(values))
    statistics, freedom = rank_tests(values, grouping.numbers, rows, cohort.labels)
    shifted = np.sum(statistics - freedom >= LEAST_SHIFT * len(rows))
    return bool(shifted >= np.clip(values.shape[1] / 2, *MANY_SHIFTED))


def _suspicion(grouping: Grouping, is_named: bool, cohort: Cohort) -> Suspicion:
    name, counts = grouping.column, _class_counts(grouping.numbers, cohort)
    shares = counts / counts.sum(axis=1, keepdims=True)
    i = int(np.ptp(shares, axis=0).argmax())

    def text(
        error: float, by_batches: float | None, without: float | None = None
    ) -> Wording | None:
        if not (is_named or has_risen(without or error, by_batches)):
            return None
        finding = (
            f"Rows that {grouping.rows_that} may be a site or a batch, and their classes' shares "
            f"differ: {cohort.classes[i]!r} makes up from {shares[:, i].min():.0%} to "
            f"{shares[:, i].max():.0%}. A model can learn the batch in place of the class."
        )
        sentences = []
        if without is not None:
            sentences.append(
                f"Without the column the error is {without:.3f}; "
                f"{flag('exclude', name)} leaves it out."
            )
        if by_batches is None:
            finding += (
                " A class lies in too few batches for one to be held out, so this design can't "
                "separate the two, and the error may be far too low."
            )
        else:
            sentences.append(
                f"With whole batches held out, the error within one is {by_batches:.3f}. If new "
                f"rows will come from new batches, {grouping.advice('site')}."
            )
        return finding, " ".join(sentences)

    by_batches = Variant((name,), sites=grouping.numbers)
    return Suspicion((name,), text, (by_batches, *[Variant((name,))] * (name in cohort.names)))


def _sites_given_as_groups(name: str, cohort: Cohort) -> Iterator[Suspicion]:
    """Warn of groups that seem to be sites.

    A few large groups are sites if they are called so, or if most have several classes.
    """
    count = cohort.groups.max() + 1
    are_mixed = np.mean((_class_counts(cohort.groups, cohort) > 0).sum(axis=1) > 1) > 0.5
    is_large = not are_many_and_small(cohort.groups) and len(cohort.groups) >= LARGE_GROUP * count
    if is_large and not names_subjects(name) and (are_mixed or names_batches(name)):
        yield Suspicion.plain(
            [name],
            f"The {len(cohort.groups):,} rows count as only {count:,} subjects, so the intervals "
            "are wide and few markers can show.",
            f"If {name!r} names sites or batches, give {flag('site', name)} in place of --group.",
        )


def check(context: Context) -> Iterator[Suspicion]:
    cohort, subjects = context.cohort, context.schema.subjects
    if context.options.group:
        yield from _sites_given_as_groups(context.options.group, cohort)
    named = [x for x in _named_batches(context) if not subjects or x.column != subjects.column]
    yield from (_suspicion(x, True, cohort) for x in named if _shares_differ(x, cohort))
    for grouping in context.alike_groupings:
        is_known = grouping.column in [other.column for other in named]
        # Many small groups are for the check of repeated rows, unless the subjects are known.
        is_subjects = are_many_and_small(grouping.numbers) and not subjects
        if is_known or is_subjects or _is_a_grade(grouping, context):
            continue
        if _shares_differ(grouping, cohort) and _shifts_many(grouping, cohort):
            yield _suspicion(grouping, False, cohort)
            return
