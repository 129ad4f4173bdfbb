"""Missing values that go with the class, as when controls are tested less often."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from ldrlab.analysis.checks._context import Context, Suspicion, Variant, Wording
from ldrlab.analysis.checks._groupings import LEVEL
from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.metrics.rank_tests import rank_tests
from ldrlab.core.class_weights import class_means
from ldrlab.core.columns import medians
from ldrlab.core.linalg import Array
from ldrlab.utils.errors import flag, listed

KIND = "gaps"
LOOKS_FOR = "features that are missing more often in one class than in another"
CARRIED_SHARE = 0.95  # of the rows with a gap, in which a column that carries it has its one value
MOST_PATTERNS = 10  # of gaps, whose carriers are sought


def _carriers(cohort: Cohort, is_gap: Array) -> list[str]:
    """Return the features that take one value where these gaps are, and less often elsewhere.

    An unfilled form's boxes do, if they are exported as 0. The test is within the classes, so that
    a true marker is none.
    """
    is_usual = cohort.values == medians(cohort.values[is_gap])
    firsts = np.unique(cohort.owners, return_index=True)[1]
    is_usual = np.logical_and.reduceat(is_usual, firsts, axis=1)  # in all a category's indicators
    columns = np.flatnonzero(is_usual[is_gap].mean(axis=0) >= CARRIED_SHARE)
    if not len(columns) or is_gap.all():
        return []
    statistics, freedom = rank_tests(
        1.0 * is_usual[:, columns], 1 * is_gap, np.arange(len(is_gap)), cohort.labels
    )
    is_clear = chdtrc(freedom, statistics) < 5 * LEVEL / len(columns)
    is_clear &= is_usual[~is_gap][:, columns].mean(axis=0) < is_usual[is_gap][:, columns].mean(
        axis=0
    )
    return [cohort.names[place] for place in columns[is_clear]]


def check(context: Context) -> Iterator[Suspicion]:
    cohort, are_seen = context.cohort, context.options.gap_features
    if not len(gappy := np.flatnonzero(cohort.is_missing.any(axis=0))):
        return
    # The last column is the share of all of a row's values, in which small differences add up.
    gaps = np.column_stack([cohort.is_missing[:, gappy], cohort.is_missing.mean(axis=1)])
    statistics, freedom = rank_tests(gaps, cohort.labels, cohort.groups)
    p_values = chdtrc(freedom, statistics) * np.append(np.full(len(gappy), len(gappy)), 1)
    if not len(clear := [j for j in np.argsort(p_values) if p_values[j] < 5 * LEVEL]):
        return
    of_features = [j for j in clear if j < len(gappy)]
    names = [cohort.names[gappy[j]] for j in of_features]
    shares = class_means(gaps[:, of_features[0] if names else -1], cohort.labels)
    most, least = shares.argmax(), shares.argmin()
    if names:
        contrast = (
            f"{names[0]!r} is missing in {shares[most]:.0%} of the rows of "
            f"{cohort.classes[most]!r}, and in {shares[least]:.0%} of {cohort.classes[least]!r}"
        )
    else:
        contrast = (
            f"{shares[most]:.1%} of all values are missing in {cohort.classes[most]!r}, "
            f"and {shares[least]:.1%} in {cohort.classes[least]!r}"
        )
    others = f"; likewise {listed(names[1:])}" if names[1:] else ""
    start = f"Missing values go with the class: {contrast}{others}."

    patterns = (gaps[:, j] > 0 for j in of_features[:MOST_PATTERNS])
    carriers = [*dict.fromkeys(name for is_gap in patterns for name in _carriers(cohort, is_gap))]

    def text(error: float, other: float | None) -> Wording:
        figure = "can't be found" if other is None else f"is {other:.3f}"
        if carriers:
            it = "them" if carriers[1:] else "it"
            left = (
                "No other feature is left" if other is None else f"Without {it} the error {figure}"
            )
            return (
                f"{start} The models can see those gaps in {listed(carriers, 12)}, with one value "
                "wherever they are, as the boxes of an unfilled form have. If that value means no "
                "answer, the error is too low.",
                f"{left}; {flag('exclude', *carriers)} leaves {it} out.",
            )
        if are_seen:
            return (
                f"{start} The models see the gaps, so the error holds only where tests are ordered "
                "in the same way.",
                f"Without --gap-features it {figure}.",
            )
        return (
            f"{start} The models can't see the gaps, but the measured rows may be a chosen few.",
            "If new rows will have gaps for the same reasons, give --gap-features; "
            f"the error then {figure}.",
        )

    variants = [Variant(recipe={"gap_features": not are_seen})]
    if carriers:
        variants = [Variant(without=tuple(carriers))]
    yield Suspicion((*names, *carriers), text, tuple(variants))
