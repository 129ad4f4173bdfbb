"""One population at one sample size: its training samples, and the rules' errors."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

from ldrlab.core.linalg import Array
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
    def block_size(self) -> int:
        return block_size(*self.population.truth.means.shape[1:])

    @property
    def blocks(self) -> range:
        return range(-(-self.replicates // self.block_size))

    def draw(self, number: int) -> Block:
        """A block's samples. The last block is cut short, once all of it is drawn."""
        rng = generator("draws", self.seed, self.population.name, self.n, number)
        moments, splits = self.kind.draw(self.population, self.n, self.block_size, rng)
        wanted = slice(self.replicates - number * self.block_size)
        moments = moments._replace(
            means=moments.means[wanted], covariances=moments.covariances[wanted]
        )
        moments, singular = prepare(moments)
        return Block(number, Draws(moments, splits[wanted]), singular)

    def errors(self, block: Block, fit: Fit, directions: Array | None) -> tuple[Array, Array]:
        """Each replicate's error after reduction (None: no reduction), and if it was singular."""
        rule = fit_reduced(fit, block.draws.moments, directions)
        # No method's name: all get the same points, which sharpens paired differences.
        rng = generator("points", self.seed, self.population.name, self.n, block.number)
        errors = self.kind.errors(self.population, block.draws, rule, directions, rng)
        return errors, block.singular | rule.singular
