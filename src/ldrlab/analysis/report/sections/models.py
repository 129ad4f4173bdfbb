"""The report's sections on the saved model and its rivals."""

from matplotlib.ticker import MaxNLocator

from ldrlab.analysis.evaluation.findings import ComparisonFindings, Findings
from ldrlab.analysis.models.equation import NORMALISING, Term
from ldrlab.analysis.report import share
from ldrlab.analysis.report.equation_text import equation_text
from ldrlab.analysis.report.sections import COLUMN, SAVED_COLOUR, Section, is_comparison
from ldrlab.reporting.figures import BAYES_LINE, Sheet, room_for, shortened

MOST_OPEN = 20  # terms; a longer formula is folded


def has_equation(findings: Findings) -> bool:
    return share.has_model(findings)


def terms(findings: Findings) -> list[Term]:
    return [term for term in findings.equation if term.transform != NORMALISING]


FORMULA_SECTION = Section(
    "formula",
    title="The formula",
    applies=has_equation,
    helpers={
        "terms": terms,
        "MOST_OPEN": MOST_OPEN,
        "equation_text": equation_text,
    },
    template="""
{% from "equation" import whole_equation %}
{% set terms = helpers.terms(findings) %}
{% set is_long = terms | length > helpers.MOST_OPEN %}
{% set has_refits = held_out.folds is not none %}
<p>{{ "" if has_refits else "This is the updated formula." }}
{{ findings.new_model.prevalence_text }} {{ findings.new_model.call_text }}
formula.csv has every digit, and <a href="calculator.html">calculator.html</a> does the sum.</p>
{% if is_long %}<details><summary>All {{ terms | length | counted("term") }}; <code>--panel K</code> gives a shorter formula</summary>{% endif %}
{{ whole_equation(helpers.equation_text(findings.new_model, findings.equation)) }}
{% call table(["Class"][: 1 if data.positive is none else 0] + ["Term", "Change", "Odds ratio"] + ["In 95% of refits", "Refits with this sign"] * has_refits, names=3 if data.positive is none else 2) %}
<tbody>
{% for term in terms if term.odds_ratio is not none %}
<tr>{% if data.positive is none %}<td class="label">{{ term.outcome }}</td>{% endif %}<td class="label">{{ term.term }}</td><td class="label">{{ term.per }}</td><td>{{ "%.3g" % term.odds_ratio }}</td>
{% if has_refits %}<td>{{ "%.3g to %.3g" % (term.bootstrap_low, term.bootstrap_high) }}</td><td>{{ "%.0f%%" % (100 * term.same_sign) }}</td>{% endif %}</tr>
{% endfor %}
</tbody>
{% endcall %}
{% if is_long %}</details>{% endif %}
{% if has_refits %}<p class="note">The refits are to {{ findings.final.bootstrap | length }} bootstrap samples, with the same terms and penalty.
The coefficients are shrunk, so their spread shows stability, and is no confidence interval.</p>{% endif %}
""",
)


def has_rivals(findings: Findings) -> bool:
    return isinstance(findings, ComparisonFindings) and bool(
        findings.standings[1:] or findings.not_run
    )


def draw_rivals(findings: ComparisonFindings) -> Sheet:
    count, chance = len(findings.standings), findings.held_out.chance
    names = [shortened(standing.contender.name, 16) for standing in findings.standings]
    sheet = Sheet(2, {}, columns=1, height=0.16 * count + 0.1, left=room_for(names), width=COLUMN)
    errors, differences = sheet.axes
    for place, standing in enumerate(findings.standings):
        colour = "0.25" if place else SAVED_COLOUR
        for axes, (value, *ends) in (
            (errors, standing.predictions.error),
            (differences, standing.difference),
        ):
            axes.plot(ends, [place, place], color=colour)
            axes.plot(value, place, "o", color=colour, clip_on=False)
    if max(standing.predictions.error.high for standing in findings.standings) > 0.8 * chance:
        errors.axvline(chance, **BAYES_LINE)
    differences.axvline(0, color=SAVED_COLOUR, linewidth=0.6)
    errors.set(xlim=(0, None), xlabel="Balanced error")
    differences.set(xlabel="Difference from the saved model")
    for axes in sheet.axes:
        axes.set_yticks(range(count), names)
        axes.set_ylim(count - 0.5, -0.5)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.hlines(
            range(count),
            0,
            1,
            color="0.9",
            linewidth=0.5,
            zorder=0,
            transform=axes.get_yaxis_transform(),
        )
    return sheet


