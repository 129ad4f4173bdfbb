"""A reduction and its quadratic rule, as `compare` scores and saves it; and a plane to draw."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ldrlab.analysis.models.training_set import TrainingSet
from ldrlab.core.class_weights import balanced_weights
from ldrlab.core.folds import NEVER, held_out_rows, least
from ldrlab.core.linalg import Array
from ldrlab.core.moments import project, row_moments, total, whitener
from ldrlab.core.parameters import check_class_sizes
from ldrlab.core.rule import Rule, fit_rule, scores
from ldrlab.estimators.base import Probabilities
from ldrlab.estimators.blend import BlendedRule
from ldrlab.estimators.calibration import calibrating_offsets, mean_temperature
from ldrlab.estimators.straightening import NONE
from ldrlab.reduction.classifiers import quadratic, shrunk_quadratic
from ldrlab.reduction.components import WIDE
from ldrlab.reduction.criteria import cv
from ldrlab.reduction.cross_validation import held_out_scores, scores_at_each_r
from ldrlab.reduction.methods import Method, load_method
from ldrlab.reduction.sample import MethodSample, check_can_run, principal_components_for

PLANE = 2
# The quadratic rule's log odds grow as a square, and real tails are heavier than normal ones. So a
# class's lag g behind the leader counts as slope × knee × ln(1 + g / knee).
KNEES = 2.0 ** np.arange(-1, 5)
LAGS_AT_ONE = 2.0 ** np.linspace(-4, 4, 33)  # what a lag of 1 may count as
# Their prior is a gamma distribution of shape 2. Without it, a few held-out rows often give 0.
LOG_PRIOR = 2 * np.log(LAGS_AT_ONE) - LAGS_AT_ONE
ROWS_PER_COMPONENT = 4  # for Fisher's plane, which with fewer would mostly fit noise


class ScoreMap(NamedTuple):
    """Takes prepared rows to their scores."""

    loadings: Array  # (q, r)
    origin: Array  # (r,)

    def __call__(self, values: Array) -> Array:
        return values @ self.loadings - self.origin


def _bent(logs: Array, knee: float) -> Array:
    """Return log densities (m, N) whose lags behind the leader grow slowly beyond the knee."""
    return -knee * np.log1p((logs.max(axis=0) - logs) / knee)


class ReducedRule(NamedTuple):
    """The saved form, which is that of a blend of one rule, and its calibration."""

    method: str
    origin: Array
    quadratic: BlendedRule
    # Before format 5 these are empty, and the quadratic rule holds its own calibration.
    bend: Array = np.zeros(0)  # the knee and the slope
    log_priors: Array = np.zeros(0)  # with the calibrating offsets

    @property
    def projection(self) -> ScoreMap:
        return ScoreMap(self.quadratic.directions, self.origin)

    def scores_of_points(self, points: Array) -> Array:
        """Return −2 × each class's log posterior (m, N), for rows that are projected already."""
        rule = Rule(self.quadratic.maps[None], self.quadratic.offsets[None], np.zeros(1))
        (plain,) = scores(rule, points + self.origin)
        if not self.bend.size:
            return plain
        knee, slope = self.bend
        return -2 * (slope * _bent(-plain / 2, knee) + self.log_priors[:, None])

    def scores(self, values: Array) -> Array:
        return self.scores_of_points(self.projection(values))


def _projection(sample: MethodSample, directions: Array, values: Array) -> ScoreMap:
    """Keep the nested spans of directions (1, k, r), but give the scores a common scale.

    They get the mean 0; with the classes alike, the variance 1 and no correlation; and the sign
    that puts the last class above the first.
    """
    directions = directions @ whitener(total(project(sample.moments, directions)))
    first, *_, last = (sample.moments.means @ directions)[0]
    loadings = sample.in_features(directions[0] * np.where(last < first, -1, 1))
    return ScoreMap(loadings, values.mean(axis=0) @ loadings)


def _calibration(logs: Array, labels: Array, counts: Array) -> tuple[Array, Array]:
    """Return the bend, and then offsets, from held-out log densities (m, N).

    The knee and the slope are posterior means. The risks assume the table's shares, so no stated
    prevalence can move the call.
    """
    slopes = LAGS_AT_ONE / (KNEES * np.log1p(1 / KNEES))[:, None]
    fits = np.empty(slopes.shape)
    for k, knee in enumerate(KNEES):
        leads = slopes[k, :, None] * _bent(logs, knee)[:, None] + np.log(counts)[:, None, None]
        of_true_class = leads[labels, :, np.arange(len(labels))].sum(axis=0)
        fits[k] = of_true_class - np.log(np.exp(leads).sum(axis=0)).sum(axis=1) + LOG_PRIOR
    k = round(softmax(fits).sum(axis=1) @ np.arange(len(KNEES)))
    slope = mean_temperature(slopes[k], fits[k])
    offsets = calibrating_offsets(slope * _bent(logs, KNEES[k]).T, labels, counts)
    return np.array([KNEES[k], slope]), offsets


def largest_dimension(method: Method, counts: Array, p: int, components: int) -> int:
    """Return the greatest r for such training rows, or refuse them if the method cannot run."""
    classes = [str(i) for i in range(len(counts))]
    check_can_run(method, counts, classes, p, components)
    check_class_sizes(counts, classes, 3, "a reduction's inner cross-validation")
    return min(method.largest_r(len(counts), components or p), int(quadratic.largest_r(counts)))


