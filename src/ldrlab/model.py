"""The model that `ldrlab compare` saves: the blend, with its handling of columns."""

import warnings
from collections.abc import Sequence
from itertools import repeat
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score

from ldrlab.blend.model import BlendedRule
from ldrlab.core.linalg import Array
from ldrlab.errors import InputError, counted, suggestion
from ldrlab.estimators.base import Answers
from ldrlab.io.archive import Archive, write_archive
from ldrlab.io.columns import Column, check_decimal_marks
from ldrlab.io.features import Feature, levels_of, listed


class Model(Answers):
    """A fitted classifier. It finds a data frame's columns by name; an array's must be in order."""

    def __init__(
        self, classes: Sequence[str], features: Sequence[Feature], fills: Array, rule: BlendedRule
    ) -> None:
        self.classes_ = np.array(classes, dtype=object)
        self.feature_names_in_ = np.array([feature.name for feature in features], dtype=object)
        self._features, self._fills, self._rule = features, fills, rule

    def _save(self, path: str) -> None:
        arrays = [("fills", self._fills), *self._rule._asdict().items()]
        write_archive(
            path, "model", arrays, classes=self.classes_.tolist(), features=self._features
        )

    def _coded(self, columns: dict[str, Column]) -> tuple[Array, list[str]]:
        """The values, and notes on those that were filled in."""
        values = np.hstack([feature.coded(columns[feature.name]) for feature in self._features])
        notes = [
            f"Column {f.name!r} has the new level {listed(new)}, which is treated as missing."
            for f in self._features
            if f.levels and (new := [x for x in levels_of(columns[f.name]) if x not in f.levels])
        ]
        if incomplete := np.isnan(values).any(axis=1).sum():
            notes.append(
                f"Filled missing values in {counted(incomplete, 'row')} with training medians."
            )
        return np.where(np.isnan(values), self._fills, values), notes

    def _values(self, X: Any) -> Array:
        names = self.feature_names_in_.tolist()
        if not hasattr(X, "columns"):
            if np.ndim(X) != 2 or np.shape(X)[1] != len(names):
                raise InputError(f"X must have the {len(names)} columns {listed(names)}")
            X = pd.DataFrame(X, columns=names)
        given = [str(name).strip() for name in X.columns]
        places, columns = {name: j for j, name in enumerate(given)}, {}
        for feature in self._features:
            if (name := feature.name) not in places:
                raise InputError(f"there is no column {name!r}; {suggestion(name, given)}")
            if len(places) < len(given) and given.count(name) > 1:
                raise InputError(f"there are two columns {name!r}")
            cells = X.iloc[:, places[name]].astype(object)
            columns[name] = Column(name, [])
            columns[name].extend([*map(_text, cells, repeat(feature))], np.arange(len(cells)))
        check_decimal_marks([columns[f.name] for f in self._features if not f.levels], ",", ".")
        values, notes = self._coded(columns)
        for note in notes[:-1]:  # those on new levels
            warnings.warn(note, stacklevel=3)
        return values

    def _scores(self, values: Array) -> Array:
        return self._rule.scores(values)

    def score(self, X: Any, y: Any) -> float:
        """The share of rows whose class, as text, is the predicted one."""
        return float(accuracy_score([*map(str, y)], self.predict(X)))


def _text(cell: Any, feature: Feature) -> str:
    """A data frame's cell as the file had it: pandas reads TRUE and true alike."""
    if isinstance(cell, bool | np.bool_):
        spelt = (level for level in feature.levels if level.lower() == str(cell).lower())
        return next(spelt, str(int(cell)))
    return "" if pd.isna(cell) else str(cell)


def load_model(path: str | PathLike[str]) -> Model:
    """Open the model.npz of `ldrlab compare`. The file holds numbers and names, and no code."""
    archive = Archive(str(path), "Make it again with `ldrlab compare`.")
    try:
        features = [Feature(name, tuple(levels)) for name, levels in archive.settings["features"]]
        rule = BlendedRule(*(archive[name] for name in BlendedRule._fields))
        model = Model(archive.settings["classes"], features, archive["fills"], rule)
        trial = rule.scores(archive["fills"].reshape(1, sum(len(f.coded_names) for f in features)))
        is_whole = trial.shape == (len(model.classes_), 1) and np.isfinite(trial).all()
    except (KeyError, TypeError, ValueError, IndexError):
        is_whole = False
    if not is_whole:
        raise archive.refusal("is damaged, or is not a model")
    return model
