"""What a user says about how to read a table, and messages that name the file.

An option is declared once, as a field of a record. The command's flag, its help and the Python
keyword all follow from that. This module is quick to import, because every command starts with it.
"""

import csv
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import Field, dataclass, field, fields
from os import fspath
from pathlib import Path
from typing import Any, NamedTuple, Self

from ldrlab.utils.errors import InputError, suggestion

COMPARE, VALIDATE, PREDICT, ADD = "compare", "validate", "predict", "add"
WITH_LABELS = (COMPARE, VALIDATE, ADD)
ALL_COMMANDS = (*WITH_LABELS, PREDICT)


def as_name(value: object) -> str:
    """Spell a column or a class as the reader does, so that 1 and "1" are alike."""
    from ldrlab.tables.spelling import spelt  # pandas is slow to import

    return spelt(value).strip()


def as_names(values: Any) -> tuple[str, ...]:
    is_single = isinstance(values, str) or not isinstance(values, Iterable)
    return tuple(dict.fromkeys(map(as_name, [values] if is_single else values)))


class OptionType(NamedTuple):
    parsing: Mapping[str, Any]  # the arguments of argparse's `add_argument`
    convert: Callable[[Any], Any] = lambda value: value  # from a flag's or a keyword's value


SWITCH = OptionType({"action": "store_true"}, bool)
TEXT = OptionType({"metavar": "NAME"})
COLUMN = OptionType({"metavar": "COLUMN"}, as_name)
NAMES = OptionType({"nargs": "+", "action": "extend", "metavar": "COLUMN"}, as_names)
FILE = OptionType({"metavar": "FILE"}, fspath)


def option(
    default: Any, kind: OptionType, commands: tuple[str, ...], help: str, **parsing: Any
) -> Any:
    """Declare a field that these commands take as a flag, and their functions as a keyword."""
    parsing = {**kind.parsing, "help": help, **parsing}
    metadata = {"commands": commands, "convert": kind.convert, "parsing": parsing}
    return field(default=default, metadata=metadata)


def options_of(record: Any, command: str) -> dict[str, Field[Any]]:
    """Return the fields of a record that the command takes, by name."""
    return {x.name: x for x in fields(record) if command in x.metadata.get("commands", ())}


def _converted(record: Any, command: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Convert the values that are the record's. None stands for the default."""
    return {
        name: declared.metadata["convert"](given[name])
        for name, declared in options_of(record, command).items()
        if given.get(name) is not None
    }


@dataclass(frozen=True)
class Reading:
    """What a file cannot say for itself."""

    no_header: bool = option(False, SWITCH, ALL_COMMANDS, "name the columns 1, 2, 3")
    sheet: str | None = option(None, TEXT, ALL_COMMANDS, "of a workbook; by default the first")
    encoding: str | None = option(None, TEXT, ALL_COMMANDS, "such as cp1252; by default UTF-8")
    decimal: str | None = option(None, TEXT, ALL_COMMANDS, "'.' or ',', if unclear", metavar="MARK")
    transpose: bool = option(False, SWITCH, ALL_COMMANDS, "each column is a sample")
    labels: str | None = option(None, FILE, WITH_LABELS, "a second table, which has the label")
    missing: tuple[str, ...] = option(
        (), NAMES, ALL_COMMANDS, "your codes for a missing value, such as -999", metavar="TEXT"
    )

    @classmethod
    def of(cls, command: str, given: Mapping[str, Any]) -> Self:
        if given.get("decimal") not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {given['decimal']!r}")
        return cls(**_converted(cls, command, given))

    @property
    def codec(self) -> str:
        return self.encoding or "utf-8-sig"


@dataclass(frozen=True)
class TableOptions:
    """What a user says of a table's columns and classes. The schema follows from it."""

    label: str = option("", COLUMN, WITH_LABELS, "the column of each row's class")
    reading: Reading = field(default_factory=Reading)
    classes: tuple[str, ...] = option(
        (), NAMES, WITH_LABELS, "use only these classes, in this order", metavar="CLASS"
    )
    features: tuple[str, ...] = option((), NAMES, (COMPARE, ADD), "use only these columns")
    exclude: tuple[str, ...] = option((), NAMES, (COMPARE, ADD), "leave these columns out")
    categories: tuple[str, ...] = option(
        (), NAMES, (COMPARE, VALIDATE), "these are categories, even if they hold numbers"
    )
    covariates: tuple[str, ...] = option(
        (), NAMES, (COMPARE,), "always in the model; shows what the rest add"
    )
    group: str | None = option(
        None, COLUMN, (COMPARE, VALIDATE), "rows that share it belong together, as a subject's do"
    )
    site: str | None = option(
        None, COLUMN, (COMPARE, VALIDATE), "hospitals or batches, which are judged one by one"
    )
    independent: bool = option(
        False, SWITCH, (COMPARE, VALIDATE), "take the rows as independent, whatever their IDs say"
    )
    subgroups: tuple[str, ...] = option(
        (), NAMES, (COMPARE, VALIDATE), "give the measures within each of its values"
    )

    @classmethod
    def declared(cls, command: str) -> dict[str, Field[Any]]:
        """Return all the command's options, with those for reading the file last."""
        return options_of(cls, command) | options_of(Reading, command)

    @classmethod
    def of(cls, command: str, given: Mapping[str, Any]) -> Self:
        """Make the record from a command's flags, or from a function's keywords."""
        known = cls.declared(command)
        for name in sorted(given.keys() - known.keys()):
            raise TypeError(f"{command}() has no keyword {name!r}; {suggestion(name, known)}")
        return cls(reading=Reading.of(command, given), **_converted(cls, command, given))

    @property
    def named_columns(self) -> list[str]:
        """Return the columns that the options name, apart from the label."""
        lists = self.features, self.exclude, self.categories, self.covariates, self.subgroups
        return [name for names in (*lists, (self.group, self.site)) for name in names if name]


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Start every message about a data file with its name."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{file}: {error}") from error
    except OSError as error:
        raise InputError(f"{file}: {error.strerror or error}") from error
    except (EOFError, zlib.error) as error:
        raise InputError(f"{file}: is cut short or damaged: {error}") from error
    except UnicodeError as error:
        raise InputError(
            f"{file}: is not {getattr(error, 'encoding', 'such').upper()} text; name its encoding "
            "with --encoding, such as cp1252, cp850 or utf-16"
        ) from error
    except csv.Error as error:
        raise InputError(f"{file}: is no table, or a quotation mark is open: {error}") from error


def table_name(file: Path) -> str:
    """Return the file's name without its suffix, or both suffixes of one such as .csv.gz."""
    return Path(file.name.removesuffix(".gz")).stem
