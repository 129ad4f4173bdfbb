"""One population at one sample size: its training samples, and the rules fitted to them."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import cast

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments, RowCovariances, is_wide, row_labels, some
from ldrlab.core.rule import Rule
from ldrlab.reduction.fitting import Fit, fit_reduced, prepare, rows_in_pieces
from ldrlab.reduction.methods import Method
from ldrlab.study.populations import KINDS, Draws, Kind, Population
from ldrlab.study.simulation.sizes import Size, block_size, class_sizes, generator
from ldrlab.utils.errors import InputError
from ldrlab.utils.storage import Archive

# Replicates in which a method raises an error. A few are a result, and more are a fault.

MOST_FAILED = 0.1  # of a cell's replicates
ARRAY = "failures"


def stored_failures(archive: Archive, array: str = ARRAY) -> dict[int, str]:
    """Return the messages, by replicate."""
    messages = json.loads(archive[array].item()) if array in archive else {}
    return {int(replicate): message for replicate, message in messages.items()}


class Failures:
    """Those of one job, as its blocks come in."""

    def __init__(self, replicates: int, block_size: int) -> None:
        self._replicates, self._block_size = replicates, block_size
        self.messages: dict[int, str] = {}

    def attempt(self, work: Callable[[Array], None], block: int, count: int) -> None:
        """Call `work` on a block's samples. If it fails, halve them to find the culprits."""
        pending = [np.arange(count)]
        while pending:
            samples = pending.pop()
            try:
                work(samples)
            except InputError as error:
                if len(samples) > 1:
                    pending += reversed(np.array_split(samples, 2))
                else:
                    self.messages[block * self._block_size + int(samples[0])] = str(error)
                    self._check(self.messages, self._replicates)

    def mask(self, block: int, count: int) -> Array:
        """Return which of a block's samples failed."""
        return np.isin(block * self._block_size + np.arange(count), [*self.messages])

    def arrays(self, replicates: int, name: str = ARRAY) -> Iterator[tuple[str, Array]]:
        """Yield the messages to store with the first `replicates`, or nothing if none of them
        failed.
        """
        if kept := {i: text for i, text in sorted(self.messages.items()) if i < replicates}:
            self._check(kept, replicates)
            yield name, np.array(json.dumps(kept))

    @staticmethod
    def _check(messages: dict[int, str], replicates: int) -> None:
        if len(messages) > MOST_FAILED * replicates:
            first = min(messages)
            raise InputError(
                f"{messages[first]} (in replicate {first}; it fails in over a tenth of the "
                f"{replicates:,} replicates)"
            )


FEWEST_REPLICATES = 100  # before a standard error is trusted to stop a cell


@dataclass(frozen=True)
class Block:
    number: int
    draws: Draws
    singular: Array  # (R,): whether a covariance that should have been invertible was not


@dataclass(frozen=True)
class Simulation:
    population: Population
    n: Size
    seed: int
    replicates: int
    precision: float | None = None  # the standard error at which a cell may stop early

    @cached_property
    def kind(self) -> Kind:
        module = KINDS.load(self.population.kind)
        return cast(Kind, getattr(module, "KIND", module))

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

    def first_blocks(self) -> "Simulation":
        """Return the part that every cell of a study with a precision is nearly sure to need."""
        count = self.block_size * -(-FEWEST_REPLICATES // self.block_size)
        return replace(self, replicates=min(self.replicates, count))

    def draw(self, number: int) -> Block:
        """Return a block's samples. The last block is cut short, once all of it is drawn."""
        rng = self.generator("draws", number)
        moments, splits = self.kind.draw(self.population, self.sizes, self.block_size, rng)
        wanted = slice(self.replicates - number * self.block_size)
        moments, singular = prepare(some(moments, wanted), self._is_never_singular)
        return Block(number, Draws(moments, splits[wanted]), singular)

    def training_rows(self, block: Block, i: int) -> Array:
        if isinstance(held := block.draws.moments.covariances, RowCovariances):
            return held.rows[i].copy()
        rng = self.generator("rows", block.number, i)
        return self.kind.training_rows(self.population, block.draws, i, rng)

    def new_failures(self) -> Failures:
        return Failures(self.replicates, self.block_size)

    def in_pieces(self, block: Block, samples: Array) -> Iterator[tuple[Array, Moments, Array]]:
        """Yield some of these samples at a time, with their moments and rows."""
        moments, rows = block.draws.moments, partial(self.training_rows, block)
        for piece, its_rows in rows_in_pieces(rows, samples, moments):
            yield piece, some(moments, piece), its_rows

    def reduce(
        self, block: Block, method: Method, r: int | None, failures: Failures
    ) -> tuple[Array, Array]:
        """Return a method's directions and spectrum. Where it fails they are the axes, and 0."""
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

        failures.attempt(work, block.number, count)
        if pieces and len(pieces[0][0]) == count:
            return pieces[0][1]  # as nearly always, which spares a copy
        directions, spectrum = np.tile(np.eye(p, k), (count, 1, 1)), np.zeros((count, k))
        for piece, result in pieces:
            directions[piece], spectrum[piece] = result
        return directions, spectrum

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
