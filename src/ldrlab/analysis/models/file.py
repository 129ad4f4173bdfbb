"""model.npz: numbers and names, and no code. docs/model-format.md describes each array."""

from typing import Any

import numpy as np

from ldrlab.analysis.models.calls import SENSITIVITY, CallRule
from ldrlab.analysis.models.guards import Ranges
from ldrlab.analysis.models.integrity import faults, gives_probabilities
from ldrlab.analysis.models.overlap import CohortSummary, Fingerprints
from ldrlab.analysis.models.preparation import Preparation
from ldrlab.analysis.models.reduction import ReducedRule
from ldrlab.analysis.models.saved import Recalibration, Rule, SavedModel, Training
from ldrlab.analysis.options import FilePath
from ldrlab.core.intervals import Interval
from ldrlab.core.linalg import Array
from ldrlab.estimators.blend import BlendedRule
from ldrlab.estimators.formula import FormulaRule
from ldrlab.estimators.mixture import MixedRule
from ldrlab.estimators.mixture_parts import RANKED, SLOPES, Forms
from ldrlab.tables.features import Feature
from ldrlab.tables.imputation import Imputer, MedianImputer
from ldrlab.tables.normalisation import Normaliser
from ldrlab.tables.reading import Reading
from ldrlab.tables.schema import ColumnSpec, Schema
from ldrlab.tables.subjects import SubjectRule
from ldrlab.utils.storage import Archive, archive_bytes

FORMAT = 5
TRAINING_ARRAYS = ("counts", "priors", "cutoffs", "class_means", "missing_shares")
MIXTURE_ARRAYS = MixedRule._fields[2:]  # beside those of its blend and its forms


def _rule_arrays(rule: Rule) -> dict[str, Array]:
    if isinstance(rule, ReducedRule):
        calibration = {"bend": rule.bend, "log_priors": rule.log_priors} if rule.bend.size else {}
        return rule.quadratic._asdict() | {"origin": rule.origin} | calibration
    if not isinstance(rule, MixedRule):
        return rule._asdict()
    return (
        rule.blend._asdict()
        | rule.forms._asdict()
        | {name: getattr(rule, name) for name in MIXTURE_ARRAYS}
    )


def _preparation_arrays(preparation: Preparation) -> dict[str, Array]:
    arrays = {name: getattr(preparation, name) for name in ("lows", "used_columns", "gap_columns")}
    if normaliser := preparation.normaliser:
        arrays |= {"normalised_columns": normaliser.columns, "reference": normaliser.reference}
    return arrays | (preparation.imputer._asdict() if preparation.imputer else {})


def model_bytes(model: SavedModel) -> bytes:
    training, schema, normaliser = model.training, model.schema, model.preparation.normaliser
    assert training
    arrays = _preparation_arrays(model.preparation) | _rule_arrays(model.rule)
    arrays |= training.ranges._asdict()
    arrays |= {name: getattr(training, name) for name in TRAINING_ARRAYS}
    arrays |= {"cuts": model.call_rule.cuts, "calibration_offsets": model.recalibration.offsets}
    arrays["calibration_slope"] = np.array(model.recalibration.slope)
    arrays["cohort_counts"], arrays["cohort_means"] = map(
        np.array, zip(*training.cohorts, strict=True)
    )
    settings = {
        "kind": model.kind,
        "classes": model.classes,
        "features": schema.features,
        "columns": schema.columns,
        "subjects": schema.subjects,
        "id": schema.id_column,
        "reading": vars(schema.reading),
        "normalize": normaliser and normaliser.method,
        "threshold": model.call_rule.threshold,
        "call": model.call_rule.kind,
        "normalised_ranges": training.is_normalised,
        "subject_counts": {"all": training.subjects, "fewest": training.fewest_subjects},
        "warnings": training.warnings,
        "measures": {name: x for name, x in training.measures.items() if np.isfinite(x).all()},
        **{key: getattr(training, key) for key in ("label", "positive", "prevalence", "rests_on")},
    }
    return archive_bytes("model", FORMAT, arrays.items(), settings)


def _arrays(archive: Archive, names: tuple[str, ...]) -> list[Array]:
    return [archive[name] for name in names]


def _read_rule(archive: Archive) -> Rule:
    kind = archive.settings.get("kind", "blend")
    if kind == "formula":
        return FormulaRule(*_arrays(archive, FormulaRule._fields))
    blend = BlendedRule(*_arrays(archive, BlendedRule._fields))
    if kind == "blend":
        return blend
    if "origin" in archive:
        calibration = _arrays(archive, ("bend", "log_priors")) if "bend" in archive else []
        return ReducedRule(kind, archive["origin"], blend, *calibration)
    arrays = {name: archive[name] for name in MIXTURE_ARRAYS}
    if archive.format >= 4:
        return MixedRule(blend, Forms(*_arrays(archive, Forms._fields)), **arrays)
    # The landmarks were training rows, as they stood. They also set the forms, and were the knots.
    rows = arrays["landmarks"]
    forms, in_forms = Forms.fit_scales(
        rows, np.sort(rows, axis=0), SLOPES in arrays["linear_forms"]
    )
    arrays["landmarks"] = np.array(
        [in_forms[form] for form in (RANKED, SLOPES) if form in in_forms]
    )
    return MixedRule(blend, forms, **arrays)


