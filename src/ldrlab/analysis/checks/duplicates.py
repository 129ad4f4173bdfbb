"""Exact copies of a row. They stay together in every fold, but the user should know of them."""

from collections.abc import Iterator

from ldrlab.analysis.checks._context import Context, Suspicion

KIND = "other"
LOOKS_FOR = "many rows that are exact copies of others"
MOST_COPIES = 0.05  # of the rows; a few are usual where values are rounded


def check(context: Context) -> Iterator[Suspicion]:
    cohort, id_column = context.cohort, context.schema.id_column
    if cohort.copy_count > MOST_COPIES * len(cohort.labels):
        advice = "Delete them if they are there by mistake."
        if id_column:
            advice = f"See whether {id_column!r} shows them to be different samples."
        yield Suspicion.plain(
            [],
            f"{cohort.copy_count:,} of the rows are exact duplicates of others. Duplicates stay on "
            "one side of each split, so they do not lower the error, but they count more than once "
            "in it.",
            advice,
        )
