"""One population at one sample size: its training samples, and the rules fitted to them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import cast

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments, RowCovariances, is_wide, row_labels, some
from ldrlab.core.rule import Rule
from ldrlab.reduction.fitting import Fit, fit_reduced, prepare, rows_in_pieces
from ldrlab.reduction.methods import Method
from ldrlab.study.populations import KINDS, Draws, Kind, KindFile, Population
from ldrlab.study.simulation.failures import attempt
from ldrlab.study.sizes import Size, block_size, class_sizes, generator
from ldrlab.utils.plugins import declared


@dataclass(frozen=True)
class Block:
    """The samples of a block of replicates, or some of them in their order."""

    number: int
    draws: Draws
    singular: Array  # (R,): whether a covariance that should have been invertible was not

    def some(self, samples: Array) -> "Block":
        if len(samples) == len(self.singular):
            return self
        moments, splits, places = self.draws
        draws = Draws(some(moments, samples), splits[samples], places[samples])
        return Block(self.number, draws, self.singular[samples])


@dataclass(frozen=True)
class Simulation:
    population: Population
    n: Size
    seed: int
    replicates: int

    @cached_property
    def kind(self) -> Kind:
        module = KINDS.load(self.population.kind)
        return declared(KindFile, module).KIND or cast(Kind, module)

    @property
    def sizes(self) -> Array:
        return class_sizes(self.n, len(self.population.classes))

    @property
    def is_wide(self) -> bool:
        return is_wide(self.sizes, self.population.p)

    @property
    def labels(self) -> Array:
        """Return the classes of a sample's training rows."""
        return row_labels(self.sizes)

    def moments(self, means: Array, covariances: Array) -> Moments:
        return Moments(means, covariances, self.population.truth.priors, 1.0 * self.sizes)

    def generator(self, purpose: str, *numbers: int) -> np.random.Generator:
        # The points of a sweep share their random numbers, which makes its curve smooth.
        name = self.population.name.partition("+")[0]
        return generator(purpose, self.seed, name, self.n, *numbers)

    @property
    def block_size(self) -> int:
        return block_size(*self.population.truth.means.shape[1:])

    @property
    def blocks(self) -> range:
        return range(-(-self.replicates // self.block_size))

    @cached_property
    def _is_never_singular(self) -> bool:
        """Say whether these are normal samples of p + 10 from well-conditioned classes, whose
        chance of being singular is below 1e-20.
        """
        if (
            self.population.kind != "normal"
            or self.is_wide
            or self.sizes.min() < self.population.p + 10
        ):
            return False
        (covariances,) = self.population.truth.covariances
        scales = np.sqrt(np.einsum("mii->i", covariances) / len(covariances))
        return bool(np.linalg.eigvalsh(covariances / scales / scales[:, None]).min() > 1e-3)

    def draw_whole(self, number: int) -> Block:
        rng = self.generator("draws", number)
        moments, splits, _ = self.kind.draw(self.population, self.sizes, self.block_size, rng)
        moments, singular = prepare(moments, self._is_never_singular)
        return Block(number, Draws(moments, splits, np.arange(self.block_size)), singular)

    def draw(self, number: int) -> Block:
        """Return a block's samples. The last block is cut short, once all of it is drawn."""
        wanted = self.replicates - number * self.block_size
        return self.draw_whole(number).some(np.arange(min(wanted, self.block_size)))

    def sample_generator(self, purpose: str, block: Block, i: int) -> np.random.Generator:
        return self.generator(purpose, block.number, int(block.draws.places[i]))

    def training_rows(self, block: Block, i: int) -> Array:
        if isinstance(held := block.draws.moments.covariances, RowCovariances):
            return held.rows[i].copy()
        rng = self.sample_generator("rows", block, i)
        return self.kind.training_rows(self.population, block.draws, i, rng)

    def in_pieces(self, block: Block, samples: Array) -> Iterator[tuple[Array, Moments, Array]]:
        """Yield some of these samples at a time, with their moments and rows."""
        moments, rows = block.draws.moments, partial(self.training_rows, block)
        for piece, its_rows in rows_in_pieces(rows, samples, moments):
            yield piece, some(moments, piece), its_rows

    def reduce(self, block: Block, method: Method, r: int | None) -> tuple[Array, Array, Array]:
        """Return a method's directions, spectrum and failures. Where it fails, it has the axes."""
        moments = block.draws.moments
        count, m, p = moments.means.shape
        k = r if r and method.each_r else method.largest_r(m, p)
        pieces: list[tuple[Array, tuple[Array, Array]]] = []

        def work(samples: Array) -> None:
            if method.needs_rows:
                for piece, its_moments, rows in self.in_pieces(block, samples):
                    pieces.append((piece, method.reduce(its_moments, r, rows)))
            else:
                its_moments = moments if len(samples) == count else some(moments, samples)
                pieces.append((samples, method.reduce(its_moments, r)))

        failures = attempt(work, count)
        if pieces and len(pieces[0][0]) == count:
            return *pieces[0][1], failures  # as nearly always, which spares a copy
        directions, spectrum = np.tile(np.eye(p, k), (count, 1, 1)), np.zeros((count, k))
        for piece, result in pieces:
            directions[piece], spectrum[piece] = result
        return directions, spectrum, failures

    def rule_errors(self, block: Block, rule: Rule, directions: Array | None) -> Array:
        # No method's name: all get the same points, which sharpens paired differences.
        rng = self.generator("points", block.number)
        return self.kind.errors(self.population, block.draws, rule, directions, rng)

    def errors(self, block: Block, fit: Fit, directions: Array | None) -> tuple[Array, Array]:
        """Return each replicate's error after reduction (None: no reduction), and if it was
        singular.
        """
        rule, directions = fit_reduced(fit, block.draws.moments, directions)
        return self.rule_errors(block, rule, directions), block.singular | rule.singular
