"""The answer in sentences, for the end of a command, a notebook and the top of the page."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ldrlab.analysis.checks import NOT_RUN
from ldrlab.analysis.data.dataset import Dataset
from ldrlab.analysis.evaluation.findings import ComparisonFindings, Findings, ValidationFindings
from ldrlab.analysis.metrics.added_value import LEVEL
from ldrlab.analysis.metrics.rivals import ALIKE, BETTER, WORSE, rivals_line, with_verdict
from ldrlab.analysis.metrics.strata import AUC, ERROR, RATIO
from ldrlab.analysis.models.calls import SENSITIVITY
from ldrlab.analysis.models.contenders import FORMULA, MIXTURE, SAVABLE
from ldrlab.analysis.models.cutoffs import chance_of_falling_short
from ldrlab.analysis.models.saved import shares_text
from ldrlab.analysis.report import share
from ldrlab.core.columns import distinct_counts
from ldrlab.core.disclosure import FEWEST_SUBJECTS
from ldrlab.utils.errors import counted, flag, listed, typed

MANY_ANSWERS = 1 / 3  # of the columns
SMALL_COST = 0.03  # in balanced error: the most that a simpler model may lose, to be advised


def warning_lines(findings: Findings) -> list[str]:
    return [f"Warning: {caution.text}" for caution in findings.cautions]


def cases_line(findings: Findings) -> str:
    """Set the cases that the risks add up to against those that occurred."""
    each = (
        f"{x.expected:,.1f} expected of {name!r} and {x.observed:,.0f} observed, a ratio of "
        f"observed to expected of {x.observed_to_expected.text(2)}"
        for name, x in findings.risks.items()
    )
    weighted = ""
    if (population := findings.data.population) is not None:
        weighted = (
            ", with the rows weighted to "
            f"{shares_text(findings.cohort.classes, population, findings.data.positive)}"
        )
    return f"Cases{weighted}: {'; '.join(each)}."


def verdict_lines(findings: Findings) -> list[str]:
    where = " at a new site" if isinstance(findings, ComparisonFindings) else ""
    return [
        f"Verdict on {subject}{where}: {x.state.replace('_', ' ')}. "
        f"{x.reason[0].upper()}{x.reason[1:]}."
        for subject, x in findings.verdicts.items()
    ]


def error_line(findings: Findings) -> str:
    held_out, error = findings.held_out, findings.held_out.error
    guessing = "guessing" if held_out.has_signal else "that can't be told from guessing, which"
    rows, within = "new rows", " within a site" * bool(held_out.units.strata.any())
    if findings.sites:
        rows = (
            "the mean of sites like these" if held_out.units.bounds_other_sites else "these sites"
        )
    return (
        f"Balanced error {error.value:.3f}{within} (95% interval for {rows}: {error.low:.3f} to "
        f"{error.high:.3f}); {guessing} gives {held_out.chance:.3f}."
    )


def auc_line(findings: Findings) -> str:
    auc = findings.measures["auc"].text()
    if not (isinstance(findings, ComparisonFindings) and (added := findings.added_value)):
        return f"AUC {auc}."
    verdict = (
        "The markers add to them"
        if added.p_value <= LEVEL
        else "The data do not show that the markers add to them"
    )
    covariates = [name for name in findings.cohort.names if name in findings.cohort.covariates]
    return (
        f"AUC {auc} with the markers, and {added.covariates_alone.auc.text()} with the covariates "
        f"alone ({listed(covariates)}). {verdict} (p = {added.p_value:.2g}); the AUC changes by "
        f"{added.auc.text()}."
    )


def site_lines(findings: Findings) -> Iterator[str]:
    """Say what to expect at any one new site."""
    if not findings.sites or findings.held_out.units.are_sites_confounded:
        return
    names = {AUC: "an AUC", ERROR: "an error", RATIO: "a ratio of observed to expected cases"}
    ranges = {names[key]: x.at_a_new_site for key, x in findings.site_spreads.items()}
    bounded = [f"{name} of {x[0]:.2f} to {x[1]:.2f}" for name, x in ranges.items() if x]
    unbounded = [name for name, x in ranges.items() if not x]
    start = f"Each of the {len(findings.sites):,} sites was "
    start += "judged by itself." if findings.held_out.folds is None else "held out."
    if not bounded:
        yield f"{start} They are too few to bound the result at a new site."
    else:
        rest = f" The sites are too few, or differ too much, to bound {' or '.join(unbounded)}."
        yield f"{start} At a new site, expect {'; '.join(bounded)}.{rest * bool(unbounded)}"
    lacking = sum(bool(site.lacks) for site in findings.sites)
    if lacking:
        yield (
            f"A class has no rows at {counted(lacking, 'site')}, whose rows count only toward the "
            "observed and expected cases."
        )


def call_line(findings: Findings) -> str:
    """Say how a row is called.

    The rates are those of the rule's own class, whichever is called positive now.
    """
    rule, held_out, text = findings.model.call_rule, findings.held_out, findings.model.call_text
    if rule.positive is None:
        return text
    rates = held_out.diagnostic(rule.positive, prevalence=0.5)
    where = "On these rows" if held_out.folds is None else "In cross-validation"
    if ends := findings.fold_thresholds:
        where += ", where each fold had its own threshold of {:.3g} to {:.3g}".format(*ends)
    text += (
        f" {where}, the sensitivity was {rates['sensitivity'].text(2)} and the specificity "
        f"{rates['specificity'].text(2)}."
    )
    if rule.kind == SENSITIVITY and (target := findings.options.sensitivity):
        cases = len(np.unique(held_out.groups[held_out.labels == rule.positive]))
        text += (
            f" A threshold that is set in this way reaches {target:g} only on average: about "
            f"{chance_of_falling_short(cases, target):.0%} of them fall short on new rows, and "
            "this may be one."
        )
    return text


def rates_lines(findings: Findings) -> Iterator[str]:
    """Give the gist of `call_line`, or all of it if the call was set for a sensitivity."""
    rule = findings.model.call_rule
    if rule.kind == SENSITIVITY:
        yield call_line(findings)
    elif rule.positive is not None:
        rates = findings.held_out.diagnostic(rule.positive, prevalence=0.5)
        yield (
            f"For {findings.model.classes[rule.positive]!r}, the sensitivity is "
            f"{rates['sensitivity'].text(2)} and the specificity {rates['specificity'].text(2)}."
        )


def reliance_line(findings: ComparisonFindings) -> str | None:
    """Name the columns that the answer depends on, if any matters."""
    if not (names := [name for x in findings.rests_on for name in x.columns.used]):
        return None
    steps = []
    for i, ((used, stand_ins), error) in enumerate(findings.rests_on):
        which = listed(used, len(used)) if findings.rests_on[1:] else "them" if used[1:] else "it"
        if stand_ins:
            which += (
                f" and the {counted(len(stand_ins), 'related column')} that the panel would take "
                "instead"
            )
        steps.append(
            f"without {which} too, {error:.3f}"
            if i
            else f"without {which} the error is {error:.3f}"
        )
    related = ", which stand in for each other" if names[1:] and not findings.rests_on[1:] else ""
    return (
        f"The answer rests on {listed(names, len(names))}{related}: {'; '.join(steps)}. "
        f"{'Are they' if names[1:] else 'Is it'} known when the "
        f"prediction is made? If not, give {flag('exclude', *names)}."
    )


def formula_line(findings: ComparisonFindings) -> str | None:
    """Advise the formula where the data show that it does nearly as well as the mixture."""
    saved, *rivals = findings.standings
    other = {MIXTURE: FORMULA, FORMULA: MIXTURE}.get(saved.contender.name)
    rival = next((x for x in rivals if x.contender.name == other and x.verdict == ALIKE), None)
    if rival is None or not saved.predictions.has_signal:
        return None
    worst = rival.difference.high if other == FORMULA else -rival.difference.low
    if worst > SMALL_COST:
        return None
    start = f"The formula's error is at most {max(worst, 0):.3f} above the mixture's"
    if other == MIXTURE:
        return f"{start}, so keep the formula."
    return f"{start}, and a paper can print it: give --save formula."


def update_lines(findings: ValidationFindings) -> Iterator[str]:
    if not (update := findings.update):
        return
    slope, measures = update.step.slope, update.measures
    refitted = "its intercept" if slope == 1 else f"its intercept, and a slope of {slope:.2f}"
    calibration = ""
    if "observed_to_expected" in measures:
        calibration = (
            ", its ratio of observed to expected cases "
            f"{measures['observed_to_expected'].text(2)} and its calibration slope "
            f"{measures['calibration_slope'].text(2)}"
        )
    yield (
        f"The updated model has {refitted} from this cohort. Cross-validated within the cohort, "
        "its "
        f"balanced error is {update.held_out.error.text()}, its Brier score "
        f"{measures['plain_brier'].text()}{calibration}. It has yet to be validated elsewhere."
    )
    yield (
        "In the updated model, "
        f"{update.model.prevalence_text[0].lower()}{update.model.prevalence_text[1:]} "
        f"{update.model.call_text}"
    )


def reduction_line(findings: ComparisonFindings) -> str:
    model, count = findings.model, findings.final.classifier.principal_components
    inputs = counted(len(findings.final.preparation.sources), "column")
    inputs = f"the first {count} principal components of {inputs}" if count else inputs
    chosen = (
        ""
        if findings.options.dimensions
        else " Each fold chose its own r, and the error allows for that."
    )
    return f"The saved model reduces {inputs} to r = {model.dimensions}, by {model.kind}.{chosen}"


def shortfall_line(findings: ComparisonFindings) -> str | None:
    """Say why a reduction that was asked for did clearly worse, as far as the table shows it."""
    saved, asked_for = findings.standings[0].contender, findings.options.models or ()
    behind = [saved] if with_verdict(findings.standings, BETTER) else []
    behind += [
        x.contender
        for x in with_verdict(findings.standings, WORSE)
        if x.contender.entry in asked_for
    ]
    if not (names := [model.name for model in behind if model.is_reduction]):
        return None
    start, values = f"Why {listed(names)} fell behind:", findings.normalised_values
    if (answers := int((distinct_counts(values) <= 2).sum())) >= MANY_ANSWERS * values.shape[1]:
        return (
            f"{start} the reductions assume roughly normal classes, and {answers:,} of the "
            f"{values.shape[1]:,} columns are yes-or-no answers, whose spread in a class is often "
            "nearly 0. Such a table suits --save formula or the mixture."
        )
    causes = [
        "A reduction assumes roughly normal classes, and must estimate a covariance for each."
    ]
    if findings.is_wide:
        causes.append("Here it sees only the first principal components, which ignore the classes.")
    if "sy" in names:
        causes.append("Plain sy depends on the features' origin, and sy_shrunk does not.")
    if saved.dimensions and saved in behind:
        causes.append("Without --dimensions, each fold would choose its r.")
    return f"{start} the table shows no sure cause. {' '.join(causes)}"


def _requested_lines(findings: ComparisonFindings) -> Iterator[str]:
    if findings.model.dimensions:
        yield reduction_line(findings)
    if rare := findings.rare_features:
        yield (
            f"The formula leaves out {listed(rare)}, in which fewer than {FEWEST_SUBJECTS} "
            "subjects differ from the rest."
        )
    if findings.panel:
        needs = "rests on" if findings.options.normalize else "needs only"
        covariates = " and the covariates" if findings.cohort.covariates else ""
        yield (
            f"The saved model {needs} {listed(findings.panel, 12)}{covariates}; the error allows "
            "for their being picked."
        )
    if findings.panel and findings.options.normalize:
        count = len(findings.cohort.measurements)
        yield f"To normalise a row, it needs all {count:,} measurements."
    if findings.permutation_p:
        shuffles = findings.options.permutations
        yield f"Against {shuffles:,} shuffles of the labels, p = {findings.permutation_p:.3g}."


def answer_lines(findings: Findings, in_full: bool = True) -> list[str]:
    """Return the error, the AUC, and a line for each thing that was asked for."""
    lines = [error_line(findings), auc_line(findings), *site_lines(findings)]
    if isinstance(findings, ComparisonFindings):
        lines += verdict_lines(findings)
    if in_full:
        lines += [call_line(findings), findings.model.prevalence_text]
    else:
        lines += rates_lines(findings)
        lines += [findings.model.prevalence_text] * (findings.data.population is not None)
    if isinstance(findings, ComparisonFindings):
        lines += _requested_lines(findings)
    elif promised := findings.model.promises.get("balanced_error"):
        lines.append(f"Cross-validation on its training rows gave an error of {promised.text()}.")
    return lines


def choice_lines(findings: ComparisonFindings) -> list[str]:
    """Say whether another model would do better, or as well."""
    line = rivals_line(findings.standings, findings.not_run)
    better = [x.contender for x in with_verdict(findings.standings, BETTER)]
    if best := next((x for x in better if x.entry in SAVABLE or x.is_reduction), None):
        advice: str | None = f"--save {best.name} saves the {best.noun}, which is clearly better."
    else:
        advice = formula_line(findings)
    return [*filter(None, [line, shortfall_line(findings), advice])]


def _headline_and_rest(findings: Findings) -> tuple[list[str], list[str]]:
    """Return the lines of a terminal. Warnings come before the figures that they undermine."""
    error, auc, *rest = answer_lines(findings, in_full=False)
    headline = [*warning_lines(findings), error, auc]
    if isinstance(findings, ComparisonFindings):
        return headline, [*rest, *filter(None, [reliance_line(findings)]), *choice_lines(findings)]
    assert isinstance(findings, ValidationFindings)
    unchecked = [x for x in findings.outcomes if x.kind == "repeated_rows" and x.state == NOT_RUN]
    rest += [f"Not checked: {x.looks_for}, because {x.obstacle}." for x in unchecked]
    verdicts = [cases_line(findings), *verdict_lines(findings)]
    return headline, [*verdicts, *rest, *update_lines(findings)]


def brief(findings: Findings) -> str:
    """Return the answer for a terminal: the headline, and then, set apart, what follows it."""
    return "\n\n".join(map("\n".join, filter(None, _headline_and_rest(findings))))


def privacy_line(findings: Findings) -> str:
    """Say what may be sent, and how to get a model that may."""
    start = f"Send only {share.ARCHIVE}; the rest of the folder is as private as the table."
    if share.has_model(findings):
        return f"{start} The archive has the model and its calculator."
    if not (model := findings.new_model):
        return start
    why, remedy = share.why_model_stays(model), share.how_to_get_a_model(findings)
    return f"{start} The archive has no model: {why}. {remedy}"


def opening(data: Dataset) -> list[str]:
    """Say what was read, and what was done to it."""
    cohort = data.cohort
    sizes = [f"{name!r} {n:,}" for name, n in zip(cohort.classes, cohort.counts, strict=True)]
    features = counted(len(cohort.features), "feature")
    return [f"Read {len(cohort.labels):,} rows of {features}: {', '.join(sizes)}.", *data.notes]


def closing(findings: Findings, out: Path) -> str:
    notes = findings.data.notes if isinstance(findings, ValidationFindings) else []
    where = f"Open {out / 'report.html'}."
    if findings.equation:
        where += f" The calculator is {out / 'calculator.html'}."
    if findings.new_model:
        predict = typed(
            "ldrlab", "predict", str(out / "model.npz"), "NEW.csv", "--out", "predictions.csv"
        )
        where += f" For new rows: {predict}"
    return "\n".join([brief(findings), *notes, "", where, privacy_line(findings)])
