"""A saved formula as a table of terms, from which a probability can be computed by hand."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ldrlab.analysis.models.saved import SavedModel
from ldrlab.core.linalg import Array
from ldrlab.estimators.formula import FormulaRule
from ldrlab.tables.features import Feature

INTERCEPT, VALUE, LOG, LEVEL, MISSING = ("intercept", "value", "log", "level", "missing")
NORMALISING = "normalising"  # a column that only the normalisation reads
NARROW_LOG = 0.3  # a logarithm's standard deviation, below which a doubling is hardly seen
STABILITY_LEVELS = (0.025, 0.975)


class Term(NamedTuple):
    """A line of formula.csv. A class's log odds are the sum of coefficient × term."""

    outcome: str  # the class
    against: str
    term: str  # in words
    feature: str | None
    transform: str
    coefficient: float
    level: str | None = None
    shift: float | None = None
    floor: float | None = None
    normalize: str | None = None
    reference: float | None = None  # the training rows' median, which the normalisation reads
    mean: float | None = None  # of the term in the training rows, which a missing value takes
    odds_ratio: float | None = None
    per: str | None = None  # the change that the odds ratio is for
    bootstrap_low: float | None = None
    bootstrap_high: float | None = None
    same_sign: float | None = None  # the share of the bootstrap's refits
    # The intercept's line has these.
    prevalence: float | None = None  # of the outcome, which the probability assumes
    note: str | None = None


def _round_step(spread: float) -> float:
    """Return 1, 2 or 5 times a power of ten, near a standard deviation."""
    power = 10.0 ** math.floor(math.log10(spread or 1))
    return power * min((1, 2, 5, 10), key=lambda step: abs(math.log(step * power / (spread or 1))))


def _inputs(model: SavedModel) -> list[tuple[Feature, str | None]]:
    """Return each coded column's feature, and the level that it indicates."""
    return [(f, level) for f in model.schema.features for level in f.indicated or [None]]


def _terms(model: SavedModel, slopes: Array, refits: Array | None, blank: Term) -> Iterator[Term]:
    """Make the terms. `slopes` (p,) and `refits` (B, p) are those of one class's log odds."""
    rule, preparation, inputs = model.rule, model.preparation, _inputs(model)
    assert isinstance(rule, FormulaRule)
    logs = dict(
        zip(rule.log_columns, zip(rule.log_shifts, rule.log_floors, strict=True), strict=True)
    )
    references, normaliser = {}, preparation.normaliser
    if normaliser:
        references = dict(zip(normaliser.columns, normaliser.reference.tolist(), strict=True))
    sources, used = preparation.sources, len(preparation.used_columns)
    for k in sorted(range(len(sources)), key=lambda k: (k >= used, sources[k])):  # as in the file
        j = sources[k]
        (feature, level), step, spread = inputs[j], 1.0, rule.term_spreads[k]
        if not spread:  # a constant, which stands for a column in which few subjects differ
            continue
        name = feature.name
        term = blank._replace(
            feature=name, coefficient=float(slopes[k]), mean=float(rule.term_means[k])
        )
        if normaliser and j in references:
            term = term._replace(normalize=normaliser.method, reference=references[j])
        if k >= used:
            term = term._replace(term=f"[{name} is missing]", transform=MISSING, per="missing")
        elif level is not None:
            if level == feature.levels[0]:  # the reference, which the intercept has taken in
                continue
            per = f"against {feature.levels[0]}"
            term = term._replace(term=f"[{name} = {level}]", transform=LEVEL, level=level, per=per)
        elif k in logs:
            shift, floor = map(float, logs[k])
            ratio, per = (2, "doubling") if spread > NARROW_LOG else (1.1, "10% more")
            step = math.log(ratio)
            text = f"ln(max({name}{f' + {shift:g}' if shift else ''}, {floor:g}))"
            term = term._replace(term=text, transform=LOG, shift=shift, floor=floor, per=per)
        else:
            is_binary = math.isclose(spread**2, rule.term_means[k] * (1 - rule.term_means[k]))
            step = 1 if is_binary else _round_step(spread)
            term = term._replace(term=name, transform=VALUE, per=f"{step:g} more")
        term = term._replace(odds_ratio=math.exp(min(step * slopes[k], 700)))
        if refits is not None:
            low, high = np.exp(
                step * np.quantile(refits[:, k].astype(float), STABILITY_LEVELS)
            ).tolist()
            same_sign = float(np.mean(np.sign(refits[:, k]) == np.sign(slopes[k])))
            term = term._replace(bootstrap_low=low, bootstrap_high=high, same_sign=same_sign)
        yield term
    for j in sorted(references.keys() - {*preparation.used_columns[rule.term_spreads[:used] > 0]}):
        assert normaliser
        name = inputs[j][0].name
        term = blank._replace(term=name, feature=name, transform=NORMALISING)
        yield term._replace(normalize=normaliser.method, reference=references[j])


def gap_text(model: SavedModel) -> str:
    if model.preparation.imputer:  # it was updated from an earlier format
        return "A row with a missing value needs `ldrlab predict`, which imputes it."
    return "If a value is missing, its term takes its mean."


def term_count(model: SavedModel) -> int:
    """Count the coefficients of all the classes' equations, apart from their intercepts."""
    return sum(term.transform not in (INTERCEPT, NORMALISING) for term in equation(model))


def equation(model: SavedModel, bootstrap: Array | None = None) -> list[Term]:
    """Return the terms of the positive class against the other, or of each of more against the
    first.
    """
    rule, inputs, terms = model.rule, _inputs(model), []
    assert isinstance(rule, FormulaRule) and model.training
    slope, offsets = model.recalibration
    coefficients, intercepts = slope * rule.coefficients, slope * rule.intercepts + offsets
    base = 1 if model.training.positive == 0 else 0
    used = [inputs[j] for j in model.preparation.used_columns]
    for i in (i for i in range(len(model.classes)) if i != base):
        slopes = coefficients[:, i] - coefficients[:, base]
        refits = None if bootstrap is None else bootstrap[..., i] - bootstrap[..., base]
        intercept = intercepts[i] - intercepts[base]
        # One indicator of a category is always 1, so its first level's can go into the intercept.
        for k, (feature, level) in enumerate(used):
            if level is not None and level == feature.levels[0]:
                levels, intercept = slice(k, k + len(feature.levels)), intercept + slopes[k]
                slopes[levels] -= slopes[k]
                if refits is not None:
                    refits[:, levels] -= refits[:, [k]]
        blank = Term(model.classes[i], model.classes[base], "1", None, INTERCEPT, 0.0)
        terms += [
            blank._replace(
                coefficient=float(intercept),
                prevalence=float(model.training.priors[i]),
                note=f"{model.prevalence_text} {model.call_text} {gap_text(model)}",
            ),
            *_terms(model, slopes, refits, blank),
        ]
    return terms
