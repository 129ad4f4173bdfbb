"""How a second cohort's columns differ from the training rows', and which go with the mistakes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ldrlab.analysis.data.cohort import Cohort
from ldrlab.analysis.data.new_rows import NewRows
from ldrlab.analysis.models.saved import Training
from ldrlab.core.disclosure import is_describable
from ldrlab.core.linalg import Array
from ldrlab.tables.features import Feature

LARGE_SHIFT, MORE_MISSING = 0.5, 0.1  # in standard deviations; as a share of the rows
SURE = 3  # standard errors by which a class's mean must have moved


def _means(values: Array) -> Array:
    counts = np.isfinite(values).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(counts > 0, counts, np.nan)


def _spreads(training: Training) -> Array:
    return np.where(training.ranges.spread > 0, training.ranges.spread, np.inf)


def _shown_names(feature: Feature) -> list[str]:
    if feature.may_be_named or not feature.levels:
        return feature.coded_names
    return [f"{feature.name}, a level"] * len(feature.indicated)


def shift_table(rows: NewRows, values: Array, training: Training, groups: Array) -> pd.DataFrame:
    """Tabulate each feature's shift in standard deviations of the training rows, greatest first.

    `values` are the rows' as the model judges them. A mean that may not be sent is NaN.
    """
    ranges = training.ranges
    means = np.where(is_describable(rows.values, groups), _means(values), np.nan)
    table = pd.DataFrame(
        {
            "feature": [name for feature in rows.features for name in _shown_names(feature)],
            "training_mean": ranges.mean if training.subjects else np.nan,
            "mean": means,
            "shift": (means - ranges.mean) / _spreads(training),
            "outside": ((values < ranges.least) | (values > ranges.greatest)).mean(axis=0),
            "missing": np.isnan(rows.values).mean(axis=0),
        }
    )
    return table.sort_values("shift", key=np.abs, ascending=False, kind="stable", ignore_index=True)


def _missing_suspects(
    rows: NewRows, training: Training, labels: Array, wrong: Array, classes: list[str]
) -> Iterator[tuple[str, str]]:
    """Find the columns that are missing more often.

    Rates are given by class, because an imputed value helps one class as it harms another.
    """
    is_missing = np.isnan(rows.values)
    rises = is_missing.mean(axis=0) - training.missing_shares
    for j in np.argsort(-rises)[: (rises > MORE_MISSING).sum()]:
        name, lacks = rows.names[j], is_missing[:, j]
        text = f"{name!r} is missing in {lacks.mean():.0%} of the rows"
        rates = {
            classes[i]: (wrong[lacks & (labels == i)].mean(), wrong[~lacks & (labels == i)].mean())
            for i in np.intersect1d(labels[lacks], labels[~lacks])
        }
        each = (
            f"in {x!r} {gappy:.0%} of those are wrong, against {whole:.0%}"
            for x, (gappy, whole) in rates.items()
        )
        if lacks.mean() > 0.5 or any(gappy > whole for gappy, whole in rates.values()):
            yield name, f"{text} ({'; '.join(each)})" if rates else text


def _shifted_suspects(
    rows: NewRows, values: Array, training: Training, cohort: Cohort
) -> Iterator[tuple[str, str]]:
    """Find the columns in which a class has moved toward the others, which makes mistakes."""
    spreads, labels, classes, ranked = _spreads(training), cohort.labels, cohort.classes, []
    is_describable_in = cohort.is_describable_by_class(rows.values)
    for i in np.unique(labels):
        before, members = training.class_means[i], values[labels == i]
        shifts = (_means(members) - before) / spreads
        to_others = (np.delete(training.class_means, i, axis=0).mean(axis=0) - before) / spreads
        noise = np.sqrt(
            1 / np.maximum(np.isfinite(members).sum(axis=0), 1) + 1 / training.counts[i]
        )
        is_large = np.abs(shifts) > np.maximum(LARGE_SHIFT, SURE * noise)
        is_suspect = is_large & (shifts * to_others > 0) & is_describable_in[i]
        ranked += [(-shifts[j] * to_others[j], j, i, shifts[j]) for j in np.flatnonzero(is_suspect)]
    for _, j, i, shift in sorted(ranked):
        size = f"{abs(shift):.1f} standard deviations {'higher' if shift > 0 else 'lower'}"
        yield rows.names[j], f"{rows.names[j]!r} is {size} in {classes[i]!r}"


def suspects(
    rows: NewRows, values: Array, training: Training, cohort: Cohort, wrong: Array
) -> dict[str, str] | None:
    """Say how each column goes with the mistakes. A model of format 2 can't say."""
    if not training.class_means.size:
        return None
    described: dict[str, str] = {}
    missing = _missing_suspects(rows, training, cohort.labels, wrong, cohort.classes)
    for name, text in (*missing, *_shifted_suspects(rows, values, training, cohort)):
        described.setdefault(name, text)
    return described
