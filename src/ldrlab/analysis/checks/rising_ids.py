"""A feature whose whole numbers rise with the rows, as those of an ID do."""

from collections.abc import Iterator

from ldrlab.analysis.checks._context import Context, Suspicion

KIND = "other"
LOOKS_FOR = "a feature that counts up with the rows, like an ID"


def check(context: Context) -> Iterator[Suspicion]:
    cohort = context.cohort
    for place in cohort.owners[(cohort.values[1:] > cohort.values[:-1]).all(axis=0)]:
        if text := context.columns[cohort.names[place]].rising_warning():
            yield Suspicion.plain([cohort.names[place]], *text)
