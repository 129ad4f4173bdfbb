"""The rivals beside the saved model, and what may be said of their differences."""

from collections.abc import Mapping
from typing import NamedTuple

from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.analysis.models.contenders import Contender
from ldrlab.core.intervals import Interval, difference

SAVED, BETTER, WORSE, ALIKE = "saved", "clearly better", "clearly worse", "can't be told apart"
NOT_RUN = "not run"


class Standing(NamedTuple):
    contender: Contender
    predictions: Predictions
    difference: Interval  # its error minus the saved model's
    verdict: str


def standings(predictions: Mapping[Contender, Predictions]) -> list[Standing]:
    """Return the saved model, which is given first, and then the others from the least error up."""
    (saved, ours), *rivals = predictions.items()
    assert ours.folds is not None
    others = []
    for rival, theirs in rivals:
        excess = 1.0 * theirs.wrong - ours.wrong
        gap = difference(excess, ours.units, ours.folds, claims=len(rivals))
        verdict = BETTER if gap.high < 0 and theirs.has_signal else WORSE if gap.low > 0 else ALIKE
        others.append(Standing(rival, theirs, gap, verdict))
    others.sort(key=lambda standing: round(standing.predictions.error.value, 12))
    return [Standing(saved, ours, Interval(0.0, 0.0, 0.0), SAVED), *others]


def with_verdict(table: list[Standing], verdict: str) -> list[Standing]:
    return [standing for standing in table if standing.verdict == verdict]


def _verdicts(table: list[Standing]) -> str:
    saved, alike, worse = (
        table[0].contender.noun,
        with_verdict(table, ALIKE),
        with_verdict(table, WORSE),
    )
    if better := with_verdict(table, BETTER):
        rival, predictions, gap, _ = better[0]
        more = f". {len(better)} models are clearly better in all" if better[1:] else ""
        return (
            f"{rival.name} is clearly better than the saved {saved}: "
            f"{predictions.error.value:.3f}, "
            f"lower by {-gap.value:.3f} ({-gap.high:.3f} to {-gap.low:.3f}){more}."
        )
    if not (alike or worse):
        return f"The saved {saved} was compared with no other model."
    if not alike:
        which = f"all {len(worse)} alternatives" if worse[1:] else worse[0].contender.name
        return f"The saved {saved} is clearly better than {which}."
    best = f"{alike[0].contender.name} ({alike[0].predictions.error.value:.3f})"
    some = f"{len(alike)} of them" if worse else f"the {len(alike)} rivals"
    return (
        f"No alternative is clearly better. The data can't tell the {saved} from "
        + (f"{some}, led by {best}" if alike[1:] else best)
        + (f"; {len(worse)} did clearly worse." if worse else ".")
    )


def rivals_line(table: list[Standing], not_run: Mapping[Contender, str]) -> str:
    if not not_run:
        return _verdicts(table)
    names, first = ", ".join(rival.name for rival in not_run), next(iter(not_run.values()))
    why = (
        first if len(not_run) == 1 else f"the first because {first}; comparison.csv has each reason"
    )
    return f"{_verdicts(table)} Not run: {names} ({' '.join(why.split())})."
