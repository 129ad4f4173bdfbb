"""What readers see in place of the names that paths and keys use."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ldrlab.study.paths import PAPER_METHODS

Factors = tuple[tuple[str, float], ...]  # of one point of a sweep, in its file's order


def factors_text(factors: Factors) -> str:
    return ", ".join(f"{name} = {value:g}" for name, value in factors)


PAPER_TITLES = {name: name.upper() for name in PAPER_METHODS}
# A built-in's name for readers.
TITLES = {
    **PAPER_TITLES,
    **{name: name.upper() for name in ("lda", "lad", "pca", "dr", "svm", "hdrda")},
    "chernoff": "Chernoff",
    "sy_whitened": "Whitened SY",
    "sy_shrunk": "Shrunk SY",
    "sy_haff": "Haff SY",
    "sy_haff_hldr": "Haff SY as in hldr",
    "sy_ledoit_wolf": "Ledoit-Wolf SY",
    "sy_glasso": "Graphical-lasso SY",
    "shrunk_linear": "shrunk linear",
    "shrunk_quadratic": "shrunk quadratic",
    "mixture": "Mixture",
    "blend": "Blend",
    "formula": "Formula",
    "logistic": "Logistic regression",
    "lasso": "Lasso",
    "pls": "PLS-DA",
    "forest": "Random forest",
    "dlda": "Diagonal LDA",
    "centroids": "Shrunken centroids",
    "sparse_lda": "Sparse LDA",
}


def plain_method_name(method: str, titles: Mapping[str, str] = TITLES) -> str:
    """Name a method or a classifier for readers, with any parameters."""
    name, *parameters = method.split("+")
    name = titles.get(name, name)
    parameters = [re.sub("=tune_(.*)", _tuned_text, parameter) for parameter in parameters]
    return f"{name} ({', '.join(parameters)})" if parameters else name


def _tuned_text(found: re.Match[str]) -> str:
    return f" from {found[1].replace('_', '/')}"


@dataclass(frozen=True)
class Names:
    """The user's labels, by the names that they stand for. No cell depends on them."""

    methods: Mapping[str, str] = field(default_factory=dict)
    baselines: Mapping[str, str] = field(default_factory=dict)
    populations: Mapping[str, str] = field(default_factory=dict)  # by the name of the file
    factors: Mapping[str, Factors] = field(default_factory=dict)  # by the name of the point
    factor_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by the file's

    def labelled_factors(self, point: str) -> Factors:
        labels = self.factor_labels.get(point.partition("+")[0], {})
        return tuple((labels.get(name, name), value) for name, value in self.factors.get(point, ()))

    def method(self, name: str) -> str:
        return self.methods.get(name) or plain_method_name(name)

    def classifier(self, name: str) -> str:
        """Name a baseline, or a rule that follows a reduction."""
        return self.baselines.get(name) or plain_method_name(name)

    def population(self, name: str) -> str:
        file = name.partition("+")[0]
        label, factors = self.populations.get(file, file), self.labelled_factors(name)
        return f"{label}, {factors_text(factors)}" if factors else label
