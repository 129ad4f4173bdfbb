"""A class whose name, such as NA, may mean that the class is not known."""

from collections.abc import Iterator

from ldrlab.analysis.checks._context import Context, Suspicion
from ldrlab.tables.features import NO_LEVEL
from ldrlab.utils.errors import flag, listed

KIND = "other"
LOOKS_FOR = "a class that is named like a missing value"


def check(context: Context) -> Iterator[Suspicion]:
    cohort = context.cohort
    if odd := [name for name in cohort.classes if name.lower() in NO_LEVEL]:
        yield Suspicion.plain(
            [context.options.label],
            f"The label {listed(odd)} is taken as a class. If it means unknown, the error is too "
            "high.",
            f"{flag('missing', *odd)} leaves those rows out.",
        )
