"""The models' errors and differences, and what may be said of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ldrlab.assessment import Assessment
from ldrlab.assessment.intervals import Interval, balanced_error, class_intervals, difference
from ldrlab.assessment.table import Rows
from ldrlab.core.linalg import Array
from ldrlab.study.comparison import SAVED

BETTER, WORSE, ALIKE = "clearly better", "clearly worse", "can't be told apart"


class Standing(NamedTuple):
    model: str
    error: Interval
    difference: Interval  # its error less the saved model's
    verdict: str


@dataclass(frozen=True)
class Findings:
    rows: Rows
    folds: Array
    predicted: dict[str, Array]  # by model, (repeats, N)
    learning: list[tuple[float, Array]]  # the saved model's, with fewer training rows

    @property
    def chance(self) -> float:
        return 1 - 1 / len(self.rows.classes)

    def _error(self, predicted: Array) -> Interval:
        return balanced_error(predicted != self.rows.labels, self.rows.labels, self.rows.groups)

    def _excess(self, predicted: Array, claims: int = 1) -> Interval:
        labels, repeats = self.rows.labels, len(predicted)
        excess = 1.0 * (predicted != labels) - (self.predicted[SAVED][:repeats] != labels)
        return difference(excess, labels, self.folds[:repeats], claims)

    @cached_property
    def saved(self) -> Assessment:
        return Assessment.of(
            self.predicted[SAVED], self.rows.labels, self.rows.groups, self.rows.classes
        )

    @property
    def per_class(self) -> list[Interval]:
        wrong = self.predicted[SAVED] != self.rows.labels
        return [*map(Interval, *class_intervals(wrong, self.rows.labels, self.rows.groups))]

    @property
    def has_signal(self) -> bool:
        return self.saved.high < self.chance

    @cached_property
    def standings(self) -> list[Standing]:
        """The saved model, then the others from the least error up."""
        found = []
        for model, predicted in self.predicted.items():
            error, excess = self._error(predicted), self._excess(predicted, len(self.predicted) - 1)
            is_better = excess.high < 0 and error.high < self.chance
            verdict = BETTER if is_better else WORSE if excess.low > 0 else ALIKE
            found.append(Standing(model, error, excess, "saved" if model == SAVED else verdict))
        return sorted(found, key=lambda own: (own.model != SAVED, round(own.error.value, 12)))

    def models(self, verdict: str) -> list[Standing]:
        return [own for own in self.standings if own.verdict == verdict]

    @property
    def curve(self) -> list[tuple[float, Interval]]:
        """Training rows and error, on the repeats that all sizes share."""
        most = len(self.rows.labels) * (1 - 1 / (self.folds.max() + 1))
        whole = most, self.predicted[SAVED][: len(self.learning[0][1])]
        return [(size, self._error(predicted)) for size, predicted in (*self.learning, whole)]

    def error_line(self) -> str:
        saved = self.saved
        line = (
            f"Balanced error {saved.balanced_error:.3f} (95% interval for new rows: "
            f"{saved.low:.3f} to {saved.high:.3f}); "
        )
        if self.has_signal:
            return f"{line}guessing gives {self.chance:.3f}."
        return f"{line}that can't be told from guessing, which gives {self.chance:.3f}."

    def rivals_line(self) -> str:
        alike, worse = self.models(ALIKE), self.models(WORSE)
        if better := self.models(BETTER):
            model, error, excess, _ = better[0]
            others = f". {len(better)} models are clearly better in all" if better[1:] else ""
            return (
                f"{model} is clearly better than the saved blend: {error.value:.3f}, lower by "
                f"{-excess.value:.3f} ({-excess.high:.3f} to {-excess.low:.3f}){others}."
            )
        if not alike:
            return f"The saved blend is clearly better than all {len(worse)} alternatives."
        some = f"{len(alike)} of them" if worse else f"any of the {len(alike)}"
        return (
            f"No alternative is clearly better. The data can't tell the blend from {some}, "
            f"led by {alike[0].model} ({alike[0].error.value:.3f})"
            + (f"; {len(worse)} did clearly worse." if worse else ".")
        )

    def learning_line(self) -> str:
        size, predicted = self.learning[len(self.learning) // 2]
        gain, most = self._excess(predicted), self.curve[-1][0]
        change = (
            f"From {size:,.0f} training rows to {most:,.0f}, the error "
            f"{'fell' if gain.value >= 0 else 'rose'} by {abs(gain.value):.3f} "
            f"(95% interval of the fall: {gain.low:.3f} to {gain.high:.3f})."
        )
        if self.saved.balanced_error < 0.02:
            answer = "Hardly: there is almost no error left to remove."
        elif gain.low > 0:
            answer = "Probably: the error is still falling."
        elif gain.high < 0.03:
            answer = "Probably little: the curve is flat, so better features may help more."
        else:
            answer = "These rows can't say: the change is within the noise."
        return f"{answer} {change} More rows would in any case narrow the interval."
