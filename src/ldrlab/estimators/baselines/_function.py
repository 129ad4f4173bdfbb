"""A classifier that is one function, as in R: from training rows and new rows to their classes."""

import inspect
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from ldrlab.core.linalg import Array
from ldrlab.utils.errors import InputError


class FunctionClassifier(ClassifierMixin, BaseEstimator):
    """Its parameters are the function's keyword arguments. It fits anew for each prediction."""

    def __init__(self, classify: Callable[..., Array]) -> None:
        self._classify = classify
        declared = inspect.signature(classify).parameters.values()
        self._defaults = {x.name: x.default for x in declared if x.kind == x.KEYWORD_ONLY}
        self._given: dict[str, Any] = {}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"random_state": None} | self._defaults | self._given

    def set_params(self, **parameters: Any) -> Self:
        self._given = self._given | parameters
        return self

    def __sklearn_clone__(self) -> Self:
        return type(self)(self._classify).set_params(**self._given)

    def fit(self, X: Array, y: Array) -> Self:
        self._training, self.classes_ = (X, y), np.unique(y)
        return self

    def predict(self, X: Array) -> Array:
        rng = np.random.default_rng(self._given.get("random_state"))
        parameters = {name: x for name, x in self._given.items() if name in self._defaults}
        called = self._classify(*self._training, X, rng, **parameters)
        if len(called) != len(X) or not np.isin(called, self.classes_).all():
            raise InputError("`classify` did not give one of the labels' levels for each new row")
        return called.astype(int)
