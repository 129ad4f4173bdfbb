"""Cross a study's axes into cells, and say why any can't be run."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product

from ldrlab.reduction.classifiers import CLASSIFIERS
from ldrlab.reduction.criteria import load_criterion, suits
from ldrlab.reduction.criteria.cv import USUAL_LARGEST
from ldrlab.reduction.cross_validation import TOO_FEW
from ldrlab.reduction.methods import Method
from ldrlab.study.keys import FULL, CellKey, ChoiceKey
from ldrlab.study.sizes import class_sizes
from ldrlab.study.study import PopulationFacts, Study
from ldrlab.utils import limits
from ldrlab.utils.errors import prefixed

_classifier = cache(CLASSIFIERS.load)


def _obstacle(
    study: Study, facts: PopulationFacts, cell: CellKey, method: Method | None
) -> str | None:
    n, r, p, sizes = cell.n, cell.r, facts.p, class_sizes(cell.n, facts.m)
    if len(sizes) != facts.m:
        return f"n = {n} is for {len(sizes)} classes, and the population has {facts.m}"
    if method:
        if p > (most := method.most_features):
            return f"the method needs p × p matrices, and its limit is {most:,} features"
        with prefixed(f"method {cell.method}"):
            largest, can_run = method.largest_r(facts.m, p), method.can_run(sizes, p)
        if r > largest:
            return f"r is above the method's limit of {largest} for m = {facts.m}, p = {p}"
    if facts.evaluation == "rows" and facts.trainable and (sizes > facts.trainable).any():
        if isinstance(n, str):
            allowed = "+".join(map(str, facts.trainable))
            return f"the classes' rows allow at most {allowed}, so n = {n} leaves none to test on"
        return (
            f"the smallest class has {facts.smallest_class} rows, so n = {n} leaves none to test on"
        )
    if cell.classifier in study.tuned_classifiers and sizes.min() < 3:
        return f"it cannot be tuned: {TOO_FEW}"
    is_rule = (
        cell.classifier in CLASSIFIERS.built_in and cell.classifier not in study.baseline_names
    )
    too_few = is_rule and r > _classifier(cell.classifier).largest_r(sizes)
    if not can_run if method else too_few:
        if cell.method in study.tuned:
            return f"it cannot be tuned: {TOO_FEW}"
        if method and (components := method.principal_components):
            return f"the method needs more observations for {components} principal components"
        if sizes.min() > p:
            return f"the method needs more observations per class for p = {p}"
        return f"n ≤ p = {p}, so the sample covariances are singular"
    if is_rule and r > limits.MATRIX_FEATURES:
        return (
            f"the classifier needs a covariance, and its limit is {limits.MATRIX_FEATURES} "
            "dimensions"
        )
    return "n ≤ r, so the reduced sample covariances are singular" if too_few else None


def grid(study: Study, methods: Mapping[str, Method]) -> Iterator[tuple[CellKey, str | None]]:
    """Yield every cell, in the tables' order, with the reason if it is skipped."""
    for facts, n in product(study.populations, study.sample_sizes):
        reductions = [(FULL, facts.p), *product(methods, study.dimensions)]
        keys = [(*reduction, name) for name in study.classifier_names for reduction in reductions]
        for key in [*keys, *((FULL, facts.p, name) for name in study.baseline_names)]:
            cell = CellKey(facts.population, n, *key)
            yield cell, _obstacle(study, facts, cell, methods.get(cell.method))


def choices(study: Study, methods: Mapping[str, Method]) -> Iterator[tuple[ChoiceKey, str | None]]:
    """Yield the keys where a criterion suits a method that can run at r = 1, with any reason to
    skip it.
    """
    axes = study.populations, study.sample_sizes, study.classifier_names, methods, study.choose_r
    for facts, n, classifier, name, criterion in product(*axes):
        method, cell = methods[name], CellKey(facts.population, n, name, 1, classifier)
        if suits(criterion, method) and not _obstacle(study, facts, cell, method):
            sizes, obstacle = class_sizes(n, facts.m), load_criterion(criterion).obstacle
            # The tests and likelihoods weigh a covariance for each class, whatever the classifier.
            largest = int(min(method.largest_r(facts.m, facts.p), sizes.min() - 1))
            wanted = max(USUAL_LARGEST, *study.dimensions)  # so that a new r seldom changes it
            key = ChoiceKey(*cell[:3], criterion, classifier, largest, wanted)
            yield key, obstacle(method, sizes, facts.p)
