"""What a check comes to: a warning, nothing seen, or not run."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

FOUND, NOT_RUN, NOTHING_SEEN = STATES = ("found", "not_run", "nothing_seen")  # the gravest first


class Caution(NamedTuple):
    """A warning. It says what is wrong, what that does to the answer, and what to type."""

    kind: str
    columns: tuple[str, ...]
    text: str


class Outcome(NamedTuple):
    kind: str
    looks_for: str  # completes "Looked for …"
    obstacle: str | None = None  # why it could not see
    cautions: Sequence[Caution] = ()

    @property
    def state(self) -> str:
        return FOUND if self.cautions else NOT_RUN if self.obstacle else NOTHING_SEEN


def outcomes_by_kind(outcomes: Iterable[Outcome]) -> dict[str, str]:
    """Where checks share a kind, the gravest state stands for them."""
    states: dict[str, str] = {}
    for outcome in outcomes:
        states[outcome.kind] = min(
            outcome.state, states.get(outcome.kind, NOTHING_SEEN), key=STATES.index
        )
    return states
