"""The kernel part's candidates: rules that go by a row's similarity to landmarks."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import get_lapack_funcs
from scipy.spatial.distance import cdist, pdist, squareform

from ldrlab.core.disclosure import blurred_quantiles
from ldrlab.core.linalg import Array, principal_axes
from ldrlab.estimators.mixture_parts import Targets, as_discriminant

# Similarity falls by a factor of e over this distance, which is about that between two random rows.
# Straight distances suit clusters. City-block ones go feature by feature, as trees do.
WIDTHS = {"straight": 1.5, "city-block": 1.2}
KERNEL_RIDGES = (0.03, 0.5)
# City-block distances are slow, so they take only the features with the greatest F statistics.
MOST_BLOCK_FEATURES = 256
LANDMARKS_A_CLASS, MOST_LANDMARKS = 100, 1000
# There are no more landmarks than rows, unless the rows are fewer than this, and have few columns.
FEW_ROWS, LANDMARK_NUMBERS = 100, 50_000
PIECE = 2000  # rows at a time
JITTER = 1e-7  # keeps a system solvable if two landmarks are the same point


def _root(squared_distances: Array) -> Array:
    """Take the root in place. Rounding leaves a trace where two rows are the same, which goes
    first.
    """
    squared_distances -= 1e-12
    return np.sqrt(np.maximum(squared_distances, 0, out=squared_distances), out=squared_distances)


class Kernel(NamedTuple):
    """exp(−‖scales·(a − b)‖), in the norm of that power."""

    power: int
    scales: Array  # (p,)

    def _used(self, values: Array) -> Array:
        is_used = self.scales > 0
        return values * self.scales if is_used.all() else values[:, is_used] * self.scales[is_used]

    def distances(self, some: Array, others: Array) -> Array:
        a = self._used(some)
        b = a if others is some else self._used(others)
        if self.power == 1:
            return squareform(pdist(a, "cityblock")) if b is a else cdist(a, b, "cityblock")
        squares = a @ (-2 * b.T)
        squares += np.vecdot(a, a)[:, None]
        squares += np.vecdot(b, b)
        return _root(squares)

    def __call__(self, some: Array, others: Array) -> Array:
        distances = self.distances(some, others)
        return np.exp(np.negative(distances, out=distances), out=distances)

    def roughly(self, some: Array, others: Array) -> Array:
        """Do the same in single precision, which is quicker, and enough to weigh a candidate."""
        return np.exp(np.negative(self.distances(some, others), dtype=np.float32))

    def gradients(self, some: Array, others: Array, coefficients: Array) -> Array:
        """Return the gradients (rows, m, p) of self(some, others) @ coefficients."""
        distances, is_used = self.distances(some, others), self.scales > 0
        pulls = np.exp(-distances)[:, None] * coefficients.T  # (rows, m, others)
        if self.power == 2:
            pulls /= np.where(distances > 1e-6, distances, np.inf)[:, None]
            towards = (pulls.reshape(-1, len(others)) @ others).reshape(*pulls.shape[:2], -1)
            return (towards - pulls.sum(axis=-1, keepdims=True) * some[:, None]) * self.scales**2
        gradients, others = np.zeros((*pulls.shape[:2], len(is_used))), others[:, is_used]
        for i, row in enumerate(some[:, is_used]):
            gradients[i][:, is_used] = pulls[i] @ np.sign(others - row) * self.scales[is_used]
        return gradients


def kernels(shares: Array, f: Array) -> list[Kernel]:
    """Make a kernel for each of WIDTHS, from the features' variance shares and F statistics."""
    leading = np.argpartition(-f, min(MOST_BLOCK_FEATURES, len(f)) - 1)[:MOST_BLOCK_FEATURES]
    block_shares = np.bincount(leading, shares[leading] / shares[leading].sum(), len(f))
    return [
        Kernel(2, np.sqrt(shares) / WIDTHS["straight"]),
        Kernel(1, block_shares / WIDTHS["city-block"]),
    ]


