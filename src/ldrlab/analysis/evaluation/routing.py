"""Tell a scikit-learn classifier the groups, if it has folds of its own that need them."""

import inspect
from contextlib import suppress
from typing import Any

from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object

from ldrlab.core.linalg import Array


def _requests_groups(estimator: Any) -> bool:
    """A pipeline routes groups to a selector inside it, but does not say so: ask each part."""
    parts = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    for part in (estimator, *(part for part in parts if isinstance(part, BaseEstimator))):
        with suppress(NotImplementedError):  # a few of scikit-learn's own do not route
            if get_routing_for_object(part).consumes("fit", ["groups"]):
                return True
    return False


def _unrouted_keyword(estimator: Any) -> str | None:
    """For a last step that takes groups, and has neither requested nor declined them."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    if "groups" not in inspect.signature(estimator.fit).parameters:
        return None
    requests = getattr(getattr(get_routing_for_object(estimator), "fit", None), "requests", {})
    return None if requests.get("groups") is False else f"{prefix}groups"


def _fit_step_by_step(pipeline: Pipeline, X: Any, y: Array, groups: Array) -> Pipeline:
    """Before scikit-learn 1.9, a pipeline could not route groups to a selector."""
    for _, step in pipeline.steps[:-1]:
        if step not in (None, "passthrough"):
            X = step.fit_transform(X, y, **{"groups": groups} if _requests_groups(step) else {})
    fit_with_groups(pipeline[-1], X, y, groups)
    return pipeline


def fit_with_groups(estimator: Any, X: Any, y: Array, groups: Array | None) -> Any:
    """Metadata routing is on for the call whatever the caller's setting, because without it a
    search would keep the groups from the classifier inside it.
    """
    if groups is None:
        return estimator.fit(X, y)
    with config_context(enable_metadata_routing=True):
        # A subclass may have steps of other kinds, such as imbalanced-learn's samplers.
        transformers = estimator.steps[:-1] if type(estimator) is Pipeline else []
        if any(_requests_groups(step) for _, step in transformers):
            return _fit_step_by_step(estimator, X, y, groups)
        if _requests_groups(estimator):
            return estimator.fit(X, y, groups=groups)
        keyword = _unrouted_keyword(estimator)
    if keyword is None:
        return estimator.fit(X, y)
    with config_context(enable_metadata_routing=False):
        return estimator.fit(X, y, **{keyword: groups})
