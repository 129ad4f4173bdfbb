"""Fit the blend to all of a table's rows, and keep what the report shows of it."""

import numpy as np

from ldrlab.assessment.models import imputer
from ldrlab.assessment.table import Rows
from ldrlab.blend.plane import best_plane
from ldrlab.estimators import BlendedQDA
from ldrlab.io.archive import write_archive
from ldrlab.io.tables import write_table
from ldrlab.model import Model

SHOWN_CANDIDATES = 5


def write(table: str, model: str, fit: str, cleaned: str) -> None:
    rows = Rows.load(table)
    filler = imputer().fit(rows.values)
    values = filler.transform(rows.values)
    blend = BlendedQDA(rows.priors).fit(values, rows.labels, rows.groups)
    Model(rows.classes, rows.features, filler.statistics_, blend.rule_)._save(model)

    owners = np.repeat(range(len(rows.features)), [len(f.coded_names) for f in rows.features])
    arrays = best_plane(blend.rule_, values)._asdict()
    arrays["importances"] = np.bincount(owners, blend.feature_importances_)
    write_archive(
        fit,
        "fit",
        arrays.items(),
        candidates=blend.candidates_.head(SHOWN_CANDIDATES).to_dict("records"),
        candidate_count=len(blend.candidates_),
        straightened=[rows.features[j].name for j in owners[blend.straightened_]],
    )

    names = [name for feature in rows.features for name in feature.coded_names]
    numbers = np.where(np.isnan(rows.values), "", rows.values.astype(str)).tolist()
    lines = ([*x, rows.classes[i], i] for x, i in zip(numbers, rows.labels, strict=True))
    write_table(cleaned, [*names, rows.label, "class number"], lines)
