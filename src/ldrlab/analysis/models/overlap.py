"""Hashes of the training rows and subjects, by which `validate` tells whether it has met them.

They are made when they are needed, and never saved. Models of formats 2 and 3 hold their own.
"""

import hashlib
import math
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from scipy.stats import fisher_exact

from ldrlab.core.linalg import Array

LEVEL = 1e-4  # for more rows to match training rows than a coarse table's ties explain
# If more rows than this share match by chance, a match says nothing. And if more rows than this
# have both an ID and the values of a training row, that is no chance.
MOST_TIES = 0.5
NONE = np.zeros(0, dtype="<u8")


def _hashes(contents: Iterable[bytes]) -> Array:
    digests = (hashlib.blake2b(content, digest_size=8).digest() for content in contents)
    return np.frombuffer(b"".join(digests), "<u8")


def row_hashes(values: Array) -> Array:
    """Hash the rows in single precision, so that saving a table again does not change them."""
    rounded = np.where(np.isnan(values), np.inf, values + 0.0).astype("<f4")
    return _hashes(row.tobytes() for row in rounded)


def name_hashes(names: Iterable[str]) -> Array:
    return _hashes(name.encode() for name in names)


class CohortSummary(NamedTuple):
    """What a model keeps of a cohort, which is enough to know its private files by."""

    counts: Array  # (m,)
    means: Array  # (p,), with NaN where too few subjects are behind one

    @classmethod
    def of(cls, values: Array, labels: Array, classes: int) -> Self:
        means = np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)
        return cls(np.bincount(labels, minlength=classes), means)

    def matches(self, other: "CohortSummary") -> bool:
        is_same = np.isclose(self.means, other.means, rtol=1e-7, atol=1e-12) | np.isnan(self.means)
        return bool(is_same.all()) and np.array_equal(self.counts, other.counts)


class Overlap(NamedTuple):
    matches: int  # rows with the values of a training row
    by_chance: float  # how many the training rows' own ties would explain
    seen: int | None  # rows that were in training; None if the table is too coarse to tell


class Fingerprints(NamedTuple):
    """Each is sorted, so none can be matched with another."""

    fingerprints: Array  # of every row's values
    # Models before format 3 lack these.
    distinct_fingerprints: Array = NONE  # without the copies of a row; ties by chance stay
    id_fingerprints: Array = NONE  # of every row's ID and values together
    subject_fingerprints: Array = NONE

    @classmethod
    def of(cls, values: Array, copies: Array, ids: list[str] | None, subjects: list[str]) -> Self:
        hashes = row_hashes(values)
        distinct = hashes[np.unique(copies, return_index=True)[1]]
        with_ids = hashes ^ name_hashes(ids) if ids else NONE
        return cls(*map(np.sort, (hashes, distinct, with_ids, name_hashes({*subjects} - {""}))))

    def overlap(self, values: Array, copies: Array, ids: list[str] | None) -> Overlap:
        hashes = row_hashes(values)
        is_match = np.isin(hashes, self.fingerprints)
        known = self.distinct_fingerprints if len(self.distinct_fingerprints) else self.fingerprints
        # A new row matches by chance as often as a training row matches another.
        times = np.unique(known, return_counts=True)[1]
        tied, matches = int(times[times > 1].sum()), int(is_match.sum())
        by_chance = tied / len(known) * len(values)
        with_ids = np.isin(hashes ^ name_hashes(ids), self.id_fingerprints).sum() if ids else 0
        new = is_match[np.unique(copies, return_index=True)[1]]
        # Ties come in pairs, so each side has half as many trials as rows.
        old_rows, old_ties = math.ceil(len(known) / 2), math.ceil(tied / 2)
        new_rows, new_ties = math.ceil(len(new) / 2), math.ceil(new.sum() / 2)
        table = [[new_ties, new_rows - new_ties], [old_ties, old_rows - old_ties]]
        p_value = fisher_exact(table, alternative="greater").pvalue
        if p_value < LEVEL or not (tied or _could_tie(values, len(known))):
            return Overlap(matches, by_chance, matches)
        if with_ids > MOST_TIES * len(values):
            return Overlap(matches, by_chance, int(with_ids))
        return Overlap(matches, by_chance, None if matches > MOST_TIES * len(values) else 0)

    def is_known_subject(self, names: list[str]) -> Array:
        return np.isin(name_hashes(names), self.subject_fingerprints)


def _could_tie(values: Array, training_rows: int) -> bool:
    """Say whether any new row may equal a training row by chance, were the columns independent."""
    rows = np.unique(np.nan_to_num(values), axis=0)
    expected = float(len(values) * training_rows)
    for column in rows.T:
        counts = np.unique(column, return_counts=True)[1]
        # A column in which no two of these rows tie may still tie now and then.
        expected *= max(int(counts @ (counts - 1)), 1) / max(len(rows) * (len(rows) - 1), 1)
    return expected > 100 * LEVEL
