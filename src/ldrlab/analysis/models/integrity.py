"""Check all of a model's file as it is opened, so that damage can't pass for a prediction."""

from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

import numpy as np

from ldrlab.analysis.models.calls import BALANCED, SENSITIVITY, THRESHOLD
from ldrlab.analysis.models.contenders import SAVABLE
from ldrlab.analysis.models.saved import SavedModel
from ldrlab.analysis.options import LIKELIEST
from ldrlab.core.linalg import Array
from ldrlab.estimators.mixture import PARTS
from ldrlab.reduction.methods import METHODS
from ldrlab.tables.features import Feature, owners
from ldrlab.tables.imputation import LEVELS
from ldrlab.tables.normalisation import NORMALISATIONS
from ldrlab.tables.subjects import COLUMN, COUNTER, STEM
from ldrlab.utils.storage import Archive

# The arrays of each shape, in the letters of docs/model-format.md. A letter that no setting fixes
# takes its size from the first array that has it, and "_" is any size.
SHAPES = {
    "": "calibration_slope",
    "p": "lows fills least greatest mean spread lower_limit upper_limit missing_shares",
    "m": "counts priors cuts cutoffs calibration_offsets intercepts offsets log_priors "
    "linear_offsets kernel_offsets",
    "a": "normalised_columns reference",
    "u": "used_columns medians score_means score_spreads owners level_shares",
    "g": "gap_columns",
    "q": "term_means term_spreads",
    "s": "log_columns log_shifts log_floors columns centres widths",
    "d": "origin",
    "2": "bend",
    "3": "shares",
    "F": "linear_forms",
    "K": "kernel_forms kernel_powers",
    "cm": "cohort_counts",
    "cp": "cohort_means",
    "lu": "knots",
    "u_": "loadings",
    "qm": "coefficients",
    "md_": "maps",
    "__": "directions",
    "q_": "rank_knots",
    "4q": "form_centres form_spreads",
    "Kq": "kernel_scales",
    "Fqm": "linear_slopes",
    "KLm": "kernel_coefficients",
}
SHAPE_OF = {name: shape for shape, names in SHAPES.items() for name in names.split()}
WITHHELD = {"mean", "spread", "class_means", "cohort_means"}  # these may hold NaN
UNBOUNDED = {"least", "greatest", "lower_limit", "upper_limit", "score_spreads", "form_spreads"}
PLACES = {  # arrays of places, and the letter of what they are places among
    **{"used_columns": "p", "normalised_columns": "p", "gap_columns": "u"},
    **{"log_columns": "q", "columns": "q", "linear_forms": "3", "kernel_forms": "3"},
}


def _are_shares(x: Array) -> bool:
    return bool(((x >= 0) & (x <= 1)).all())


def _add_up_to_1(x: Array) -> bool:
    return _are_shares(x) and bool(np.isclose(x.sum(), 1))


def _are_positive(x: Array) -> bool:
    return bool((x > 0).all())


def _none_is_negative(x: Array) -> bool:
    return not (x < 0).any()


RANGES: dict[str, Callable[[Array], bool]] = {
    "priors": lambda x: _add_up_to_1(x) and _are_positive(x),
    "shares": lambda x: _add_up_to_1(x) and _are_positive(x),
    # A threshold that was set for a sensitivity may have been rounded to 1.
    "cuts": lambda x: _add_up_to_1(x) and (len(x) == 2 or _are_positive(x)),
    "knots": lambda x: _none_is_negative(np.diff(x, axis=0) + 1e-9 * np.abs(x[1:])),
    "loadings": lambda x: bool(((x**2).sum(axis=1) < 1).all()),
    "kernel_powers": lambda x: bool(np.isin(x, (1, 2)).all()),
    **dict.fromkeys(("cutoffs", "missing_shares", "level_shares"), _are_shares),
    **dict.fromkeys(("counts", "calibration_slope", "log_floors", "widths"), _are_positive),
    **dict.fromkeys(("form_spreads", "cohort_counts", "bend"), _are_positive),
    **dict.fromkeys(("spread", "term_spreads", "score_spreads", "log_shifts"), _none_is_negative),
    **dict.fromkeys(("owners", "kernel_scales"), _none_is_negative),
}


def _are_texts(given: Any) -> bool:
    return isinstance(given, list) and all(isinstance(x, str) for x in given)


def _are_names(given: Any) -> bool:
    return _are_texts(given) and len({*given}) == len(given)


def _is_share_or_none(given: Any) -> bool:
    return given is None or (isinstance(given, Real) and 0 <= float(given) <= 1)


def _is_interval(given: Any) -> bool:
    return len(given) == 3 and bool(np.isfinite(given).all()) and given[1] <= given[2]