RIVALS_SECTION = Section(
    "rivals",
    title="The rivals",
    applies=has_rivals,
    figures={"comparison": draw_rivals},
    is_folded=True,
    template="""
<p>{{ lines.choice_lines(findings) | join(" ") }}</p>
{% call figure("comparison", "Each model's balanced error, and its difference from the saved model's") %}
All models had the same rule for the call, the same folds{{ " and the same panels" if findings.panel }}, and lower is better. The intervals on the right are widened so that all hold at once.
A dotted line, if shown, marks guessing.
{% endcall %}
{% call table(["Model", "Balanced error", "Difference", "AUC", "Verdict"], texts=["Verdict"]) %}
<tbody>
{% for standing in findings.standings %}
<tr><td class="name">{{ standing.contender.title }}{{ ", r = %d" % findings.dimensions[standing.contender] if standing.contender.is_reduction }}</td><td>{{ interval(standing.predictions.error) }}</td>
<td>{% if not loop.first %}{{ interval(standing.difference) }}{% endif %}</td>
<td>{{ "%.3f" % standing.predictions.auc.value }}</td><td class="text">{{ standing.verdict }}</td></tr>
{% endfor %}
{% for rival, reason in findings.not_run.items() %}
<tr><td class="name">{{ rival.title }}</td><td class="text" colspan="4">Not run. In a training fold, {{ reason }}.</td></tr>
{% endfor %}
</tbody>
{% endcall %}
{% if findings.standings | selectattr("contender.is_reduction") | list %}
<p class="note">A reduction projects the standardized features{{ " (here their first principal components)" if findings.is_wide }}
on a few directions, whose number it chooses inside each fold, and applies the quadratic rule. A rival's r is the median of its folds'.</p>
{% endif %}
""",
)


SHOWN_CANDIDATES = 5
PARTS = {
    "blend": "One smooth, curved boundary, from many quadratic rules.",
    "linear": "A flat boundary, as in logistic regression or PLS-DA.",
    "kernel": "Similarity to made-up landmarks, which can follow a class of several clusters.",
}


def straightened(findings: ComparisonFindings) -> list[str]:
    columns = findings.final.preparation.sources[findings.final.classifier.straightened_]
    return [findings.cohort.features[place].name for place in findings.cohort.owners[columns]]


MODEL_SECTION = Section(
    "model",
    title="The saved model",
    applies=is_comparison,
    is_folded=True,
    helpers={"PARTS": PARTS, "straightened": straightened, "SHOWN_CANDIDATES": SHOWN_CANDIDATES},
    template="""
{% set fitted = findings.final.classifier %}
{% if fitted.weights_ is defined %}
<p>The saved model is the mixture. It averages the probabilities of three parts, each weighed by how well
it predicts rows that it never saw. Where the parts do equally well, the blend gets about half.</p>
{% call table(["Part", "Weight", "What it draws"], texts=["What it draws"]) %}
<tbody>
{% for name, weight in fitted.weights_.items() %}
<tr><td class="name">{{ name }}</td><td>{{ "%.2f" % weight }}</td><td class="text">{{ helpers.PARTS[name] }}</td></tr>
{% endfor %}
</tbody>
{% endcall %}
{% elif findings.model.dimensions %}
<p>The saved model is <a href="#reduction">a reduction</a> and its quadratic rule. That rule is surer of its training rows than it should be of new
ones, most of all for an outlying row, so inner folds flatten its log odds and set its intercepts.</p>
{% elif fitted.penalty_ is defined %}
<p>The saved model is the formula. Its ridge penalty is {{ "%.3g" % fitted.penalty_ }} on standardized terms,
as picked by the log loss of five inner folds.</p>
{% else %}
<p>The saved model is the blend. It weighs {{ fitted.candidates_ | length }} quadratic rules by how well
each predicts rows that it never saw, and adds them up into one.
{% if fitted.straightened_.any() %}It also tries {{ helpers.straightened(findings) | listed }} on a scale that straightens skew or long tails.{% endif %}</p>
<p class="title">The blend's heaviest rules.</p>
{% call table(["Features", "Rule", "Setting", "Weight"], names=3) %}
<tbody>
{% for rule in fitted.candidates_.head(helpers.SHOWN_CANDIDATES).itertuples() %}
<tr><td class="name">{{ rule.scale }}</td><td class="name">{{ rule.family }}</td><td class="name">{{ rule.setting }}</td><td>{{ "%.3f" % rule.weight }}</td></tr>
{% endfor %}
</tbody>
{% endcall %}
{% endif %}
""",
)
