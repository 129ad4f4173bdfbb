"""Say whether a model held on a second cohort, and how that cohort differs from the first."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.data.new_rows import NewRows
from ldrlab.analysis.metrics.calibration import Risks
from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.analysis.metrics.strata import spread_of_the_ratio
from ldrlab.analysis.models.saved import Training
from ldrlab.core.disclosure import is_describable
from ldrlab.core.intervals import Interval, Z, complement
from ldrlab.core.linalg import Array
from ldrlab.tables.features import Feature

# A measure holds only if its interval rules out a shortfall that matters. That it is not clearly
# worse is no evidence that it is as good.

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


# How a second cohort's columns differ from the training rows', and which go with the mistakes.

LARGE_SHIFT, MORE_MISSING = 0.5, 0.1  # in standard deviations; as a share of the rows
SURE = 3  # standard errors by which a class's mean must have moved


def _means(values: Array) -> Array:
    counts = np.isfinite(values).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(counts > 0, counts, np.nan)


def _spreads(training: Training) -> Array:
    return np.where(training.ranges.spread > 0, training.ranges.spread, np.inf)


def _shown_names(feature: Feature) -> list[str]:
    if feature.may_be_named or not feature.levels:
        return feature.coded_names
    return [f"{feature.name}, a level"] * len(feature.indicated)


def shift_table(rows: NewRows, values: Array, training: Training, groups: Array) -> pd.DataFrame:
    """Tabulate each feature's shift in standard deviations of the training rows, greatest first.

    `values` are the rows' as the model judges them. A mean that may not be sent is NaN.
    """
    ranges = training.ranges
    means = np.where(is_describable(rows.values, groups), _means(values), np.nan)
    table = pd.DataFrame(
        {
            "feature": [name for feature in rows.features for name in _shown_names(feature)],
            "training_mean": ranges.mean if training.subjects else np.nan,
            "mean": means,
            "shift": (means - ranges.mean) / _spreads(training),
            "outside": ((values < ranges.least) | (values > ranges.greatest)).mean(axis=0),
            "missing": np.isnan(rows.values).mean(axis=0),
        }
    )
    return table.sort_values("shift", key=np.abs, ascending=False, kind="stable", ignore_index=True)


def _missing_suspects(
    rows: NewRows, training: Training, labels: Array, wrong: Array, classes: list[str]
) -> Iterator[tuple[str, str]]:
    """Find the columns that are missing more often.

    Rates are given by class, because an imputed value helps one class as it harms another.
    """
    is_missing = np.isnan(rows.values)
    rises = is_missing.mean(axis=0) - training.missing_shares
    for j in np.argsort(-rises)[: (rises > MORE_MISSING).sum()]:
        name, lacks = rows.names[j], is_missing[:, j]
        text = f"{name!r} is missing in {lacks.mean():.0%} of the rows"
        rates = {
            classes[i]: (wrong[lacks & (labels == i)].mean(), wrong[~lacks & (labels == i)].mean())
            for i in np.intersect1d(labels[lacks], labels[~lacks])
        }
        each = (
            f"in {x!r} {gappy:.0%} of those are wrong, against {whole:.0%}"
            for x, (gappy, whole) in rates.items()
        )
        if lacks.mean() > 0.5 or any(gappy > whole for gappy, whole in rates.values()):
            yield name, f"{text} ({'; '.join(each)})" if rates else text


def _shifted_suspects(
    rows: NewRows, values: Array, training: Training, cohort: Cohort
) -> Iterator[tuple[str, str]]:
    """Find the columns in which a class has moved toward the others, which makes mistakes."""
    spreads, labels, classes, ranked = _spreads(training), cohort.labels, cohort.classes, []
    is_describable_in = cohort.is_describable_by_class(rows.values)
    for i in np.unique(labels):
        before, members = training.class_means[i], values[labels == i]
        shifts = (_means(members) - before) / spreads
        to_others = (np.delete(training.class_means, i, axis=0).mean(axis=0) - before) / spreads
        noise = np.sqrt(
            1 / np.maximum(np.isfinite(members).sum(axis=0), 1) + 1 / training.counts[i]
        )
        is_large = np.abs(shifts) > np.maximum(LARGE_SHIFT, SURE * noise)
        is_suspect = is_large & (shifts * to_others > 0) & is_describable_in[i]
        ranked += [(-shifts[j] * to_others[j], j, i, shifts[j]) for j in np.flatnonzero(is_suspect)]
    for _, j, i, shift in sorted(ranked):
        size = f"{abs(shift):.1f} standard deviations {'higher' if shift > 0 else 'lower'}"
        yield rows.names[j], f"{rows.names[j]!r} is {size} in {classes[i]!r}"


def suspects(
    rows: NewRows, values: Array, training: Training, cohort: Cohort, wrong: Array
) -> dict[str, str] | None:
    """Say how each column goes with the mistakes. A model of format 2 can't say."""
    if not training.class_means.size:
        return None
    described: dict[str, str] = {}
    missing = _missing_suspects(rows, training, cohort.labels, wrong, cohort.classes)
    for name, text in (*missing, *_shifted_suspects(rows, values, training, cohort)):
        described.setdefault(name, text)
    return described
