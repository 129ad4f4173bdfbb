"""The measures within each site or subgroup, and the range to expect at a new site."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, stdtrit

from ldrlab.analysis.metrics.calibration import Risks
from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.core.disclosure import FEWEST_SUBJECTS, subject_count
from ldrlab.core.intervals import Interval, Z, complement
from ldrlab.core.linalg import Array

# The sites are pooled by random effects, on the logit scale or the log scale (Snell and others
# 2018).

AUC, ERROR, RATIO = MEASURES = ("auc", "balanced_error", "observed_to_expected")
FEWEST_FOR_A_RANGE = 3  # sites; two leave no degree of freedom for it


class Site(NamedTuple):
    name: str
    rows: int
    subjects: int
    lacks: list[int]  # classes
    measures: dict[str, Interval]  # only those that its classes allow


class Pooled(NamedTuple):
    mean: Interval
    at_a_new_site: tuple[float, float] | None  # a 95% prediction interval
    sites: int


def measures_by_site(
    predictions: Predictions, positive: int | None, population: Array | None
) -> list[Site]:
    """Measure each site.

    One model scored all of a site's rows, so its intervals need no allowance for folds.
    """
    sites = []
    for name in [] if predictions.sites is None else np.unique(predictions.sites).tolist():
        here = replace(
            predictions.of_rows(np.flatnonzero(predictions.sites == name)), folds=None, sites=None
        )
        lacks, measures = sorted({*predictions.present.tolist()} - {*here.present.tolist()}), {}
        if not lacks:
            measures = {AUC: here.auc, ERROR: here.error}
        if positive is not None and (population is None or not lacks):
            measures[RATIO] = Risks.of(here, positive, population).observed_to_expected
        sites.append(Site(name, len(here.labels), here.units.count, lacks, measures))
    return sites


def _on_logit_scale(rate: Interval) -> tuple[float, float]:
    """Return a rate's logit and its variance, with half a trial added to each side."""
    end = max(rate.low, rate.high, key=lambda x: abs(x - rate.value))
    trials = Z**2 * max(end * (1 - end), 1e-3) / (end - rate.value) ** 2  # Wilson's, turned round
    value = (trials * rate.value + 0.5) / (trials + 1)
    return logit(value), 1 / ((trials + 1) * value * (1 - value))


def _on_log_scale(ratio: Interval) -> tuple[float, float]:
    """Return a ratio's logarithm and its variance. A site with no case counts as having half of
    one.
    """
    if ratio.value == 0:
        return np.log(ratio.high * 0.5 / Risks.MOST_CASES_IF_NONE), 2
    return np.log(ratio.value), (np.log(ratio.high / ratio.value) / Z) ** 2


def random_effects(estimates: Array, variances: Array, back: Callable[[Array], Array]) -> Pooled:
    """Pool by Paule and Mandel's variance between sites, with Student's intervals."""
    count = len(estimates)

    def excess_scatter(between: float) -> float:
        weights = 1 / (variances + between)
        return float(
            weights @ (estimates - np.average(estimates, weights=weights)) ** 2 - (count - 1)
        )

    between = brentq(excess_scatter, 0, 2 * estimates.var(ddof=1)) if excess_scatter(0) > 0 else 0
    weights = 1 / (variances + between)
    mean, variance = np.average(estimates, weights=weights), 1 / weights.sum()
    margin = stdtrit(count - 1, 0.975) * np.sqrt(variance)
    of_mean = Interval(*back(mean + np.array([0, -margin, margin])).tolist())
    if count < FEWEST_FOR_A_RANGE:
        return Pooled(of_mean, None, count)
    reach = stdtrit(count - 2, 0.975) * np.sqrt(between + variance)
    low, high = back(mean + np.array([-reach, reach])).tolist()
    return Pooled(of_mean, (low, high), count)


def pooled_measures(sites: list[Site]) -> dict[str, Pooled]:
    """Pool each measure that at least two sites have."""
    pooled = {}
    for key in MEASURES:
        to_scale, back = (_on_log_scale, np.exp) if key == RATIO else (_on_logit_scale, expit)
        if len(scaled := [to_scale(x.measures[key]) for x in sites if key in x.measures]) > 1:
            estimates, variances = np.transpose(scaled)
            pooled[key] = random_effects(estimates, variances, back)
    return pooled


class Subgroup(NamedTuple):
    column: str
    value: str
    rows: int
    measures: dict[str, Interval]  # only those that its classes allow


def _measures(predictions: Predictions, positive: int | None) -> dict[str, Interval]:
    measures: dict[str, Interval] = {}
    if len(predictions.present) > 1:
        measures |= {"balanced_error": predictions.error, "auc": predictions.auc}
    rates = {} if positive is None else {"sensitivity": positive, "specificity": 1 - positive}
    errors = predictions.class_errors
    return measures | {name: complement(errors[i]) for name, i in rates.items() if i in errors}


def _of_enough_subjects(predictions: Predictions, positive: int | None) -> dict[str, Interval]:
    """Return the measures, unless those of a class that has few subjects would follow from them."""
    measures = _measures(predictions, positive)
    for i in predictions.present.tolist():
        if subject_count(predictions.groups[predictions.labels == i]) < FEWEST_SUBJECTS:
            for name in (
                "balanced_error",
                "auc",
                "sensitivity" if i == positive else "specificity",
            ):
                measures.pop(name, None)
    return measures


def subgroups(
    predictions: Predictions, columns: Mapping[str, Array], positive: int | None, to_send: bool
) -> list[Subgroup]:
    """Measure each subgroup. A list that is to be sent leaves out what few subjects are behind."""
    measure = _of_enough_subjects if to_send else _measures
    return [
        Subgroup(column, value, len(rows), measure(predictions.of_rows(rows), positive))
        for column, values in columns.items()
        for value in np.unique(values).tolist()
        for rows in [np.flatnonzero(values == value)]
        if not to_send or subject_count(predictions.groups[rows]) >= FEWEST_SUBJECTS
    ]
