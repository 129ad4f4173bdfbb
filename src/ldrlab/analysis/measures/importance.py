"""How much the model leans on each feature, and whether the folds agree."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ldrlab.core.linalg import Array

LEADING = 10  # features count as leading, or the first quarter of fewer than 40


def leading_count(features: int) -> int:
    return min(LEADING, -(-features // 4))


def importance_table(final: Array, in_folds: Array, panels: list[list[int]]) -> pd.DataFrame:
    """A row for each feature, from its importance in the saved model and in each fold's."""
    is_leading = rankdata(-in_folds, "max", axis=1) <= leading_count(len(final))
    low, high = np.quantile(in_folds, [0.1, 0.9], axis=0)
    table = pd.DataFrame({"importance": final, "stability": is_leading.mean(axis=0)})
    table = table.assign(importance_low=low, importance_high=high)
    if panels:
        table["picked"] = np.bincount(np.concatenate(panels), minlength=len(final)) / len(panels)
    return table
