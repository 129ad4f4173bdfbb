"""The kinds of data file. Each gives its rows as lists of text."""

import codecs
from pathlib import Path

import pandas as pd

from ldrlab.tables.formats import arff, binary, orange, text
from ldrlab.tables.formats.records import Records, open_bytes
from ldrlab.tables.reading import Reading
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError

__all__ = ["Records", "Source", "is_delimited", "read_records"]

Source = Path | pd.DataFrame


def _read_workbook(file: Path, reading: Reading, most: limits.TableSize) -> list[Records]:
    from ldrlab.tables.formats.workbook import read_workbook  # openpyxl is slow to import

    return read_workbook(file, reading, most)


# Each suffix's reader. Any other file is delimited text, and text may be gzipped.
TEXT_FORMATS = {".arff": arff.read_arff, ".tab": orange.read_orange}
BINARY_FORMATS = {
    ".xlsx": _read_workbook,
    ".xlsm": _read_workbook,
    ".parquet": binary.read_parquet,
    **dict.fromkeys(binary.STATISTICAL_READERS, binary.read_statistical),
}
UNREADABLE = {
    **dict.fromkeys([".xls", ".xlsb", ".ods", ".numbers"], "a kind of workbook"),
    **dict.fromkeys([".rda", ".rdata", ".rds"], "a binary file of R's"),
    **dict.fromkeys([".mat", ".h5", ".h5ad", ".npy", ".npz", ".pkl", ".feather"], "a binary file"),
}
UNICODE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _is_binary(file: Path) -> bool:
    """Say whether the file is binary.

    Text has no zero bytes, unless it is UTF-16, which starts with a mark.
    """
    with open_bytes(file) as content:
        start = content.read(4096)
    return b"\0" in start and not start.startswith(UNICODE_MARKS)


def read_records(source: Source, reading: Reading, most: limits.TableSize) -> list[Records]:
    """Return the ways in which the source can be read: one, or one for each possible delimiter."""
    if isinstance(source, pd.DataFrame):
        return [binary.read_frame(source, most)]
    if source.stat().st_size > limits.DATA_FILE_BYTES:
        raise InputError(f"is larger than the limit of {limits.DATA_FILE_BYTES:,} bytes")
    name = source.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if kind := UNREADABLE.get(suffix):
        raise InputError(f"is {kind} ({suffix}) that ldrlab cannot read; save it as .xlsx or CSV")
    if name.endswith(".gz") and suffix in BINARY_FORMATS:
        raise InputError(f"is a gzipped {suffix} file; unpack it first")
    read = (TEXT_FORMATS | BINARY_FORMATS).get(suffix, text.read_delimited)
    if reading.sheet and read is not _read_workbook:
        raise InputError("has no sheets, so leave out --sheet")
    if suffix not in BINARY_FORMATS and not reading.encoding and _is_binary(source):
        raise InputError(
            "is a binary file that ldrlab cannot read; save it as .xlsx or CSV. "
            "If it is text after all, name its encoding with --encoding, such as utf-16-le"
        )
    return read(source, reading, most)


def is_delimited(file: Path) -> bool:
    """Say whether its numbers are text as a person or a spreadsheet wrote them."""
    return Path(file.name.lower().removesuffix(".gz")).suffix not in TEXT_FORMATS | BINARY_FORMATS