def straight_similarities(gram: Array, rows: Array, others: Array) -> Array:
    """Return the first of `kernels`, from the Gram matrix of rows that are scaled by √shares."""
    squares = gram.diagonal()
    distances = squares[rows, None] + squares[others] - 2 * gram[np.ix_(rows, others)]
    return np.exp(-_root(distances / WIDTHS["straight"] ** 2))


def _solve(matrix: Array, right: Array) -> Array:
    (solver,) = get_lapack_funcs(["posv"], [matrix])
    _, solution, failed = solver(matrix.T, right, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("a kernel's matrix is not positive definite")
    return solution


def _scores(coefficients: Array, mean_row: Array, class_means: Array) -> tuple[Array, Array]:
    mapping, offsets = as_discriminant(class_means)
    coefficients = coefficients @ mapping
    return coefficients, offsets - mean_row @ coefficients


def draw_landmarks(values: Array, labels: Array, groups: Array, rng: np.random.Generator) -> Array:
    """Make up points (L, p) with each class's mean and correlations, and each column's quantiles.

    They depend on the rows only through those summaries. A random sum of the rows would do as well,
    but anyone who knew the seed could solve it for the rows.
    """
    (rows, p), m = values.shape, labels.max() + 1
    enough = max(rows, min(FEW_ROWS, LANDMARK_NUMBERS // p))
    count = min(LANDMARKS_A_CLASS * m, MOST_LANDMARKS, enough)
    landmarks = []
    for members in (values[labels == i] for i in range(m)):
        mean = members.mean(axis=0)
        axes = principal_axes(members - mean)
        # An axis may come out with either sign, by the order of the rows or the columns.
        spreads = np.copysign(axes.scores.std(axis=0), axes.project(np.ones(p)))
        normals = rng.spawn(1)[0].standard_normal((len(spreads), count // m))
        landmarks.append(mean[:, None] + axes.directions(spreads[:, None] * normals))
    columns = np.hstack(landmarks)
    levels = (np.arange(columns.shape[1]) + 0.5) / columns.shape[1]
    np.put_along_axis(columns, columns.argsort(), blurred_quantiles(values, levels, groups).T, 1)
    return np.ascontiguousarray(columns.T)


def exact_rules(gram: Array, targets: Targets) -> tuple[Array, Array]:
    """Return each ridge's coefficients (N, m) of the training rows' similarities, and offsets."""
    mean_row, centred = targets.centred_gram(gram)
    solutions = []
    for ridge in KERNEL_RIDGES:
        system = centred.copy()
        system.flat[:: len(gram) + 1] += ridge / targets.weights
        solutions.append(_solve(system, targets.indicators))
    coefficients = np.array(solutions, dtype=float)
    return _scores(coefficients, mean_row, targets.class_means(centred) @ coefficients)


def landmark_rules(
    kernel: Kernel, values: Array, landmarks: Array, targets: Targets
) -> tuple[Array, Array]:
    """Fit the rules with coefficients for the landmarks alone. The cost is linear in the rows."""
    (rows, m), count = targets.indicators.shape, len(landmarks)
    penalty = kernel(landmarks, landmarks)
    penalty.flat[:: count + 1] += JITTER
    if rows <= count:  # then it is quicker to solve for the rows, with Nyström's kernel matrix
        similarities = kernel(values, landmarks)
        to_landmarks = _solve(penalty, similarities.T)
        coefficients, offsets = exact_rules(similarities @ to_landmarks, targets)
        return to_landmarks @ coefficients, offsets
    squares, products, mean_row = np.zeros((count, count)), np.zeros((count, m)), np.zeros(count)
    for piece in (slice(start, start + PIECE) for start in range(0, rows, PIECE)):
        roots = np.sqrt(targets.weights[piece])
        similarity = roots[:, None] * kernel(values[piece], landmarks)
        squares += similarity.T @ similarity
        products += similarity.T @ (roots[:, None] * targets.indicators[piece])
        mean_row += roots @ similarity / rows
    squares -= rows * np.outer(mean_row, mean_row)
    coefficients = np.array(
        [_solve(squares + ridge * penalty, products) for ridge in KERNEL_RIDGES]
    )
    return _scores(coefficients, mean_row, m / rows * products.T @ coefficients)
