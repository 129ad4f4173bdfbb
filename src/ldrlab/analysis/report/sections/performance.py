"""The report's sections on how well the model does: its measures, and their curves."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from ldrlab.analysis.evaluation.findings import Findings
from ldrlab.analysis.metrics.calibration import calibration_curve
from ldrlab.analysis.metrics.discrimination import auc_and_influences, roc_band, roc_curve
from ldrlab.analysis.report.sections import COLUMN, SAVED_COLOUR, Section, styles_of
from ldrlab.core.disclosure import coarse_grid
from ldrlab.core.linalg import Array
from ldrlab.core.rule import log_odds
from ldrlab.reporting.figures import Sheet

PREVALENCES = (0.01, 0.1, 0.5)


def meanings(findings: Findings) -> dict[str, tuple[str, str]]:
    """Return each measure's name and meaning, by its key. The AUC is in the answer."""
    held_out, positive = findings.held_out, findings.data.positive
    weighted, plain = map(held_out.brier_of_guessing, (held_out.priors, held_out.class_shares))
    briers = {
        "brier": (
            "Brier score, weighted",
            f"Classes are weighted by the prevalence that the model assumes{', at every site' * bool(findings.sites)}. Guessing gives {weighted:.3f}.",
        ),
        "plain_brier": (
            "Brier score, plain",
            f"Every row counts alike. Guessing gives {plain:.3f}.",
        ),
    }
    if np.allclose(held_out.priors, held_out.class_shares) and not findings.sites:
        briers = {
            "plain_brier": (
                "Brier score",
                f"The mean squared error of the probabilities. Guessing gives {plain:.3f}.",
            )
        }
    if positive is None:
        return briers
    yes, no = (f"“{findings.cohort.classes[i]}”" for i in (positive, 1 - positive))
    at = f"at a prevalence of {findings.data.prevalence:.3g}"
    return {
        "sensitivity": ("Sensitivity", f"The share of {yes} that is called so."),
        "specificity": ("Specificity", f"The share of {no} that is called so."),
        "ppv": ("Positive predictive value", f"How often a call of {yes} is right, {at}."),
        "npv": ("Negative predictive value", f"How often a call of {no} is right, {at}."),
        **briers,
        "calibration_slope": (
            "Calibration slope",
            "Ideally 1. Below it, the risks are too extreme.",
        ),
        "calibration_intercept": (
            "Calibration intercept",
            "Ideally 0. Below it, the risks are too high.",
        ),
        "observed_to_expected": (
            "Observed to expected",
            f"The cases of {yes} over the sum of their risks. Ideally 1.",
        ),
    }


def whole_counts(confusion: Array) -> Array:
    """Round so that each class keeps its number of rows: the largest remainders round up."""
    whole = np.floor(confusion + 1e-9).astype(int)
    places = np.argsort(np.argsort(whole - confusion, kind="stable"))
    return whole + (places < np.round(confusion.sum(axis=1) - whole.sum(axis=1))[:, None])


