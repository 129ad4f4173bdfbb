"""Cross a study's axes into cells, and say why a cell is undefined."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product

from ldrlab.classifiers import CLASSIFIERS
from ldrlab.criteria import CRITERIA, suits
from ldrlab.errors import prefixed
from ldrlab.methods import Method
from ldrlab.study.keys import FULL, CellKey, ChoiceKey
from ldrlab.study.simulation.sizes import class_sizes
from ldrlab.study.study import PopulationFacts, Study
from ldrlab.tuning.inner_folds import TOO_FEW

_classifier, _criterion = cache(CLASSIFIERS.load), cache(CRITERIA.load)


def _obstacle(
    study: Study, facts: PopulationFacts, cell: CellKey, method: Method | None
) -> str | None:
    n, r, p, sizes = cell.n, cell.r, facts.p, class_sizes(cell.n, facts.m)
    if len(sizes) != facts.m:
        return f"n = {n} is for {len(sizes)} classes, and the population has {facts.m}"
    if method:
        with prefixed(f"method {cell.method}"):
            largest, can_run = method.largest_r(facts.m, p), method.can_run(sizes, p)
        if r > largest:
            return f"r is above the method's limit of {largest} for m = {facts.m}, p = {p}"
    if facts.evaluation == "rows" and facts.trainable and (sizes > facts.trainable).any():
        if isinstance(n, str):
            most = "+".join(map(str, facts.trainable))
            return f"the classes' rows allow at most {most}, so n = {n} leaves none to test on"
        return (
            f"the smallest class has {facts.smallest_class} rows, so n = {n} leaves none to test on"
        )
    if cell.classifier in study.baseline_names:
        return None
    too_few = r > _classifier(cell.classifier).largest_r(sizes)
    if not can_run if method else too_few:
        if cell.method in study.tuned:
            return f"it cannot be tuned: {TOO_FEW}"
        if sizes.min() > p:
            return f"the method needs more observations per class for p = {p}"
        return f"n ≤ p = {p}, so the sample covariances are singular"
    return "n ≤ r, so the reduced sample covariances are singular" if too_few else None


def grid(study: Study, methods: Mapping[str, Method]) -> Iterator[tuple[CellKey, str | None]]:
    """Every cell, in the tables' order, with the reason if it is skipped."""
    for facts, n in product(study.populations, study.sample_sizes):
        reductions = [(FULL, facts.p), *product(methods, study.dimensions)]
        keys = [(*reduction, name) for name in study.classifier_names for reduction in reductions]
        for key in [*keys, *((FULL, facts.p, name) for name in study.baseline_names)]:
            cell = CellKey(facts.population, n, *key)
            yield cell, _obstacle(study, facts, cell, methods.get(cell.method))


def choices(study: Study, methods: Mapping[str, Method]) -> Iterator[tuple[ChoiceKey, str | None]]:
    """Where a criterion suits a method that can run at r = 1; with any reason to skip it."""
    axes = study.populations, study.sample_sizes, study.classifier_names, methods, study.choose_r
    for facts, n, classifier, name, criterion in product(*axes):
        method, cell = methods[name], CellKey(facts.population, n, name, 1, classifier)
        if suits(criterion, method.name) and not _obstacle(study, facts, cell, method):
            sizes, obstacle = (
                class_sizes(n, facts.m),
                getattr(_criterion(criterion), "obstacle", None),
            )
            # The tests and likelihoods weigh a covariance for each class, whatever the classifier.
            largest = int(min(method.largest_r(facts.m, facts.p), sizes.min() - 1))
            key = ChoiceKey(*cell[:3], criterion, classifier, largest, max(study.dimensions))
            yield key, obstacle(method, sizes, facts.p) if obstacle else None
