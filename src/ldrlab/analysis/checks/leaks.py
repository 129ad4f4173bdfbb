"""A column that gives the label away, because it was made from it or recorded after it.

A weaker leak looks like any marker. The columns that the answer rests on are named for that.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import gammaln

from ldrlab.analysis.checks._context import Context, Suspicion, Variant, Wording
from ldrlab.analysis.checks._groupings import LEVEL
from ldrlab.analysis.data.cohort import Cohort
from ldrlab.core.class_weights import balanced_weights
from ldrlab.core.columns import distinct_counts, medians
from ldrlab.core.intervals import has_risen
from ldrlab.core.linalg import Array
from ldrlab.tables.imputation import with_medians
from ldrlab.utils import limits
from ldrlab.utils.errors import flag, listed

KIND = "leak"
LOOKS_FOR = (
    "one column that gives the label almost without error, by its values or by where it is empty. "
    "A weaker leak, such as the time of follow-up, can't be told from a marker"
)
MOST_ERROR = 0.04  # of a column that gives the label, as a share of the error of guessing
MOST_NAMED = 5
RECODED, EMPTY, CUT = (
    "is the label again, under other names",
    "gives the label by where it is empty",
    "gives the label by itself, as if the classes were cut from it",
)


def _gives_the_label(errors: Array, log_rules: float, cohort: Cohort) -> Array:
    """Say whether each error is that low, and lower than the best of so many rules by chance."""
    counts = np.bincount(cohort.labels[np.unique(cohort.copies, return_index=True)[1]])
    is_chance = log_chance(errors, counts, log_rules) > math.log(LEVEL / len(cohort.features))
    return (errors <= MOST_ERROR * (1 - 1 / len(counts))) & ~is_chance


def _leaks(cohort: Cohort) -> dict[str, str]:
    """Say what each leaking column does. A later way to find one says more than an earlier."""
    values, labels, m = with_medians(cohort.values), cohort.labels, len(cohort.classes)
    log_cuts = math.lgamma(m + 1) + math.log(len(labels))
    is_cut = _gives_the_label(cut_errors(values, labels), log_cuts, cohort)
    leaks = {cohort.names[place]: CUT for place in cohort.owners[is_cut]}
    is_coarse = distinct_counts(values) <= min(limits.LEVELS, len(labels) / 3)
    for place in np.unique(cohort.owners[is_coarse]):
        columns = values[:, slice(*cohort.owners.searchsorted([place, place + 1]))]
        numbers = np.unique(columns @ np.arange(1, columns.shape[1] + 1), return_inverse=True)[1]
        error, levels = np.array(lookup_error(numbers, labels)), numbers.max() + 1
        if _gives_the_label(error, levels * math.log(m), cohort):
            is_code = levels <= m or cohort.features[place].levels
            leaks[cohort.names[place]] = RECODED if is_code else CUT
    gappy = np.flatnonzero((is_missing := cohort.is_missing).any(axis=0))
    by_gaps = np.array([lookup_error(1 * is_missing[:, place], labels) for place in gappy])
    is_empty = _gives_the_label(by_gaps, math.log(2), cohort)
    return leaks | {cohort.names[place]: EMPTY for place in gappy[is_empty]}


def _text(leaks: dict[str, str], error: float, without: float | None) -> Wording | None:
    # Where the other columns do as well, the classes are just far apart.
    if {*leaks.values()} == {CUT} and without is not None and not has_risen(error, without):
        return None
    names, it = list(leaks), "them" if len(leaks) > 1 else "it"
    each = " ".join(f"Column {name!r} {leaks[name]}." for name in names[:MOST_NAMED])
    more = f" So do {listed(names[MOST_NAMED:])}." if names[MOST_NAMED:] else ""
    other = (
        "No other feature is left"
        if without is None
        else f"Without {it} the error is {without:.3f}"
    )
    return (
        f"{each}{more} A true marker looks the same, but if this is known only once the class is, "
        "the error is too low.",
        f"{other}; {flag('exclude', *names)} leaves {it} out.",
    )


def obstacle(context: Context) -> str | None:
    cohort = context.cohort
    if not _gives_the_label(
        np.array(0.0), len(cohort.classes) * math.log(len(cohort.classes)), cohort
    ):
        return "with so few rows, a column can give the label by chance"
    return None


def check(context: Context) -> Iterator[Suspicion]:
    if leaks := _leaks(context.cohort):  # one would hide another, so all are left out at once
        yield Suspicion(tuple(leaks), partial(_text, leaks), (Variant(without=tuple(leaks)),))


def cut_errors(values: Array, labels: Array) -> Array:
    """Return each column's least balanced error when it is cut into a range for each class.

    The ranges are in the order of the classes' medians. Of two classes, one may have both ends.
    """
    (rows, p), m = values.shape, labels.max() + 1
    order = np.argsort(values, axis=0)
    sorted_labels, weights = labels[order], balanced_weights(labels)[order]
    is_tie = np.diff(np.take_along_axis(values, order, axis=0), axis=0) == 0
    cannot_cut = np.pad(is_tie, ((1, 1), (0, 0)))
    if m == 2:
        sequences = [np.tile([[first], [1 - first], [first]], p) for first in (0, 1)]
    else:
        sequences = [np.argsort([medians(values[labels == i]) for i in range(m)], axis=0)]
    best = np.zeros(p)
    for sequence in sequences:
        # right[i] is the most weight that the ranges so far can class rightly in the first i rows.
        right = np.full((rows + 1, p), -np.inf)
        right[0] = 0
        for of_range in sequence:
            gained = np.pad(
                ((sorted_labels == of_range) * weights).cumsum(axis=0), ((1, 0), (0, 0))
            )
            right = gained + np.maximum.accumulate(
                np.where(cannot_cut, -np.inf, right - gained), axis=0
            )
        best = np.maximum(best, right[-1])
    return np.round(1 - best, 12)


def lookup_error(numbers: Array, labels: Array) -> float:
    """Return the balanced error of giving each distinct value its commonest class."""
    cells = np.zeros((numbers.max() + 1, labels.max() + 1))
    np.add.at(cells, (numbers, labels), balanced_weights(labels))
    return round(1 - cells.max(axis=1).sum(), 12)


def _log_choose(n: Array | float, k: Array | float) -> Array:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def log_chance(errors: Array, units: Array, log_rules: float) -> Array:
    """Return a bound on the chance that shuffled labels err so little, under the best of so many
    rules.

    `units` are each class's independent rows.
    """
    total, wrong = units.sum(), errors * units.sum()
    log_shuffles = gammaln(total + 1) - gammaln(units + 1).sum()
    return log_rules + _log_choose(total, wrong) + wrong * np.log(len(units) - 1) - log_shuffles
