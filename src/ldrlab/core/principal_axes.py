"""The principal axes of centred rows, from the Gram matrix of the table's smaller side."""

from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import RANK_TOLERANCE, Array, eigen_descending


class PrincipalAxes(NamedTuple):
    scores: Array  # (N, k): the rows on the axes, greatest variance first
    # The axes (p, k) are rows.T @ weights, which for a wide table is slow to form. For a tall one
    # there are no `rows`, and the weights are the axes.
    weights: Array
    rows: Array | None

    def project(self, values: Array) -> Array:
        return (values if self.rows is None else values @ self.rows.T) @ self.weights

    def directions(self, coordinates: Array) -> Array:
        """(p, c): the directions that have these coordinates (k, c) on the axes."""
        combined = self.weights @ coordinates
        return combined if self.rows is None else self.rows.T @ combined


def principal_axes(rows: Array) -> PrincipalAxes:
    """All that have any variance, and at least one."""
    is_wide = rows.shape[0] < rows.shape[1]
    vectors, squares = eigen_descending(rows @ rows.T if is_wide else rows.T @ rows)
    rank = max(1, int(np.count_nonzero(squares > RANK_TOLERANCE * squares[0])))
    vectors, lengths = vectors[:, :rank], np.sqrt(squares[:rank])
    if is_wide:
        return PrincipalAxes(vectors * lengths, vectors / np.maximum(lengths, 1e-300), rows)
    return PrincipalAxes(rows @ vectors, vectors, None)
