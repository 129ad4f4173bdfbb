"""Find which rows are alike, and whether a grouping brings them together."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from ldrlab.analysis.data.cohort import Cohort
from ldrlab.core.class_weights import class_means
from ldrlab.core.columns import mid_ranks
from ldrlab.core.linalg import Array, spreads
from ldrlab.tables.imputation import with_medians

MOST_ROWS = 1000  # whose nearest neighbour is sought; it may be any row of the table
TIE_BREAK = 1e-3  # noise on ranks of variance 1. Without it a tie would go to the earliest row


class Closeness(NamedTuple):
    """How often a row's nearest neighbour is its mate, beside how often chance would have it so."""

    rows: int
    observed: float
    expected: float

    @classmethod
    def of(cls, is_mate: Array, chances: Array) -> "Closeness":
        could_be = (chances > 0) & (chances < 1)
        return cls(int(could_be.sum()), is_mate[could_be].sum(), chances[could_be].sum())

    @property
    def excess(self) -> float:
        """Return 0 for chance, and 1 if every neighbour is a mate."""
        return (self.observed - self.expected) / (self.rows - self.expected) if self.rows else 0

    @property
    def lift(self) -> float:
        return self.observed / self.expected if self.rows else 1

    @property
    def p_value(self) -> float:
        """Test the sharing against chance.

        Neighbours are often mutual, so two rows count as one trial.
        """
        if self.observed < 2:
            return 1
        return float(
            bdtrc(int(self.observed / 2) - 1, (self.rows + 1) // 2, self.expected / self.rows)
        )


def standard_ranks(cohort: Cohort, content_order: Array) -> Array:
    """Return ranks that are centred in each class, to show how rows differ from their kind."""
    ranks = mid_ranks(with_medians(cohort.values))
    ranks /= spreads(ranks)
    ranks -= class_means(ranks, cohort.labels)[cohort.labels]
    columns = np.argsort(np.array(cohort.names)[cohort.owners], kind="stable")
    noise = TIE_BREAK * np.random.default_rng(0).standard_normal(ranks.shape)
    ranks[np.ix_(content_order, columns)] += noise  # the same for any order of the file
    return ranks


def squared_distances(some: Array, every: Array) -> Array:
    """Return squared distances, less a constant for each of `some`, which keeps their order."""
    return np.vecdot(every, every) - 2 * some @ every.T


class Neighbours:
    def __init__(self, cohort: Cohort, content_order: Array) -> None:
        self._cohort, self.ranks = cohort, standard_ranks(cohort, content_order)
        self.rows = np.random.default_rng(0).permutation(content_order)[:MOST_ROWS]
        self._nearest: dict[frozenset[str], Array] = {}

    @cached_property
    def _distances(self) -> Array:
        distances, groups = (
            squared_distances(self.ranks[self.rows], self.ranks),
            self._cohort.groups,
        )
        distances[groups[self.rows, None] == groups] = np.inf  # these are kept together already
        return distances

    def nearest(self, without: Collection[str]) -> Array:
        """Return each sampled row's nearest neighbour in another group, by the other features."""
        if (key := frozenset(without) & frozenset(self._cohort.names)) not in self._nearest:
            left_out = self.ranks[:, self._cohort.columns_of(key)]
            if left_out.shape == self.ranks.shape:  # then chance picks them, and nothing is found
                noise = np.random.default_rng(0).random(self._distances.shape)
                distances = np.where(np.isinf(self._distances), np.inf, noise)
            else:
                distances = self._distances - squared_distances(left_out[self.rows], left_out)
            self._nearest[key] = distances.argmin(axis=1)
        return self._nearest[key]

    def sharing(self, numbers: Array, without: Collection[str] = (), step: int = 0) -> Closeness:
        """Say whether neighbours share their number; or with a `step`, have numbers that far apart.

        Chance is reckoned within the neighbour's class, so a mere tie to the label finds nothing.
        """
        labels, rows, apart = self._cohort.labels, self.rows, self._cohort.groups
        nearest = self.nearest(without)
        of_class = labels[nearest]
        cells = np.zeros((numbers.max() + 1 + step, len(self._cohort.classes)))
        np.add.at(cells, (numbers, labels), 1)
        barred = np.zeros((apart.max() + 1, cells.shape[1]))
        np.add.at(barred, (apart, labels), 1)
        barred = barred[apart[rows], of_class]
        if step:  # an index of −1 finds the empty last row
            mates = sum(cells[numbers[rows] + side, of_class] for side in (-step, step))
        else:
            mates = cells[numbers[rows], of_class] - barred
        chances = mates / np.maximum(cells.sum(axis=0)[of_class] - barred, 1)
        return Closeness.of(np.abs(numbers[nearest] - numbers[rows]) == step, chances)

    def is_a_scale(self, numbers: Array, name: str) -> bool:
        """Say whether the next number is nearly as alike as the same one, unlike with IDs."""
        same, next_one = (self.sharing(numbers, [name], step=step) for step in (0, 1))
        return same.lift < 4 * max(next_one.lift, 1 / 2) or next_one.excess > same.excess / 3
