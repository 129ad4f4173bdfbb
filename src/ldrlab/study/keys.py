"""The small frozen values that name a study's parts. Rules take them as params."""

from dataclasses import dataclass
from typing import NamedTuple

from ldrlab.methods import Method, Value, load_method

FULL = "full"  # the method that reduces nothing
QUADRATIC = "quadratic"


class CellKey(NamedTuple):
    population: str
    n: int
    method: str
    r: int
    classifier: str = QUADRATIC

    @property
    def stem(self) -> str:
        """Of its file, after the r."""
        return str(self.r) if self.classifier == QUADRATIC else f"{self.r}.{self.classifier}"


@dataclass(frozen=True)
class Plugin:
    """A method, a classifier, a baseline or a kind of population."""

    name: str
    entry: str  # a built-in name, or the path of a file
    digest: str  # of its code, so that an edit changes the params of its jobs
    parameters: tuple[tuple[str, Value], ...] = ()

    def load(self) -> Method:
        return load_method(self.entry, **dict(self.parameters))
