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
    """Say whether any part asks for groups.

    A pipeline routes groups to a selector inside it, but does not say so: ask each part.
    """
    parts = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    for part in (estimator, *(part for part in parts if isinstance(part, BaseEstimator))):
        with suppress(NotImplementedError):  # a few of scikit-learn's own do not route
            if get_routing_for_object(part).consumes("fit", ["groups"]):
                return True
    return False


def _unrouted_keyword(estimator: Any) -> str | None:
    """Return the keyword for a last step that takes groups, and has neither requested nor declined
    them.
    """
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    if "groups" not in inspect.signature(estimator.fit).parameters:
        return None
    requests = getattr(getattr(get_routing_for_object(estimator), "fit", None), "requests", {})
    return None if requests.get("groups") is False else f"{prefix}groups"


def fit_with_groups(estimator: Any, X: Any, y: Array, groups: Array | None) -> Any:
    """Fit the classifier, and pass on the groups.

    Metadata routing is on for the call whatever the caller's setting, because without it a search
    would keep the groups from the classifier inside it.
    """
    if groups is None:
        return estimator.fit(X, y)
    with config_context(enable_metadata_routing=True):
        if _requests_groups(estimator):
            return estimator.fit(X, y, groups=groups)
        keyword = _unrouted_keyword(estimator)
    if keyword is None:
        return estimator.fit(X, y)
    with config_context(enable_metadata_routing=False):
        return estimator.fit(X, y, **{keyword: groups})
