"""Say whether an error rate of ours agrees with one from elsewhere."""

import math
from typing import NamedTuple

from scipy.special import ndtr, ndtri, stdtr, stdtrit

from ldrlab.reporting.csv_file import Row
from ldrlab.utils.errors import counted

AGREES, DIFFERS, NOT_COMPARABLE = "agrees", "differs", "not comparable"
TOO_FEW = "too few replicates"
NOT_RUN = "the study leaves out their population, n, method or r"
MOST_Z = 4  # so that chance alone seldom fails one of a hundred cells
NOTABLE = 0.05  # a difference that the replicates must be able to show, for an agreement to count


class Agreement(NamedTuple):
    difference: float  # ours less theirs
    se: float  # of that difference
    freedom: float  # of that standard error

    @classmethod
    def of(cls, ours: Row, theirs: Row, replicates: float = math.inf) -> "Agreement":
        """Our standard error is itself uncertain, from so many `replicates` (Welch 1947)."""
        own, se = float(ours["se"]), math.hypot(float(ours["se"]), float(theirs["se"]))
        freedom = (replicates - 1) * (se / own) ** 4 if own else math.inf
        return cls(float(ours["epmc"]) - float(theirs["epmc"]), se, freedom)

    @property
    def z(self) -> float | None:
        """Return the normal score that is as unlikely as Student's t."""
        if not self.se:
            return None
        t = self.difference / self.se
        tail = stdtr(self.freedom, -abs(t))
        return math.copysign(ndtri(tail), t) if tail else t

    @property
    def tolerance(self) -> float:
        return self.se * (
            MOST_Z if math.isinf(self.freedom) else -stdtrit(self.freedom, ndtr(-MOST_Z))
        )

    @property
    def verdict(self) -> str:
        if abs(self.difference) > self.tolerance:
            return DIFFERS
        return AGREES if self.tolerance <= NOTABLE else TOO_FEW


def published_lines(rows: list[Row]) -> list[str]:
    """Say how many of the rows of published.csv agree with ours."""
    if not rows:
        return []
    verdicts = [row["verdict"] for row in rows]
    absent = verdicts.count(NOT_COMPARABLE)
    line = (
        f"Published error rates: {verdicts.count(AGREES)} of {len(rows) - absent} agree with "
        f"ours, within {MOST_Z} standard errors of the difference."
    )
    if few := verdicts.count(TOO_FEW):
        line += f" For {few} of the others, the replicates are too few to tell."
    if absent:
        line += f" The study has no cell for {counted(absent, 'other')}; see published.csv."
    return [line]