PERFORMANCE_SECTION = Section(
    "performance",
    title="Performance",
    helpers={"meanings": meanings, "whole_counts": whole_counts, "PREVALENCES": PREVALENCES},
    template="""
{% call table(["Measure", "Value (95% interval)", "Meaning"], texts=["Meaning"]) %}
<tbody>
{% for key, (name, meaning) in helpers.meanings(findings).items() %}
<tr><td class="name">{{ name }}</td><td>{{ interval(findings.measures[key], 2 if "calibration" in key else 3) }}</td><td class="text">{{ meaning }}</td></tr>
{% endfor %}
{% if findings.added_value is defined and findings.added_value %}
<tr><td class="name">Change in the Brier score</td><td>{{ interval(findings.added_value.brier) }}</td>
<td class="text">With the markers, minus the covariates alone. Below 0, they help.</td></tr>
{% endif %}
</tbody>
{% endcall %}
{% set m, repeats = cohort.classes | length, held_out.predicted | length %}
{% set is_numbered = cohort.classes | map("length") | sum > 50 %}
<div class="scroll"><table><thead>
<tr><td></td><th colspan="{{ m }}" class="span">Predicted</th><td></td></tr>
<tr><th class="name">True class</th>{% for name in cohort.classes %}<th>{{ loop.index if is_numbered else name }}</th>{% endfor %}<th>Error rate (95% interval)</th></tr>
</thead><tbody>
{% for counts in helpers.whole_counts(held_out.confusion) %}
{% set i = loop.index0 %}
<tr><td class="label">{{ "%d. " % (i + 1) if is_numbered }}{{ cohort.classes[i] }}</td>
{% for count in counts %}<td>{% if loop.index0 == i %}<b>{{ count }}</b>{% else %}{{ count }}{% endif %}</td>{% endfor %}
<td>{{ interval(held_out.class_errors[i]) if i in held_out.class_errors else "no rows" }}</td></tr>
{% endfor %}
</tbody></table></div>
<p class="note">{% if repeats > 1 %}The counts are rounded means over {{ repeats }} repeats of the cross-validation. {% endif %}
{{ "The counts are of all rows, and the rates are means of the sites' own." if findings.sites }}
The plain error, the share of all rows that were misclassified, is {{ "%.3f" % held_out.wrong.mean() }}.</p>
{% if data.positive is not none %}
<details><summary>The predictive values at other prevalences</summary>
{% call table(["Prevalence", "Positive predictive value", "Negative predictive value"]) %}
<tbody>
{% for prevalence in helpers.PREVALENCES %}
{% set values = held_out.diagnostic(data.positive, prevalence) %}
<tr><td class="name">{{ prevalence }}</td><td>{{ interval(values.ppv) }}</td><td>{{ interval(values.npv) }}</td></tr>
{% endfor %}
</tbody>
{% endcall %}
</details>
{% endif %}
""",
)


HEIGHT, MOST_BANDS = 2.5, 6
DIAGONAL: dict[str, Any] = {"color": "0.75", "linewidth": 0.6, "zorder": 0}
THRESHOLDS = np.linspace(0.005, 0.95, 190)


def draw_roc(findings: Findings) -> Sheet:
    held_out, positive = findings.held_out, findings.data.positive
    odds, styles = log_odds(held_out.scores), list(styles_of(findings.cohort.classes).items())
    if positive is None:
        aucs = {
            i: auc_and_influences(odds[..., i], held_out.labels == i, held_out.units)[0]
            for i in held_out.present
        }
        lines = {
            i: (f"{styles[i][0]}: AUC {auc:.2f}", styles[i][1]["color"]) for i, auc in aucs.items()
        }
    else:
        lines = {positive: (f"AUC {findings.measures['auc'].text(2)}", SAVED_COLOUR)}
    sheet = Sheet(
        1, {name: {"color": c} for name, c in lines.values()}, height=HEIGHT, width=COLUMN
    )
    (axes,) = sheet.axes
    for i, (_, colour) in lines.items():
        scores, is_member = odds[..., i], held_out.labels == i
        axes.plot(
            *roc_curve(scores, is_member, held_out.units),
            color=colour,
            clip_on=False,
        )
        if len(lines) <= MOST_BANDS:
            axes.fill_between(
                *roc_band(scores, is_member, held_out.units), color=colour, alpha=0.13, lw=0
            )
    if positive is not None:
        point = 1 - findings.measures["specificity"].value, findings.measures["sensitivity"].value
        axes.plot(*point, "o", color="black", clip_on=False)
    axes.plot([0, 1], [0, 1], **DIAGONAL)
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=(0, 1), ylim=(0, 1))
    return sheet


