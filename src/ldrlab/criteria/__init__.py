"""Criteria that choose r from a training sample alone, one per file.

Each defines `choose(problem)`, which gives an r for every sample; 0 says that the classes look
alike. A criterion that rests on one method's theory names it in `METHOD`. One that looks at the
classifier sets `USES_CLASSIFIER`, and one that needs more rows than the method does says when it
lacks them in `obstacle(method, counts, p)`.
"""

from ldrlab.criteria._problem import Problem
from ldrlab.plugins import Folder

__all__ = ["CRITERIA", "Problem", "sharing_fits", "suits", "who_may_use"]

CRITERIA = Folder("criteria", "criterion")


def _method(criterion: str) -> str | None:
    return getattr(CRITERIA.load(criterion), "METHOD", None)


def suits(criterion: str, method: str) -> bool:
    return _method(criterion) in (None, method)


def sharing_fits(criterion: str, among: tuple[str, ...]) -> list[str]:
    """The criteria of one method's theory ask for the same fits, so they run together."""
    theory = _method(criterion)
    return sorted(
        other for other in among if other == criterion or (theory and _method(other) == theory)
    )


def who_may_use(criterion: str) -> str:
    return f"{criterion} is for {_method(criterion) or 'any method'}"
