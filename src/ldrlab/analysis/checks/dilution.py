"""One factor, common to all of a row's amounts, that goes with the class, as dilution may."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from ldrlab.analysis.checks._context import Context, Suspicion, Variant, Wording
from ldrlab.analysis.checks._groupings import LEVEL
from ldrlab.analysis.metrics.markers import class_aucs
from ldrlab.analysis.metrics.rank_tests import rank_tests
from ldrlab.core.intervals import has_risen
from ldrlab.tables.normalisation import PQN, Normaliser

KIND = "dilution"
LOOKS_FOR = "one factor that scales all of a row's amounts, and that the answer rests on"
FEWEST_AMOUNTS = 8  # fewer can't tell a common factor from a few markers
LEAST_AGREEMENT = 0.75  # the share of the features that must be higher in the same class


def obstacle(context: Context) -> str | None:
    cohort = context.cohort
    amounts = cohort.values[:, cohort.columns_of(cohort.measurements)]
    if context.options.normalize:
        return "--normalize removes it"
    if amounts.shape[1] < FEWEST_AMOUNTS:
        return f"it needs {FEWEST_AMOUNTS} measurements"
    if (np.isfinite(amounts) & (amounts < 0)).any():
        return "some values are negative, so these are not plain amounts"
    return None


def check(context: Context) -> Iterator[Suspicion]:
    cohort = context.cohort
    columns = cohort.columns_of(cohort.measurements)
    normaliser = Normaliser.fit(PQN, cohort.values, columns, cohort.groups)
    _, factors = normaliser.centres_and_scales(cohort.values)
    statistic, freedom = rank_tests(factors[:, None], cohort.labels, cohort.groups)
    if chdtrc(freedom, statistic) >= 10 * LEVEL:
        return
    aucs = class_aucs(np.column_stack([cohort.values[:, columns], factors]), cohort.labels)
    highest = int(np.nan_to_num(aucs[:, -1]).argmax())
    if (agreement := np.mean(aucs[highest, :-1] > 0.5)) < LEAST_AGREEMENT:
        return

    def text(error: float, normalised: float | None) -> Wording | None:
        if not has_risen(error, normalised):
            return None
        return (
            f"{agreement:.0%} of the measurements are higher in {cohort.classes[highest]!r}, and "
            f"one factor common to them has an AUC of {aucs[highest, -1]:.2f} by itself. If that "
            "is dilution or the amount of sample, the error is too low and the markers are false.",
            f"With --normalize pqn it is {normalised:.3f}. If size is what you mean to measure, "
            "leave it as it is.",
        )

    yield Suspicion((), text, (Variant(recipe={"normalize": PQN}),))
