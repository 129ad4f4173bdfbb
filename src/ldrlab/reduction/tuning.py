"""A method whose parameters each training sample picks for itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ldrlab.core.folds import least
from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments, some
from ldrlab.reduction.classifiers import quadratic
from ldrlab.reduction.cross_validation import fold_count, held_out_losses
from ldrlab.reduction.fitting import Fit, RowClassifier
from ldrlab.reduction.methods import Method, Value, load_method
from ldrlab.utils.errors import InputError

Parameters = Mapping[str, Value | tuple[Value, ...]]  # a tuple holds the values to pick from


@dataclass(frozen=True)
class TunedMethod(Method):
    """It is tuned for one r and one classifier, since the best value depends on both."""

    candidates: tuple[Method, ...] = ()
    fit: Fit | RowClassifier = quadratic.fit

    @property
    def needs_rows(self) -> bool:
        return True

    @property
    def each_r(self) -> bool:
        return True

    def can_run(self, counts: Array, p: int) -> bool:
        return all(fold_count(candidate, counts, p) for candidate in self.candidates)

    def largest_r(self, m: int, p: int) -> int:
        return min(candidate.largest_r(m, p) for candidate in self.candidates)

    @property
    def most_features(self) -> int:
        return min(candidate.most_features for candidate in self.candidates)

    def tune(
        self, moments: Moments, dimensions: Sequence[int], rows: Array
    ) -> tuple[list[Array], Array]:
        """Return each r's directions (R, p, r), and the picked candidates' places (R, dimensions).

        Few rows give many ties in error. The Brier score breaks them, so that the order in which
        the values are listed does not.
        """
        errors, brier_scores = held_out_losses(self.candidates, dimensions, self.fit, moments, rows)
        picks = least(errors, brier_scores, axis=1)
        directions = [np.empty((len(rows), rows.shape[-1], r)) for r in dimensions]
        for pick in np.unique(picks).tolist():
            samples = np.flatnonzero((picks == pick).any(axis=1))
            fitted = self.candidates[pick].at_each_r(
                some(moments, samples), dimensions, rows[samples]
            )
            for kept, candidate, is_picked in zip(
                directions, fitted, (picks == pick).T, strict=True
            ):
                kept[is_picked] = candidate[is_picked[samples]]
        return directions, picks

    def at_each_r(self, moments: Moments, dimensions: Sequence[int], rows: Array) -> list[Array]:
        return self.tune(moments, dimensions, rows)[0]

    def reduce(
        self, moments: Moments, r: int | None = None, rows: Array | None = None
    ) -> tuple[Array, Array]:
        if rows is None or r is None:
            raise InputError("is tuned on training rows")
        return self.at_each_r(moments, [r], rows)[0], np.full((len(rows), r), np.nan)


def combinations(parameters: Parameters) -> list[dict[str, Value]]:
    """Return the combinations of the tuned parameters' values, in the order of the candidates."""
    tuned = {name: value for name, value in sorted(parameters.items()) if isinstance(value, tuple)}
    return [dict(zip(tuned, values, strict=True)) for values in product(*tuned.values())]


def load_setting(entry: str, parameters: Parameters) -> Method:
    """Return the method, which is tuned if any parameter has values to pick from."""
    fixed = {name: value for name, value in parameters.items() if not isinstance(value, tuple)}
    if len(fixed) == len(parameters):
        return load_method(entry, **fixed)
    candidates = tuple(
        load_method(entry, **fixed, **candidate) for candidate in combinations(parameters)
    )
    first, components = candidates[0], max(c.principal_components for c in candidates)
    return TunedMethod(
        first.file, first.declares, {}, principal_components=components, candidates=candidates
    )


def tuned_for(method: Method, fit: Fit | RowClassifier) -> Method:
    return replace(method, fit=fit) if isinstance(method, TunedMethod) else method
