"""All that may leave a private folder, in share.zip, and the rule by which each thing may.

Nothing goes in unless it is listed here. The thresholds are those of core/disclosure.py, and
tests/analysis/test_share.py holds every entry to its rule.
"""

import io
import json
import zipfile
from collections.abc import Iterable, Mapping

import numpy as np

from ldrlab.analysis.evaluation.findings import ComparisonFindings, Findings
from ldrlab.analysis.models.contenders import FORMULA
from ldrlab.analysis.models.equation import term_count
from ldrlab.analysis.models.saved import SavedModel
from ldrlab.core.disclosure import FEWEST_SUBJECTS, MOST_NAMED_LEVELS, SPARE_SUBJECTS
from ldrlab.reporting import FIGURE_FORMATS
from ldrlab.utils.errors import counted, flag, listed

ARCHIVE = "share.zip"

# The rules.
DESIGN = "A setting, the name of a column or a class, or a count of rows. It is no measured value."
ONE_COLUMN = "A number about one column, from at least five subjects."
ROUNDED_END = "An end of one column, rounded unless five subjects share it."
PERFORMANCE = "A summary of the predictions for at least five subjects."
SCORES = "Dots, if each score combines at least five columns, and otherwise boxes."
EQUATION = "Part of a formula that has at least ten more subjects than terms."


def _each(rule: str, names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), rule)


ALWAYS = ("report.html", "summary.json")
WITH_THE_MODEL = ("model.npz", "formula.csv", "calculator.html")  # see `why_model_stays`

# The report shows these figures and no other. That of a reduction's loadings is not among them.
FIGURES = {
    **_each(ONE_COLUMN, "markers features"),
    **_each(PERFORMANCE, "roc calibration decision_curve sites panel dimensions comparison"),
    **_each(SCORES, "plane components"),
}
SUMMARY_KEYS = {
    **_each(DESIGN, "format rows groups features classes priors model positive prevalence call"),
    **_each(DESIGN, "notes warnings checks repeats not_run panel dimensions principal_components"),
    **_each(DESIGN, "rows_in_training"),
    **_each(PERFORMANCE, "balanced_error low high error per_class confusion measures threshold"),
    **_each(PERFORMANCE, "cases sites known_sites subgroups verdict update clearly_better weights"),
    **_each(PERFORMANCE, "rests_on needed permutation_p added_value covariates_alone"),
    **_each(PERFORMANCE, "separability"),
}
MODEL_ARRAYS = {
    **_each(DESIGN, "used_columns gap_columns normalised_columns log_columns"),
    **_each(DESIGN, "counts cohort_counts priors"),
    **_each(ONE_COLUMN, "mean spread class_means cohort_means missing_shares reference"),
    **_each(ONE_COLUMN, "term_means term_spreads"),
    **_each(ROUNDED_END, "least greatest lower_limit upper_limit lows log_shifts log_floors"),
    **_each(PERFORMANCE, "cuts cutoffs calibration_slope calibration_offsets"),
    **_each(EQUATION, "coefficients intercepts"),
}
MODEL_SETTINGS = {
    **_each(DESIGN, "kind classes label positive prevalence call features columns subjects id"),
    **_each(DESIGN, "reading normalize normalised_ranges subject_counts warnings"),
    **_each(PERFORMANCE, "measures threshold rests_on"),
}

SUGGESTED_PANEL = 5  # features, or as many as the subjects allow


def _unnamed_categories(model: SavedModel) -> list[str]:
    return [x.name for x in model.schema.features if x.levels and not x.may_be_named]


def why_model_stays(model: SavedModel) -> str | None:
    """Say why a model may not be sent, or return None if it may."""
    if not (training := model.training) or not training.subjects:
        return "it is from an earlier release, whose models can give rows away"
    if model.kind != FORMULA:
        noun = "reduction" if model.dimensions else model.kind
        return f"rows can be rebuilt from a {noun}"
    if training.fewest_subjects < FEWEST_SUBJECTS:
        return f"a class has fewer than {FEWEST_SUBJECTS} subjects"
    if training.subjects < term_count(model) + SPARE_SUBJECTS:
        return (
            f"a formula of {counted(term_count(model), 'term')} needs "
            f"{term_count(model) + SPARE_SUBJECTS:,} subjects, and there are {training.subjects:,}"
        )
    if names := _unnamed_categories(model):
        return (
            f"it names the levels of {listed(names)}, and a column of more than "
            f"{MOST_NAMED_LEVELS} levels, or with rare ones, may identify people"
        )
    return None


def has_model(findings: Findings) -> bool:
    return findings.new_model is not None and why_model_stays(findings.new_model) is None


def how_to_get_a_model(findings: Findings) -> str:
    """Say what to type for a formula that may be sent."""
    if not isinstance(findings, ComparisonFindings):
        return "Only a formula that `ldrlab compare` put in its own share.zip can be sent updated."
    cohort, model, options = findings.cohort, findings.model, findings.options
    # The most terms that each feature can have, in the equation of one class.
    terms = np.array([max(len(x.levels) - 1, 1) for x in cohort.features])
    terms += options.gap_features & cohort.is_missing.any(axis=0)
    room = (findings.held_out.units.count - SPARE_SUBJECTS) // (len(cohort.classes) - 1)
    is_fixed = np.isin(cohort.names, [*cohort.covariates])
    largest = np.sum(np.sort(terms[~is_fixed])[::-1].cumsum() <= room - terms[is_fixed].sum())
    if not largest or cohort.subject_counts.min() < FEWEST_SUBJECTS:
        return "The table has too few subjects for any model of it to be sent."
    flags = [flag("save", FORMULA)] * (model.kind != FORMULA)
    if largest < (options.panel or (~is_fixed).sum()):
        flags.append(flag("panel", str(min(largest, SUGGESTED_PANEL))))
    if names := _unnamed_categories(model):
        flags.append(flag("exclude", *names))
    unless = " (or --categories in place of --exclude, if they name no one)" * bool(names)
    return f"For one that may be sent, add {' '.join(flags)}{unless}."


def _check_listed(found: Iterable[str], rules: Mapping[str, str], where: str) -> None:
    if unlisted := sorted({*found} - {*rules}):
        raise RuntimeError(f"{where} has {listed(unlisted)}, for which {__name__} has no rule")


def archive(files: Mapping[str, bytes], findings: Findings) -> bytes:
    """Pack those of a run's files that may be sent. The same files give the same bytes."""
    figures = (f"figures/{name}.{extension}" for name in FIGURES for extension in FIGURE_FORMATS)
    names = [*ALWAYS, *(name for name in figures if name in files)]
    _check_listed(json.loads(files["summary.json"]), SUMMARY_KEYS, "summary.json")
    if has_model(findings):
        arrays = dict(np.load(io.BytesIO(files["model.npz"])))
        settings = json.loads(arrays.pop("provenance").item())["settings"]
        _check_listed(arrays, MODEL_ARRAYS, "model.npz")
        _check_listed(settings, MODEL_SETTINGS, "model.npz")
        names += WITH_THE_MODEL
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as packed:
        for name in names:
            member = zipfile.ZipInfo(name)  # with a fixed date
            member.external_attr = 0o644 << 16
            packed.writestr(member, files[name], zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()
