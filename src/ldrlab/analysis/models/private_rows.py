"""Find the rows that a model was fitted to, in the private files of its comparison.

The model itself holds no row.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ldrlab.analysis.data.cohort import Cohort, find_copies
from ldrlab.analysis.data.dataset import Dataset
from ldrlab.analysis.models.overlap import CohortSummary, Fingerprints
from ldrlab.analysis.models.saved import SavedModel
from ldrlab.core.disclosure import is_describable
from ldrlab.core.linalg import Array
from ldrlab.reporting.csv_file import read_csv, read_records
from ldrlab.tables.imputation import with_low_values


class PrivateRows(NamedTuple):
    values: Array  # the model's columns, with numbers for what is below a detection limit
    labels: Array
    ids: list[str] | None
    subjects: list[str]

    @classmethod
    def of(cls, data: Dataset, model: SavedModel) -> Self:
        cohort, rows = data.cohort, data.rows
        values = cohort.values[:, cohort.columns_of({*model.schema.names})]
        return cls(
            with_low_values(values, model.preparation.lows),
            cohort.labels,
            rows.ids,
            rows.subject_names,
        )

    @classmethod
    def read(cls, folder: Path, model: SavedModel) -> Self | None:
        """Return None if the folder has no such files, or they lack the model's columns."""
        wanted = [name for feature in model.schema.features for name in feature.coded_names]
        try:
            records = read_records(folder / "rows.csv")
            places = {name: j for j, name in enumerate(next(records)[:-2])}
            columns = [*(places[name] for name in wanted), -1]
            values = np.array([np.array([x[j] or "nan" for j in columns], float) for x in records])
            held_out = read_csv(folder / "held_out.csv")
        except (OSError, ValueError, LookupError, StopIteration):
            return None
        if len(held_out) != len(values):
            return None
        ids, subjects = ([row[key] for row in held_out if key in row] for key in ("id", "subject"))
        return cls(values[:, :-1], values[:, -1].astype(int), ids or None, subjects)

    def summary(self, model: SavedModel) -> CohortSummary:
        return CohortSummary.of(self.values, self.labels, len(model.classes))


def kept_summary(values: Array, cohort: Cohort) -> CohortSummary:
    """Return what a model keeps of a cohort with these values of its columns."""
    counts, means = CohortSummary.of(values, cohort.labels, len(cohort.classes))
    return CohortSummary(counts, np.where(is_describable(values, cohort.groups), means, np.nan))


def training_fingerprints(
    model: SavedModel, at_hand: Iterable[PrivateRows], folders: Iterable[Path]
) -> Iterator[Fingerprints | None]:
    """Yield those of each cohort that the model was fitted or updated to, or None for it."""
    assert model.training
    if model.training.fingerprints:
        yield model.training.fingerprints
        return
    found = [*at_hand, *filter(None, (PrivateRows.read(folder, model) for folder in folders))]
    for cohort in model.training.cohorts:
        if rows := next((rows for rows in found if cohort.matches(rows.summary(model))), None):
            copies = find_copies(rows.values, rows.labels, model.schema)
            yield Fingerprints.of(rows.values, copies, rows.ids, rows.subjects)
        else:
            yield None
