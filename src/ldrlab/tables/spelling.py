"""Spell a typed value as text, the same way for every kind of file and for an option."""

import numpy as np
import pandas as pd


def spelt(value: object) -> str:
    """Return a typed value as a person would write it: 0 and not 0.0, and nothing for a missing
    one.
    """
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
