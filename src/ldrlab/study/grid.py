"""Cross a study's axes into cells, and say why a cell is undefined."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product

import numpy as np

from ldrlab.classifiers import CLASSIFIERS
from ldrlab.errors import prefixed
from ldrlab.methods import Method
from ldrlab.study.keys import FULL, CellKey
from ldrlab.study.study import PopulationFacts, Study

_classifier = cache(CLASSIFIERS.load)


def _obstacle(
    study: Study, facts: PopulationFacts, cell: CellKey, method: Method | None
) -> str | None:
    n, r, p, smallest = cell.n, cell.r, facts.p, facts.smallest_class
    if method:
        with prefixed(f"method {cell.method}"):
            largest = method.largest_r(facts.m, p)
        if r > largest:
            return f"r is above the method's limit of {largest} for m = {facts.m}, p = {p}"
    if facts.evaluation == "rows" and smallest is not None and n > min(facts.trainable):
        return f"the smallest class has {smallest} rows, so n = {n} leaves none to test on"
    if cell.classifier in study.baseline_names:
        return None
    too_few = r > _classifier(cell.classifier).largest_r(np.full(facts.m, n))
    if (n <= p and not method.accepts_singular) if method else too_few:
        return f"n ≤ p = {p}, so the sample covariances are singular"
    return "n ≤ r, so the reduced sample covariances are singular" if too_few else None


def grid(study: Study, methods: Mapping[str, Method]) -> Iterator[tuple[CellKey, str | None]]:
    """Every cell, in the tables' order, with the reason if it is skipped."""
    for facts, n in product(study.populations, study.sample_sizes):
        reductions = [(FULL, facts.p), *product(methods, study.dimensions)]
        keys = [(*own, name) for name in study.classifier_names for own in reductions]
        for key in [*keys, *((FULL, facts.p, name) for name in study.baseline_names)]:
            cell = CellKey(facts.population, n, *key)
            yield cell, _obstacle(study, facts, cell, methods.get(cell.method))
