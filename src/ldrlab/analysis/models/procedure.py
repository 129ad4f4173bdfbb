"""All that is learnt from training rows: the preparation, the classifier and the call.

Cross-validation repeats the whole of it in each fold, and the saved model is the same on all rows.
"""

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.models.calls import BALANCED, SENSITIVITY, THRESHOLD, CallRule
from ldrlab.analysis.models.contenders import BLEND, FORMULA, MIXTURE, Contender, Scores
from ldrlab.analysis.models.cutoffs import cutoff
from ldrlab.analysis.models.preparation import Preparation
from ldrlab.analysis.models.reduction import FittedReduction, fishers_plane
from ldrlab.analysis.models.training_set import PreparationSettings, TrainingSet, prepare
from ldrlab.analysis.options import LIKELIEST
from ldrlab.core.folds import by_first_row, stratified_folds
from ldrlab.core.linalg import Array
from ldrlab.estimators.formula import bootstrap_coefficients
from ldrlab.utils.errors import InputError
from ldrlab.utils.plugins import blaming

THRESHOLD_FOLDS = 5
UNREDUCED = "full"  # stands among the reductions for the rule with none


class Scored(NamedTuple):
    """One model's answers for a fold's held-out rows."""

    predicted: Array  # (N,)
    scores: Array  # (N, m): log probabilities, or else whatever the classifier orders the rows by
    call_rule: CallRule


class FoldResult(NamedTuple):
    scored: dict[Contender, Scored | str]  # text is why a model could not be fitted
    priors: Array
    panel: list[int] | None
    # The rest is for a procedure that describes its fits.
    importances: Array | None = None  # of each of the cohort's features, in the leading model
    plane: Array | None = None  # the training rows and then the test rows, on up to two directions
    dimensions: Mapping[Contender, int] = {}  # each reduction's r
    calls_by_dimension: Mapping[str, Array] = {}  # (r, test rows), if the leading model is one


class FinalFit(NamedTuple):
    """The leading model, fitted to all rows."""

    preparation: Preparation
    classifier: Any
    call_rule: CallRule
    importances: Array
    panel: list[int] | None
    bootstrap: Array | None  # (refits, p, m): a formula's coefficients
    plane: Array | None  # the rows, on the directions of the picture


@contextmanager
def fitting(contender: Contender, classes: list[str]) -> Iterator[None]:
    """Turn any failure into one message, and hide a small fold's warnings, but no deprecation."""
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
    """Give each feature its importance. One that a panel left out has none."""
    places = cohort.owners[training.preparation.sources]
    return np.bincount(places, importances, len(cohort.features))


def _on_plane(leading: Any, training: TrainingSet, *others: Array) -> Array | None:
    """Project the training rows, and any others, for the picture. Two classes need no plane."""
    if isinstance(leading, FittedReduction):
        plane = leading.plane
    elif training.labels.max() > 1:
        plane = fishers_plane(training)
    else:
        return None
    return np.vstack([plane(values) for values in (training.values, *others)])


def threshold_splits(cohort: Cohort, rows: Array, positive: int) -> Iterator[tuple[Array, Array]]:
    """Yield the inner folds that set a threshold: their training rows, and their positive rows."""
    labels, groups = cohort.labels[rows], by_first_row(cohort.groups[rows])
    folds = stratified_folds(labels, groups, THRESHOLD_FOLDS, np.random.default_rng(0))
    for fold in range(THRESHOLD_FOLDS):
        if len(tested := rows[(folds == fold) & (labels == positive)]):
            yield rows[folds != fold], tested


