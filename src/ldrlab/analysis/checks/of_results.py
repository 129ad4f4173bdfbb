"""Warnings that only the held-out predictions can give."""

import math
from collections.abc import Iterator, Mapping

from ldrlab.analysis.checks._context import Caution, Outcome
from ldrlab.analysis.data.dataset import Dataset
from ldrlab.analysis.metrics.calibration import Risks
from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.analysis.metrics.verdicts import FALLS_SHORT, risks_verdict
from ldrlab.analysis.options import Options

RISKS_LEVEL = 0.01  # the chance of a warning where the risks are right


def _found(
    kind: str, looks_for: str, columns: tuple[str, ...], finding: str, advice: str
) -> Outcome:
    return Outcome(kind, looks_for, cautions=[Caution(kind, columns, finding, advice)])


def confounded_sites(held_out: Predictions, options: Options) -> Iterator[Outcome]:
    if held_out.units.are_sites_confounded:
        yield _found(
            "batch",
            "sites that can't be told from the classes",
            (str(options.site),),
            "No site has every class, so class and site can't be told apart. No figure within "
            "sites exists, and these compare rows of different sites: they may measure only how "
            "the sites differ.",
            "Collect every class at each site, or pick classes that share sites with --classes.",
        )


def _risks(data: Dataset, held_out: Predictions, risks: Mapping[str, Risks]) -> Outcome:
    kind, looks_for = "risks", "held-out risks that are clearly too high, too low or too extreme"
    if not held_out.has_signal:
        return Outcome(kind, looks_for, "the model can't be told from guessing")
    verdict = risks_verdict(risks, held_out, None, RISKS_LEVEL)
    if verdict.state != FALLS_SHORT:
        return Outcome(kind, looks_for)
    finding = (
        f"The held-out risks are clearly off: {verdict.reason}. The error and the AUC stand, but "
        "the probabilities can't be quoted as risks."
    )
    other = "formula" if data.options.save == "mixture" else "mixture"
    advice = "`ldrlab validate --update` recalibrates them on rows from where they will be used."
    if held_out.sites is None:
        advice += f" Or try --save {other}."
    return _found(kind, looks_for, (), finding, advice)


def shortcomings(
    data: Dataset, held_out: Predictions, risks: Mapping[str, Risks]
) -> Iterator[Outcome]:
    """Warn where the risks, or something that was asked for, could not be delivered."""
    yield _risks(data, held_out, risks)
    if data.options.panel and not held_out.has_signal:
        yield _found(
            "other",
            "a panel of noise",
            (),
            "The panel can't be told from guessing, so its features may be noise.",
            "Do not report them as markers; try again without --panel to see whether the table has "
            "any signal.",
        )
    if target := data.options.sensitivity:
        needed = math.ceil(1 / (1 - target) - 1e-9)
        if (count := data.cohort.subject_counts[data.positive]) < needed:
            yield _found(
                "other",
                "too few positive rows",
                (),
                f"A sensitivity of {target:g} takes about {needed} independent positive rows to "
                f"set, and there are {count}.",
                "Expect less on new rows, or give a lower --sensitivity.",
            )
