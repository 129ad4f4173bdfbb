"""The answer in sentences, for the end of a command, a notebook and the top of the page."""

from collections.abc import Iterator
from pathlib import Path

from ldrlab.analysis.checks import FOUND, NOT_RUN, outcomes_by_kind
from ldrlab.analysis.evaluation.contenders import FORMULA, MIXTURE, SAVABLE
from ldrlab.analysis.measures.intervals import has_risen
from ldrlab.analysis.measures.standings import ALIKE, BETTER, rivals_line, with_verdict
from ldrlab.analysis.report.findings import ComparisonFindings, Findings, ValidationFindings
from ldrlab.errors import flag, listed, typed
from ldrlab.mixture.model import MixedRule


def warning_lines(findings: Findings) -> list[str]:
    return [f"Warning: {caution.text}" for caution in findings.cautions]


def error_line(findings: Findings) -> str:
    held_out, error = findings.held_out, findings.held_out.error
    guessing = "guessing" if held_out.has_signal else "that can't be told from guessing, which"
    return (
        f"Balanced error {error.value:.3f} (95% interval for new rows: {error.low:.3f} to "
        f"{error.high:.3f}); {guessing} gives {held_out.chance:.3f}."
    )


def auc_line(findings: Findings) -> str:
    auc = findings.measures["auc"].text()
    if not (isinstance(findings, ComparisonFindings) and (added := findings.added_value)):
        return f"AUC {auc}."
    verdict = "The data do not show that the markers add to them"
    if added.auc.low > 0:
        verdict = "The markers add to them"
    covariates = [name for name in findings.cohort.names if name in findings.cohort.covariates]
    return (
        f"AUC {auc} with the markers, and {added.covariates_alone.auc.text()} with the covariates "
        f"alone ({listed(covariates)}). {verdict}: the difference is {added.auc.text()}."
    )


def threshold_line(findings: Findings) -> str | None:
    """The rates are those of the threshold's own class, whichever is called positive now."""
    if (threshold := findings.model.threshold) is None:
        return None
    rates = findings.held_out.diagnostic(threshold.positive, prevalence=0.5)
    is_cross_validated = findings.held_out.folds is not None
    where = "Set in that way in each fold, it" if is_cross_validated else "On these rows that"
    return (
        f"A row is called {findings.cohort.classes[threshold.positive]!r} from a probability of "
        f"{threshold.probability:.3g}. {where} gave a sensitivity of "
        f"{rates['sensitivity'].text(2)} and a specificity of {rates['specificity'].text(2)}."
    )


def reliance_line(findings: ComparisonFindings) -> str:
    first, *others = findings.rests_on
    names = [x.column for x in findings.rests_on]
    is_material = findings.held_out.has_signal and has_risen(
        findings.held_out.error.value, findings.rests_on[-1].error_without
    )
    start = (
        f"The answer rests on {listed(names)}"
        if is_material
        else f"The strongest column is {first.column!r}"
    )
    figure = f"{first.error_without:.3f}"
    if first.is_estimate:
        figure = f"about {first.error_without:.2f}, by a quick linear model"
    steps = [f"without {repr(first.column) if others else 'it'} the error is {figure}"]
    steps += [f"without {x.column!r} too, {x.error_without:.3f}" for x in others]
    return (
        f"{start}: {'; '.join(steps)}. {'Are they' if others else 'Is it'} known when the "
        f"prediction is made? If not, give {flag('exclude', *names)}."
    )


def formula_line(findings: ComparisonFindings) -> str | None:
    """Where it does as well as the mixture, a user should prefer the formula."""
    saved, *rivals = findings.standings
    pair = {saved.contender.name, *(x.contender.name for x in rivals if x.verdict == ALIKE)}
    if saved.contender.name not in (MIXTURE, FORMULA) or not {MIXTURE, FORMULA} <= pair:
        return None
    if not saved.predictions.has_signal:
        return None
    if saved.contender.name == FORMULA:
        return "The data can't tell the formula from the mixture, so keep the formula."
    return (
        "The data can't tell the formula from the mixture, so prefer the formula, which a paper "
        "can print: give --save formula."
    )


def verdict_line(findings: ValidationFindings) -> str:
    states = outcomes_by_kind(findings.outcomes)
    if states["shortfall"] == FOUND:
        return "Verdict: the model falls short of what its cross-validation promised."
    if states["repeated_rows"] == FOUND:
        return "Verdict: none, since this cohort may overlap the training rows."
    if not findings.held_out.has_signal:
        return "Verdict: these rows do not show that the model does better than guessing."
    if states["shortfall"] == NOT_RUN:
        return "Verdict: the model does better than guessing, but can't be set against its promise."
    return "Verdict: no measure is clearly worse than its cross-validation promised."


def _requested_lines(findings: ComparisonFindings) -> Iterator[str]:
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


def answer_lines(findings: Findings) -> list[str]:
    """The error, the AUC, and a line for each thing that was asked for."""
    lines = [error_line(findings), auc_line(findings), threshold_line(findings)]
    if isinstance(findings, ComparisonFindings):
        lines += _requested_lines(findings)
    elif training := findings.model.training:
        promised = training.measures["balanced_error"].text()
        lines.append(f"Cross-validation on its training rows gave an error of {promised}.")
    return [*filter(None, lines)]


def choice_lines(findings: ComparisonFindings) -> list[str]:
    """On whether another model would do better, or as well."""
    line = rivals_line(findings.standings, findings.not_run)
    better = [x.contender.name for x in with_verdict(findings.standings, BETTER)]
    if savable := [name for name in better if name in SAVABLE]:
        return [line, f"--save {savable[0]} saves the {savable[0]}, which is clearly better."]
    return [*filter(None, [line, formula_line(findings)])]


def all_lines(findings: Findings) -> list[str]:
    """Warnings come before the figure that they undermine."""
    lines = [*warning_lines(findings), *answer_lines(findings)]
    if isinstance(findings, ComparisonFindings):
        return [*lines, reliance_line(findings), *choice_lines(findings)]
    assert isinstance(findings, ValidationFindings)
    return [verdict_line(findings), *lines]


def privacy_line(findings: Findings) -> str | None:
    if not isinstance(rule := findings.model.rule, MixedRule):
        return None
    return (
        f"model.npz holds the values of {len(rule.landmarks):,} training rows, so guard it as you "
        "do the table. --save formula and --save blend give models that hold no rows."
    )


def closing(findings: Findings, out: Path) -> str:
    lines, where = all_lines(findings), f"Open {out / 'report.html'}."
    if not isinstance(findings, ComparisonFindings):
        return "\n".join([*lines, where])
    if line := privacy_line(findings):
        lines = [line, "", *lines]
    if findings.equation:
        where += f" The calculator is {out / 'calculator.html'}."
    predict = typed(
        "ldrlab", "predict", str(out / "model.npz"), "NEW.csv", "--out", "predictions.csv"
    )
    return "\n".join([*lines, f"{where} For new rows: {predict}"])
