"""Checksums of tables and figures, so that a later job never gathers a damaged one."""

import hashlib
from pathlib import Path

from ldrlab.atomic import replacing, write_text
from ldrlab.errors import InputError
from ldrlab.layout import STAMPS


def _seal(path: str) -> Path:
    return STAMPS / f"{Path(path).name}.sha256"


def write_sealed(path: str, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    write_text(_seal(path), hashlib.sha256(content).hexdigest())
    print(f"wrote {path}")


def read_sealed(path: str) -> bytes:
    content, seal = Path(path).read_bytes(), _seal(path)
    if seal.exists() and seal.read_text() != hashlib.sha256(content).hexdigest():
        raise InputError(f"{path} has changed since ldrlab wrote it. Delete it and run again.")
    return content