def _are_features(given: Any) -> bool:
    have_levels = (_are_names(levels) and len(levels) != 1 for _, levels, *_ in given)
    codes = [code for fields in given for code in Feature(*fields).missing_codes]
    are_named = bool(given) and _are_names([name for name, *_ in given])
    return are_named and all(have_levels) and all(isinstance(code, Real) for code in codes)


def _faulty_settings(archive: Archive) -> Iterator[str]:
    settings = archive.settings
    is_binary = len(settings["classes"]) == 2
    tests: dict[str, Callable[[Any], bool]] = {
        "classes": lambda x: _are_names(x) and len(x) >= 2,
        "features": _are_features,
        "kind": lambda x: x in (*SAVABLE, *METHODS.built_in),
        "call": lambda x: x in (BALANCED, LIKELIEST, *[SENSITIVITY, THRESHOLD] * is_binary),
        "positive": lambda x: (type(x) is int and x in (0, 1)) if is_binary else x is None,
        "threshold": _is_share_or_none,
        "prevalence": _is_share_or_none,
        "normalize": lambda x: x in (NORMALISATIONS if "reference" in archive else [None]),
        "label": lambda x: isinstance(x, str),
        "subjects": lambda x: x is None or (_are_texts(x) and x[1] in (COLUMN, STEM, COUNTER)),
        "measures": lambda x: "balanced_error" in x and all(map(_is_interval, x.values())),
        "error": _is_interval,
        "rests_on": _are_texts,
        "warnings": _are_texts,
        "normalised_ranges": lambda x: isinstance(x, bool),
        "subject_counts": lambda x: all(type(n) is int and n >= 0 for n in x.values()),
        "reading": lambda x: _are_texts(x["missing"]) and x["decimal"] in (None, ".", ","),
    }
    yield from (key for key, test in tests.items() if key in settings and not test(settings[key]))
    if "cuts" in archive and is_binary:
        cut, call = archive["cuts"][settings["positive"]], settings["call"]
        if cut != settings["threshold"] or (call != SENSITIVITY and not 0 < cut < 1):
            yield "threshold"


def _array_faults(archive: Archive) -> Iterator[str]:
    settings, arrays = archive.settings, {name: archive[name] for name in archive.names}
    p = len(owners([Feature(name, tuple(levels)) for name, levels, *_ in settings["features"]]))
    u, g = len(arrays.get("used_columns", range(p))), len(arrays.get("gap_columns", ()))
    sizes = {"p": p, "u": u, "q": u + g, "m": len(settings["classes"]), "l": len(LEVELS)}
    sizes |= {"2": 2, "3": len(PARTS), "4": 4}
    for name, array in arrays.items():
        # A model that began in format 2 has no class means, and nothing about its gaps.
        if name in ("class_means", "missing_shares") and not array.size:
            continue
        shape = "mp" if name == "class_means" else SHAPE_OF.get(name, "_" * array.ndim)
        pairs = zip(shape, array.shape, strict=False)
        if len(shape) != array.ndim or any(
            x != "_" and sizes.setdefault(x, n) != n for x, n in pairs
        ):
            yield f"{name!r} has the wrong shape"
        elif array.dtype.kind not in ("iu" if name in PLACES else "iuf"):
            yield f"{name!r} holds the wrong kind of value"
        elif name not in WITHHELD and np.isnan(array).any():
            yield f"{name!r} holds a NaN"
        elif name not in UNBOUNDED and np.isinf(array).any():
            yield f"{name!r} holds an infinite value"
        elif name in RANGES and not RANGES[name](array):
            yield f"{name!r} holds a value that is out of range"
        elif name in PLACES and not np.isin(array, range(sizes[PLACES[name]])).all():
            yield f"{name!r} points to a place that does not exist"
        elif name.endswith("columns") and len(np.unique(array)) < len(array):
            yield f"{name!r} has a column twice"
    for low, high in (("least", "greatest"), ("lower_limit", "upper_limit")):
        if low in arrays and (arrays[low] > arrays[high]).any():
            yield f"{low!r} is above {high!r}"


def faults(archive: Archive) -> Iterator[str]:
    """Name each setting and array that no model could have. Worse damage raises an error."""
    yield from (f"its setting {key!r} is out of range" for key in _faulty_settings(archive))
    yield from (f"its array {fault}" for fault in _array_faults(archive))


def gives_probabilities(model: SavedModel) -> bool:
    """Try an empty row, which shows whether the arrays fit one another."""
    row = np.full((1, len(model.preparation.lows)), np.nan)
    with np.errstate(all="ignore"):
        scores = model.rule.scores(model.preparation.of_new_rows(row))
    has_scores = len(model.projected(row)) == (model.dimensions or 0)
    return (
        has_scores and scores.shape == (len(model.classes), 1) and bool(np.isfinite(scores).all())
    )
