"""Digests of code, so that an edit reruns the jobs that it touches and no others."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path

from ldrlab.layout import PACKAGE
from ldrlab.utils.storage import checksum

# Those whose version can change a result, by the name under which they are imported.
LIBRARIES = {name: name for name in ("numpy", "scipy", "matplotlib")} | {"sklearn": "scikit-learn"}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def module_file(name: str) -> Path | None:
    """Return the source of one of ldrlab's submodules, if that is what the name is."""
    path = PACKAGE.parent.joinpath(*name.split("."))
    files = (path / "__init__.py", path.with_suffix(".py")) if name.startswith("ldrlab.") else ()
    return next((file for file in files if file.is_file()), None)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Walk the statements.

    That is much quicker than ast.walk, because it does not enter expressions.
    """
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, field, ()):
            yield child
            yield from _statements(child)


@cache
def imported_names(file: Path) -> frozenset[str]:
    """Return the modules that a file imports, and the names that it takes from them, in full."""
    names, is_ours = set(), file.is_relative_to(PACKAGE)
    package = ".".join(file.parent.parts[len(PACKAGE.parent.parts) :])
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # it is R, or will be refused when it is loaded
        return frozenset()
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and (is_ours or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names |= {base, *(f"{base}.{alias.name}" for alias in node.names)}
    return frozenset(names)


@cache
def code_digest(file: Path) -> str:
    """Digest a file, the modules of ldrlab that it needs, and their libraries' versions."""
    files, names = [file], set[str]()
    if "ldrlab" in imported_names(file) and not file.is_relative_to(PACKAGE):
        # A user's file may name any method to an estimator, and no import would show it.
        files += PACKAGE.rglob("*.py")
    for source in files:
        new = imported_names(source) - names
        names |= new
        files += filter(None, map(module_file, new))
    files += [script for source in files[1:] if (script := source.with_suffix(".R")).exists()]
    libraries = sorted(LIBRARIES.keys() & {name.partition(".")[0] for name in names})
    modules = sorted({(module.name, checksum(module)) for module in files[1:]})
    return digest(checksum(file), modules, [*map(_version, libraries)])


@cache
def _version(library: str) -> str:
    return version(LIBRARIES[library])
