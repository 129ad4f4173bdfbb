"""Read numbers as people write them: with decimal marks, units and codes for a missing value."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.tables.column_names import are_dates
from ldrlab.tables.imputation import BELOW_DETECTION
from ldrlab.utils.errors import InputError

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", ".", "-"}
NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*")
UNDETECTED = re.compile(
    r"(?i)(<=?|≤|b|below)\s*(l?lo[dq]|m?dl|l?[lq]q|limit)|n\.?\s?d\.?|not detected"
)
BEYOND_LIMIT = re.compile(r"(?P<side>[<>]=?|[≤≥])\s*(?P<limit>.+)")
SIGNS = "%$€£¥"
DRESSED = re.compile(
    rf"""(?P<minus>[-−(]?)\+? (?P<before>[{SIGNS}]?)\s* (?P<inner_minus>[-−]?)
    (?P<digits> \d{{1,3}}([\s'’]\d{{3}})+([.,]\d*)? | (\d+[.,]?\d*|[.,]\d+)([eE][-+−]?\d+)? )
    \s*(?P<after>[{SIGNS}]?)(?P<closed>\)?)""",
    re.VERBOSE,
)
UNSAVED_FORMULA = "#FORMULA!"  # what the workbook reader puts for a formula that has no value
SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|FORMULA!)")
NINES = np.sort([sign * (10.0**digits - 1) for digits in range(1, 10) for sign in (1, -1)])
FEWEST_CODES, FEWEST_SINGLE_NINES = 2, 5  # a count can be 9 twice by chance


def missing_codes_in(values: Array) -> tuple[float, ...]:
    """Return the numbers such as −9 and 999 that stand for a missing value in this column.

    Such a code is repeated, and it is the only kind of negative value, or lies further from the
    other values than they do from one another.
    """
    is_nines = NINES.take(NINES.searchsorted(values), mode="clip") == values
    if np.count_nonzero(is_nines) < FEWEST_CODES:
        return ()
    others = values[np.isfinite(values) & ~is_nines]
    if not len(others) or not (width := np.ptp(others)):
        return ()
    codes, times = np.unique(values[is_nines], return_counts=True)
    is_far = np.maximum(others.min() - codes, codes - others.max()) >= width
    is_far |= (codes < 0) & (others.min() >= 0)
    return tuple(
        codes[is_far & (times >= np.where(codes == 9, FEWEST_SINGLE_NINES, FEWEST_CODES))].tolist()
    )


class Written(NamedTuple):
    value: float
    sign: str = ""  # of a percentage or a currency
    is_censored: bool = False  # it gives a limit, or says that nothing was detected


def plain_number(cell: str) -> float:
    """Read a number with either decimal mark, or return NaN. Python alone would read 1_2 as 12."""
    try:
        return math.nan if "_" in cell else float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def plain_numbers(cells: list[str]) -> Array:
    if "_" not in "".join(cells):
        with suppress(ValueError):
            return np.fromiter(map(float, cells), float, len(cells))
    return np.fromiter(map(plain_number, cells), float, len(cells))


@lru_cache(maxsize=4096)
def written_number(cell: str) -> Written | None:
    """Read a number that is more than digits: 12%, $5, −3, 1 200, <0.5 or < LOD."""
    if UNDETECTED.fullmatch(cell):
        return Written(BELOW_DETECTION, is_censored=True)
    if (beyond := BEYOND_LIMIT.fullmatch(cell)) and (limit := written_number(beyond["limit"])):
        is_below = beyond["side"][0] in "<≤" and limit.value > 0
        return Written(limit.value / 2 if is_below else limit.value, limit.sign, True)
    if not (parts := DRESSED.fullmatch(cell)):
        return None
    sign = parts["before"] + parts["after"]
    # Accountants write a debt as ($5), but (5) could be anything.
    if (parts["minus"] == "(") != bool(parts["closed"]) or (parts["closed"] and not sign):
        return None
    value = plain_number(re.sub(r"[\s'’]", "", parts["digits"]).replace("−", "-"))
    return Written(-value if parts["minus"] or parts["inner_minus"] else value, sign)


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
    """Say whether any number may have more than its decimal point. It spares a slower search."""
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
        otherwise = ", or if the other parts thousands, name the first with --decimal"
        raise InputError(
            f"numbers have both points ({seen['.']}) and commas ({seen[',']}); save them with "
            f"one decimal mark{'' if decimal else otherwise}"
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


WITH_UNIT = re.compile(
    r"""\s*(?P<number>(?> [<>≤≥=]*\s*[-+−]?[\d.,]*\d([eE][-+]?\d+)? ))
    (?P<gap>\s*)(?P<unit>(/?[^\W\d_]|[°×*]|(?<=\s)10[\^*]).{0,19}?)\s*""",
    re.VERBOSE,
)
PROBED_CELLS = 5  # if none of the first few has a unit, the column is spared a search
# With more kinds of suffix, or fewer distinct numbers, a column holds codes or grades, such as 2nd.
MOST_UNITS, MOST_GRADES = 4, 12


def units_in(cells: list[str]) -> list[str]:
    """Return the units of a column of quantities, commonest first; none if it is anything else."""
    if not any(map(WITH_UNIT.fullmatch, islice(filter(_is_filled, cells), PROBED_CELLS))):
        return []
    filled = [cell.strip() for cell in cells if _is_filled(cell)]
    quantities = [match for cell in filled if (match := WITH_UNIT.fullmatch(cell))]
    numbers = [cell for cell in filled if written_number(cell)]
    units = Counter(match["unit"] for match in quantities)
    if 2 * len(quantities) <= len(filled) or are_dates(filled):
        return []
    if len(units) == 1:
        return [*units]
    is_measured = len({match["number"] for match in quantities}) > MOST_GRADES
    are_words = all(match["gap"] or match["unit"][1:] for match in quantities)
    has_no_text = len(quantities) + len(numbers) == len(filled)
    if is_measured and are_words and has_no_text and len(units) <= MOST_UNITS:
        return [unit for unit, _ in units.most_common()]
    return []


def _is_filled(cell: str) -> bool:
    return cell.strip().lower() not in MISSING


def without_units(cells: list[str], units: list[str]) -> list[str]:
    matches = map(WITH_UNIT.fullmatch, cells)
    return [
        match["number"] if match and match["unit"] in units else cell
        for cell, match in zip(cells, matches, strict=True)
    ]
