"""The forms of a population file's covariances, which work without being written out.

A form multiplies rows by its matrix or by the inverse, and draws normal rows, in a time that grows
with p and not with p². One of few enough features is written out all the same.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from ldrlab.core.linalg import SINGULAR, Array, eigen_descending, random_rotations
from ldrlab.core.moments import ImplicitCovariances
from ldrlab.core.parameters import covariance_fault
from ldrlab.study.yamlfile import Node
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError

INDEFINITE, SEMIDEFINITE, DEFINITE = -1, 0, 1
SOLVED, MOST_STEPS = 1e-12, 5000  # of conjugate gradients
NEGLIGIBLE = 1e-18  # a correlation


class Form:
    """A symmetric matrix M. Its methods take and give rows (k, p)."""

    @property
    def definiteness(self) -> int:
        """Return the sign of the least eigenvalue, or INDEFINITE if the form does not show it."""
        raise NotImplementedError

    def times(self, rows: Array) -> Array:
        raise NotImplementedError

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        """Draw n normal rows with the mean 0 and the covariance M."""
        raise NotImplementedError

    def solve(self, rows: Array) -> Array:
        """Multiply by the inverse, through conjugate gradients if there is no closed form."""
        from scipy.sparse.linalg import LinearOperator, cg  # slow to import

        operator = LinearOperator(
            (rows.size, rows.size), lambda flat: self.times(flat.reshape(rows.shape)), dtype=float
        )
        solution, failed = cg(operator, rows.ravel(), rtol=SOLVED, maxiter=MOST_STEPS)
        if failed:
            raise InputError("a covariance or precision matrix is too nearly singular to invert")
        return solution.reshape(rows.shape)

    @property
    def fault(self) -> str | None:
        return None if self.definiteness == DEFINITE else f"is not positive definite: {self.cause}"

    @property
    def cause(self) -> str:
        """Say why it is not positive definite, given that it is not."""
        raise NotImplementedError

    @property
    def iterations(self) -> tuple[int, int]:
        """Return how deeply iterative solutions nest in a product with it, and with its inverse."""
        return 0, 0


@dataclass
class Dense(Form):
    matrix: Array

    @cached_property
    def fault(self) -> str | None:
        return covariance_fault(self.matrix)

    @property
    def definiteness(self) -> int:
        if not self.fault:
            return DEFINITE
        is_square_of_root = np.allclose(
            self._root @ self._root.T, self.matrix, 0, SINGULAR * np.abs(self.matrix).sum()
        )
        return SEMIDEFINITE if is_square_of_root else INDEFINITE

    @cached_property
    def _root(self) -> Array:
        try:
            return np.linalg.cholesky(self.matrix)
        except np.linalg.LinAlgError:
            vectors, values = eigen_descending(self.matrix)
            return vectors * np.sqrt(values)

    @property
    def cause(self) -> str:
        return f"a block {self.fault}"

    def times(self, rows: Array) -> Array:
        return rows @ self.matrix

    def solve(self, rows: Array) -> Array:
        return np.linalg.solve(self.matrix, rows.T).T

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        return rng.standard_normal((n, len(self.matrix))) @ self._root.T


@dataclass
class Diagonal(Form):
    entries: Array

    @property
    def definiteness(self) -> int:
        return int(np.sign(self.entries.min()))

    @property
    def cause(self) -> str:
        return f"its diagonal has {self.entries.min():g}, at place {self.entries.argmin() + 1}"

    def times(self, rows: Array) -> Array:
        return rows * self.entries

    def solve(self, rows: Array) -> Array:
        return rows / self.entries

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        return rng.standard_normal((n, len(self.entries))) * np.sqrt(self.entries)


@dataclass
class Constant(Form):
    value: float
    is_inside: Array  # (p,): the rows and columns that have it

    @property
    def definiteness(self) -> int:
        return SEMIDEFINITE if self.value >= 0 else INDEFINITE

    @property
    def cause(self) -> str:
        return "a constant matrix has a rank of at most 1"

    @property
    def iterations(self) -> tuple[int, int]:
        return 0, 1

    def times(self, rows: Array) -> Array:
        return np.outer(rows @ self.is_inside, self.value * self.is_inside)

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        return np.outer(rng.standard_normal(n), np.sqrt(self.value) * self.is_inside)


@dataclass
class Equicorrelation(Form):
    correlation: float
    p: int

    @property
    def definiteness(self) -> int:
        return int(np.sign(1 + (self.p - 1) * self.correlation))

    @property
    def cause(self) -> str:
        return f"with {self.p:,} features, an equicorrelation must be above {-1 / (self.p - 1):.3g}"

    def _power(self, rows: Array, exponent: float) -> Array:
        """Multiply by a power. A row's mean has one eigenvalue, and all the rest another."""
        means, rho = rows.mean(axis=1, keepdims=True), self.correlation
        return (1 - rho) ** exponent * (rows - means) + (1 + (self.p - 1) * rho) ** exponent * means

    def times(self, rows: Array) -> Array:
        return rows + self.correlation * (rows.sum(axis=1, keepdims=True) - rows)

    def solve(self, rows: Array) -> Array:
        return self._power(rows, -1)

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        return self._power(rng.standard_normal((n, self.p)), 0.5)


