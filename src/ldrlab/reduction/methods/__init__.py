"""The reductions, one per file. This module loads one, and checks what it returns."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NoReturn, Self, TypeGuard, cast

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import (
    Moments,
    centred_means,
    class_variances,
    project,
    rescaled,
    row_labels,
    sample_seeds,
    unit_scales,
    written_out,
)
from ldrlab.core.rule import fit_rule, line_error
from ldrlab.reduction.components import Components
from ldrlab.reduction.fitting import prepare
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, suggestion
from ldrlab.utils.global_generators import seed_globals, seeded_globals
from ldrlab.utils.plugins import Folder, blaming, declared

METHODS = Folder("reduction/methods", "method")
Value = bool | int | float | str | None
Returned = tuple[Array, Array | None]  # directions, and any spectrum
FOR_ANY_METHOD = {"standardize": False, "reorder": False, "principal_components": 0}
# What a method's function is given besides the moments, if its file sets the flag.
ON_REQUEST = {"NEEDS_ROWS": ("rows", "labels"), "EACH_R": ("r",)}
RNG = "rng"  # an argument that a function gets by asking for it


class _NoMatrices:
    """Stands for covariances that are too large to write out, and says so when it is used."""

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise InputError(
            f"`moments.covariances` exists for up to {limits.MATRIX_FEATURES} features. Use the "
            f"rows, or set MOST_FEATURES = {limits.MATRIX_FEATURES} in the method's file"
        )

    __array__ = __getitem__ = __iter__ = __getattr__ = _refuse

    def __copy__(self) -> Self:
        return self


NO_MATRICES = cast(Array, _NoMatrices())


@dataclass(frozen=True)
class MethodFile:
    """What a method's file may define. It must have one of the first two."""

    directions: Callable[..., Any] | None = None  # of one sample's moments
    batch_directions: Callable[..., Any] | None = None  # of a stack of them, with any spectrum
    largest_r: Callable[..., int] | None = None  # of (m, p); p by default
    can_run: Callable[[Array, int], bool] | None = None  # of (counts, p)
    check_parameters: Callable[..., None] | None = None
    NEEDS_ROWS: bool = False
    EACH_R: bool = False  # each r has its own fit, and not the first columns of a larger one
    ACCEPTS_SINGULAR: bool = False  # it is made for classes with fewer rows than columns
    MOST_FEATURES: int | None = None

    @property
    def function(self) -> Callable[..., Any]:
        function = self.batch_directions or self.directions
        assert function
        return function