@dataclass(frozen=True, slots=True)
class Procedure:
    contenders: tuple[Contender, ...]  # the first leads
    recipe: PreparationSettings
    call: str = BALANCED  # the kind of rule by which every contender is called
    level: float = 0.5  # the sensitivity or the threshold, for those kinds
    positive: int | None = None
    # Folds are stratified to have the table's shares, but the sites that are trained on are not.
    assumes_training_shares: bool = False
    describes_fits: bool = False  # whether each fold gives the leading model's importances

    def _priors(self, cohort: Cohort, rows: Array) -> Array:
        if self.assumes_training_shares:
            return np.bincount(cohort.labels[rows]) / len(rows)
        return cohort.priors

    def _fixed_rule(self, priors: Array) -> CallRule:
        """Return the call's rule. The balanced one stands in for one that has yet to be learnt."""
        if self.call == LIKELIEST:
            return CallRule.likeliest(len(priors), self.positive)
        if self.call == THRESHOLD:
            return CallRule.at_threshold(THRESHOLD, self.level, self.positive or 0)
        return CallRule(BALANCED, priors, self.positive)

    def _score_all(
        self, cohort: Cohort, training: TrainingSet, test: Array, priors: Array
    ) -> tuple[dict[Contender, Scores | str], dict[Contender, Any]]:
        """Return each model's scores for the test rows, and the classifiers to describe."""
        cuts, given = self._fixed_rule(priors).cuts, cohort.values[test]
        values = training.preparation.of_new_rows(given)
        scores: dict[Contender, Scores | str] = {}
        mixture, classifiers = None, {}
        for contender in self.contenders:
            if contender.entry == BLEND and mixture:  # which has fitted the same blend
                logs = np.log(priors) - mixture.blend.scores(values).T / 2
                scores[contender] = Scores(log_softmax(logs, axis=1), are_probabilities=True)
                continue
            try:
                with fitting(contender, cohort.classes):
                    own = contender.training_set(training)
                    fitted = contender.fit(own, priors, cuts)
                    inputs = values if own is training else own.preparation.of_new_rows(given)
                    scores[contender] = fitted.score(inputs)
            except InputError as error:
                scores[contender] = str(error)
                continue
            mixture = fitted.classifier.rule_ if contender.entry == MIXTURE else mixture
            if contender == self.contenders[0] or contender.is_reduction:
                classifiers[contender] = fitted.classifier
        return scores, classifiers

    def call_rules(
        self, cohort: Cohort, rows: Array, priors: Array
    ) -> dict[Contender, CallRule | str]:
        """Return each model's rule, or why it has none.

        A threshold for a sensitivity comes from inner folds, because a model is surer of its own
        training rows than of new ones.
        """
        if self.call != SENSITIVITY:
            return dict.fromkeys(self.contenders, self._fixed_rule(priors))
        positive, tested, in_folds = self.positive or 0, [], []
        for train, test in threshold_splits(cohort, rows, positive):
            training = prepare(cohort, train, self.recipe)
            in_folds.append(self._score_all(cohort, training, test, priors)[0])
            tested.append(test)
        groups, rules = cohort.groups[np.concatenate(tested)], dict[Contender, CallRule | str]()
        for contender in self.contenders:
            scores = [of_fold[contender] for of_fold in in_folds]
            if failures := [x for x in scores if isinstance(x, str)]:
                rules[contender] = failures[0]
                continue
            logs = np.concatenate([x.values for x in scores if isinstance(x, Scores)])
            probabilities = softmax(logs, axis=1)[:, positive]
            threshold = cutoff(probabilities[None], groups, self.level) or probabilities.min()
            rules[contender] = CallRule.at_threshold(SENSITIVITY, threshold, positive)
        return rules

    def score_fold(self, cohort: Cohort, train: Array, test: Array) -> FoldResult:
        """Prepare the fold once, and score and call every model on it."""
        training, priors = prepare(cohort, train, self.recipe), self._priors(cohort, train)
        all_scores, classifiers = self._score_all(cohort, training, test, priors)
        scored: dict[Contender, Scored | str] = {}
        for contender, rule in self.call_rules(cohort, train, priors).items():
            if isinstance(scores := all_scores[contender], str):
                scored[contender] = scores
            elif isinstance(rule, str):
                scored[contender] = rule
            elif scores.are_probabilities or self.call == SENSITIVITY:
                scored[contender] = Scored(
                    rule(softmax(scores.values, axis=1)), scores.values, rule
                )
            else:
                scored[contender] = Scored(scores.values.argmax(axis=1), scores.values, rule)
        result = FoldResult(scored, priors, training.panel)
        leading = classifiers.get(self.contenders[0])
        if not self.describes_fits or leading is None:
            return result
        reductions = {model: fit for model, fit in classifiers.items() if model.is_reduction}
        values, calls = training.preparation.of_new_rows(cohort.values[test]), {}
        own = self.contenders[0].training_set(training)
        with fitting(self.contenders[0], cohort.classes):
            if isinstance(leading, FittedReduction):
                calls = {
                    model.name: fit.calls_at_each_r(values) for model, fit in reductions.items()
                }
                calls[UNREDUCED] = leading.calls_without_reduction(values)[None]
            return result._replace(
                importances=_by_feature(leading.feature_importances_, own, cohort),
                plane=_on_plane(leading, training, values),
                dimensions={model: fit.r for model, fit in reductions.items()},
                calls_by_dimension=calls,
            )

    def fit_final(self, cohort: Cohort) -> FinalFit | str:
        rows, lead, bootstrap = np.arange(len(cohort.labels)), self.contenders[0], None
        training = prepare(cohort, rows, self.recipe, with_imputer=True)
        if isinstance(rule := self.call_rules(cohort, rows, cohort.priors)[lead], str):
            return rule
        try:
            with fitting(lead, cohort.classes):
                own = lead.training_set(training)
                classifier = lead.fit(own, cohort.priors, rule.cuts).classifier
                if lead.entry == FORMULA:
                    terms = classifier.rule_.terms(own.values)
                    bootstrap = bootstrap_coefficients(
                        terms, cohort.labels, cohort.groups, classifier.penalty_
                    )
                importances = _by_feature(classifier.feature_importances_, own, cohort)
                plane = _on_plane(classifier, training)
                if isinstance(classifier, FittedReduction):
                    if classifier.r < (lead.dimensions or 0):
                        return f"its features allow at most --dimensions {classifier.r}"
                    plane, classifier = np.asarray(plane)[:, : classifier.r], classifier.summary()
        except InputError as error:
            return str(error)
        return FinalFit(
            own.preparation, classifier, rule, importances, training.panel, bootstrap, plane
        )