def _read_schema(archive: Archive) -> Schema:
    settings = archive.settings
    stored = (Feature(*fields) for fields in settings["features"])
    features = [
        x._replace(levels=tuple(x.levels), missing_codes=tuple(x.missing_codes)) for x in stored
    ]
    if archive.format < 3:
        subjects = SubjectRule(settings["group"]) if settings.get("group") else None
        reading = Reading(missing=tuple(settings.get("missing", ())))
        return Schema(features, subjects=subjects, reading=reading)
    return Schema(
        features,
        [ColumnSpec(*spec) for spec in settings["columns"]],
        settings["subjects"] and SubjectRule(*settings["subjects"]),
        settings["id"],
        Reading(**settings["reading"] | {"missing": tuple(settings["reading"]["missing"])}),
    )


def _read_preparation(archive: Archive) -> Preparation:
    if archive.format < 3:
        medians = archive["fills"]
        # Format 1 knew no detection limits, so such a value counts as 0.
        lows = archive["lows"] if archive.format == 2 else np.zeros_like(medians)
        return Preparation(lows, None, np.arange(len(medians)), MedianImputer(medians))
    normaliser = None
    if method := archive.settings["normalize"]:
        normaliser = Normaliser(method, archive["normalised_columns"], archive["reference"])
    # An updated model keeps the imputer of its first format, even if it is a formula.
    imputer: Imputer | MedianImputer | None = None
    if "medians" in archive:
        imputer = MedianImputer(archive["medians"])
    elif "knots" in archive or archive.format < 5 or archive.settings["kind"] != "formula":
        imputer = Imputer(*_arrays(archive, Imputer._fields))
    used, gaps = archive["used_columns"], archive["gap_columns"]
    return Preparation(archive["lows"], normaliser, used, imputer, gaps)


def _read_training(archive: Archive) -> Training | None:
    if archive.format == 1:
        return None
    settings, is_old = archive.settings, archive.format == 2
    measures = {"balanced_error": settings["error"]} if is_old else settings["measures"]
    known: dict[str, Any] = {
        name: archive[name] for name in TRAINING_ARRAYS[: 3 if is_old else None]
    }
    if not is_old:
        known |= {key: settings[key] for key in ("prevalence", "rests_on")}
    if archive.format < 4:
        known["cohorts"] = [CohortSummary(archive["counts"], archive["mean"])]
        known["fingerprints"] = Fingerprints(
            *_arrays(archive, Fingerprints._fields[: 1 if is_old else None])
        )
    else:
        known["is_normalised"] = settings["normalised_ranges"]
        known["cohorts"] = [*map(CohortSummary, archive["cohort_counts"], archive["cohort_means"])]
    if archive.format >= 5:
        counts = settings["subject_counts"]
        known |= {"subjects": counts["all"], "fewest_subjects": counts["fewest"]}
        known["warnings"] = settings["warnings"]
    return Training(
        label=settings["label"],
        positive=settings["positive"],
        ranges=Ranges(*_arrays(archive, Ranges._fields)),
        measures={name: Interval(*ends) for name, ends in measures.items()},
        **known,
    )


def _read_call_rule(archive: Archive) -> CallRule:
    settings, positive = archive.settings, archive.settings.get("positive")
    if archive.format >= 4:
        return CallRule(settings["call"], archive["cuts"], positive)
    if settings.get("threshold") is None:
        return CallRule.likeliest(len(settings["classes"]), positive)
    return CallRule.at_threshold(SENSITIVITY, float(settings["threshold"]), int(positive))


def _read(archive: Archive) -> SavedModel:
    classes = archive.settings["classes"]
    recalibration = Recalibration(1.0, np.zeros(len(classes)))
    if archive.format >= 4:
        recalibration = Recalibration(
            float(archive["calibration_slope"]), archive["calibration_offsets"]
        )
    return SavedModel(
        classes,
        _read_schema(archive),
        _read_preparation(archive),
        _read_rule(archive),
        recalibration,
        _read_call_rule(archive),
        _read_training(archive),
    )


def read_model(path: FilePath) -> SavedModel:
    archive = Archive(str(path), "Make it again with `ldrlab compare`.", newest=FORMAT)
    try:
        if not (fault := next(faults(archive), None)):
            model = _read(archive)
            if gives_probabilities(model):
                return model
    except (KeyError, TypeError, ValueError, IndexError, AttributeError):
        fault = None
    raise archive.refusal(f"is damaged: {fault}" if fault else "is damaged, or is not a model")
