"""Tell a decimal mark from one that parts thousands, and refuse where that is not clear."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ldrlab.errors import InputError

OTHER = {".": ",", ",": "."}
MARKED = {mark: re.compile(rf"^.*(\d[{mark}]|[{mark}]\d).*$", re.M) for mark in OTHER}
# In 1,234 or 1.234 the mark could part thousands; in any other number it cannot.
SURELY_DECIMAL = re.compile(r"^(?![^\d\n]*[1-9]\d{0,2}[.,]\d{3}[^\d\n]*$).*(\d[.,]|[.,]\d)", re.M)
SURELY_THOUSANDS = {  # as in 1,234.5 or 1,234,567 or $1,234
    ",": re.compile(r"\d,\d{3}[.,]\d|[$£]\s?[1-9]\d{0,2},\d{3}\b"),
    ".": re.compile(r"\d\.\d{3}[.,]\d"),
}
TWO_POINTS = re.compile(r"\.\d{3}\.")
GROUPED = {
    mark: re.compile(rf"\D*[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{other}]\d*)?\D*")
    for mark, other in OTHER.items()
}


def _has_two_marks(text: str) -> bool:
    """Whether any number may have more than its decimal point. It spares a slower search."""
    return "," in text or bool(TWO_POINTS.search(text))


@dataclass
class Marks:
    """The points and commas in one column's numbers."""

    thousands: str | None = None
    examples: dict[str, str] = field(default_factory=dict)  # a cell with each mark that is left
    is_sure: bool = False  # that those are decimal marks

    def without_thousands(self, cells: list[str]) -> list[str]:
        text = "\n".join(cells)
        for mark, sure in SURELY_THOUSANDS.items():
            if not self.thousands and mark in text and _has_two_marks(text) and sure.search(text):
                self.thousands = mark
        if self.thousands and self.thousands in text:
            is_grouped = GROUPED[self.thousands].fullmatch
            cells = [c.replace(self.thousands, "") if is_grouped(c) else c for c in cells]
            text = "\n".join(cells)
        for mark in OTHER.keys() - self.examples.keys():
            if mark in text and (cell := MARKED[mark].search(text)):
                self.examples[mark] = cell[0].strip()
        self.is_sure = self.is_sure or bool(self.examples and SURELY_DECIMAL.search(text))
        return cells


def check_marks(columns: Mapping[str, Marks], delimiter: str, decimal: str | None) -> None:
    seen = {
        mark: f"{example!r} in column {name!r}"
        for name, marks in columns.items()
        for mark, example in marks.examples.items()
    }
    if len(seen) == 2:
        raise InputError(
            f"numbers have both points ({seen['.']}) and commas ({seen[',']}); save them with "
            "one decimal mark, or if the other parts thousands, name the first with --decimal"
        )
    for mark, example in seen.items():
        if decimal not in (None, mark):
            raise InputError(f"the decimal mark is given as {decimal!r}, but there is {example}")
        usual = decimal or ("," if delimiter == ";" else ".")
        is_doubtful = mark != usual or any(marks.thousands == mark for marks in columns.values())
        if is_doubtful and not any(m.is_sure and mark in m.examples for m in columns.values()):
            raise InputError(
                f"{example} is ambiguous: {mark!r} may mark decimals or thousands. Give --decimal "
                f"'{mark}' or --decimal '{OTHER[mark]}' (`decimal` in a population file)"
            )
