"""The blend: many quadratic rules, weighted by their held-out fit, and summed into one."""

from itertools import product
from typing import NamedTuple, Self

import numpy as np

from ldrlab.core.folds import NEVER, stratified_folds
from ldrlab.core.linalg import Array
from ldrlab.core.rule import Rule, scores
from ldrlab.estimators.blend_candidates import SCALES, Rules, Samples, View, candidates, make_views
from ldrlab.estimators.calibration import calibrating_offsets
from ldrlab.estimators.straightening import NONE, Straightening, fit_straightenings
from ldrlab.estimators.weights import row_weights, weigh

FOLDS = 5
MOST_HELD_OUT = 3000  # rows; more would not change the weights
DIMENSIONS_KEPT = (64, 256)  # at least and at most, where there are more features than that


class Blend(NamedTuple):
    """One quadratic rule, with equal priors, of `straightening.extend(x) @ directions`."""

    straightening: Straightening
    directions: Array | None  # (R, q, d); None for the extended features themselves
    rule: Rule
    candidates: list[tuple[str, str, str]]  # scale, family, setting
    weights: Array  # (R, K)
    temperatures: Array  # (R, K)
    folds: Array  # (N,)
    scored: Array  # the rows that were held out and scored, fold by fold
    held_out: Array  # (R, scored rows, m): their log probabilities, up to a constant
    shifts: Array  # (R, m): added to log probabilities, these calibrate them


