"""A saved formula in words and digits, whole enough for a reader to compute any row by hand."""

import math
from itertools import groupby
from typing import NamedTuple

from ldrlab.analysis.models.equation import INTERCEPT, LEVEL, MISSING, NORMALISING, Term, gap_text
from ldrlab.analysis.models.saved import SavedModel
from ldrlab.tables.features import OTHER
from ldrlab.tables.normalisation import PQN, SNV, TOTAL
from ldrlab.utils.errors import listed

LEAST_DIGITS = 6
DECIMALS_OF_Z = 4  # that the rounding leaves right, for a typical row
NORMALISING_STEPS = {
    TOTAL: "divide each measurement below by their sum. If some are missing, first divide that sum "
    "by the share of the references' sum that the measured ones have",
    PQN: "divide each measurement below by the median of their ratios to their references, "
    "leaving out any whose value or reference is 0 or missing",
    SNV: "subtract the mean of the measurements below from each, and divide by their standard "
    "deviation, with n − 1 in its denominator. Leave out any that is missing",
}


class EquationText(NamedTuple):
    normalisation: str
    references: dict[str, str]  # by measurement
    equations: list[str]
    rules: list[str]  # whole sentences
    means: dict[str, str]  # by term


def _signed(number: str) -> str:
    return number.replace("-", "−", number.startswith("-"))


def _rules(model: SavedModel, terms: list[Term]) -> list[str]:
    first, rules = terms[0], []
    if len(model.classes) == 2:
        rules.append(f"The probability of “{first.outcome}” is 1 / (1 + exp(−z)).")
    else:
        rules.append(
            f"Each z is a class's log odds against “{first.against}”, whose own z is 0. A class's "
            "probability is its exp(z) over the sum of all."
        )
    if any(term.transform in (LEVEL, MISSING) for term in terms):
        rules.append("A term in brackets is 1 if it is true, and 0 if not.")
    for feature in (x for x in model.schema.features if x.levels):
        fate = f"counts as {OTHER!r}" if feature.is_pooled else "counts as missing"
        levels = listed(feature.levels, len(feature.levels))
        rules.append(f"{feature.name} has the levels {levels}, and any other {fate}.")
    if units := [f"{x.name} is in {x.unit}" for x in model.schema.features if x.unit]:
        rules.append(f"{', and '.join(units)}.")
    return [*rules, gap_text(model)]


def equation_text(model: SavedModel, terms: list[Term]) -> EquationText:
    # Large terms that cancel, as those of a year do, need more digits.
    size = sum(abs(x.coefficient * (1 if x.mean is None else x.mean)) for x in terms)
    digits = max(LEAST_DIGITS, DECIMALS_OF_Z + 1 + math.ceil(math.log10(1 + size)))

    def summand(term: Term) -> str:
        if term.transform == INTERCEPT:
            return _signed(f"{term.coefficient:.{digits}g}")
        sign = "−" if term.coefficient < 0 else "+"
        return f"{sign}\u00a0{abs(term.coefficient):.{digits}g}\u00a0×\u00a0{term.term}"

    summed = [term for term in terms if term.transform != NORMALISING]
    equations = [
        f"z({outcome}) = {' '.join(map(summand, of_outcome))}"
        for outcome, of_outcome in groupby(summed, lambda term: term.outcome)
    ]
    means = {
        x.term: _signed(f"{x.mean:.{digits}g}")
        for x in summed
        if x.transform not in (INTERCEPT, MISSING) and not model.preparation.imputer
    }
    references = {
        str(x.feature): "" if x.normalize == SNV else f"{x.reference:.{digits + 2}g}"
        for x in terms
        if x.normalize
    }
    normaliser = model.preparation.normaliser
    step = f"First {NORMALISING_STEPS[normaliser.method]}." if normaliser else ""
    return EquationText(step, references, equations, _rules(model, terms), means)


# For the report and the calculator, which both give it an EquationText.
MACRO = """\
{% macro whole_equation(text) %}
{% if text.normalisation %}<p>{{ text.normalisation }}</p>
<details><summary>The measurements that normalise a row</summary><p id="references">
{% for name, reference in text.references.items() %}
{{ name }}{{ " = " ~ reference if reference }}{{ "." if loop.last else ";" }}
{% endfor %}
</p></details>
{% endif %}
{% for equation in text.equations %}<p class="answer equation">{{ equation }}</p>{% endfor %}
<p>{{ text.rules | join(" ") }}</p>
{% if text.means %}<p id="means">The means are:
{% for term, mean in text.means.items() %}
{{ term }}&nbsp;→&nbsp;{{ mean }}{{ "." if loop.last else ";" }}
{% endfor %}
</p>
{% endif %}
{% endmacro %}
"""
