"""The models that `compare` can score: any baseline, any reduction, or a user's classifier."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax

from ldrlab.analysis.models.reduction import FittedReduction
from ldrlab.analysis.models.routing import fit_with_groups
from ldrlab.analysis.models.training_set import TrainingSet
from ldrlab.analysis.options import Options
from ldrlab.core.linalg import Array
from ldrlab.core.parameters import by_class
from ldrlab.estimators.base import Probabilities
from ldrlab.estimators.baselines import BaselineFile, classifier_in, configured
from ldrlab.reduction.components import WIDE
from ldrlab.reduction.methods import METHODS
from ldrlab.utils.errors import InputError, prefixed, suggestion
from ldrlab.utils.plugins import BASELINES, declared, load_file

MIXTURE, BLEND, FORMULA = SAVABLE = ("mixture", "blend", "formula")
RIVALS = (
    *SAVABLE,
    *("logistic", "lasso", "pls", "svm", "forest"),
    *("sy", "be", "sir", "save", "sy_shrunk", "chernoff", "dr"),
)
LEAST_PROBABILITY = 1e-12  # a forest gives 0, whose logarithm orders nothing


def _scores(classifier: Any, values: Array, m: int) -> Array:
    """Return log probabilities (N, m), or else whatever the classifier orders the rows by."""
    if isinstance(classifier, Probabilities):  # one of ours
        return classifier.predict_log_proba(values)
    if hasattr(classifier, "predict_proba"):
        # Rounding keeps a forest's equal votes tied, in whatever order they were added up.
        scores = np.log(np.maximum(classifier.predict_proba(values).round(14), LEAST_PROBABILITY))
    elif hasattr(classifier, "decision_function"):
        margins = classifier.decision_function(values)
        scores = np.column_stack([0 * margins, margins]) if margins.ndim == 1 else margins
    else:
        predicted = np.asarray(classifier.predict(values))
        if predicted.shape != (len(values),) or not np.isin(predicted, range(m)).all():
            raise InputError("its `predict` did not give one of the classes for each row")
        scores = np.eye(m)[predicted.astype(int)]
    if scores.shape != (len(values), m) or not np.isfinite(scores).all():
        raise InputError("it did not give a finite score for each row and class")
    return scores


def _assumed_priors(classifier: Any, counts: Array) -> Array:
    """Return the prevalence that a classifier's probabilities assume, by its parameters."""
    assumed = counts / counts.sum()
    for name, value in classifier.get_params().items():
        if value is None:
            continue
        if name.rpartition("__")[2] in ("priors", "class_prior"):
            assumed = np.asarray(by_class(value, range(len(counts))), dtype=float)
        elif name.rpartition("__")[2] == "class_weight":
            is_balanced = isinstance(value, str)
            weights = 1 / counts if is_balanced else [value.get(i, 1) for i in range(len(counts))]
            assumed = counts * np.asarray(weights)
    return assumed / assumed.sum()


class Scores(NamedTuple):
    values: Array  # (N, m)
    are_probabilities: bool  # as logarithms. The margins of other models cross at their own call


class Fitted(NamedTuple):
    classifier: Any
    inputs_of: Callable[[Array], Array]  # prepared rows
    classes: int
    log_shift: Array | None  # from the prevalence that it assumes to the one asked for

    def score(self, values: Array) -> Scores:
        scores = _scores(self.classifier, self.inputs_of(values), self.classes)
        if self.log_shift is None:
            return Scores(scores, are_probabilities=False)
        return Scores(log_softmax(scores + self.log_shift, axis=1), are_probabilities=True)


@cache
def _users_module(file: str, source: bytes) -> ModuleType:
    return load_file(Path(file), source)


