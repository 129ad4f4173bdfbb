"""One population at one sample size: its training samples, and the rules' errors."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.rule import Rule
from ldrlab.fitting import Fit, fit_reduced, prepare
from ldrlab.populations import KINDS, Draws, Kind, Population
from ldrlab.simulation.blocks import block_size, generator


@dataclass(frozen=True)
class Block:
    number: int
    draws: Draws
    singular: Array  # (R,): whether a covariance that should have been invertible was not


@dataclass(frozen=True)
class Simulation:
    population: Population
    n: int
    seed: int
    replicates: int

    @cached_property
    def kind(self) -> Kind:
        return cast(Kind, KINDS.load(self.population.kind))

    @property
    def sizes(self) -> Array:
        return np.full(len(self.population.classes), self.n)

    @property
    def labels(self) -> Array:
        """The classes of a sample's training rows."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def generator(self, purpose: str, *numbers: int) -> np.random.Generator:
        return generator(purpose, self.seed, self.population.name, self.n, *numbers)

    @property
    def block_size(self) -> int:
        return block_size(*self.population.truth.means.shape[1:])

    @property
    def blocks(self) -> range:
        return range(-(-self.replicates // self.block_size))

    def draw(self, number: int) -> Block:
        """A block's samples. The last block is cut short, once all of it is drawn."""
        rng = self.generator("draws", number)
        moments, splits = self.kind.draw(self.population, self.sizes, self.block_size, rng)
        wanted = slice(self.replicates - number * self.block_size)
        moments = moments._replace(
            means=moments.means[wanted], covariances=moments.covariances[wanted]
        )
        moments, singular = prepare(moments)
        return Block(number, Draws(moments, splits[wanted]), singular)

    def training_rows(self, block: Block, i: int) -> Array:
        rng = self.generator("rows", block.number, i)
        return self.kind.training_rows(self.population, block.draws, i, rng)

    def rule_errors(self, block: Block, rule: Rule, directions: Array | None) -> Array:
        # No method's name: all get the same points, which sharpens paired differences.
        rng = self.generator("points", block.number)
        return self.kind.errors(self.population, block.draws, rule, directions, rng)

    def errors(self, block: Block, fit: Fit, directions: Array | None) -> tuple[Array, Array]:
        """Each replicate's error after reduction (None: no reduction), and if it was singular."""
        rule, directions = fit_reduced(fit, block.draws.moments, directions)
        return self.rule_errors(block, rule, directions), block.singular | rule.singular
