"""Test each column against the class, within subjects and sites, and however sparse it is.

The statistic is Kruskal and Wallis's, summed over strata as van Elteren (1960) does. Its χ² tail
is far too light for a column of mostly equal values, so there a saddlepoint approximation to the
permutation distribution corrects it (Skovgaard 1987).
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc, expit

from ldrlab.core.columns import is_heavily_tied, mid_ranks
from ldrlab.core.linalg import Array

WORTH_CORRECTING = 0.2  # a greater p-value makes no discovery, corrected or not
MOST_STEPS, LONGEST_STEP = 100, 2  # of Newton's method; in log odds


def _summing(numbers: Array, count: int) -> csr_array:
    """Return the matrix that sums the rows which share a number."""
    rows = np.arange(len(numbers))
    return csr_array((np.ones(len(numbers)), (numbers, rows)), shape=(count, len(numbers)))


def _means_by(numbers: Array, values: Array) -> Array:
    summing, is_present = _summing(numbers, numbers.max() + 1), ~np.isnan(values)
    counts = summing @ (1.0 * is_present)
    return summing @ np.where(is_present, values, 0) / np.where(counts > 0, counts, np.nan)


class SubjectMeans(NamedTuple):
    """A row of means for each subject in each of its classes."""

    values: Array
    labels: Array
    subjects: Array
    sites: Array  # numbered

    @classmethod
    def of(cls, values: Array, labels: Array, groups: Array, sites: Array | None) -> Self:
        numbers = 0 * labels if sites is None else np.unique(sites, return_inverse=True)[1]
        _, firsts, cells = np.unique(groups * (labels.max() + 1) + labels, True, True)
        if len(firsts) == len(labels):
            return cls(values, labels, groups, numbers)
        # Measuring from a subject's own value keeps the mean of equal values exact, for ties.
        own = np.nan_to_num(values[firsts])
        means = own + _means_by(cells, values - own[cells])
        return cls(means, labels[firsts], groups[firsts], numbers[firsts])

    @property
    def is_paired(self) -> Array:
        """Say, for each row, whether its subject has another class too."""
        return np.bincount(self.subjects)[self.subjects] > 1


def _scores_and_strata(units: SubjectMeans) -> tuple[Array, Array]:
    """Rank each site's rows by themselves, and paired rows by how they differ from their mates."""
    is_paired, scores = units.is_paired, np.empty(units.values.shape)
    values, blocks = units.values, np.where(is_paired, -1, units.sites)
    if is_paired.any():
        values = np.where(
            is_paired[:, None], values - _means_by(units.subjects, values)[units.subjects], values
        )
    for rows in (blocks == block for block in np.unique(blocks)):
        ranks = mid_ranks(values[rows])
        scores[rows] = ranks / (np.isfinite(ranks).sum(axis=0) + 1)
    strata = np.unique(np.where(is_paired, -1 - units.subjects, units.sites), return_inverse=True)[
        1
    ]
    return scores - _means_by(strata, scores)[strata], strata


def _widest_gaps(scores: Array, strata: Array) -> Array:
    """Return each column's greatest distance between neighbouring scores of one stratum."""
    gaps = np.diff(np.sort(scores + 10 * strata[:, None], axis=0), axis=0)  # scores lie within ±1
    return np.max(gaps, axis=0, where=gaps < 5, initial=0)


