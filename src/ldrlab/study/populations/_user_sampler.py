"""A user's file that draws rows. This loads it, and checks all that it returns."""

import inspect
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ldrlab import limits
from ldrlab.core.linalg import Array
from ldrlab.errors import InputError, prefixed
from ldrlab.methods import Value
from ldrlab.plugins import blaming, load_file

TRIAL_SIZES = 7, 3  # two, so that rows and columns cannot be mistaken for each other


class Sampler:
    def __init__(self, file: Path, parameters: Mapping[str, Value]) -> None:
        """It is tried at once, so that a fault shows before any job runs."""
        self.file, self._parameters, self.p = file, parameters, 0
        with prefixed(f"sampler {file}"):
            if not file.is_file():
                raise InputError("there is no such file")
            self._module = load_file(file.resolve())
            self.classes = self._read_classes()
            self._check_signature()
        for i in range(len(self.classes)):
            for n in TRIAL_SIZES:
                first, again = (self.rows(np.random.default_rng(0), i, n) for _ in range(2))
                if not np.array_equal(first, again):
                    raise InputError(
                        f"sampler {file}: the same seed gave other rows, so no result could be "
                        "repeated; take every random number from `rng`"
                    )

    def _read_classes(self) -> list[str]:
        given = getattr(self._module, "classes", None)
        names = [*map(str, given)] if isinstance(given, list | tuple | range | np.ndarray) else []
        if not 2 <= len(set(names)) == len(names) <= limits.CLASSES:
            raise InputError(
                f"must define `classes`: a list of 2 to {limits.CLASSES} distinct names"
            )
        return names

    def _check_signature(self) -> None:
        if not callable(function := getattr(self._module, "sample", None)):
            raise InputError("must define sample(rng, i, n), which gives n rows of class i")
        try:
            inspect.signature(function).bind("rng", "i", "n", **self._parameters)
        except TypeError as error:
            raise InputError(f"sample(rng, i, n) does not fit `parameters`: {error}") from None

    def rows(self, rng: np.random.Generator, i: int, n: int) -> Array:
        with (
            prefixed(f"sampler {self.file}, class {self.classes[i]!r}"),
            blaming(self.file.resolve()),
        ):
            drawn = np.asarray(self._module.sample(rng, i, n, **self._parameters))
            if drawn.ndim == 2 and len(drawn) == n:
                self.p = self.p or drawn.shape[1]
            if drawn.shape != (n, self.p) or not self.p:
                raise InputError(
                    f"returned the shape {drawn.shape}; expected (n, p) = ({n}, {self.p or 'p'})"
                )
            if self.p > limits.FEATURES:
                raise InputError(f"returned {self.p:,} features; the limit is {limits.FEATURES}")
            if drawn.dtype.kind not in "biuf":
                raise InputError(f"returned values of type {drawn.dtype}; expected real numbers")
            if not (np.abs(values := drawn.astype(float)) <= limits.MAGNITUDE).all():
                raise InputError("returned NaN, or an infinite or enormous value")
            return values
