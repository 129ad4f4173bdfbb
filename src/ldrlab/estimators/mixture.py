"""The mixture: the blend, a linear part and a kernel part, each with a share of the vote."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax, logsumexp

from ldrlab.core.columns import f_statistics
from ldrlab.core.linalg import Array
from ldrlab.estimators import mixture_kernels, mixture_parts
from ldrlab.estimators.blend import BlendedRule, fit_blend
from ldrlab.estimators.calibration import calibrating_offsets
from ldrlab.estimators.mixture_kernels import Kernel
from ldrlab.estimators.mixture_parts import RANKED, SLOPES, STANDARDIZED, Forms, Targets, emphases
from ldrlab.estimators.weights import row_weights, weigh_candidates, weigh_parts

PARTS = ("blend", "linear", "kernel")
ROWS_AT_A_TIME = 2000
GRADIENT_ROWS = 16  # evenly spaced among the training rows


class MixedRule(NamedTuple):
    """docs/model-format.md says how these arrays predict."""

    blend: BlendedRule  # with equal priors
    forms: Forms
    shares: Array  # of PARTS
    log_priors: Array  # with the calibrating offsets
    linear_forms: Array  # (F,)
    linear_slopes: Array  # (F, p, m)
    linear_offsets: Array  # (m,)
    landmarks: Array  # (1, L, p) in the ranked form, or (2, L, p) with that of the slopes
    kernel_forms: Array  # (K,)
    kernel_powers: Array  # (K,)
    kernel_scales: Array  # (K, p)
    kernel_coefficients: Array  # (K, L, m)
    kernel_offsets: Array  # (m,)

    def _kernels(self) -> Iterator[tuple[int, Kernel, Array, Array]]:
        """Yield each kernel and its form, with the landmarks in that form and its coefficients."""
        for k, form in enumerate(self.kernel_forms.tolist()):
            kernel = Kernel(self.kernel_powers[k], self.kernel_scales[k])
            yield form, kernel, self.landmarks[form - RANKED], self.kernel_coefficients[k]

    def _log_probabilities(self, values: Array) -> Array:
        in_form = self.forms.of(values, SLOPES in self.linear_forms)
        linear = zip(self.linear_forms.tolist(), self.linear_slopes, strict=True)
        of_kernels = (
            kernel(in_form[form], landmarks) @ coefficients
            for form, kernel, landmarks, coefficients in self._kernels()
        )
        parts = [
            -self.blend.scores(values).T / 2,
            sum(in_form[form] @ slopes for form, slopes in linear) + self.linear_offsets,
            sum(of_kernels) + self.kernel_offsets,
        ]
        logs = log_softmax(parts, axis=-1) + np.log(self.shares)[:, None, None]
        return logsumexp(logs, axis=0) + self.log_priors

    def scores(self, values: Array) -> Array:
        """Return −2 × each class's log posterior, up to a constant, as (m, N)."""
        pieces = np.array_split(values, 1 + len(values) // ROWS_AT_A_TIME)
        return -2 * np.vstack([*map(self._log_probabilities, pieces)]).T

    def importances(self, values: Array) -> Array:
        """Return how far a standard deviation of each feature moves each part's log odds, by its
        share.

        The slope of a spectrum counts for the column at which it is taken.
        """
        some_rows = values[:: 1 + len(values) // GRADIENT_ROWS]
        in_form = self.forms.of(some_rows, SLOPES in self.linear_forms)
        of_kernels = sum(
            kernel.gradients(in_form[form], landmarks, coefficients)
            for form, kernel, landmarks, coefficients in self._kernels()
        )
        sizes = np.array(
            [
                self.blend.importances(values),
                _sizes(self.linear_slopes.mT),
                _sizes(np.asarray(of_kernels)),
            ]
        )
        return _as_shares(self.shares @ sizes)


def _as_shares(sizes: Array) -> Array:
    return sizes / sizes.sum() if sizes.any() else sizes


def _sizes(gradients: Array) -> Array:
    """Return each feature's size of effect, from (rows, m, p).

    What moves all classes alike has none.
    """
    return _as_shares(np.abs(gradients - gradients.mean(axis=1, keepdims=True)).mean(axis=(0, 1)))


# The kernels are weighed on a sample of the rows, so their cost grows only as the rows do.
WEIGHING_ROWS_A_CLASS, MOST_WEIGHING_ROWS = 150, 1000
LEAST_WEIGHT = 0.005  # of a kernel that is worth its refit


class InnerFolds(NamedTuple):
    labels: Array
    folds: Array
    scored: Array  # the rows that have held-out scores, fold by fold
    weights: Array  # of those rows
    priority: Array  # where the kernels take a sample of the rows, those with the least come first

    def splits(self) -> Iterator[tuple[Array, Array]]:
        for fold in np.unique(self.folds[self.scored]):
            yield np.flatnonzero(self.folds != fold), self.scored[self.folds[self.scored] == fold]

    def sample(self, rows: Array) -> Array:
        count = min(WEIGHING_ROWS_A_CLASS * (self.labels.max() + 1), MOST_WEIGHING_ROWS)
        return np.sort(rows[np.argsort(self.priority[rows], kind="stable")[:count]])

    def weigh(self, scores: Array) -> tuple[Array, Array]:
        return weigh_candidates(scores, self.labels[self.scored], self.weights)


class Emphasised:
    """All the rows in one form, with each feature scaled to its share of the variance.

    Of a wide table, the linear rules and the straight kernel both work from one Gram matrix.
    """

    def __init__(
        self, form: int, values: Array, shares: Array, f: Array, plain_gram: Callable[[], Array]
    ) -> None:
        self.form, self.values, self._roots = form, values, np.sqrt(shares)
        self.kernels = mixture_kernels.kernels(shares, f) if form != STANDARDIZED else []
        self._is_wide, self._plain_gram = values.shape[0] < values.shape[1], plain_gram

    @cached_property
    def _gram(self) -> Array:
        if not np.ptp(self._roots):  # without an emphasis, it is the same in every fold
            return self._plain_gram() / len(self._roots)
        scaled = self.values * self._roots
        return scaled @ scaled.T

    def linear_scores(self, train: Array, test: Array, targets: Targets) -> Array:
        """Score the test rows at each ridge, as (ridges, test rows, m)."""
        if self._is_wide:
            rules, offsets = mixture_parts.rules_of_products(
                self._gram[np.ix_(train, train)], targets
            )
            return self._gram[np.ix_(test, train)] @ rules + offsets[:, None]
        slopes, offsets = mixture_parts.rules_of_features(self.values[train] * self._roots, targets)
        return self.values[test] * self._roots @ slopes + offsets[:, None]

    def linear_rule(self, factors: Array, targets: Targets) -> tuple[Array, Array]:
        """Return the slopes and offsets of the sum of the ridges' rules, fitted to all rows."""
        if self._is_wide:
            rules, offsets = mixture_parts.rules_of_products(self._gram, targets)
            slopes = self._roots[:, None] * (self.values.T @ np.tensordot(factors, rules, 1))
        else:
            rules, offsets = mixture_parts.rules_of_features(self.values * self._roots, targets)
            slopes = np.tensordot(factors, rules, 1)
        return self._roots[:, None] * slopes, factors @ offsets

    def similarities(self, kernel: mixture_kernels.Kernel, rows: Array, others: Array) -> Array:
        if self._is_wide and kernel.power == 2:
            return mixture_kernels.straight_similarities(self._gram, rows, others)
        known = self.values[others]
        return kernel.roughly(known if rows is others else self.values[rows], known)

    def kernel_scores(self, train: Array, test: Array, targets: Targets) -> Iterator[Array]:
        """Yield the scores (test rows, m) of each kernel, and within that of each ridge."""
        for kernel in self.kernels:
            of_train, of_test = (self.similarities(kernel, rows, train) for rows in (train, test))
            coefficients, offsets = mixture_kernels.exact_rules(of_train, targets)
            yield from of_test @ coefficients + offsets[:, None]


class Part(NamedTuple):
    held_out: Array  # (scored rows, m)
    arrays: dict[str, Any]  # its fields of a MixedRule


def _priority(labels: Array, rng: np.random.Generator) -> Array:
    """Return each row's place in a shuffle of its class, so that a sample takes all classes in
    turn.
    """
    places = np.empty_like(labels)
    for is_member in (labels == i for i in range(labels.max() + 1)):
        places[is_member] = rng.permutation(is_member.sum())
    return places


def _emphasised(in_forms: dict[int, Array], inner: InnerFolds) -> list[list[Emphasised]]:
    """Return every form with every emphasis, for each inner fold and last for all rows."""
    rows = np.arange(len(inner.labels))
    is_used = np.array([np.isin(rows, train) for train, _ in [*inner.splits(), (rows, None)]])
    by_fold: list[list[Emphasised]] = [[] for _ in is_used]
    for form, values in in_forms.items():
        plain = cache(partial(np.matmul, values, values.T))
        for tables, f in zip(by_fold, f_statistics(values, inner.labels, is_used), strict=True):
            tables += [Emphasised(form, values, shares, f, plain) for shares in emphases(f)]
    return by_fold


def _held_out_scores(by_fold: list[list[Emphasised]], inner: InnerFolds) -> tuple[Array, Array]:
    """Return the scores (candidates, scored rows, m) of the linear rules and of the kernels."""
    of_linear, of_kernels = [], []
    for tables, (train, test) in zip(by_fold, inner.splits(), strict=True):
        targets = Targets.of(inner.labels[train])
        of_linear.append(np.concatenate([t.linear_scores(train, test, targets) for t in tables]))
        sample = inner.sample(train)
        targets = Targets.of(inner.labels[sample])
        of_kernels.append([x for t in tables for x in t.kernel_scores(sample, test, targets)])
    return np.concatenate(of_linear, axis=1), np.concatenate(of_kernels, axis=1)


def _linear_part(tables: list[Emphasised], scores: Array, inner: InnerFolds) -> Part:
    factors, targets = np.multiply(*inner.weigh(scores)), Targets.of(inner.labels)
    slopes_by_form, offsets = dict[int, Any](), np.zeros(scores.shape[-1])
    for table, of_ridges in zip(tables, np.split(factors, len(tables)), strict=True):
        slopes, offset = table.linear_rule(of_ridges, targets)
        slopes_by_form[table.form] = slopes_by_form.get(table.form, 0) + slopes
        offsets += offset
    arrays = {
        "linear_forms": np.array([*slopes_by_form]),
        "linear_slopes": np.array([*slopes_by_form.values()]),
        "linear_offsets": offsets,
    }
    return Part(np.tensordot(factors, scores, 1), arrays)


def _kernel_part(
    tables: list[Emphasised], scores: Array, inner: InnerFolds, landmarks: dict[int, Array]
) -> Part:
    weights, temperatures = (
        x.reshape(-1, len(mixture_kernels.KERNEL_RIDGES)) for x in inner.weigh(scores)
    )
    weights[weights.sum(axis=1) < LEAST_WEIGHT] = 0
    factors, targets = weights / weights.sum() * temperatures, Targets.of(inner.labels)
    candidates, kept = [(table, kernel) for table in tables for kernel in table.kernels], []
    for (table, kernel), of_ridges in zip(candidates, factors, strict=True):
        if not of_ridges.any():
            continue
        rules = mixture_kernels.landmark_rules(kernel, table.values, landmarks[table.form], targets)
        summed = (np.tensordot(of_ridges, part, 1) for part in rules)
        kept.append((table.form, *kernel, *summed))
    forms, powers, scales, coefficients, offsets = map(np.array, zip(*kept, strict=True))
    arrays = {
        "landmarks": np.array([*landmarks.values()]),
        "kernel_forms": forms,
        "kernel_powers": powers,
        "kernel_scales": scales,
        "kernel_coefficients": coefficients,
        "kernel_offsets": offsets.sum(axis=0),
    }
    return Part(np.tensordot(factors.ravel(), scores, 1), arrays)


def fit_mixture(
    values: Array, labels: Array, groups: Array, priors: Array, rng: np.random.Generator
) -> MixedRule:
    """Fit the mixture to rows that come in the order of their classes."""
    blend = fit_blend(values[None], labels, groups, rng, straighten=True)
    scored = blend.scored
    weights = row_weights(labels[scored], groups[scored])
    inner = InnerFolds(labels, blend.folds, scored, weights, _priority(labels, rng))
    forms, in_forms = Forms.fit(values, groups)
    landmarks = {
        form: mixture_kernels.draw_landmarks(rows, labels, groups, rng)
        for form, rows in in_forms.items()
        if form != STANDARDIZED
    }
    *by_fold, of_all_rows = _emphasised(in_forms, inner)
    linear_scores, kernel_scores = _held_out_scores(by_fold, inner)
    linear_part = _linear_part(of_all_rows, linear_scores, inner)
    kernel_part = _kernel_part(of_all_rows, kernel_scores, inner, landmarks)
    of_blend = blend.held_out[0] + blend.shifts[0]
    held_out = np.array([of_blend, linear_part.held_out, kernel_part.held_out])
    shares = weigh_parts(held_out, labels[scored], weights)
    mixed = logsumexp(log_softmax(held_out, axis=-1) + np.log(shares)[:, None, None], axis=0)
    return MixedRule(
        BlendedRule.of(blend, np.ones(len(priors))),
        forms,
        shares,
        np.log(priors) + calibrating_offsets(mixed, labels[scored], np.bincount(labels)),
        **linear_part.arrays,
        **kernel_part.arrays,
    )