class FinalReduction(NamedTuple):
    """What is kept of the fit to all rows."""

    rule_: ReducedRule
    principal_components: int
    inputs: Array  # the rows as the method saw them, in the order of their classes
    spreads: Array  # of the classifier's columns


class FittedReduction(Probabilities):
    """It counts the classes alike. Inner folds choose r, unless it is given, and calibrate it.

    `ReducedQDA` is the paper's rule as it stands, for scikit-learn. This one is calibrated, and
    shares a fold's components with the other rivals. Both fit through `MethodSample`.
    """

    def __init__(
        self,
        name: str,
        training: TrainingSet,
        priors: Array,
        r: int | None,
        needs_components: bool = False,
    ) -> None:
        labels, counts, p = training.labels, np.bincount(training.labels), training.values.shape[1]
        self._training, self.classes_ = training, np.arange(len(counts))
        method, equal = load_method(name, standardize=True), np.full(len(counts), 1 / len(counts))
        count = principal_components_for(method, counts, p, always=needs_components)
        largest, self._has_components = largest_dimension(method, counts, p, count), bool(count)
        inputs = training.components if count else training.distinct_columns
        self._sample = MethodSample(method, training.values, labels, equal, inputs, count or p)
        self._largest = min(largest, method.largest_r(len(counts), self._sample.p))
        self.r, bend, shifts = self._tuned(r and min(r, self._largest))
        self._directions, _ = self._sample.reduce(self.r)
        loadings, origin = _projection(self._sample, self._directions, training.values)
        (maps,), (offsets,), _ = fit_rule(row_moments(training.values @ loadings, labels, equal))
        plain = BlendedRule(*NONE, loadings, maps, offsets)
        self.rule_ = ReducedRule(name, origin, plain, bend, np.log(priors) + shifts)

    def _tuned(self, given: int | None) -> tuple[int, Array, Array]:
        """Return r, and the bend and offsets that make its held-out risks come true."""
        sample = self._sample
        folds, labels = sample.folds(self._training.groups), np.sort(self._training.labels)
        tried = list(cv.dimensions(sample.problem(wanted=given or 1), folds))
        tried = [min(given, tried[-1])] if given else tried
        logs = np.zeros((len(tried), len(self.classes_), len(labels)))
        for is_held in held_out_rows(folds):
            (each_r,) = held_out_scores(
                [sample.method], tried, quadratic.fit, sample.moments, sample.rows[None], is_held
            )
            logs[..., is_held] = -each_r[:, 0] / 2
        is_held = folds != NEVER
        if not is_held.any():  # every fold has too much of a class
            return given or 1, np.ones(2), np.zeros(len(self.classes_))
        errors = (logs.argmax(axis=1) != labels) @ (balanced_weights(labels) * is_held)
        best = int(least(errors))
        calibration = _calibration(logs[best][:, is_held], labels[is_held], np.bincount(labels))
        return given or tried[best], *calibration

    def _values(self, X: Array) -> Array:
        return X

    def _scores(self, values: Array) -> Array:
        return self.rule_.scores(values)

    @cached_property
    def feature_importances_(self) -> Array:
        return self.rule_.quadratic.importances(self._training.values)

    def summary(self) -> FinalReduction:
        components = self._sample.p if self._has_components else 0
        return FinalReduction(
            self.rule_, components, self._sample.rows, self._training.values.std(axis=0)
        )

    @property
    def plane(self) -> ScoreMap:
        """Return the first two directions, or the only one that the method has."""
        directions = self._directions[..., :PLANE]
        if self.r < PLANE <= self._largest:
            directions = np.dstack([directions, self._sample.reduce(PLANE)[0][..., 1:]])
        return _projection(self._sample, directions, self._training.values)

    def calls_at_each_r(self, values: Array) -> Array:
        """Return the plain rule's calls (r, N) at r = 1, 2, …, with the classes alike."""
        sample = self._sample
        every = range(1, min(self._largest, max(cv.USUAL_LARGEST, self.r)) + 1)
        points = sample.inputs(values)[None]
        each_r = scores_at_each_r(
            sample.method, every, quadratic.fit, sample.moments, sample.rows[None], points
        )
        return each_r[:, 0].argmin(axis=1)

    def calls_without_reduction(self, values: Array) -> Array:
        """Return those of the rule on all its inputs, which is shrunk if a class is too small."""
        moments = self._sample.moments
        classifier = quadratic if moments.counts.min() > self._sample.p else shrunk_quadratic
        return scores(classifier.fit(moments), self._sample.inputs(values))[0].argmin(axis=0)


def fishers_plane(training: TrainingSet) -> ScoreMap:
    """Return the first two linear discriminants of the leading principal components."""
    rows, m = len(training.labels), training.labels.max() + 1
    count = int(np.clip(rows // ROWS_PER_COMPONENT, PLANE, WIDE))
    sample = MethodSample(
        load_method("lda"),
        training.values,
        training.labels,
        np.full(m, 1 / m),
        training.components,
        count,
    )
    return _projection(sample, sample.reduce(PLANE)[0], training.values)
