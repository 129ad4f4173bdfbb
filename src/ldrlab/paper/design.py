"""The paper's design and printed numbers, and whether a study can be compared with them."""

import hashlib
import json

import numpy as np

from ldrlab.layout import BUNDLE
from ldrlab.plan.outputs import PAPER_TABLES
from ldrlab.population import Population, load_population
from ldrlab.store import Recipe
from ldrlab.tables.files import Row, read_csv

REPLICATES = 10_000
AGREES, DIFFERS, NOT_COMPARABLE = "agrees", "differs", "not comparable"
NOT_RUN = "not in this study"


def published(name: str) -> list[Row]:
    return read_csv(BUNDLE / f"data/paper/{name}.csv")


def fingerprint(population: Population) -> str:
    """A digest of what a population is, however its file spells it."""
    numbers = [(np.round(part, 6) + 0).tolist() for part in population.truth[:3]]
    return hashlib.sha256(json.dumps([population.evaluation, numbers]).encode()).hexdigest()[:16]


class Comparability:
    """Each method gives the reason that a comparison would mislead, or None."""

    def __init__(self, study: Recipe) -> None:
        expected = {row["population"]: row["fingerprint"] for row in published("fingerprints")}
        self._replicates = study["replicates"]
        self._reasons: dict[str, str | None] = dict.fromkeys(PAPER_TABLES, NOT_RUN)
        for facts in study["populations"]:
            if (name := facts["population"]) in expected:
                same = fingerprint(load_population(facts)) == expected[name]
                self._reasons[name] = None if same else "the population is not the paper's"

    def of_parameters(self, population: str) -> str | None:
        return self._reasons[population]

    def of_simulation(self, population: str) -> str | None:
        """Another seed or more replicates is as good a check; fewer would pass too easily."""
        few = f"fewer replicates than the paper's {REPLICATES:,}"
        return self._reasons[population] or (few if self._replicates < REPLICATES else None)
