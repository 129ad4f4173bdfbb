"""The small frozen values that name a study's parts. Rules take them as params."""

from dataclasses import dataclass
from typing import NamedTuple

FULL = "full"  # the method that reduces nothing
QUADRATIC = "quadratic"


class CellKey(NamedTuple):
    population: str
    n: int
    method: str
    r: int
    classifier: str = QUADRATIC


@dataclass(frozen=True)
class Plugin:
    """A method, a classifier or a kind of population."""

    name: str
    entry: str  # a built-in name, or the path of a file
    digest: str  # of its code, so that an edit changes the params of its jobs
