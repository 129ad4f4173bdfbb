"""The reductions, one per file. This module loads one, and checks what it returns."""

from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments
from ldrlab.errors import InputError
from ldrlab.plugins import Folder, blaming

METHODS = Folder("methods", "method")


@dataclass(frozen=True)
class Method:
    file: Path
    module: ModuleType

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
            result = self.module.batch_directions(moments)
            return result if isinstance(result, tuple) else (result, None)
        p = moments.means.shape[-1]
        each = []
        for means, covariances in zip(moments.means, moments.covariances, strict=True):
            one = moments._replace(means=means, covariances=covariances)
            directions = np.asarray(self.module.directions(one))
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


def load_method(entry: str) -> Method:
    module = METHODS.load(entry)
    if not (hasattr(module, "directions") or hasattr(module, "batch_directions")):
        raise InputError(f"{entry} must define directions(moments) or batch_directions(moments)")
    return Method(METHODS.file(entry), module)
