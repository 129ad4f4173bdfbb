"""Classifiers that take the training rows, one per file. This module loads and configures one.

A study integrates the error of a classifier that has `reduced_rule()`, and tests any other on new
rows.
"""

import inspect
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from ldrlab.core.linalg import Array
from ldrlab.core.moments import row_labels
from ldrlab.core.rule import Rule
from ldrlab.estimators.baselines._function import FunctionClassifier
from ldrlab.reduction.methods import check_type
from ldrlab.reduction.tuning import Parameters, combinations
from ldrlab.utils.errors import InputError, counted, suggestion
from ldrlab.utils.plugins import BASELINES, blaming, declared

TRIALS = 3  # samples on which a classifier must fail, for its parameters to be blamed


@dataclass(frozen=True)
class BaselineFile:
    """What a baseline's file may define. It must have one of the first two."""

    classifier: Any = None  # a scikit-learn classifier, or a function that returns one
    classify: Callable[..., Any] | None = None  # in R
    check_parameters: Callable[..., None] | None = None
    # The rest are for built-in ones.
    TITLE: str | None = None  # in the report of a comparison
    for_a_table: Any = None  # what `compare` takes in place of `classifier`
    # If no rotation of p standardized features changes it: the same classifier for their
    # principal components, of which a wide table has far fewer.
    on_principal_axes: Callable[[int], Any] | None = None
    # Of (rows, labels, priors): the rules of a stack of samples, all at once.
    rules_for_normal_classes: Callable[[Array, Array, Array], Rule] | None = None


def _with_parameters(estimator: Any, parameters: dict[str, Any], others: list[str]) -> Any:
    """Set the parameters. One of a pipeline's step needs no prefix, if no other step has it."""
    defaults = estimator.get_params()
    last = [name.rpartition("__")[2] for name in defaults]
    names = {
        short: name for short, name in zip(last, defaults, strict=True) if last.count(short) == 1
    }
    names |= {name: name for name in defaults}
    for name, value in parameters.items():
        if name not in names:
            raise InputError(f"has no parameter {name!r}; {suggestion(name, [*others, *names])}")
        if isinstance(default := defaults[names[name]], bool):
            check_type(name, value, default, None)
    return clone(estimator).set_params(**{names[name]: x for name, x in parameters.items()})


def classifier_in(module: ModuleType, for_a_table: bool = False, /, **parameters: Any) -> Any:
    """Return a copy of the file's classifier. Parameters go to its function, or else to it."""
    file, arguments = Path(str(module.__file__)), dict[str, Any]()
    declares = declared(BaselineFile, module)
    classifier = declares.classifier
    if for_a_table and declares.for_a_table is not None:
        classifier = declares.for_a_table
    with blaming(file):
        if file.suffix != ".py":
            if not declares.classify:
                raise InputError(
                    f"{file.name} must define classify <- function(rows, labels, new_rows)"
                )
            classifier = FunctionClassifier(declares.classify)
        if isinstance(classifier, type) or (
            callable(classifier) and not hasattr(classifier, "fit")
        ):
            accepted = inspect.signature(classifier).parameters.values()
            arguments = {x.name: x.default for x in accepted if x.default is not x.empty}
            takes_any = any(x.kind == x.VAR_KEYWORD for x in accepted)
            its_own = [*parameters] if takes_any else [x.name for x in accepted]
            arguments |= {key: parameters.pop(key) for key in its_own if key in parameters}
            classifier = classifier(**arguments)
        if not (hasattr(classifier, "get_params") and is_classifier(classifier)):
            raise InputError(
                f"{file.name} must define `classifier`: a scikit-learn classifier, "
                "or a function that returns one"
            )
        classifier = _with_parameters(classifier, parameters, [*arguments])
        if declares.check_parameters:
            declares.check_parameters(**(arguments or classifier.get_params()))
        return classifier


def load_baseline(entry: str, /, **parameters: Any) -> Any:
    return classifier_in(BASELINES.load(entry), False, **parameters)


def load_candidates(entry: str, parameters: Parameters) -> list[Any]:
    """Return a classifier for each combination of the tuned values, or one if none is tuned."""
    return [load_baseline(entry, **{**parameters, **picked}) for picked in combinations(parameters)]


def configured(estimator: Any, priors: Array, counts: Array, seed: int) -> Any:
    """Return a copy that is seeded and heeds the priors, where such parameters are left at None."""
    weights = priors * counts.sum() / counts
    known: dict[str, object] = {"random_state": seed}
    if abs(weights - 1).max() > 1e-9:
        by_class = dict(enumerate(weights.tolist()))
        is_equal = priors.max() - priors.min() < 1e-12
        known |= {"priors": priors, "class_weight": "balanced" if is_equal else by_class}
    unset = [name for name, value in estimator.get_params().items() if value is None]
    last = {name: name.rpartition("__")[2] for name in unset}
    return clone(estimator).set_params(**{n: known[last[n]] for n in unset if last[n] in known})


def _trial_error(classifier: Any, rows: Array, labels: Array) -> Exception | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            model = clone(classifier)
            model.fit(rows, labels)
            model.predict(rows)
    except Exception as error:
        return error
    return None


def check_on_made_up_rows(entry: str, parameters: Parameters, counts: Array, p: int) -> None:
    """Refuse parameters with which the classifier fails, where without them it does not.

    scikit-learn checks a parameter only in `fit`, and its error is then of two types at once.
    """
    rng, labels = np.random.default_rng(0), row_labels(counts)
    samples = rng.normal(size=(TRIALS, len(labels), p)) + labels[:, None]
    for candidate in load_candidates(entry, parameters):
        errors = (_trial_error(candidate, rows, labels) for rows in samples)
        if (error := next(errors)) and all(errors):
            is_invalid = isinstance(error, ValueError) and isinstance(error, TypeError)
            with suppress(InputError):  # it may need its parameters
                is_invalid = is_invalid or not _trial_error(
                    load_baseline(entry), samples[0], labels
                )
            if is_invalid:
                raise InputError(f"with {counted(p, 'feature')} and {len(labels):,} rows: {error}")
