"""Rows of one subject on both sides of a split: the commonest way to an error that is too low."""

from collections.abc import Iterator

import numpy as np

from ldrlab.analysis.checks import _stretches
from ldrlab.analysis.checks._context import Context, Suspicion, Variant, Wording
from ldrlab.analysis.checks._groupings import Grouping
from ldrlab.core.duplicates import joined
from ldrlab.core.intervals import has_risen
from ldrlab.core.linalg import Array
from ldrlab.tables.subjects import SubjectRule, are_many_and_small, find_subjects

KIND = "repeated_rows"
LOOKS_FOR = "an ID, a counter or an order of the rows that shows several rows to be of one subject"
IF_INDEPENDENT = "If the rows are independent, give --independent."


def obstacle(context: Context) -> str | None:
    if context.options.group is not None:
        return "--group names the subjects"
    return "--independent says that there are none" if context.options.independent else None


def _used(rule: SubjectRule, groups: Array) -> Suspicion:
    def text(error: float, by_rows: float | None) -> Wording:
        other = (
            "" if by_rows is None else f"Split by rows, the error would seem to be {by_rows:.3f}. "
        )
        return (
            f"Rows that {rule.rows_that} are taken to be of one subject. So the {len(groups):,} "
            f"rows count as {groups.max() + 1:,} groups, each kept whole in every fold and "
            "interval.",
            f"{other}{IF_INDEPENDENT}",
        )

    return Suspicion((rule.column,), text, (Variant(groups=np.arange(len(groups))),))


def _too_few(rule: SubjectRule) -> Suspicion:
    return Suspicion.plain(
        [rule.column],
        f"Rows that {rule.rows_that} seem to be of one subject, but a class has too few subjects "
        "for one to be held out. So the table can't tell the classes from the subjects, and the "
        "error may be far too low.",
        IF_INDEPENDENT,
    )


def _suspected(grouping: Grouping | None, stretches: Array | None, context: Context) -> Suspicion:
    """Give one warning at most: of the column if it raises the error, or else of the order."""
    columns = () if grouping is None else (grouping.column,)
    variants = {"order": Variant(groups=stretches)} if stretches is not None else {}
    if grouping:
        variants["column"] = Variant(columns, joined(grouping.numbers, context.cohort.groups))
        if grouping.column in context.cohort.names:  # losing a useful feature would raise it too
            variants["without"] = Variant(columns)

    def text(error: float, *others: float | None) -> Wording | None:
        errors = dict(zip(variants, others, strict=True))
        if grouping and has_risen(errors.get("without") or error, errors["column"]):
            return (
                f"Rows that {grouping.rows_that} are alike, and may be of one subject. If so the "
                "error is too low.",
                f"It is {errors['column']:.3f} when they stay together. To adopt that, "
                f"{grouping.advice('group')}. {IF_INDEPENDENT}",
            )
        if has_risen(error, errors.get("order")):
            return (
                "Rows that are next to each other in the file are alike, as repeated measurements "
                "of one subject are. If they are such, the error is too low.",
                f"It is {errors['order']:.3f} when neighbours stay together. Add a column of "
                f"subjects, and name it with --group. {IF_INDEPENDENT}",
            )
        return None

    return Suspicion(columns, text, tuple(variants.values()))


def check(context: Context) -> Iterator[Suspicion]:
    cohort, options = context.cohort, context.options
    if rule := context.schema.subjects:
        yield _used(rule, cohort.groups)
        return
    predictors = {*options.covariates, *options.categories}
    if rule := find_subjects({n: c for n, c in context.columns.items() if n not in predictors}):
        yield _too_few(rule)
        return
    grouping = next((x for x in context.alike_groupings if are_many_and_small(x.numbers)), None)
    stretches = _stretches.alike_stretches(cohort, context.neighbours.ranks)
    if grouping or stretches is not None:
        yield _suspected(grouping, stretches, context)
