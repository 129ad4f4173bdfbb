"""The candidates of the mixture's linear and kernel parts, and what they regress on what."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import get_lapack_funcs
from scipy.spatial.distance import cdist, pdist, squareform

from ldrlab.core.columns import ranks_among
from ldrlab.core.disclosure import blurred_quantiles
from ldrlab.core.linalg import Array, principal_axes
from ldrlab.core.rows import balanced_weights, is_spectrum

# The forms in which the linear and kernel parts see the features, and their emphases.

# The three forms, and the plain ranks on the way to the second. Each has a centre and a spread.
STANDARDIZED, RANKED, SLOPES, RANKS = range(4)
KNOTS = 31  # quantiles among which a value is ranked
MOST_DEVIATIONS = 8  # so that one wild value cannot decide
# Features count alike, or in proportion to a power of their F statistic. The last is nearly sparse.
EMPHASES = {"none": 0, "mild": 1, "strong": 2}
LEAST_F = 0.1  # empirical


class Forms(NamedTuple):
    """Each form has mean 0 and variance 1 over the training rows. No label is used.

    The ranked form is the standardized sum of a value's rank and its z-score. The slopes are the
    differences along a spectrum, in which a drifting baseline cancels.
    """

    rank_knots: Array  # (p, knots), sorted
    form_centres: Array  # (4, p)
    form_spreads: Array  # (4, p); infinite for a constant, and for a form that is not used

    @classmethod
    def fit(cls, values: Array, groups: Array) -> tuple[Self, dict[int, Array]]:
        """Return the forms, and the training rows in each."""
        knots = blurred_quantiles(values, (np.arange(KNOTS) + 0.5) / KNOTS, groups)
        return cls.fit_scales(values, np.maximum.accumulate(knots), is_spectrum(values))

    @classmethod
    def fit_scales(
        cls, values: Array, knots: Array, with_slopes: bool
    ) -> tuple[Self, dict[int, Array]]:
        """Do the same for given knots (knots, p)."""
        shape = (4, values.shape[1])
        forms = cls(np.ascontiguousarray(knots.T), np.zeros(shape), np.full(shape, np.inf))
        return forms, forms.of(values, with_slopes, is_training=True)

    def of(self, values: Array, with_slopes: bool, is_training: bool = False) -> dict[int, Array]:
        """Return the rows in each form. Training rows set the centres and spreads on the way."""

        def scaled(form: int, unscaled: Array) -> Array:
            if is_training:
                self.form_centres[form] = unscaled.mean(axis=0)
            centred = unscaled - self.form_centres[form]
            if is_training:
                spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred))
                varies = (unscaled != unscaled[0]).any(axis=0)
                self.form_spreads[form] = np.where(varies, spread, np.inf)
            centred /= self.form_spreads[form]
            return centred.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS, out=centred)

        standardized = scaled(STANDARDIZED, values)
        ranks = scaled(RANKS, ranks_among(self.rank_knots, values))
        in_forms = {STANDARDIZED: standardized, RANKED: scaled(RANKED, ranks + standardized)}
        if with_slopes:
            in_forms[SLOPES] = scaled(SLOPES, np.gradient(values, axis=1))
        return in_forms


def emphases(f: Array) -> Iterator[Array]:
    """Yield the features' shares of the variance, for each of EMPHASES."""
    for power in EMPHASES.values():
        weights = (f + LEAST_F) ** power
        yield weights / weights.sum()


# What the linear and kernel parts regress on the features: the classes' indicators.

TINY = 1e-9


class Targets(NamedTuple):
    indicators: Array  # (N, m), centred
    weights: Array  # (N,), with a mean of 1; every class counts alike

    @classmethod
    def of(cls, labels: Array) -> Self:
        m = labels.max() + 1
        return cls(np.eye(m)[labels] - 1 / m, len(labels) * balanced_weights(labels))

    def mean(self, values: Array) -> Array:
        return self.weights @ values / len(self.weights)

    def centred_gram(self, gram: Array) -> tuple[Array, Array]:
        """Return the mean row of a Gram matrix, and the matrix that centred rows would have."""
        mean_row = self.mean(gram).astype(gram.dtype)
        return mean_row, gram - mean_row - (mean_row - float(self.mean(mean_row)))[:, None]

    def class_means(self, fitted: Array) -> Array:
        """Return each class's mean (..., m, m) of centred fitted values (..., N, m)."""
        rows, m = self.indicators.shape
        return m / rows * (self.weights * self.indicators.T) @ fitted


def margin(class_means: Array) -> Array:
    """Return how far a fit moves the classes apart, as a share of what the indicators ask.

    A ridge shrinks the scores. Divided by this, they are on one scale for all ridges.
    """
    m = class_means.shape[-1]
    return np.maximum(np.trace(class_means, axis1=-2, axis2=-1) / (m - 1), TINY)


def as_discriminant(class_means: Array) -> tuple[Array, Array]:
    """Return each ridge's map (m, m) and offsets, from fitted indicators to Fisher's scores.

    With many classes, a regression hides those that lie between others, and the discriminant
    does not (Hastie, Tibshirani and Buja 1994).
    """
    mapping = np.linalg.inv((1 + TINY) * np.eye(class_means.shape[-1]) - class_means)
    separation = class_means @ mapping
    margins = margin(separation)[:, None]
    return mapping / margins[..., None], -np.einsum("kii->ki", separation) / 2 / margins


# The linear part's candidates: ridge regressions of the class indicators.
#
# The blend's ridges are few, and its linear rules are outnumbered by quadratic ones, some of which
# win by luck. Spectra need far smaller ridges, and noisy clinical tables larger ones.

LINEAR_RIDGES = np.array([1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.25, 1, 4, 16])  # the total variance is 1


def _ridge_solutions(squares: Array, right: Array) -> Array:
    """Return (squares + ridge)⁻¹ @ right. One eigendecomposition serves every ridge."""
    values, vectors = np.linalg.eigh(squares)
    return vectors @ ((vectors.T @ right) / (values.clip(0) + LINEAR_RIDGES[:, None])[..., None])


def rules_of_features(values: Array, targets: Targets) -> tuple[Array, Array]:
    """Return each ridge's slopes (p, m) and offsets (m,)."""
    centre = targets.mean(values)
    centred, roots = values - centre, np.sqrt(targets.weights)[:, None]
    weighted = roots * centred
    slopes = _ridge_solutions(weighted.T @ weighted, weighted.T @ (roots * targets.indicators))
    slopes /= margin(targets.class_means(centred) @ slopes)[:, None, None]
    return slopes, -centre @ slopes


def rules_of_products(gram: Array, targets: Targets) -> tuple[Array, Array]:
    """Return the same rules for a wide table, as coefficients (N, m) of a row's inner products with
    the training rows.

    `gram` has those of the training rows themselves.
    """
    mean_row, centred = targets.centred_gram(gram)
    roots = np.sqrt(targets.weights)[:, None]
    coefficients = roots * _ridge_solutions(roots * centred * roots.T, roots * targets.indicators)
    # The slopes are combinations of centred rows, so the mean row's part is taken out.
    totals = coefficients.sum(axis=1, keepdims=True)
    coefficients -= targets.weights[:, None] / len(gram) * totals
    coefficients /= margin(targets.class_means(centred) @ coefficients)[:, None, None]
    return coefficients, -mean_row @ coefficients


# The kernel part's candidates: rules that go by a row's similarity to landmarks.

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
