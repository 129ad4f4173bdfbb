"""Columns that are nearly empty, in which a model would see little but imputed values."""

from collections.abc import Iterator

import numpy as np

from ldrlab.analysis.checks._context import Context, Suspicion
from ldrlab.tables.features import MOST_MISSING
from ldrlab.tables.schema import MOSTLY_MISSING
from ldrlab.utils.errors import listed

KIND = "mostly_missing"
LOOKS_FOR = "features that are nearly empty"


def _subject(names: list[str]) -> str:
    return f"{'Each of the columns' if names[1:] else 'Column'} {listed(names)} {MOSTLY_MISSING}"


def check(context: Context) -> Iterator[Suspicion]:
    if names := [spec.column for spec in context.schema.columns if spec.reason == MOSTLY_MISSING]:
        finding = f"{_subject(names)}, too many to impute, and is left out."
        yield Suspicion.plain(names, finding, "Listing it with --features keeps it.")
    is_sparse = context.cohort.is_missing.mean(axis=0) > MOST_MISSING
    if names := [context.cohort.names[place] for place in np.flatnonzero(is_sparse)]:
        finding = f"{_subject(names)}, so it is mostly imputed values."
        yield Suspicion.plain(names, finding, "It is used, because a flag names it.")
