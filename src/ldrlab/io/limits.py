"""The largest input that ldrlab accepts. docs/configuration.md lists these."""

from typing import NamedTuple


class TableSize(NamedTuple):
    columns: int
    values: int  # rows × columns


FEATURES = 300
CLASSES = 30
REPLICATES = 1_000_000
SAMPLE_SIZE = 100_000
TRAINING_ROWS = 20_000  # m × n, with `evaluation: rows`
POPULATIONS = 100
METHODS = 30
CELLS = 10_000
DATA_FILE_BYTES = 1_000_000_000
DATA = TableSize(2_000, 50_000_000)  # in a study
COMPARED = TableSize(25_010, 3_000_000)
COMPARED_ROWS = 20_000
PREDICTED = TableSize(30_000, 20_000_000)
MAGNITUDE = 1e30  # of any number; fourth powers must stay finite
YAML_BYTES = 20_000_000
YAML_DEPTH = 20
YAML_VALUES = 3_000_000  # once aliases are expanded
MATRIX_TERMS = 100  # in one covariance
