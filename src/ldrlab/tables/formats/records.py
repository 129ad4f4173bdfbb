"""What every format gives, and what the formats share."""

import gzip
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from ldrlab.tables.reading import Reading
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError


@dataclass(frozen=True)
class Records:
    read: Callable[[], Iterable[list[str]]]  # from the top, each time that it is called
    count: int  # of records, with any titles and the header
    delimiter: str = ""
    is_typed: bool = False  # the first record is the header, and all others are data
    is_aligned: bool = False  # by spaces, so that several in a row are one delimiter
    # What the file declares: its categories with any levels that it lists, the columns that
    # describe the rows and are no features, and the codes behind a column's value labels.
    categories: Mapping[str, frozenset[str]] = field(default_factory=dict)
    annotations: frozenset[str] = frozenset()
    codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def open_bytes(file: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb")


def open_text(file: Path, reading: Reading) -> IO[str]:
    try:
        "".encode(reading.codec)
    except LookupError:
        raise InputError(f"--encoding {reading.encoding!r} is no known encoding") from None
    return io.TextIOWrapper(open_bytes(file), reading.codec, newline="")


def count_lines(file: Path, reading: Reading) -> int:
    """Count the lines that are not blank.

    It also stops a small gzipped file that unpacks to a vast one.
    """
    count, room = 0, limits.DATA_FILE_BYTES
    with open_text(file, reading) as text:
        while line := text.readline(limits.LINE_CHARACTERS + 1):
            if len(line) > limits.LINE_CHARACTERS:
                raise InputError(
                    f"has a line past the limit of {limits.LINE_CHARACTERS:,} characters"
                )
            count += bool(line.strip(",;|\t\r\n "))
            if (room := room - len(line)) < 0:
                raise InputError(
                    f"unpacks to more than the limit of {limits.DATA_FILE_BYTES:,} bytes"
                )
    return count


@contextmanager
def expecting(kind: str) -> Iterator[None]:
    """Turn a library's error into one message, since a damaged file fails in any number of ways."""
    try:
        yield
    except (InputError, MemoryError, FileNotFoundError, PermissionError, UnicodeError):
        raise
    except Exception as error:
        raise InputError(f"is damaged, or no {kind} ({error})") from error
