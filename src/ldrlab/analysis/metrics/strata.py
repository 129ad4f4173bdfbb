"""The measures within each site or subgroup, and the range to expect at a new site."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtrc, expit, logit, ndtr, softmax

from ldrlab.analysis.metrics.calibration import Risks
from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.core.disclosure import FEWEST_SUBJECTS, subject_count
from ldrlab.core.intervals import FEWEST_SITES, Interval, Units, complement
from ldrlab.core.linalg import Array

AUC, ERROR, RATIO = MEASURES = ("auc", "balanced_error", "observed_to_expected")
# Between sites, in standard errors of the mean.
SPREADS = np.append(0, np.geomspace(0.01, 1000, 300))
# A range that reaches further than a factor of 20, in the odds or in the ratio, bounds nothing.
WIDEST_REACH = 3


class Site(NamedTuple):
    name: str
    rows: int
    subjects: int
    lacks: list[int]  # classes
    measures: dict[str, Interval]  # only those that its classes allow


class SiteSpread(NamedTuple):
    """How a measure varies from site to site."""

    at_a_new_site: tuple[float, float] | None  # a 95% range, if the sites bound it
    p_value: float  # of Cochran's test that they differ only by chance
    standard_deviation: float  # between the sites, on the scale of the logit or the logarithm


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


def reach_of_a_new_site(deviations: Array, variances: Array) -> float:
    """Return how far from 0 the true value of a new site lies, at most, 95 times in 100.

    The sites' true values are taken to be normal, with a flat prior on their spread. An estimate of
    that spread alone is often 0, which gives too narrow a range.
    """
    spreads = SPREADS[:, None] / np.sqrt((1 / variances).sum())
    precisions = 1 / (variances + spreads**2)
    totals = precisions.sum(axis=1)
    means = precisions @ deviations / totals
    misfits = (precisions * (deviations - means[:, None]) ** 2 - np.log(precisions)).sum(axis=1)
    posterior = softmax(np.log(np.gradient(SPREADS)) - (misfits + np.log(totals)) / 2)
    scales = np.sqrt(spreads[:, 0] ** 2 + 1 / totals)

    def share_within(reach: float) -> float:
        return float(posterior @ (ndtr((reach - means) / scales) - ndtr((-reach - means) / scales)))

    return float(brentq(lambda x: share_within(x) - 0.95, 0, 10 * (scales + np.abs(means)).max()))


def _site_spread(
    influences: Array, shares: Array, units: Units, range_at: Callable[[float], Array]
) -> SiteSpread:
    """Describe a measure whose rows have these influences, and whose sites these shares.

    A site's variance follows from its share. Its own rows would give a small site with few
    mistakes almost none, and so too much weight.
    """
    assert units.sites is not None
    counted = shares > 0
    if (count := counted.sum()) < 2:
        return SiteSpread(None, 1, 0)
    deviations = np.bincount(units.sites, influences)[counted] / shares[counted]
    variance = max(units.variance_within_sites(influences), 1 / len(influences) ** 2)
    variances, reach = variance / shares[counted], np.inf
    if count >= FEWEST_SITES:
        reach = reach_of_a_new_site(deviations, variances)
    excess = float(deviations**2 @ (1 / variances))
    between = max(excess - (count - 1), 0) * variance / (1 - shares @ shares)
    low, high = range_at(min(reach, WIDEST_REACH)).tolist()
    return SiteSpread(
        (low, high) if reach <= WIDEST_REACH else None,
        float(chdtrc(count - 1, excess)),
        float(np.sqrt(between)),
    )


def _spread_of_a_rate(rate: float, influences: Array, units: Units) -> SiteSpread:
    """Work on the logit scale (Snell and others 2018), with half a row added to each side."""
    rows = units.effective_groups.sum()
    centre = (rows * rate + 0.5) / (rows + 1)

    def range_at(reach: float) -> Array:
        low, high = expit(logit(centre) + np.array([-reach, reach]))
        return np.array([min(low, rate), max(high, rate)])

    on_logits = influences / (centre * (1 - centre))
    return _site_spread(on_logits, units.stratum_weights, units, range_at)


def spread_of_the_ratio(risks: Risks) -> SiteSpread:
    """Weight each site by its expected cases. Its observed ones would favour those with many."""
    if (
        (sites := risks.units.sites) is None
        or risks.units.are_sites_confounded
        or not risks.observed
    ):
        return SiteSpread(None, 1, 0)
    shares = np.bincount(sites, risks.weights * risks.probabilities) / risks.expected
    ratio = risks.observed_to_expected.value
    return _site_spread(
        risks.ratio_influences, shares, risks.units, lambda x: ratio * np.exp([-x, x])
    )


def site_spreads(predictions: Predictions, risks: Risks | None) -> dict[str, SiteSpread]:
    """Describe each of MEASURES. The ratio is that of the `risks`, if there is a positive class."""
    if (units := predictions.units).sites is None:
        return {}
    spreads = dict.fromkeys((AUC, ERROR), SiteSpread(None, 1, 0))
    if not units.are_sites_confounded and len(predictions.present) > 1:
        of_error = units.error_influences(predictions.wrong.mean(axis=0)) / len(predictions.present)
        spreads[AUC] = _spread_of_a_rate(*predictions.auc_and_influences, units)
        spreads[ERROR] = _spread_of_a_rate(predictions.error.value, of_error, units)
    return spreads | ({RATIO: spread_of_the_ratio(risks)} if risks else {})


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
