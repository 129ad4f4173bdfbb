"""How people write a number, or the lack of one, in a cell."""

import math
import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.preprocessing.detection import BELOW_DETECTION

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


class Written(NamedTuple):
    value: float
    sign: str = ""  # of a percentage or a currency
    is_censored: bool = False  # it gives a limit, or says that nothing was detected


def plain_number(cell: str) -> float:
    """With either decimal mark; NaN if it is none. Python alone would read 1_2 as 12."""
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
    """A number that is more than digits: 12%, $5, −3, 1 200, <0.5 or < LOD."""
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
