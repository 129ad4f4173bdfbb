"""Classify new rows with a saved model."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ldrlab.errors import InputError, counted
from ldrlab.io import limits
from ldrlab.io.cells import Cells
from ldrlab.io.columns import Column, check_decimal_marks
from ldrlab.io.owned import check_ours, publish
from ldrlab.io.records import Reading, naming
from ldrlab.io.tables import table_text
from ldrlab.model import load_model


@dataclass(frozen=True)
class Request:
    model: Path
    file: Path
    out: Path
    reading: Reading


def predict(request: Request) -> str:
    model = load_model(request.model)
    check_ours("predict", request.out)
    with naming(request.file):
        cells = Cells(
            request.file, list(model.feature_names_in_), request.reading, limits.PREDICTED
        )
        if not (chunks := list(cells.chunks())):
            raise InputError("has no rows below its header")
        table = pd.concat(chunks)
        columns = {f.name: Column(f.name, [] if f.levels else None) for f in model._features}
        for column, texts in zip(columns.values(), table[list(columns)].to_numpy().T, strict=True):
            column.extend(texts.tolist(), table.index.to_numpy())
        numeric = [column for column in columns.values() if column.texts is None]
        values, notes = model._coded(columns)
        check_decimal_marks(numeric, cells.delimiter, request.reading.decimal)
    logs = model._log_probabilities(values)
    predicted = model.classes_[logs.argmax(axis=1)]
    added = ["predicted", *(f"probability_{name}" for name in model.classes_)]
    names = [f"{name} (input)" if name in added else name for name in cells.names]
    parts = zip(table.to_numpy().tolist(), predicted, np.exp(logs).tolist(), strict=True)
    text = table_text([*names, *added], ([*given, name, *odds] for given, name, odds in parts))
    publish("predict", request.out, text.encode())
    counts = ", ".join(f"{name!r} {np.sum(predicted == name):,}" for name in model.classes_)
    return "\n".join(
        [*cells.notes, *notes, f"Wrote {counted(len(table), 'row')} to {request.out}: {counts}."]
    )
