"""The reductions, one per file. This module loads one, and checks what it returns."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments, rescaled, unit_scales
from ldrlab.errors import InputError, suggestion
from ldrlab.plugins import Folder, blaming

METHODS = Folder("methods", "method")
Value = bool | int | float | str
FOR_ANY_METHOD = {"standardize": False}
KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a name"}


@dataclass(frozen=True)
class Method:
    file: Path
    module: ModuleType
    parameters: Mapping[str, Value]  # the method's own
    standardize: bool = False

    @property
    def name(self) -> str:
        return self.file.stem

    @property
    def accepts_singular(self) -> bool:
        """Whether the method runs where n ≤ p."""
        return bool(getattr(self.module, "ACCEPTS_SINGULAR", False))

    def largest_r(self, m: int, p: int) -> int:
        with blaming(self.file):
            return min(p, int(getattr(self.module, "largest_r", lambda m, p: p)(m, p)))

    def reduce(self, moments: Moments) -> tuple[Array, Array]:
        """Directions (R, p, k) and their spectrum (R, k), where k is the largest r.

        The spectrum is NaN for a method that gives none.
        """
        if not self.standardize:
            return self._checked(moments)
        scales = unit_scales(moments)
        directions, spectrum = self._checked(rescaled(moments, scales))
        return directions * scales[..., None], spectrum

    def _checked(self, moments: Moments) -> tuple[Array, Array]:
        count, m, p = moments.means.shape
        k = self.largest_r(m, p)
        with blaming(self.file):
            directions, spectrum = self._call(Moments(*(part.copy() for part in moments)))
            directions = np.asarray(directions)
            if directions.ndim != 3 or directions.shape[:2] != (count, p):
                raise InputError(
                    f"returned directions of shape {directions.shape}; "
                    f"expected (replicates, p, k) = ({count}, {p}, {k})"
                )
            if directions.shape[2] < k:
                raise InputError(
                    f"returned directions of shape ({p}, {directions.shape[2]}), but its largest r "
                    f"is {k}; return {k} columns, or define largest_r(m, p) in {self.file.name}"
                )
            directions = _real(directions[..., :k], "directions")
            if spectrum is None:
                return directions, np.full((count, k), np.nan)
            spectrum = np.asarray(spectrum)
            if spectrum.ndim != 2 or len(spectrum) != count or spectrum.shape[1] < k:
                raise InputError(
                    f"returned a spectrum of shape {spectrum.shape}; expected ({count}, {k})"
                )
            return directions, _real(spectrum[:, :k], "a spectrum")

    def _call(self, moments: Moments) -> tuple[Array, Array | None]:
        if hasattr(self.module, "batch_directions"):
            result = self.module.batch_directions(moments, **self.parameters)
            return result if isinstance(result, tuple) else (result, None)
        p = moments.means.shape[-1]
        each = []
        for means, covariances in zip(moments.means, moments.covariances, strict=True):
            one = moments._replace(means=means, covariances=covariances)
            directions = np.asarray(self.module.directions(one, **self.parameters))
            if directions.ndim not in (1, 2) or len(directions) != p:
                raise InputError(
                    f"returned directions of shape {directions.shape}; "
                    f"expected {p} rows, one per feature, and a column for each direction"
                )
            each.append(directions.reshape(p, -1))
        width = min(directions.shape[1] for directions in each)
        return np.stack([directions[:, :width] for directions in each]), None


def _real(values: Array, what: str) -> Array:
    if np.iscomplexobj(values):
        raise InputError(f"returned {what} with complex numbers")
    if not np.isfinite(values).all():
        raise InputError(f"returned {what} with NaN or infinite values")
    return values.astype(float, copy=False)


def _check_type(name: str, value: object, default: object) -> None:
    wanted = {bool: bool | np.bool_, int: Integral, float: Real, str: str}.get(type(default))
    is_flag = isinstance(value, bool) and not isinstance(default, bool)
    if wanted and (is_flag or not isinstance(value, wanted)):
        raise InputError(f"{name} must be {KINDS[type(default)]}, not {value!r}")


def load_method(entry: str, /, **parameters: Any) -> Method:
    """A method's parameters are the keyword arguments of its function, and FOR_ANY_METHOD."""
    module, file = METHODS.load(entry), METHODS.file(entry)
    function: Callable[..., object] | None
    if not (function := getattr(module, "batch_directions", getattr(module, "directions", None))):
        raise InputError(f"{entry} must define directions(moments) or batch_directions(moments)")
    with blaming(file):
        _, *own = inspect.signature(function).parameters.values()
        defaults = {p.name: p.default for p in own if p.default is not p.empty}
        for name, value in parameters.items():
            if name not in (known := defaults | FOR_ANY_METHOD):
                raise InputError(f"has no parameter {name!r}; {suggestion(name, known)}")
            _check_type(name, value, known[name])
        common = {name: parameters.pop(name) for name in FOR_ANY_METHOD if name in parameters}
        if hasattr(module, "check_parameters"):
            module.check_parameters(**defaults | parameters)
    return Method(file, module, parameters, **common)