@dataclass(frozen=True, slots=True)
class Contender:
    name: str
    entry: str  # a built-in name, or the absolute path of a file
    # A user's file is read once, so that an edit cannot reach some folds and not others.
    source: bytes | None = field(default=None, repr=False)
    dimensions: int | None = None  # of a reduction, if its folds are not to choose them
    needs_components: bool = False  # a reduction for whose columns some fold has too few rows

    @property
    def is_reduction(self) -> bool:
        return self.entry in METHODS.built_in

    @property
    def is_users(self) -> bool:
        return self.source is not None

    @property
    def module(self) -> ModuleType:
        if self.source is None:
            return BASELINES.load(self.entry)
        return _users_module(self.entry, self.source)

    @property
    def noun(self) -> str:
        """Return the name for a sentence, as in "the saved sy reduction"."""
        return f"{self.name} reduction" if self.is_reduction else self.name

    @property
    def title(self) -> str:
        if self.is_users:
            return f"{self.name} (your file)"
        if self.is_reduction:
            return f"reduction: {self.name}"
        return declared(BaselineFile, self.module).TITLE or self.name

    def training_set(self, shared: TrainingSet) -> TrainingSet:
        """Return the rows as this model takes them."""
        return shared.for_formula if self.entry == FORMULA else shared

    def _unfitted(self, training: TrainingSet, priors: Array, cuts: Array) -> tuple[Any, bool]:
        """Return the classifier, and whether it takes principal components for the features."""
        (rows, p), counts = training.values.shape, np.bincount(training.labels)
        is_wide = p > max(rows, WIDE)
        on_axes = declared(BaselineFile, self.module).on_principal_axes
        if on_axes and is_wide and not self.is_users:
            varying = max(1, np.isfinite(training.components.spread).sum())
            prototype, is_on_axes = on_axes(varying), True
        else:
            prototype, is_on_axes = classifier_in(self.module, not self.is_users), False
        if not hasattr(prototype, "predict_proba"):
            # Weights on the classes put its boundary where the call's would be.
            costs = priors / cuts
            return configured(prototype, costs / costs.sum(), counts, 0), is_on_axes
        # No weights, which would leave it unclear what prevalence a forest's votes assume.
        classifier = configured(prototype, counts / counts.sum(), counts, 0)
        if not self.is_users and "priors" in classifier.get_params():
            classifier.set_params(priors=priors.tolist())
        return classifier, is_on_axes

    def fit(self, training: TrainingSet, priors: Array, cuts: Array) -> Fitted:
        """Fit a model whose probabilities assume the priors, or whose margins follow the cuts."""
        if self.is_reduction:
            reduction = FittedReduction(
                self.entry, training, priors, self.dimensions, self.needs_components
            )
            return Fitted(reduction, np.asarray, len(priors), np.zeros(len(priors)))
        classifier, is_on_axes = self._unfitted(training, priors, cuts)

        def inputs_of(values: Array) -> Array:
            if is_on_axes:
                return training.components.with_remainder(values)
            return values.copy() if self.is_users else values  # a user's code may write to them

        if is_on_axes:  # a training row has no remainder
            scores = training.components.axes.scores
            values = np.column_stack([scores, np.zeros(len(scores))])
        else:
            values = inputs_of(training.values)
        fit_with_groups(classifier, values, training.labels, training.groups)
        log_shift = None
        if hasattr(classifier, "predict_proba"):
            log_shift = np.log(priors / _assumed_priors(classifier, np.bincount(training.labels)))
        return Fitted(classifier, inputs_of, len(priors), log_shift)


def _contender(entry: str, taken: set[str]) -> Contender:
    built_in = [*BASELINES.built_in, *METHODS.built_in]
    if entry in built_in:
        return Contender(entry, entry)
    if not entry.endswith(".py"):
        raise InputError(f"unknown model {entry!r}; {suggestion(entry, built_in)}")
    name = entry if Path(entry).stem in {*taken, *built_in} else Path(entry).stem
    file = BASELINES.file(entry)
    contender = Contender(name, str(file), file.read_bytes())
    _users_module.cache_clear()  # a notebook's earlier run may have left state in it
    classifier_in(contender.module)  # a file that cannot be loaded is refused before any work
    return contender


def contenders(options: Options) -> list[Contender]:
    """Return the model that is saved, and then its rivals."""
    if options.save not in (savable := [*SAVABLE, *METHODS.built_in]):
        raise InputError(
            f"--save is mixture or blend or formula, or a built-in reduction, and not "
            f"{options.save!r}; {suggestion(options.save, savable)}"
        )
    if options.dimensions and options.save in SAVABLE:
        raise InputError("--dimensions is for a saved reduction; give one, as in --save sy")
    rivals, listed = RIVALS if options.models is None else options.models, list[Contender]()
    with prefixed("--models"):
        for entry in dict.fromkeys([options.save, *rivals]):
            listed.append(_contender(entry, {contender.name for contender in listed}))
    return [replace(listed[0], dimensions=options.dimensions), *listed[1:]]
