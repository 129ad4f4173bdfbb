"""Classify the rows of a file with a saved model, and write them out with the answers."""

from pathlib import Path

import pandas as pd

from ldrlab.analysis.data.new_rows import NewRows, read_as_trained, read_new_rows
from ldrlab.analysis.models.cutoffs import PLAUSIBLE
from ldrlab.analysis.models.saved import NO_GUARDS, SavedModel
from ldrlab.reporting.csv_file import csv_text
from ldrlab.tables.raw import RawTable
from ldrlab.tables.reading import Reading, naming
from ldrlab.utils import limits
from ldrlab.utils.errors import counted
from ldrlab.utils.output_folder import check_ours, publish


def _guard_lines(model: SavedModel, answers: pd.DataFrame) -> list[str]:
    if not model.training:
        return [NO_GUARDS]
    doubtful = (answers["plausible"] != answers["predicted"]).sum()
    unusual = (answers["unusual"] != "").sum()
    advice = ", whose predictions should not be trusted; the column `unusual` says why"
    return [
        f"{model.prevalence_text} {model.call_text}",
        f"Doubtful: {counted(doubtful, 'row')}, where more than one class is plausible at "
        f"{PLAUSIBLE:.0%}. Unusual: {counted(unusual, 'row')}{advice if unusual else ''}.",
    ]


def predict_file(model: SavedModel, file: Path, given: Reading, out: Path) -> list[str]:
    """Write the predictions, and return the lines that say what was done."""

    def read(reading: Reading) -> tuple[RawTable, list[pd.DataFrame], NewRows]:
        raw = RawTable(file, model.schema.names, reading, limits.PREDICTED)
        chunks = list(raw.chunks(with_empty_rows=True))
        return raw, chunks, read_new_rows(raw, chunks, model.schema.features)

    check_ours("predict", out)
    with naming(file):
        (raw, chunks, rows), reading_notes = read_as_trained(read, file, given, model.schema)
        answers, notes = model.predict(rows)
    header = [
        *(f"{name} (input)" if name in answers else name for name in raw.written_names),
        *answers,
    ]
    inputs, added = pd.concat(chunks).to_numpy().tolist(), answers.to_numpy().tolist()
    lines = ([*cells, *answer] for cells, answer in zip(inputs, added, strict=True))
    publish("predict", out, csv_text(header, lines).encode())
    counts = ", ".join(
        f"{name!r} {(answers['predicted'] == name).sum():,}" for name in model.classes
    )
    wrote = f"Wrote {counted(len(answers), 'row')} to {out}: {counts}."
    return [*reading_notes, *raw.notes, *notes, wrote, *_guard_lines(model, answers)]
