"""The error that users see as one message, and the wording that messages share."""

import os
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user supplied is wrong; the message says what and where."""


class CrashError(InputError):
    """A user's code ended its process, which is no result of one sample."""


@contextmanager
def prefixed(where: object) -> Iterator[None]:
    """Start any message with where it arose."""
    try:
        yield
    except InputError as error:
        kind = CrashError if isinstance(error, CrashError) else InputError
        raise kind(f"{where}: {error}") from error


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return the end of a message about an unknown name: the nearest known one, or a list."""
    names = list(known)
    folded = {name.casefold(): name for name in names}
    if nearest := get_close_matches(word.casefold(), folded, n=1, cutoff=0.5):
        return f"did you mean {folded[nearest[0]]!r}?"
    shown = ", ".join(repr(name[:60]) for name in names[:12])
    return f"the choices are {shown}{', …' if len(names) > 12 else ''}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[object], most: int = 6) -> str:
    shown = ", ".join(map(repr, names[:most]))
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def typed(*arguments: str) -> str:
    """Quote the words as they must be typed in this system's shell."""
    return subprocess.list2cmdline(arguments) if os.name == "nt" else shlex.join(arguments)


def flag(name: str, *values: str) -> str:
    """Return a flag with its values, ready to type."""
    if any(value.startswith("-") for value in values):
        return typed(*(f"--{name}={value}" for value in values))
    return typed(f"--{name}", *values)