def _held_out(labels: Array, folds: Array, rng: np.random.Generator) -> list[Array]:
    """Return the rows that are scored in each fold."""
    rows = rng.permutation(np.flatnonzero(folds != NEVER))
    m = labels.max() + 1
    rows = np.concatenate([rows[labels[rows] == i][: MOST_HELD_OUT // m] for i in range(m)])
    return [rows[folds[rows] == fold] for fold in range(FOLDS)]


def _densities(families: list[Rules], means: Array, rows: Array) -> Array:
    """Return log densities (B, m, J, N), up to a constant, of the first B samples at rows (B, N,
    k).
    """
    count, centred = len(rows), rows.mT[:, None] - means[: len(rows), ..., None]
    scores = [
        r.precisions[:count] @ (r.axes[:count].mT @ centred) ** 2 + r.offsets[:count, ..., None]
        for r in families
    ]
    return -np.concatenate(scores, axis=2) / 2


def _sum(families: list[Rules], factors: Array, m: int) -> tuple[Array, Array]:
    """Return roots (B, m, k, k) of the summed precisions, and the offsets of the last B samples."""
    count, roots, offsets = len(factors), [], np.zeros((len(factors), m))
    ends = np.cumsum([len(rules.settings) for rules in families])
    for rules, shares in zip(families, np.split(factors[:, None], ends[:-1], axis=-1), strict=True):
        root = (rules.axes[-count:] * np.sqrt(shares[:, None] @ rules.precisions[-count:])).mT
        roots.append(np.broadcast_to(root, (count, m, *root.shape[2:])))
        offsets += (shares * rules.offsets[-count:]).sum(axis=-1)
    return np.asarray(np.linalg.qr(np.concatenate(roots, axis=2), mode="r")), offsets


def _one_rule(
    views: list[View], roots: Array, offsets: Array, q: int, as_given: bool
) -> tuple[Array | None, Rule]:
    """Join the views' rules, whose roots are (V, R, m, k, k)."""
    _, count, m, k, _ = roots.shape
    width = len(views) * k
    directions, maps = np.zeros((count, q, width)), np.zeros((count, m, width, width))
    centres = []
    for i, view in enumerate(views):
        block, scale = slice(i * k, (i + 1) * k), view.scale.mT
        mapping = scale * (np.eye(k) if view.basis is None else view.basis.directions())
        directions[:, view.columns, block], maps[..., block, block] = mapping, roots[i]
        centres.append(view.centre @ mapping + view.means)
    shifts = -maps @ np.concatenate(centres, axis=-1)[..., None]
    singular = np.zeros(count, dtype=bool)
    if q > width and not as_given:
        return directions, Rule(np.concatenate([maps, shifts], axis=-1), offsets, singular)
    maps = np.concatenate([maps @ directions.mT[:, None], shifts], axis=-1)
    square = np.zeros((count, m, q + 1, q + 1))
    square[..., : min(width, q + 1), :] = np.linalg.qr(maps, mode="r")
    return None, Rule(square[..., :q, :], offsets + square[..., q, q] ** 2, singular)


def fit_blend(
    rows: Array, labels: Array, groups: Array, rng: np.random.Generator, straighten: bool
) -> Blend:
    """Fit the blend.

    `rows` (R, N, p) come in the order of their classes. Straightening needs R = 1.
    """
    count, _, p = rows.shape
    m, folds = int(labels.max()) + 1, stratified_folds(labels, groups, FOLDS, rng)
    tests = _held_out(labels, folds, rng)
    trains = [folds != fold for fold in range(FOLDS + 1)]  # the last has every row
    sizes = np.array([np.bincount(labels[train], minlength=m) for train in trains])
    k = int(np.clip(len(labels) // (4 * m), *DIMENSIONS_KEPT))
    k = p if p <= k else max(1, min(k, sizes.sum(axis=1).min() - 1))

    parts, held = [], np.zeros((FOLDS, len(SCALES), count, max(map(len, tests)), k))
    straightenings = [NONE] * len(trains)
    if straighten:
        straightenings = fit_straightenings(rows[0], labels, groups, np.array(trains))
    for fold, (train, straightening) in enumerate(zip(trains, straightenings, strict=True)):
        extended = straightening.extend(rows[:, train])
        views = make_views(extended, sizes[fold], straightening.replacing(p), k)
        parts += [(view.means, view.covariances) for view in views]
        if fold < FOLDS:
            unseen = straightening.extend(rows[:, tests[fold]])
            held[fold, :, :, : len(tests[fold])] = [view.of(unseen) for view in views]
    means, covariances = map(np.concatenate, zip(*parts, strict=True))
    freedom = (sizes - 1.0).repeat(len(SCALES) * count, axis=0)[..., None, None]
    families = list(candidates(Samples(means - means.mean(1, keepdims=True), covariances, freedom)))

    names = [(rules.family, setting) for rules in families for setting in rules.settings]
    densities = _densities(families, means, held.reshape(FOLDS * len(SCALES) * count, -1, k))
    densities = densities.reshape(*held.shape[:3], m, len(names), -1).transpose(0, 3, 2, 1, 4, 5)
    densities = np.concatenate([densities[f, ..., : len(t)] for f, t in enumerate(tests)], axis=-1)
    scored = np.concatenate(tests)
    densities = densities.reshape(m, count, len(SCALES) * len(names), len(scored))
    weights, temperatures = weigh(
        densities, labels[scored], row_weights(labels[scored], groups[scored])
    )
    held_out = np.einsum("rk,mrkn->rnm", weights * temperatures, densities)
    shifts = np.array([calibrating_offsets(each, labels[scored], sizes[-1]) for each in held_out])

    factors = (weights * temperatures).reshape(count, len(SCALES), -1).swapaxes(0, 1)
    roots, offsets = _sum(families, factors.reshape(-1, len(names)), m)
    directions, rule = _one_rule(
        views,
        roots.reshape(len(SCALES), count, m, k, k),
        offsets.reshape(len(SCALES), count, m).sum(axis=0),
        p + len(straightening.columns),
        as_given=not straighten,
    )
    described = [(scale, *name) for scale, name in product(SCALES, names)]
    return Blend(
        straightening,
        directions,
        rule,
        described,
        weights,
        temperatures,
        folds,
        scored,
        held_out,
        shifts,
    )


MOST_NUMBERS = 2**18  # in the gradients


class BlendedRule(NamedTuple):
    """Class i scores |maps[i]·(z, 1)|² + offsets[i], for z = extended features @ directions."""

    columns: Array  # these three are a Straightening
    centres: Array
    widths: Array
    directions: Array  # (q, d); empty if z is the extended features themselves
    maps: Array  # (m, d, d + 1)
    offsets: Array  # (m,)

    @classmethod
    def of(cls, blend: Blend, priors: Array) -> Self:
        directions = np.zeros((0, 0)) if blend.directions is None else blend.directions[0]
        offsets = blend.rule.offsets[0] - 2 * (np.log(priors) + blend.shifts[0])
        return cls(*blend.straightening, directions, blend.rule.maps[0], offsets)

    def extend(self, values: Array) -> Array:
        return Straightening(*self[:3]).extend(values)

    def _reduced(self, extended: Array) -> Array:
        return extended @ self.directions if self.directions.size else extended

    def scores(self, values: Array) -> Array:
        """Return −2 × each class's log posterior, up to a constant, as (m, N)."""
        rule = Rule(self.maps[None], self.offsets[None], np.zeros(1))
        return scores(rule, self._reduced(self.extend(values)))[0]

    def gradients(self, values: Array) -> Array:
        """Return how each class's log odds change over a feature's standard deviation, as (m·rows,
        p).

        They are taken at some of the rows, evenly spaced.
        """
        m, p = len(self.offsets), values.shape[1]
        step = 1 + len(values) // min(1000, max(20, MOST_NUMBERS // (m * p)))
        extended = self.extend(values)
        spreads = (extended - extended[0]).std(axis=0)
        linear, shifts = self.maps[..., :-1], self.maps[:, None, :, -1]
        slopes = -(self._reduced(extended[::step]) @ linear.mT + shifts) @ linear
        slopes = (slopes - slopes.mean(axis=0)).reshape(-1, linear.shape[-1])
        slopes = (slopes @ self.directions.T if self.directions.size else slopes) * spreads
        slopes[:, self.columns] += slopes[:, p:]
        return slopes[:, :p]

    def importances(self, values: Array) -> Array:
        sizes = np.abs(self.gradients(values)).mean(axis=0)
        return sizes / sizes.sum() if sizes.any() else sizes
