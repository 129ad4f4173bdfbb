"""The saved model as users meet it in Python."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ldrlab.analysis.data.new_rows import NewRows, read_new_rows
from ldrlab.analysis.models.file import read_model
from ldrlab.analysis.models.private_rows import PrivateRows
from ldrlab.analysis.models.saved import NO_GUARDS, SavedModel
from ldrlab.analysis.options import LIKELIEST, FilePath
from ldrlab.core.linalg import Array
from ldrlab.core.rule import log_odds
from ldrlab.tables.features import Feature
from ldrlab.tables.raw import RawTable
from ldrlab.tables.reading import Reading, as_name
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError, counted, listed


class Model:
    """A fitted classifier. It finds a data frame's columns by name; an array's must be in order."""

    def __init__(
        self, saved: SavedModel, private_rows: Sequence[PrivateRows] = (), file: Path | None = None
    ) -> None:
        # `validate` looks for training rows among these, or beside the file.
        self._saved, self._private_rows, self._file = saved, private_rows, file
        self.classes_ = np.array(saved.classes, dtype=object)
        self.feature_names_in_ = np.array(saved.schema.names, dtype=object)
        self.priors_ = saved.training.priors if saved.training else None
        self.threshold_ = None if saved.call_rule.kind == LIKELIEST else saved.call_rule.threshold

    @staticmethod
    def contents(model: "Model") -> tuple[SavedModel, Sequence[PrivateRows], Path | None]:
        """Return the saved model, its private rows and its file, for ldrlab's own use."""
        return model._saved, model._private_rows, model._file

    def __getstate__(self) -> dict[str, Any]:
        """Leave the private rows out of a pickle, as they are left out of model.npz."""
        return vars(self) | {"_private_rows": ()}

    def __repr__(self) -> str:
        classes, features = listed([*self.classes_]), listed([*self.feature_names_in_])
        return f"<ldrlab {self._saved.kind} of {classes}, from {features}>"

    def _rows(self, X: Any) -> NewRows:
        schema = self._saved.schema
        if not hasattr(X, "columns"):
            if np.ndim(X) != 2 or np.shape(X)[1] != len(schema.names):
                raise InputError(
                    f"X must have the {len(schema.names)} columns {listed(schema.names)}"
                )
            X = pd.DataFrame(X, columns=schema.names)
        wanted = set(schema.names)
        if wanted <= set(given := [*map(as_name, X.columns)]):  # other columns may be anything
            X = X.loc[:, [name in wanted for name in given]]
        raw = RawTable(X, schema.names, Reading(missing=schema.reading.missing), limits.PREDICTED)
        for note in raw.notes:
            warnings.warn(note, stacklevel=3)
        return read_new_rows(raw, raw.chunks(), schema.features)

    def predict_log_proba(self, X: Any) -> Array:
        """Return log probabilities, which keep their order where probabilities round to 0 or 1."""
        rows, training = self._rows(X), self._saved.training
        logs, notes = self._saved.log_probabilities(rows), rows.notes()
        guards = self._saved.guards(rows) if training else None
        if guards and (text := guards.unit_warning()):
            notes.append(text)
        elif guards and training:
            reasons = guards.reasons(training.rests_on)
            if odd := [(i, why) for i, why in enumerate(reasons) if why]:
                notes.append(
                    f"Unusual: {counted(len(odd), 'row')}, whose predictions should not be "
                    f"trusted. At position {odd[0][0]}, {odd[0][1]}. `predict_table` gives each "
                    "one's reason."
                )
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return logs

    def predict_proba(self, X: Any) -> Array:
        return np.exp(self.predict_log_proba(X))

    def decision_function(self, X: Any) -> Array:
        """Return the log odds of the second of two classes, or of each of more against the rest."""
        odds = log_odds(self.predict_log_proba(X))
        return odds[:, 1] if odds.shape[1] == 2 else odds

    def predict(self, X: Any) -> Array:
        return self.classes_[self._saved.call_rule(np.exp(self.predict_log_proba(X)))]

    def predict_table(self, X: Any) -> pd.DataFrame:
        """Return the columns that `ldrlab predict` adds: `predicted`, the probabilities under
        `priors_`, the `plausible` classes, why a row is `unusual`, and a reduction's scores.
        """
        table, notes = self._saved.predict(self._rows(X))
        for note in notes if self._saved.training else [*notes, NO_GUARDS]:
            warnings.warn(note, stacklevel=2)
        return table.set_axis(X.index) if hasattr(X, "columns") else table

    def transform(self, X: Any) -> Array:
        """Return the scores (N, r) of a saved reduction."""
        if not self._saved.dimensions:
            raise InputError(f"a {self._saved.kind} has no scores; save a reduction, such as sy")
        table = self.predict_table(X)
        return table.iloc[:, -self._saved.dimensions :].to_numpy()

    def score(self, X: Any, y: Any) -> float:
        """Return the share of rows whose class, as text, is the predicted one."""
        truth = Feature("", tuple(self.classes_)).named_levels(map(as_name, y))
        return float(np.mean([a == b for a, b in zip(truth, self.predict(X), strict=True)]))


def load_model(path: FilePath) -> Model:
    """Open the model.npz of `ldrlab compare`. The file holds numbers and names, and no code."""
    return Model(read_model(path), file=Path(path).absolute())
