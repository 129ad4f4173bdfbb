"""What readers see in place of the names that paths and keys use."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ldrlab.study.paths import PAPER_METHODS

Factors = tuple[tuple[str, float], ...]  # of one point of a sweep, in its file's order


def factors_text(factors: Factors) -> str:
    return ", ".join(f"{name} = {value:g}" for name, value in factors)


def plain_method_name(method: str) -> str:
    """The paper writes its methods in capitals; any other keeps the name that it was given."""
    name, *parameters = method.split("+")
    name = name.upper() if name in PAPER_METHODS else name
    parameters = [re.sub("=tune_(.*)", _tuned_text, parameter) for parameter in parameters]
    return f"{name} ({', '.join(parameters)})" if parameters else name


def _tuned_text(found: re.Match[str]) -> str:
    return f" from {found[1].replace('_', '/')}"


@dataclass(frozen=True)
class Names:
    """The user's labels, by the names that they stand for. No cell depends on them."""

    methods: Mapping[str, str] = field(default_factory=dict)
    populations: Mapping[str, str] = field(default_factory=dict)  # by the name of the file
    factors: Mapping[str, Factors] = field(default_factory=dict)  # by the name of the point
    factor_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by the file's

    def labelled_factors(self, point: str) -> Factors:
        labels = self.factor_labels.get(point.partition("+")[0], {})
        return tuple((labels.get(name, name), value) for name, value in self.factors.get(point, ()))

    def method(self, name: str) -> str:
        return self.methods.get(name) or plain_method_name(name)

    def population(self, name: str) -> str:
        file = name.partition("+")[0]
        label, factors = self.populations.get(file, file), self.labelled_factors(name)
        return f"{label}, {factors_text(factors)}" if factors else label