def _saddlepoint_z(
    scores: Array, is_member: Array, strata: Array, totals: Array, gaps: Array
) -> Array:
    """Return the normal deviate of the chance that the members' scores add up to these totals.

    The saddlepoint is a logistic regression of membership on the scores, with an intercept for each
    stratum. `scores` are NaN where a row has no say, and `totals` are half a gap short already.
    """
    summing, is_used = _summing(strata, strata.max() + 1), ~np.isnan(scores)
    members, sizes = summing @ (1.0 * (is_member & is_used)), summing @ (1.0 * is_used)
    has_both = (members > 0) & (members < sizes)
    is_used &= has_both[strata]
    scores, members = np.where(is_used, scores, 0), members * has_both
    intercepts = np.log(np.where(has_both, members, 1) / np.where(has_both, sizes - members, 1))
    slopes = np.zeros(scores.shape[1])

    def loss_and_log_information() -> tuple[Array, Array]:
        odds = intercepts[strata] + slopes * scores
        loss = (is_used * np.logaddexp(0, odds)).sum(axis=0)
        weights = summing @ (is_used * expit(odds) * expit(-odds))
        information = np.log(np.where(has_both, weights + 1e-300, 1)).sum(axis=0)
        return loss - slopes * totals - (intercepts * members).sum(axis=0), information

    null_loss, null_information = loss_and_log_information()
    for _ in range(MOST_STEPS):
        chances = is_used * expit(intercepts[strata] + slopes * scores)
        weights = chances * (1 - chances)
        by_stratum = summing @ weights + 1e-12
        centres = summing @ (weights * scores) / by_stratum
        variances = (weights * (scores - centres[strata]) ** 2).sum(axis=0) + 1e-12
        shortfalls = members - summing @ chances
        step = (
            totals - (chances * scores).sum(axis=0) - (centres * shortfalls).sum(axis=0)
        ) / variances
        moves = shortfalls / by_stratum - centres * step
        longest = np.abs(moves[strata] + step * scores).max(axis=0)
        if longest.max() < 1e-6:
            break
        damping = LONGEST_STEP / np.maximum(longest, LONGEST_STEP)
        slopes, intercepts = slopes + damping * step, intercepts + damping * moves
    loss, information = loss_and_log_information()
    root = np.sqrt(np.maximum(2 * (null_loss - loss), 1e-12))
    wald = 2 * np.sinh(np.minimum(slopes * gaps / 2, 300)) / gaps * np.sqrt(variances)
    return (
        root
        + (np.log(np.maximum(wald, 1e-12) / root) + (information - null_information) / 2) / root
    )


def _tail_corrections(
    scores: Array, labels: Array, strata: Array, excesses: Array, variances: Array
) -> Array:
    """Return the factor that corrects each statistic, by the class that stands out most."""
    z = excesses / np.sqrt(np.where(variances > 0, variances, np.inf))
    classes, columns = np.abs(z).argmax(axis=0), np.arange(z.shape[1])
    z, excesses = z[classes, columns], excesses[classes, columns]
    gaps = _widest_gaps(scores, strata)
    totals = np.maximum(np.abs(excesses) - gaps / 2, gaps / 100)  # the continuity correction
    of_saddlepoint = _saddlepoint_z(
        np.sign(z) * scores, labels[:, None] == classes, strata, totals, gaps
    )
    return np.clip(of_saddlepoint / np.abs(z), 0, totals / np.abs(excesses)) ** 2


def rank_tests(
    values: Array, labels: Array, groups: Array, sites: Array | None = None
) -> tuple[Array, Array]:
    """Return each column's χ² statistic, with each subject counted once, and its freedom."""
    units, m = SubjectMeans.of(values, labels, groups, sites), labels.max() + 1
    scores, strata = _scores_and_strata(units)
    count, centred = strata.max() + 1, np.nan_to_num(scores)
    by_cell = _summing(strata * m + units.labels, count * m) @ (1.0 * ~np.isnan(scores))
    counts = by_cell.reshape(count, m, -1)
    sizes = np.maximum(counts.sum(axis=1), 1)
    spreads = _summing(strata, count) @ centred**2 / np.maximum(sizes - 1, 1)
    spreads[spreads < 1e-20] = 0  # rounding's trace in a constant column

    excesses = _summing(units.labels, m) @ centred
    covariances = -np.einsum("scp,sdp->pcd", counts * (spreads / sizes)[:, None], counts)
    variances = np.einsum("sp,scp->cp", spreads, counts * (1 - counts / sizes[:, None]))
    totals = variances.sum(axis=0)
    # The excesses add up to 0, so the matrix is singular in a direction that they do not have.
    np.einsum("pcc->cp", covariances)[:] = variances + np.where(totals > 0, 1e-10 * totals, 1)
    statistics = np.vecdot(excesses.T, np.linalg.solve(covariances, excesses.T[..., None])[..., 0])
    freedom = np.maximum((variances > 0).sum(axis=0) - 1, 1)

    doubtful = np.flatnonzero(chdtrc(freedom, statistics) < WORTH_CORRECTING)
    if len(tied := doubtful[is_heavily_tied(units.values[:, doubtful])]):
        statistics[tied] *= _tail_corrections(
            scores[:, tied], units.labels, strata, excesses[:, tied], variances[:, tied]
        )
    return statistics, freedom
