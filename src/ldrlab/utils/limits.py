"""The largest input that ldrlab accepts. docs/study.md lists these."""

from typing import NamedTuple

from ldrlab.utils.errors import InputError


class TableSize(NamedTuple):
    columns: int
    values: int  # rows × columns
    rows: int | None = None

    def check_values(self, rows: int, columns: int) -> None:
        if rows * columns > self.values:
            raise InputError(
                f"has {rows:,} rows of {columns:,} columns; the limit is {self.values:,} values"
            )

    def check(self, sure_rows: int, columns: int, lines: int) -> None:
        """Refuse a table past the limit.

        The table has at least `sure_rows`. A message gives the number of its `lines`.
        """
        if columns > self.columns:
            raise InputError(f"has {columns:,} columns; the limit is {self.columns:,}")
        if self.rows is not None and sure_rows > self.rows:
            raise InputError(f"has {max(lines, sure_rows):,} rows; the limit is {self.rows:,}")
        if sure_rows * columns > self.values:
            self.check_values(max(lines, sure_rows), columns)


FEATURES = 5_000  # of a population with structured covariances, or with a sampler
MATRIX_FEATURES = 500  # wherever a p × p matrix is needed
DATASET_FEATURES = 300
CLASSES = 30
LEVELS = 30  # of a category
REPLICATES = 1_000_000
SAMPLE_SIZE = 100_000
TRAINING_ROWS = 20_000  # m × n, with `evaluation: rows`
TRAINING_VALUES = 10_000_000  # m × n × p, where samples are rows
POPULATIONS = 100
METHODS = 300  # settings, with every grid written out
TUNED_VALUES = 100  # combinations that one method is tuned over
PARTS = 1000  # of one slow job
BASELINES = 30
CELLS = 10_000
DATA_FILE_BYTES = 1_000_000_000
LINE_CHARACTERS = 20_000_000  # in one line of a data file
DATA = TableSize(25_010, 50_000_000)  # in a study
COMPARED = TableSize(25_010, 3_000_000, 20_000)
PREDICTED = TableSize(30_000, 20_000_000)
PERMUTATIONS = 10_000
REPEATS = 100  # of a cross-validation
MAGNITUDE = 1e30  # of any number; fourth powers must stay finite
LEAST_SPREAD = 1e-50  # of a feature that is not constant; fourth powers must stay above 0
YAML_BYTES = 20_000_000
YAML_DEPTH = 20
YAML_VALUES = 3_000_000  # once aliases are expanded
MATRIX_TERMS = 100  # in one covariance
