"""What the markers add to the covariates: paired differences on the same folds."""

from typing import NamedTuple, Self

from ldrlab.analysis.measures.intervals import Interval
from ldrlab.analysis.measures.predictions import Predictions
from ldrlab.core.linalg import Array

# DeLong's variance leaves out that both models were fitted to these rows, so it is multiplied by
# this, on top of the allowance for the folds. benchmarks/added_value.py checks it by simulation.
NESTED_WIDENING = 1.5


def _difference(
    full: tuple[float, Array], alone: tuple[float, Array], predictions: Predictions, scale: int = 1
) -> Interval:
    """Each measure comes with its rows' influences."""
    units, value = predictions.units, full[0] - alone[0]
    margin = units.margin(NESTED_WIDENING * units.variance(full[1] - alone[1]))
    return Interval(scale * value, scale * max(value - margin, -1), scale * min(value + margin, 1))


class AddedValue(NamedTuple):
    """Each difference is the full model's measure minus that of the covariates alone."""

    covariates_alone: Predictions
    auc: Interval
    brier: Interval

    @classmethod
    def of(cls, full: Predictions, alone: Predictions) -> Self:
        with_markers, without = (x.brier_and_influences(full.priors) for x in (full, alone))
        auc = _difference(full.auc_and_influences, alone.auc_and_influences, full)
        return cls(alone, auc, _difference(with_markers, without, full, full.brier_range))