def draw_calibration(findings: Findings) -> Sheet:
    held_out = findings.held_out
    if findings.data.positive is not None:
        (risks,) = findings.risks.values()
        stated, is_true, curve = risks.probabilities, risks.is_positive, risks.curve()
        names = list(styles_of(findings.cohort.classes))
        positive = findings.data.positive or 0
        above, below, of = names[positive], names[1 - positive], f"of {names[positive]}"
    else:
        stated = held_out.probabilities.max(axis=1)
        is_true = held_out.probabilities.argmax(axis=1) == held_out.labels
        weights = next(iter(findings.risks.values())).weights
        curve = calibration_curve(stated, is_true, weights, held_out.units)
        above, below, of = "right", "wrong", "of the likeliest class"
    sides = {above: (is_true, SAVED_COLOUR, 1), below: (~is_true, "0.6", -1)}
    sides = sides if findings.may_draw_rows else {}  # a bar of the histogram may be one row
    legend = {name: {"color": colour, "lw": 4} for name, (_, colour, _) in sides.items()}
    sheet = Sheet(1, legend, height=HEIGHT, width=COLUMN)
    (axes,) = sheet.axes
    highest = max(curve.predicted.max(), curve.high.max(), stated.max() if sides else 0)
    top = min(1, 1.1 * highest)  # a rare class's risks are all low
    edges = np.linspace(0, top, 41)
    counts = {name: np.histogram(stated[rows], edges)[0] for name, (rows, _, _) in sides.items()}
    for name, (_, colour, sign) in sides.items():
        heights = sign * 0.09 * np.sqrt(counts[name] / np.max([*counts.values()]))
        axes.stairs(top * (heights - 0.13), edges, baseline=-0.13 * top, fill=True, color=colour)
    axes.vlines(curve.predicted, curve.low, curve.high, "black", linewidth=0.7, clip_on=False)
    axes.plot(curve.predicted, curve.observed, "o-", color="black", clip_on=False)
    axes.plot([0, 1], [0, 1], **DIAGONAL)
    axes.set(xlabel=f"Predicted probability {of}", ylabel="Observed proportion")
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, top)
    axes.set(
        xlim=(0, top),
        ylim=(-0.24 * top if sides else 0, top),
        yticks=[x for x in ticks if 0 <= x <= top],
    )
    return sheet


def draw_decision_curve(findings: Findings) -> Sheet | None:
    if findings.data.positive is None:
        return None
    (risks,) = findings.risks.values()
    prevalence = risks.prevalence
    thresholds = THRESHOLDS * min(1, 10 * prevalence)  # a rare class's risks are all low
    highest = thresholds[-1]
    if not findings.may_draw_rows:  # the curve has a step at each row's risk
        thresholds = coarse_grid(thresholds, risks.probabilities, findings.cohort.groups)
    of_model, of_all = risks.net_benefits(thresholds)
    lines: dict[str, tuple[Array, dict[str, Any]]] = {
        "Model": (of_model, {"color": SAVED_COLOUR}),
        "Treat all": (of_all, {"color": "0.45", "linestyle": "--"}),
        "Treat none": (0 * thresholds, {"color": "black", "linewidth": 0.7}),
    }
    if findings.held_out.units.strata.any():
        by_site = risks.net_benefits_of_sites(thresholds)
        lines["By site alone"] = (by_site, {"color": "0.45", "linestyle": ":"})
    sheet = Sheet(
        1, {name: style for name, (_, style) in lines.items()}, height=HEIGHT, width=COLUMN
    )
    (axes,) = sheet.axes
    for benefits, style in lines.values():
        axes.plot(thresholds, benefits, **style)
    axes.set(xlabel="Threshold probability", ylabel="Net benefit")
    axes.set(xlim=(0, highest), ylim=(-0.15 * prevalence, 1.05 * prevalence))
    return sheet


PROBABILITIES_SECTION = Section(
    "probabilities",
    title="Discrimination and calibration",
    figures={
        "roc": draw_roc,
        "calibration": draw_calibration,
        "decision_curve": draw_decision_curve,
    },
    template="""
<p>These are the probabilities as the model issued them. {{ lines.cases_line(findings) }}</p>
<div class="row">
{% call figure("roc", "The ROC curve") %}
{{ "Each class against the rest" if data.positive is none else "Every threshold, with a dot at the model's own" }}. {{ "The sites' curves are averaged." if findings.sites }} A band is a pointwise 95% interval.
{% endcall %}
{% call figure("calibration", "The calibration plot") %}
Rows with like {{ "ranks within their sites" if findings.sites else "probabilities" }}, with 95% intervals. {{ "The histogram shows how the probabilities are spread." if findings.may_draw_rows }}
{% endcall %}
{% call figure("decision_curve", "The decision curve") %}
The model is of use at thresholds where its line is the highest.
{% endcall %}
</div>
""",
)
