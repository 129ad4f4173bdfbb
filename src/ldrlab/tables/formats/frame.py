"""A pandas data frame, as the text that its CSV file would hold."""

from collections.abc import Iterator

import pandas as pd

from ldrlab import limits
from ldrlab.tables.formats._records import Records, spelt

VALUES_AT_A_TIME = 1_000_000


def _texts(column: pd.Series) -> list[str]:
    # As NumPy's scalars, single precision keeps its short digits: 1.1 and not 1.100000023.
    return [*map(spelt, column.to_numpy() if column.dtype == "float32" else column.tolist())]


def records(frame: pd.DataFrame, most: limits.TableSize) -> Records:
    """An index of names becomes a column, because it may say which rows belong together."""
    index_names = frozenset[str]()
    if any(frame.index.names) or not pd.api.types.is_numeric_dtype(frame.index):
        levels = {name or "row names": i for i, name in enumerate(frame.index.names)}
        index = {n: frame.index.get_level_values(i) for n, i in levels.items() if n not in frame}
        frame = pd.concat([pd.DataFrame(index), frame.reset_index(drop=True)], axis=1)
        index_names = frozenset(map(str, index))
    most.check_values(*frame.shape)
    names = [spelt(name).strip() for name in frame.columns]

    def read() -> Iterator[list[str]]:
        yield names
        step = max(1, VALUES_AT_A_TIME // max(1, len(names)))
        for start in range(0, len(frame), step):
            rows = frame.iloc[start : start + step]
            columns = (_texts(column) for _, column in rows.items())
            yield from map(list, zip(*columns, strict=True))

    categories = {
        name: frozenset(map(spelt, kind.categories))
        for name, kind in zip(names, frame.dtypes, strict=True)
        if isinstance(kind, pd.CategoricalDtype)
    }
    return Records(
        read, len(frame) + 1, is_typed=True, categories=categories, annotations=index_names
    )