@dataclass(frozen=True)
class Method:
    file: Path
    declares: MethodFile
    parameters: Mapping[str, Value]  # the method's own
    standardize: bool = False
    reorder: bool = False
    principal_components: int = 0  # how many it runs on, in place of the features

    @property
    def name(self) -> str:
        return self.file.stem

    @property
    def is_users(self) -> bool:
        return self.file.parent != Path(__file__).parent

    @cached_property
    def _takes_rng(self) -> bool:
        return RNG in inspect.signature(self.declares.function).parameters

    @property
    def needs_rows(self) -> bool:
        return bool(self.principal_components or self.declares.NEEDS_ROWS)

    @property
    def most_features(self) -> int:
        """Return the most features that it takes in a study.

        Unless its file says otherwise, a method that takes no rows needs p × p matrices.
        """
        if 0 < self.principal_components <= limits.MATRIX_FEATURES:
            return limits.FEATURES
        usual = limits.FEATURES if self.needs_rows else limits.MATRIX_FEATURES
        return int(self.declares.MOST_FEATURES or usual)

    def _inputs(self, p: int) -> int:
        return min(p, self.principal_components or p)

    @property
    def each_r(self) -> bool:
        return bool(self.declares.EACH_R)

    @property
    def accepts_singular(self) -> bool:
        return bool(self.declares.ACCEPTS_SINGULAR)

    def can_run(self, counts: Array, p: int) -> bool:
        """Say whether it runs with these numbers of observations per class."""
        p = self._inputs(p)
        if self.principal_components and p >= counts.sum():
            return False
        if self.declares.can_run:
            with blaming(self.file):
                return bool(self.declares.can_run(counts, p))
        return self.accepts_singular or bool(counts.min() > p)

    def largest_r(self, m: int, p: int) -> int:
        p = self._inputs(p)
        if not self.declares.largest_r:
            return p
        with blaming(self.file):
            # An R function does not say its largest r, so it is tried, with its parameters.
            parameters = {} if self.file.suffix == ".py" else self.parameters
            return min(p, int(self.declares.largest_r(m, p, **parameters)))

    def reduce(
        self, moments: Moments, r: int | None = None, rows: Array | None = None
    ) -> tuple[Array, Array]:
        """Return directions (R, p, k) and their spectrum (R, k), which is NaN if the method gives
        none.

        k is the largest r, or `r` for a method that fits each. `rows` (R, N, p) are in the order
        of their classes; a population has none.
        """
        seeds = sample_seeds(moments) if self.is_users else []
        if self.principal_components:
            return self._reduce_components(moments, r, rows, seeds)
        return self._reduce(moments, r, rows, seeds)

    def _reduce(
        self, moments: Moments, r: int | None, rows: Array | None, seeds: list[int]
    ) -> tuple[Array, Array]:
        scales = unit_scales(moments) if self.standardize else None
        if scales is not None:
            moments = rescaled(moments, scales)
            rows = None if rows is None else rows * scales[:, None]
        directions, spectrum = self._checked(moments, r if self.each_r else None, rows, seeds)
        if self.reorder:
            order = by_separation(moments, directions)
            directions = np.take_along_axis(directions, order[:, None], axis=2)
            spectrum = np.take_along_axis(spectrum, order, axis=1)
        return directions if scales is None else directions * scales[..., None], spectrum

    def _reduce_components(
        self, moments: Moments, r: int | None, rows: Array | None, seeds: list[int]
    ) -> tuple[Array, Array]:
        if rows is None:
            raise InputError("takes the principal components of training rows")
        count, centres = self._inputs(rows.shape[-1]), rows.mean(axis=1, keepdims=True)
        loadings = np.array([Components.fit(sample).loadings(count) for sample in rows])
        scores, _ = prepare(project(moments._replace(means=moments.means - centres), loadings))
        plain = replace(self, principal_components=0)
        directions, spectrum = plain._reduce(scores, r, (rows - centres) @ loadings, seeds)
        return loadings @ directions, spectrum

    def at_each_r(self, moments: Moments, dimensions: Sequence[int], rows: Array) -> list[Array]:
        """Return the directions for each of these r, with as few fits as the method allows."""
        if self.each_r:
            return [self.reduce(moments, r, rows)[0] for r in dimensions]
        directions, _ = self.reduce(moments, max(dimensions), rows)
        return [directions[..., :r] for r in dimensions]

    def _checked(
        self, moments: Moments, r: int | None, rows: Array | None, seeds: list[int]
    ) -> tuple[Array, Array]:
        count, m, p = moments.means.shape
        k = r or self.largest_r(m, p)
        with blaming(self.file):
            directions, spectrum = self._call(moments, k, rows, seeds)
            if directions.ndim != 3 or directions.shape[:2] != (count, p):
                raise InputError(
                    f"returned directions of shape {directions.shape}; "
                    f"expected (replicates, p, k) = ({count}, {p}, {k})"
                )
            if directions.shape[2] < k and self.each_r:
                raise InputError(f"returned {directions.shape[2]} directions for r = {k}")
            if directions.shape[2] < k:
                raise InputError(
                    f"returned directions of shape ({p}, {directions.shape[2]}), but its largest r "
                    f"is {k}; return {k} columns, or define largest_r(m, p) in {self.file.name}"
                )
            directions = _real(directions[..., :k], "directions")
            if spectrum is None or self.each_r:
                return directions, np.full((count, k), np.nan)
            spectrum = np.asarray(spectrum)
            if spectrum.ndim != 2 or len(spectrum) != count or spectrum.shape[1] < k:
                raise InputError(
                    f"returned a spectrum of shape {spectrum.shape}; expected ({count}, {k})"
                )
            return directions, _real(spectrum[:, :k], "a spectrum")

    def _call(self, moments: Moments, r: int, rows: Array | None, seeds: list[int]) -> Returned:
        has_matrices = min(moments.means.shape[-1], self.most_features) <= limits.MATRIX_FEATURES
        moments = (
            written_out(moments) if has_matrices else moments._replace(covariances=NO_MATRICES)
        )
        if not self.is_users:
            return self._call_batch(moments, self._arguments(moments, r, rows))
        # A random method gets one sample at a time, so that none depends on those before it.
        with seeded_globals(seeds[0]) as were_used:
            is_batched = bool(self.declares.batch_directions)
            if is_batched and not self._takes_rng:
                result = self._call_users(moments, r, rows, slice(None), seeds[0])
                if not (were_used() and seeds[1:]):
                    return result
            each = []
            for i, seed in enumerate(seeds):
                seed_globals(seed)
                each.append(
                    self._call_users(moments, r, rows, slice(i, i + 1) if is_batched else i, seed)
                )
        width = min(directions.shape[-1] for directions, _ in each)
        spectra = [spectrum for _, spectrum in each if spectrum is not None]
        directions = np.concatenate([directions[..., :width] for directions, _ in each])
        return directions, np.concatenate(spectra) if spectra else None

    def _arguments(self, moments: Moments, r: int, rows: Array | None) -> dict[str, object]:
        arguments: dict[str, object] = {**self.parameters, **({"r": r} if self.each_r else {})}
        labels = None if rows is None else row_labels(moments.counts)
        return arguments | ({"rows": rows, "labels": labels} if self.needs_rows else {})

    def _call_batch(self, moments: Moments, arguments: dict[str, object]) -> Returned:
        result = self.declares.function(moments, **arguments)
        directions, spectrum = result if isinstance(result, tuple) else (result, None)
        return np.asarray(directions), spectrum

    def _call_users(
        self, moments: Moments, r: int, rows: Array | None, which: int | slice, seed: int
    ) -> Returned:
        """Call it on copies of one sample or of several, since it may write to them."""
        means, covariances, priors, counts = moments
        covariances = covariances if covariances is NO_MATRICES else covariances[which]
        moments = Moments(*map(copy, (means[which], covariances, priors, counts)))
        arguments = self._arguments(moments, r, None if rows is None else rows[which].copy())
        arguments |= {RNG: np.random.default_rng(seed)} if self._takes_rng else {}
        if isinstance(which, slice):
            return self._call_batch(moments, arguments)
        directions, p = np.asarray(self.declares.function(moments, **arguments)), means.shape[-1]
        if directions.ndim not in (1, 2) or len(directions) != p:
            raise InputError(
                f"returned directions of shape {directions.shape}; "
                f"expected {p} rows, one per feature, and a column for each direction"
            )
        return directions.reshape(1, p, -1), None


