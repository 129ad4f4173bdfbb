"""Digests of code, so that an edit reruns the jobs that it touches and no others."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path

from ldrlab.layout import PACKAGE

# Those whose version can change a result, by the name under which they are imported.
LIBRARIES = {name: name for name in ("numpy", "scipy", "matplotlib")} | {"sklearn": "scikit-learn"}
NO_RESULTS = {"ldrlab", "ldrlab.errors"}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def module_file(name: str) -> Path | None:
    path = PACKAGE.parent.joinpath(*name.split("."))
    files = (path / "__init__.py", path.with_suffix(".py")) if name.startswith("ldrlab") else ()
    return next((file for file in files if file.is_file()), None)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, field, ()):
            yield child
            yield from _statements(child)


@cache
def read_module(file: Path) -> tuple[str, frozenset[str]]:
    """A digest of a module less the messages that it raises, and the names that it imports."""
    source = file.read_bytes()
    lines, imports = source.splitlines(), set()
    package = ".".join(file.parent.parts[len(PACKAGE.parent.parts) :]) or "ldrlab"
    for node in reversed(list(_statements(ast.parse(source)))):
        if isinstance(node, ast.Import):
            imports |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            imports |= {base, *(f"{base}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            kept = lines[node.lineno - 1][: node.exc.func.end_col_offset]
            lines[node.lineno - 1 : node.end_lineno] = [kept]
    return digest(lines), frozenset(imports)


@cache
def code_digest(file: Path) -> str:
    """Of a file, of ldrlab's modules that it imports, directly or not, and of their libraries."""
    files, names = [file], set[str]()
    for found in files:
        new = read_module(found)[1] - names - NO_RESULTS
        names |= new
        files += filter(None, map(module_file, new))
    libraries = sorted(LIBRARIES.keys() & {name.partition(".")[0] for name in names})
    return digest(sorted({read_module(f)[0] for f in files}), [*map(_version, libraries)])


@cache
def _version(library: str) -> str:
    return version(LIBRARIES[library])
