"""One population at one sample size: its training samples, and the rules' errors."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ldrlab.engine.blocks import block_size, generator
from ldrlab.engine.draws import draw_normal, draw_splits, split_moments
from ldrlab.engine.normal_error import conditional_error
from ldrlab.engine.row_error import held_out_error
from ldrlab.stats.linalg import Array, stabilise
from ldrlab.stats.line import line_error
from ldrlab.stats.moments import Moments, project
from ldrlab.stats.qdf import Rule, after_projection, fit_rule


class Rows(NamedTuple):
    values: Array  # (N, p)
    labels: Array  # (N,) class numbers


class Draws(NamedTuple):
    """A block of training samples."""

    means: Array
    covariances: Array
    singular: Array  # (R,): whether a covariance that should have been invertible was not
    splits: Array  # (R, m, n) row numbers; empty if the samples are normal


@dataclass(frozen=True)
class Simulation:
    population: str
    n: int
    seed: int
    replicates: int
    truth: Moments
    rows: Rows | None = None  # train and test on these, in place of normal samples

    def __post_init__(self) -> None:
        # Once it has freed a block this large, glibc reuses the memory of smaller ones. Otherwise
        # it returns each temporary array to the system, which costs a cell up to a fifth more.
        np.empty(30_000_000, dtype=np.uint8)

    @property
    def block_size(self) -> int:
        return block_size(*self.truth.means.shape[1:])

    @property
    def blocks(self) -> range:
        return range(-(-self.replicates // self.block_size))

    @cached_property
    def _members(self) -> list[Array]:
        assert self.rows is not None
        return [np.flatnonzero(self.rows.labels == i) for i in range(len(self.truth.priors))]

    def draw(self, block: int) -> Draws:
        rng = generator("draws", self.seed, self.population, self.n, block)
        if self.rows is None:
            splits = np.empty(0, dtype=np.int32)
            sample = draw_normal(self.truth, self.n, self.block_size, rng)
        else:
            splits = draw_splits(self._members, self.n, self.block_size, rng)
            sample = split_moments(self.rows.values, splits, self.truth.priors)
        if self.n <= sample.means.shape[-1]:  # singular by design, for methods that accept it
            return Draws(sample.means, sample.covariances, np.zeros(self.block_size, bool), splits)
        return Draws(sample.means, *stabilise(sample.covariances), splits)

    def moments(self, draws: Draws) -> Moments:
        priors = self.truth.priors
        return Moments(draws.means, draws.covariances, priors, np.full(len(priors), float(self.n)))

    def errors(self, block: int, draws: Draws, directions: Array | None) -> tuple[Array, Array]:
        """Each replicate's error after reduction (None: no reduction), and if it was singular."""
        sample = self.moments(draws)
        rule = fit_rule(sample if directions is None else project(sample, directions))
        singular = draws.singular | rule.singular
        if self.rows is not None:
            rule = rule if directions is None else after_projection(rule, directions)
            return self._held_out(block, rule, draws.splits), singular
        truth = self.truth if directions is None else project(self.truth, directions)
        if truth.means.shape[-1] == 1:
            return line_error(rule, truth), singular
        # No method's name: all get the same points, which sharpens paired differences.
        rng = generator("points", self.seed, self.population, self.n, block)
        return conditional_error(rule, truth, rng), singular

    def _held_out(self, block: int, rule: Rule, splits: Array) -> Array:
        """Only the replicates that were asked for: on a large data set each is costly."""
        assert self.rows is not None
        errors = np.full(self.block_size, np.nan)
        wanted = slice(self.replicates - block * self.block_size)
        rule = Rule(*(part[wanted] for part in rule))
        errors[wanted] = held_out_error(
            rule, self.rows.values, self._members, splits[wanted], self.truth.priors
        )
        return errors