def _real(values: Array, what: str) -> Array:
    if np.iscomplexobj(values):
        raise InputError(f"returned {what} with complex numbers")
    if not np.isfinite(values).all():
        raise InputError(f"returned {what} with NaN or infinite values")
    return values.astype(float, copy=False)


def is_number(value: object) -> TypeGuard[float]:
    """Say whether it is a number.

    Python counts True as 1, which is seldom what `true` in a config means.
    """
    return isinstance(value, Real) and not isinstance(value, bool)


def check_type(name: str, value: object, default: object, annotation: object) -> None:
    """Check a value against a default that is a flag or a number.

    The annotation `int` asks for a whole one.
    """
    if isinstance(default, bool):
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"{name} must be true or false, not {value!r}")
    elif annotation in (int, "int"):
        if not (is_number(value) and isinstance(value, Integral)):
            raise InputError(f"{name} must be a whole number, not {value!r}")
    elif is_number(default) and not is_number(value):
        raise InputError(f"{name} must be a number, not {value!r}")


def _method_file(entry: str) -> MethodFile:
    declares = declared(MethodFile, METHODS.load(entry))
    if not (declares.batch_directions or declares.directions):
        in_python = "directions(moments) or batch_directions(moments)"
        in_r = "directions <- function(rows, labels)"
        raise InputError(
            f"{entry} must define {in_r if entry.endswith(('.R', '.r')) else in_python}"
        )
    return declares


def parameter_names(entry: str) -> list[str]:
    return [*_own_parameters(_method_file(entry)), *FOR_ANY_METHOD]


def _own_parameters(declares: MethodFile) -> dict[str, inspect.Parameter]:
    _, *rest = inspect.signature(declares.function).parameters.values()
    own = {p.name: p for p in rest if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    own.pop(RNG, None)
    for flag, names in ON_REQUEST.items():
        for name in names if vars(declares)[flag] else ():
            if own.pop(name, None) is None:
                raise InputError(f"sets {flag}, so its function must take the argument {name!r}")
    return own


def load_method(entry: str, /, **parameters: Any) -> Method:
    """Load a method.

    A method's parameters are the keyword arguments of its function, and FOR_ANY_METHOD.
    """
    declares, file = _method_file(entry), METHODS.file(entry)
    with blaming(file):
        accepted = _own_parameters(declares)
        defaults = {name: p.default for name, p in accepted.items() if p.default is not p.empty}
        for name, value in parameters.items():
            if name not in (known := [*accepted, *FOR_ANY_METHOD]):
                raise InputError(f"has no parameter {name!r}; {suggestion(name, known)}")
            annotation = accepted[name].annotation if name in accepted else int
            check_type(name, value, (defaults | FOR_ANY_METHOD).get(name), annotation)
        for name in sorted(accepted.keys() - defaults.keys() - parameters.keys()):
            flags = [f", or {flag} = True" for flag, names in ON_REQUEST.items() if name in names]
            raise InputError(f"needs a value for its parameter {name!r}{''.join(flags)}")
        common = {name: parameters.pop(name) for name in FOR_ANY_METHOD if name in parameters}
        if common.get("principal_components", 0) < 0:
            raise InputError("principal_components must not be negative")
        if declares.check_parameters:
            declares.check_parameters(**defaults | parameters)
    return Method(file, declares, parameters, **common)


def by_separation(moments: Moments, directions: Array) -> Array:
    """Return the order (R, k) of rising Bayes error, for normal classes of projected moments."""
    (count, _, k), m = directions.shape, len(moments.priors)
    means = centred_means(moments) @ directions
    variances = np.einsum("rmkk->rmk", project(moments, directions).covariances)
    size = np.einsum("rmp,rpk->rk", class_variances(moments), directions**2)[:, None]
    # Where n ≤ p the rows may not vary at all along a direction, and rounding would decide.
    variances = np.maximum(variances, 1e-12 * size + 1e-100)
    lines = moments._replace(
        means=means.mT.reshape(-1, m, 1), covariances=variances.mT.reshape(-1, m, 1, 1)
    )
    errors = line_error(fit_rule(lines), lines).reshape(count, k)
    return np.argsort(errors.round(9), axis=1, kind="stable")
