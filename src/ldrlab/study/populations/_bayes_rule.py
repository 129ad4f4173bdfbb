"""Find what the Bayes rule of normal classes depends on, with no p × p matrix.

The difference of two classes' scores has the gradient Σᵢ⁻¹(x − μᵢ) − Σ₁⁻¹(x − μ₁). At a few random
points, that is zero only in the features and the directions that the rule ignores everywhere.
"""

from typing import NamedTuple, Self

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.study.populations._covariances import Form

POINTS = 32
ROUNDING = 1e-7  # of a gradient, as a share of its terms


class Gradients(NamedTuple):
    values: Array  # (m − 1, POINTS, p), divided by the scales
    scales: Array  # (p,)

    @classmethod
    def of(cls, means: Array, forms: list[Form]) -> Self:
        points = means[0] + forms[0].draw(np.random.default_rng(0), POINTS)
        each = np.array(
            [form.solve(points - mean) for mean, form in zip(means, forms, strict=True)]
        )
        scales = np.abs(each).max(axis=(0, 1))
        return cls((each[1:] - each[0]) / scales, scales)

    @property
    def true_set(self) -> Array:
        """Mark the features that the rule depends on."""
        return np.asarray(np.abs(self.values).max(axis=(0, 1)) > ROUNDING)

    @property
    def subspace(self) -> Array | None:
        """Return a basis (p, q) of the directions that it depends on, if the points show all."""
        tolerance = ROUNDING * np.sqrt(self.values[0].size)
        if np.linalg.matrix_rank(self.values, tolerance).max() == POINTS:
            return None
        _, sizes, rows = np.linalg.svd(np.vstack(list(self.values)), full_matrices=False)
        return np.linalg.qr((rows[sizes > tolerance] * self.scales).T).Q
