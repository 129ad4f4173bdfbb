"""Checks that look for reasons not to believe an error, one per file. None changes the cohort.

To add one, write its file and list it in CHECKS.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

from ldrlab.analysis.checks._context import (
    FOUND,
    NOT_RUN,
    NOTHING_SEEN,
    Caution,
    Context,
    Outcome,
    Suspicion,
    Variant,
    outcomes_by_kind,
)
from ldrlab.analysis.checks._people import refuse_possible_subjects
from ldrlab.utils.plugins import declared

__all__ = [
    "FOUND",
    "NOTHING_SEEN",
    "NOT_RUN",
    "Caution",
    "Context",
    "Inspection",
    "Outcome",
    "Variant",
    "inspect",
    "outcomes_by_kind",
]

CHECKS = (  # the gravest first
    "repeated_rows",
    "leaks",
    "oversampled",
    "batches",
    "gaps",
    "dilution",
    "zeros",
    "mostly_missing",
    "similar_labels",
    "unknown_labels",
    "duplicates",
    "rising_ids",
)


@dataclass(frozen=True)
class CheckFile:
    """What a check's file defines."""

    KIND: str
    LOOKS_FOR: str
    check: Callable[[Context], Iterable[Suspicion]]
    obstacle: Callable[[Context], str | None] = lambda _: None  # why it can't see, in this table


class Inspection(NamedTuple):
    """What one check made of the table, before any model was fitted."""

    kind: str
    looks_for: str
    obstacle: str | None
    suspicions: list[Suspicion]

    def outcome(self, error: float, error_of: Callable[[Variant], float | None]) -> Outcome:
        """Settle the check, given the headline error and that of each variant that was scored."""
        cautions, obstacle = [], self.obstacle
        for suspicion in self.suspicions:
            errors = [*map(error_of, suspicion.variants)]
            if text := suspicion.text(error, *errors):
                cautions.append(Caution(self.kind, suspicion.columns, *text))
            elif None in errors:
                obstacle = "the rows don't allow the cross-validation that would settle it"
        return Outcome(self.kind, self.looks_for, obstacle, cautions)


def _inspection(name: str, context: Context) -> Inspection:
    check = declared(CheckFile, import_module(f"{__name__}.{name}"))
    obstacle = check.obstacle(context)
    suspicions = [] if obstacle else list(check.check(context))
    return Inspection(check.KIND, check.LOOKS_FOR, obstacle, suspicions)


def inspect(context: Context) -> list[Inspection]:
    refuse_possible_subjects(context)
    return [_inspection(name, context) for name in CHECKS]
