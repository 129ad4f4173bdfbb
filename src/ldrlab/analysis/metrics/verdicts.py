"""Say whether a model held on a second cohort.

A measure holds only if its interval rules out a shortfall that matters. That it is not clearly
worse is no evidence that it is as good.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from scipy.special import ndtri

from ldrlab.analysis.metrics.calibration import Risks
from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.analysis.metrics.strata import spread_of_the_ratio
from ldrlab.core.intervals import Interval, Z, complement

FALLS_SHORT, UNDECIDED, HOLDS = GRAVEST_FIRST = ("falls_short", "undecided", "holds")
# What matters. These margins are conventions of ours, and docs/predict.md states them.
TOLERATED_FALL = 0.05  # in the AUC, or in any rate
TOLERATED_RATIOS = (0.8, 1.25)  # of observed to expected cases
TOLERATED_SLOPES = (0.7, 1 / 0.7)
FALSE_VERDICTS = 0.05  # the chance that any of their tests finds right risks to be off
FEWEST_SUBJECTS_TO_HOLD = 20  # in each class; with fewer, the intervals themselves are in doubt


class Verdict(NamedTuple):
    state: str
    reason: str  # with how large a shortfall the rows can't rule out


def judge_fall(promised: Interval, observed: Interval) -> str:
    """Judge a measure that is better the higher it is."""
    if observed.low > promised.value - TOLERATED_FALL:
        return HOLDS
    fall, own_margin = promised.value - observed.value, observed.high - observed.value
    both_margins = math.hypot(promised.value - promised.low, own_margin)
    is_clear = fall > both_margins or fall - own_margin > TOLERATED_FALL
    return FALLS_SHORT if fall > TOLERATED_FALL and is_clear else UNDECIDED


def _judge_against_one(observed: Interval, tolerated: tuple[float, float], level: float) -> str:
    """Judge a measure that should be 1. It is clearly not, if a test at this level says so."""
    (value, low, high), (least, greatest) = observed, tolerated
    if least <= low and high <= greatest:
        return HOLDS
    margin = (high - value if value < 1 else value - low) * ndtri(1 - level / 2) / Z
    return FALLS_SHORT if abs(value - 1) > margin and not least <= value <= greatest else UNDECIDED


def _unless_in_doubt(verdict: Verdict, held_out: Predictions, doubt: str | None) -> Verdict:
    if (fewest := round(held_out.units.effective_groups.min())) < FEWEST_SUBJECTS_TO_HOLD:
        doubt = doubt or f"a class of {fewest} subjects is too few to show that it holds"
    if held_out.sites is not None and not held_out.units.bounds_other_sites:
        doubt = doubt or "too few sites have every class to show that it holds at another"
    if verdict.state == HOLDS and doubt:
        return Verdict(UNDECIDED, f"{verdict.reason}; but {doubt}")
    return verdict


def discrimination_verdict(
    promised: Mapping[str, Interval],
    held_out: Predictions,
    doubt: str | None,
    source: str = "cross-validation",
) -> Verdict:
    """Set the AUC against that which the source gave. A model of format 2 knows only its error."""
    if len(held_out.present) < len(held_out.priors):
        return Verdict(
            UNDECIDED, "the cohort lacks a class, so its measures are not those promised"
        )
    if "auc" in promised:
        name, before, now = "AUC", promised["auc"], held_out.auc
    elif "balanced_error" in promised:
        name, before, now = (
            "balanced accuracy",
            complement(promised["balanced_error"]),
            complement(held_out.error),
        )
    else:
        return Verdict(UNDECIDED, "the model is of a format that records no promise for such rows")
    fall = before.value - now.low
    possible = f"can't rule out a fall of {fall:.2f}" if fall >= 0.005 else "rule out any fall"
    reason = (
        f"the {name} is {now.text(2)}, where {source} gave {before.value:.2f}, and the "
        f"rows {possible}"
    )
    if not held_out.has_signal:
        doubt = doubt or "they do not show that the model beats guessing"
    return _unless_in_doubt(Verdict(judge_fall(before, now), reason), held_out, doubt)


def risks_verdict(
    risks: Mapping[str, Risks],
    held_out: Predictions,
    doubt: str | None,
    level: float = FALSE_VERDICTS,
) -> Verdict:
    """Judge the risks of the positive class, or of each of many. The worst decides."""
    verdicts, level = [], level / (len(risks) * (2 if held_out.sites is None else 3))
    for name, of_class in risks.items():
        ratio, slope = of_class.observed_to_expected, of_class.slope
        states = [
            _judge_against_one(ratio, TOLERATED_RATIOS, level),
            _judge_against_one(slope, TOLERATED_SLOPES, level),
        ]
        reason = (
            f"the true risks of {name!r} are {ratio.value:.2f} times those given, and the rows "
            "can't "
            f"rule out {ratio.low:.2f} to {ratio.high:.2f} times; the calibration slope is "
            f"{slope.text(2)}"
        )
        if states[1] == FALLS_SHORT:
            reason += f", so they are too {'extreme' if slope.value < 1 else 'cautious'}"
        spread = spread_of_the_ratio(of_class)
        if spread.p_value < level and Z * spread.standard_deviation > math.log(TOLERATED_RATIOS[1]):
            states.append(FALLS_SHORT)
            reason += "; and they are too high at some sites, and too low at others"
        verdicts.append(Verdict(min(states, key=GRAVEST_FIRST.index), reason))
    worst = min(verdicts, key=lambda verdict: GRAVEST_FIRST.index(verdict.state))
    return _unless_in_doubt(worst, held_out, doubt)
