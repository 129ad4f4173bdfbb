"""The paper's design and printed numbers, and whether a study can be compared with them."""

import hashlib
import json

import numpy as np

from ldrlab.reporting.csv_file import Row
from ldrlab.study.paths import PAPER_TABLES
from ldrlab.study.populations import Population
from ldrlab.study.results.agreement import NOT_RUN

REPLICATES = 10_000


def fingerprint(population: Population) -> str:
    """Return a digest of what a population is, however its file spells it."""
    numbers = [(np.round(part, 6) + 0).tolist() for part in population.truth[:3]]
    return hashlib.sha256(json.dumps([population.kind, numbers]).encode()).hexdigest()[:16]


class Comparability:
    """Each method gives the reason that a comparison would mislead, or None."""

    def __init__(
        self,
        populations: list[Population],
        fingerprints: list[Row],
        replicates: int,
        standardize: bool = False,
    ) -> None:
        expected = {row["population"]: row["fingerprint"] for row in fingerprints}
        self.replicates = replicates
        self._reasons: dict[str, str | None] = dict.fromkeys(PAPER_TABLES, NOT_RUN)
        for population in populations:
            if (name := population.name) in expected:
                same = fingerprint(population) == expected[name]
                self._reasons[name] = None if same else "the population is not the paper's"
                if standardize:
                    self._reasons[name] = "the paper does not standardize"

    def of_parameters(self, population: str) -> str | None:
        return self._reasons[population]

    def of_simulation(self, population: str) -> str | None:
        """Say why the simulation can't be compared, if it can't.

        Another seed or more replicates is as good a check; fewer would pass too easily.
        """
        few = f"the study has fewer replicates than the paper's {REPLICATES:,}"
        return self._reasons[population] or (few if self.replicates < REPLICATES else None)
