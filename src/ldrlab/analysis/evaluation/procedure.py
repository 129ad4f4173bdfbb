"""All that is learnt from training rows: the preparation, the classifier and a threshold.

Cross-validation repeats the whole of it in each fold, and the saved model is the same on all rows.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax

from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.evaluation.contenders import BLEND, MIXTURE, Contender, Scored
from ldrlab.analysis.evaluation.training_set import Recipe, TrainingSet, prepare
from ldrlab.analysis.measures.cutoffs import cutoff
from ldrlab.analysis.model.preparation import Preparation
from ldrlab.analysis.model.threshold import Threshold
from ldrlab.core.folds import by_first_row, stratified_folds
from ldrlab.core.linalg import Array
from ldrlab.errors import InputError
from ldrlab.formula.fit import bootstrap_coefficients
from ldrlab.plugins import blaming

THRESHOLD_FOLDS = 5


class FoldResult(NamedTuple):
    scored: dict[Contender, Scored | str]  # text is why a model could not be fitted
    # Of the leading model:
    threshold: Threshold | None
    importances: Array | None  # of each of the cohort's features
    panel: list[int] | None


class FinalFit(NamedTuple):
    """The leading model, fitted to all rows."""

    preparation: Preparation
    classifier: Any
    threshold: Threshold | None
    importances: Array
    panel: list[int] | None
    bootstrap: Array | None  # (refits, p, m): a formula's coefficients


@contextmanager
def _fitting(contender: Contender, classes: list[str]) -> Iterator[None]:
    """Any failure becomes one message. A small fold's warnings are hidden, but no deprecation."""
    try:
        with warnings.catch_warnings(), blaming(Path(contender.entry)):
            for category in [Warning] if contender.is_users else [UserWarning, RuntimeWarning]:
                warnings.simplefilter("ignore", category)
            yield
    except InputError as error:  # the models know the classes by number
        names = {f"class '{i}'": f"class {name!r}" for i, name in enumerate(classes)}
        message = re.sub(r"class '\d+'", lambda match: names.get(match[0], match[0]), str(error))
        raise InputError(message) from error


def _by_feature(importances: Array, training: TrainingSet, cohort: Cohort) -> Array:
    """One that a panel left out has none."""
    places = cohort.owners[training.preparation.sources]
    return np.bincount(places, importances, len(cohort.features))


@dataclass(frozen=True)
class Procedure:
    contenders: tuple[Contender, ...]  # the first leads: it alone gets a threshold
    recipe: Recipe
    sensitivity: float | None = None
    positive: int = 1
    describes_fits: bool = False  # whether each fold gives the leading model's importances

    def _threshold(self, cohort: Cohort, rows: Array) -> Threshold | None:
        """From inner folds, because a model is surer of its own training rows than of new ones."""
        if self.sensitivity is None:
            return None
        labels, groups = cohort.labels[rows], by_first_row(cohort.groups[rows])
        folds = stratified_folds(labels, groups, THRESHOLD_FOLDS, np.random.default_rng(0))
        probabilities = np.full(len(rows), np.nan)
        for fold in range(THRESHOLD_FOLDS):
            if len(tested := np.flatnonzero((folds == fold) & (labels == self.positive))):
                training = prepare(cohort, rows[folds != fold], self.recipe)
                values = training.preparation.of_new_rows(cohort.values[rows[tested]])
                scores = self.contenders[0].fit(training).score(values).scores
                probabilities[tested] = np.exp(scores[:, self.positive])
        if not (is_scored := np.isfinite(probabilities)).any():
            raise InputError("the positive class has too few groups to pick a threshold from")
        level = cutoff(probabilities[None, is_scored], groups[is_scored], self.sensitivity)
        return Threshold(self.positive, probabilities[is_scored].min() if level is None else level)

    def score_fold(self, cohort: Cohort, train: Array, test: Array) -> FoldResult:
        """Prepare the fold once, and score every model on it."""
        training, lead = prepare(cohort, train, self.recipe), self.contenders[0]
        values = training.preparation.of_new_rows(cohort.values[test])
        scored: dict[Contender, Scored | str] = {}
        mixture, threshold, importances = None, None, None
        for contender in self.contenders:
            try:
                with _fitting(contender, cohort.classes):
                    if contender.entry == BLEND and mixture:  # which has fitted the same blend
                        logs = mixture.log_priors - mixture.blend.scores(values).T / 2
                        scored[contender] = Scored(logs.argmax(axis=1), log_softmax(logs, axis=1))
                        continue
                    fitted = contender.fit(training)
                    scored[contender] = fitted.score(values)
                    if contender.entry == MIXTURE:
                        mixture = fitted.classifier.rule_
                    if contender == lead:
                        threshold = self._threshold(cohort, train)
                    if contender == lead and self.describes_fits:
                        shares = fitted.classifier.feature_importances_
                        importances = _by_feature(shares, training, cohort)
            except InputError as error:
                scored[contender] = str(error)
        return FoldResult(scored, threshold, importances, training.panel)

    def fit_final(self, cohort: Cohort) -> FinalFit | str:
        rows, lead = np.arange(len(cohort.labels)), self.contenders[0]
        training, bootstrap = prepare(cohort, rows, self.recipe), None
        try:
            with _fitting(lead, cohort.classes):
                classifier, threshold = lead.fit(training).classifier, self._threshold(cohort, rows)
                if hasattr(classifier, "penalty_"):
                    terms = classifier.rule_.logarithms.terms(training.values)
                    bootstrap = bootstrap_coefficients(
                        terms, cohort.labels, cohort.groups, classifier.penalty_
                    )
                importances = _by_feature(classifier.feature_importances_, training, cohort)
        except InputError as error:
            return str(error)
        preparation, panel = training.preparation, training.panel
        return FinalFit(preparation, classifier, threshold, importances, panel, bootstrap)
