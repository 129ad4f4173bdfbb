"""Order a table's rows and columns by their content, so that the file's order changes nothing.

Folds, imputations and forests are seeded by position. These orders are the same for any shuffle
of the table, in any units and under any names.
"""

import numpy as np

from ldrlab.core.columns import standardized
from ldrlab.core.linalg import Array

LEADING_COLUMNS = 8  # these nearly always tell the rows apart, which spares sorting by all
DECIMALS = 7  # of a sort key; rounding errors, which depend on the order of a sum, lie beyond


def column_order(values: Array) -> Array:
    """Return the columns from the lightest tails to the heaviest, with ties in their given order.

    No label is read, since the order settles ties when features are picked.
    """
    standard = standardized(values)
    agreement = standard.sum(axis=1) @ standard / standard.size
    squares = standard * standard
    kurtosis = np.einsum("ij,ij->j", squares, squares) / len(values)
    return np.lexsort((agreement.round(DECIMALS), kurtosis.round(DECIMALS)))


def row_order(values: Array, labels: Array, columns: Array | None = None) -> Array:
    """Return the rows sorted by their values, column by column in that order, and then by class."""
    columns = column_order(values) if columns is None else columns
    leading = values[:, columns[:LEADING_COLUMNS]]
    order = np.lexsort((labels, *leading.T[::-1]))
    keys = np.nan_to_num(leading[order], nan=np.inf)
    if len(columns) > LEADING_COLUMNS and (keys[1:] == keys[:-1]).all(axis=1).any():
        return np.lexsort(np.vstack([labels, values.T[columns[::-1]]]))
    return order
