"""Labels that differ only by case or spaces, which are usually one class typed in two ways."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ldrlab.analysis.checks._context import Context, Suspicion
from ldrlab.utils.errors import counted

KIND = "similar_labels"
LOOKS_FOR = "labels that differ only by case or spaces"


def check(context: Context) -> Iterator[Suspicion]:
    cohort = context.cohort
    spellings = defaultdict[str, list[str]](list)
    for name, rows in zip(cohort.classes, cohort.counts, strict=True):
        spellings[re.sub(r"[\s_]", "", name.casefold())].append(
            f"{name!r} ({counted(rows, 'row')})"
        )
    for alike in (names for names in spellings.values() if len(names) > 1):
        yield Suspicion.plain(
            [context.options.label],
            f"The labels {' and '.join(alike)} differ only by case or spaces, and are taken as "
            "different classes. If they are one, the error is too high.",
            "Spell them alike in the file, or keep one of them with --classes.",
        )