@dataclass
class Autoregressive(Form):
    correlation: float
    p: int

    @property
    def definiteness(self) -> int:
        return DEFINITE

    def _running_sums(self, rows: Array) -> Array:
        """Return Σ ρᵏ xⱼ₋ₖ over k ≥ 0. Each pass doubles the lags that are covered."""
        sums, lag = rows.copy(), 1
        while lag < self.p and abs(weight := self.correlation**lag) > NEGLIGIBLE:
            sums[:, lag:] += weight * sums[:, :-lag]
            lag *= 2
        return sums

    def times(self, rows: Array) -> Array:
        return self._running_sums(rows) + self._running_sums(rows[:, ::-1])[:, ::-1] - rows

    def solve(self, rows: Array) -> Array:
        rho, result = self.correlation, rows.copy()  # the inverse is tridiagonal
        result[:, 1:-1] *= 1 + rho**2
        result[:, 1:] -= rho * rows[:, :-1]
        result[:, :-1] -= rho * rows[:, 1:]
        return result / (1 - rho**2)

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        innovations = rng.standard_normal((n, self.p))
        innovations[:, 1:] *= np.sqrt(1 - self.correlation**2)
        return self._running_sums(innovations)


@dataclass
class Blocks(Form):
    block: Form
    size: int
    p: int

    @property
    def definiteness(self) -> int:
        return self.block.definiteness

    @property
    def cause(self) -> str:
        return self.block.cause

    @property
    def iterations(self) -> tuple[int, int]:
        times, solve = self.block.iterations
        return times, times + 1 if self.p % self.size else solve

    def times(self, rows: Array) -> Array:
        padded = np.pad(rows, ((0, 0), (0, -self.p % self.size)))
        return self.block.times(padded.reshape(-1, self.size)).reshape(len(rows), -1)[:, : self.p]

    def solve(self, rows: Array) -> Array:
        if self.p % self.size:  # the last block is cut, and has another inverse
            return super().solve(rows)
        return self.block.solve(rows.reshape(-1, self.size)).reshape(rows.shape)

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        return self.block.draw(rng, n * -(-self.p // self.size)).reshape(n, -1)[:, : self.p]


@dataclass
class Multiple(Form):
    form: Form
    factor: float

    @property
    def definiteness(self) -> int:
        return min(int(np.sign(self.factor)), self.form.definiteness)

    @property
    def cause(self) -> str:
        return self.form.cause if self.factor > 0 else f"it is multiplied by {self.factor:g}"

    @property
    def iterations(self) -> tuple[int, int]:
        return self.form.iterations

    def times(self, rows: Array) -> Array:
        return self.factor * self.form.times(rows)

    def solve(self, rows: Array) -> Array:
        return self.form.solve(rows) / self.factor

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        return np.sqrt(self.factor) * self.form.draw(rng, n)


@dataclass
class Sum(Form):
    terms: list[Form]

    @property
    def definiteness(self) -> int:
        each = [term.definiteness for term in self.terms]
        return INDEFINITE if INDEFINITE in each else max(each)

    @property
    def cause(self) -> str:
        return (
            f"with over {limits.MATRIX_FEATURES} features, a sum needs one term that is, and no "
            "term with a negative eigenvalue. In one of its terms, "
            f"{min(self.terms, key=lambda term: term.definiteness).cause}"
        )

    @property
    def iterations(self) -> tuple[int, int]:
        times = max(term.iterations[0] for term in self.terms)
        return times, times + 1

    def times(self, rows: Array) -> Array:
        return np.asarray(sum(term.times(rows) for term in self.terms))

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        return np.asarray(sum(term.draw(rng, n) for term in self.terms))


@dataclass
class Inverse(Form):
    precision: Form

    @property
    def definiteness(self) -> int:
        return self.precision.definiteness

    @property
    def iterations(self) -> tuple[int, int]:
        return self.precision.iterations[::-1]

    def times(self, rows: Array) -> Array:
        return self.precision.solve(rows)

    def solve(self, rows: Array) -> Array:
        return self.precision.times(rows)

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        return self.precision.solve(self.precision.draw(rng, n))  # Ω⁻¹ Ω Ω⁻¹ = Ω⁻¹


FORMS = {
    "sum": [],
    "matrix": ["times"],
    "diagonal": ["rotation_seed"],
    "constant": ["at"],
    "equicorrelation": [],
    "autoregressive": [],
    "blocks": ["size"],
    "inverse": [],
}


def read_vector(node: Node, p: int) -> Array:
    """Read a list of p numbers, or {first: [1, 1], rest: 0}, which suits any p."""
    if isinstance(node.value, dict):
        fields = node.fields(["rest"], ["first", "each"])
        first = fields["first"].numbers(limits.FEATURES) if "first" in fields else []
        each = fields["each"].integer(1, limits.FEATURES) if "each" in fields else 1
        if (filled := each * len(first)) > p:
            fields["first"].fail(f"has {filled} entries, but there are {p} features")
        return np.append(np.repeat(first, each), np.full(p - filled, fields["rest"].number()))
    values = node.numbers(limits.FEATURES)
    if len(values) != p:
        node.fail(f"has {len(values)} entries, but there are {p} features")
    return np.array(values)


def _check_writable(node: Node, p: int) -> None:
    if p > limits.MATRIX_FEATURES:
        node.fail(
            f"needs all {p:,} × {p:,} entries, and the limit for that is "
            f"{limits.MATRIX_FEATURES} features; use it within `blocks`, or use another form"
        )


def _written_out(node: Node, p: int) -> Dense:
    _check_writable(node, p)
    if len(rows := node.items()) != p:
        node.fail(f"has {len(rows)} rows, but there are {p} features")
    return Dense(np.array([read_vector(row, p) for row in rows]))


def _diagonal(fields: dict[str, Node], p: int) -> Form:
    diagonal = read_vector(fields["diagonal"], p)
    if (seed := fields.get("rotation_seed")) is None:
        return Diagonal(diagonal)
    _check_writable(seed, p)
    # NumPy promises that RandomState's numbers never change, so neither does the population.
    state = np.random.RandomState(seed.integer(0, 2**32 - 1))
    rotation = random_rotations(state.standard_normal((p, p)))
    return Dense(rotation * diagonal @ rotation.T)


def _named_form(node: Node, p: int, terms: Iterator[int]) -> Form:
    name = next((key for key in FORMS if key in node.value), None)
    if name is None:
        node.fields([], [*FORMS, *(key for keys in FORMS.values() for key in keys)])
        node.fail(f"must be a list of rows, or have one of the keys {', '.join(FORMS)}")
    fields = node.fields([name], FORMS[name])
    given = fields[name]
    if name == "sum":
        return Sum([_form(term, p, terms) for term in given.items()])
    if name == "matrix":
        factor = fields["times"].number() if "times" in fields else 1
        multiple = Multiple(_form(given, p, terms), factor)
        if np.abs(multiple.times(np.ones((1, p)))).max() > limits.MAGNITUDE:
            node.fail(f"has entries beyond ±{limits.MAGNITUDE:g}")
        return multiple
    if name == "blocks":
        size = node.fields(["blocks", "size"])["size"].integer(1, limits.FEATURES)
        return Blocks(_form(given, size, terms), size, p)
    if name == "inverse":
        if (precision := _form(given, p, terms)).fault:
            node.fail(f"the precision matrix {precision.fault}")
        if precision.iterations[1] > 1:
            node.fail(
                f"with over {limits.MATRIX_FEATURES} features, the inverse of a sum is solved by "
                "iteration, and one such inverse inside another would take days; simplify the form"
            )
        return Inverse(precision)
    if name == "constant":
        where = [i.integer(1, p) - 1 for i in fields["at"].items()] if "at" in fields else range(p)
        return Constant(given.number(), np.isin(range(p), where))
    if name == "diagonal":
        return _diagonal(fields, p)
    if not -1 < (correlation := given.number()) < 1:
        given.fail("must lie between -1 and 1")
    return (Autoregressive if name == "autoregressive" else Equicorrelation)(correlation, p)


def _form(node: Node, p: int, terms: Iterator[int]) -> Form:
    if next(terms) >= limits.MATRIX_TERMS:
        node.fail(f"the covariance goes past the limit of {limits.MATRIX_TERMS} terms")
    form = _named_form(node, p, terms) if isinstance(node.value, dict) else _written_out(node, p)
    return Dense(form.times(np.eye(p))) if p <= limits.MATRIX_FEATURES else form


def read_covariance(node: Node, p: int, owner: str) -> Form:
    if (form := _form(node, p, count())).fault:
        node.fail(f"the covariance of {owner} {form.fault}")
    return Dense((form.matrix + form.matrix.T) / 2) if isinstance(form, Dense) else form


@dataclass(frozen=True)
class StructuredCovariances(ImplicitCovariances):
    """The covariances of a population with too many features to write them out."""

    stated: list[object]  # each class's form, as in the file. A sampler states none
    p: int
    inflation: float = 1  # the true covariance over the stated one

    @cached_property
    def forms(self) -> list[Form]:
        stated = (_form(Node(value, ""), self.p, count()) for value in self.stated)
        return [Multiple(form, self.inflation) for form in stated]

    def projected(self, directions: Array) -> Array:
        rows = directions.mT.reshape(-1, self.p)
        each = [form.times(rows).reshape(directions.mT.shape) @ directions for form in self.forms]
        return np.stack(each, axis=1)
