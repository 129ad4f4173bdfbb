"""The folds of a comparison, and the models' predictions on them."""

import warnings

import numpy as np

from ldrlab.assessment.folds import fitted, held_out, repeated_folds, splits
from ldrlab.assessment.models import make_model
from ldrlab.assessment.table import Rows
from ldrlab.core.linalg import Array
from ldrlab.errors import InputError
from ldrlab.io.archive import Archive, write_archive
from ldrlab.plugins import BASELINES
from ldrlab.study.keys import Plugin

LEARNING_REPEATS = 2


def write_folds(table: str, folds: str) -> None:
    rows = Rows.load(table)
    write_archive(
        folds, "folds", [("folds", repeated_folds(rows.labels, rows.groups, rows.classes))]
    )


def _blend_scores(rows: Rows, folds: Array) -> dict[str, Array]:
    logs, data = (
        np.empty((*folds.shape, len(rows.classes))),
        (rows.values, rows.labels, rows.groups),
    )
    for repeat, train, test in splits(folds):
        model = fitted(make_model("blend", rows), *data, train)
        logs[repeat, test] = model.predict_log_proba(rows.values[test])
    return {"predicted": logs.argmax(axis=-1), "log_probabilities": logs}


def write_scores(table: str, folds: str, scores: str, model: Plugin) -> None:
    """A rival that these rows do not allow is recorded with the reason."""
    rows, dealt, arrays, obstacle = Rows.load(table), Archive(folds)["folds"], {}, None
    if model.name == "blend":
        arrays = _blend_scores(rows, dealt)
    else:
        # A reduction may refuse a class, so it gets their names, made to sort in their order.
        names = np.array([f"{i:02} ({name})" for i, name in enumerate(rows.classes, 1)])
        y = rows.labels if model.name in BASELINES.built_in else names[rows.labels]
        try:
            with warnings.catch_warnings(action="ignore"):
                found = held_out(make_model(model.name, rows), rows.values, y, rows.groups, dealt)
            arrays = {"predicted": found}
        except (InputError, np.linalg.LinAlgError) as error:
            obstacle = str(error)
    write_archive(scores, "scores", arrays.items(), model=model.name, obstacle=obstacle)


def _subset(rows: Rows, train: Array, share: float, rng: np.random.Generator) -> Array:
    """Whole groups, until each class has its share of the rows, and at least two."""
    order = train[np.argsort(rng.permutation(rows.groups.max() + 1)[rows.groups[train]])]
    by_class = (order[rows.labels[order] == i] for i in range(len(rows.classes)))
    first = np.concatenate([own[: max(2, round(share * len(own)))] for own in by_class])
    return train[np.isin(rows.groups[train], rows.groups[first])]


def write_learning(table: str, folds: str, scores: str, share: float) -> None:
    rows, dealt = Rows.load(table), Archive(folds)["folds"][:LEARNING_REPEATS]
    predicted, sizes, rng = np.empty_like(dealt), [], np.random.default_rng(0)
    for repeat, train, test in splits(dealt):
        fewer = _subset(rows, train, share, rng)
        model = fitted(make_model("blend", rows), rows.values, rows.labels, rows.groups, fewer)
        predicted[repeat, test] = model.predict(rows.values[test])
        sizes.append(len(fewer))
    write_archive(scores, "learning", [("predicted", predicted)], rows=float(np.mean(sizes)))
