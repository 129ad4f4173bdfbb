"""What a check is given, what it gives back, and what that comes to."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from ldrlab.analysis.checks._groupings import Grouping, alike_groupings
from ldrlab.analysis.checks._likeness import Neighbours
from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.options import Options
from ldrlab.core.linalg import Array
from ldrlab.tables.columns import Column
from ldrlab.tables.schema import Schema

FOUND, NOT_RUN, NOTHING_SEEN = STATES = ("found", "not_run", "nothing_seen")  # the gravest first


class Caution(NamedTuple):
    """A warning. Its finding stands alone, for a reader who can't run the analysis again."""

    kind: str
    columns: tuple[str, ...]
    finding: str  # what is wrong, and what that does to the answer
    advice: str  # what to type, and the error that it would give

    @property
    def text(self) -> str:
        return f"{self.finding} {self.advice}".strip()


Wording = tuple[str, str]  # a warning's finding and its advice


class Outcome(NamedTuple):
    kind: str
    looks_for: str  # completes "Looked for …"
    obstacle: str | None = None  # why it could not see
    cautions: Sequence[Caution] = ()

    @property
    def state(self) -> str:
        return FOUND if self.cautions else NOT_RUN if self.obstacle else NOTHING_SEEN


def outcomes_by_kind(outcomes: Iterable[Outcome]) -> dict[str, str]:
    """Return each kind's state. Where checks share a kind, the gravest state stands for them."""
    states: dict[str, str] = {}
    for outcome in outcomes:
        states[outcome.kind] = min(
            outcome.state, states.get(outcome.kind, NOTHING_SEEN), key=STATES.index
        )
    return states


@dataclass(frozen=True)
class Context:
    columns: Mapping[str, Column]  # without the label, and without those that the user excluded
    schema: Schema
    cohort: Cohort
    options: Options
    content_order: Array  # of the rows, which are in the file's order

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.cohort, self.content_order)

    @cached_property
    def alike_groupings(self) -> list[Grouping]:
        subjects = self.schema.subjects
        columns = [c for name, c in self.columns.items() if not subjects or name != subjects.column]
        return alike_groupings(columns, self.cohort, self.neighbours)


@dataclass(frozen=True, eq=False)
class Variant:
    """Another way to cross-validate the same model, whose error would settle a suspicion."""

    without: tuple[str, ...] = ()
    groups: Array | None = None
    rows: Array | None = None
    sites: Array | None = None
    recipe: Mapping[str, Any] = field(default_factory=dict)  # changes to it

    @property
    def key(self) -> object:
        """Return what identifies the variant.

        Variants that only leave out the same columns share it, and so an experiment.
        """
        is_plain = all(x is None for x in (self.groups, self.rows, self.sites)) and not self.recipe
        return frozenset(self.without) if is_plain else self

    def of(self, cohort: Cohort) -> Cohort:
        cohort = cohort if self.sites is None else replace(cohort, sites=self.sites)
        cohort = cohort if self.groups is None else cohort.grouped(self.groups)
        return (cohort if self.rows is None else cohort.of_rows(self.rows)).without(self.without)


@dataclass(frozen=True)
class Suspicion:
    columns: tuple[str, ...]
    # Takes the headline error, and each variant's (None if the rows do not allow it).
    # Gives the warning, or None if those errors clear the table.
    text: Callable[..., Wording | None]
    variants: tuple[Variant, ...] = ()

    @classmethod
    def plain(cls, columns: Iterable[str], finding: str, advice: str) -> Self:
        """Make a suspicion that no error could clear."""
        return cls(tuple(columns), lambda _: (finding, advice))
