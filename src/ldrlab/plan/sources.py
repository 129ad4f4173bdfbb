"""Digests of the code that a job runs, so that editing it reruns that job and no other."""

import hashlib
import re
from functools import cache
from pathlib import Path

from ldrlab.layout import PACKAGE

IMPORT = re.compile(rb"^\s*(?:from ldrlab([\w.]*) import (\w*)|import ldrlab([\w.]+))", re.M)


@cache
def _imports(file: Path) -> list[Path]:
    found = []
    for package, name, module in IMPORT.findall(file.read_bytes()):
        path = PACKAGE.joinpath(*(package or module).decode().split("."))
        found += [path.with_suffix(".py"), path / f"{name.decode()}.py"]
    return [path for path in found if path.is_file()]


def imported_files(file: Path) -> set[Path]:
    """The ldrlab modules that a file imports, directly or not."""
    found: set[Path] = set()
    waiting = [file]
    while waiting:
        new = set(_imports(waiting.pop())) - found
        found |= new
        waiting += new
    return found


@cache
def file_digest(file: Path) -> str:
    with file.open("rb") as data:
        return hashlib.file_digest(data, "sha256").hexdigest()


def digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


@cache
def code_digest(*files: Path) -> str:
    every = set(files).union(*map(imported_files, files))
    return digest(*sorted(map(file_digest, every)))


def job_digest(*rules: str) -> str:
    return code_digest(*(PACKAGE / "jobs" / f"{rule}.py" for rule in rules))
