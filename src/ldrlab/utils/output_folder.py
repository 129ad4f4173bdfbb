"""Write where users keep their own files, and replace only what ldrlab wrote there.

Its list of files says which may be replaced. A study's receipts answer another question, whether a
job is fresh, and share only the checksums and the atomic writes.
"""

import hashlib
import os
from pathlib import Path

from ldrlab.utils.errors import InputError
from ldrlab.utils.storage import replacing

LEDGER = ".ldrlab-written"  # a line for each file written in the folder


def _entry(command: str, path: Path, content: bytes) -> bytes:
    return hashlib.sha256(os.fsencode(f"{command}/{path.name}/") + content).hexdigest().encode()


def check_ours(command: str, path: Path) -> None:
    if not os.path.lexists(path):
        return
    ledger = path.with_name(LEDGER)
    is_file = path.is_file() and not path.is_symlink() and ledger.is_file()
    if not (is_file and _entry(command, path, path.read_bytes()) in ledger.read_bytes()):
        raise InputError(
            f"{path} exists, and ldrlab did not write it with `{command}`, or it has been "
            "edited since. Move it, or choose another --out"
        )


def record(command: str, path: Path, content: bytes) -> None:
    """Note that this content is ours, before it is put in place."""
    ledger, entry = path.with_name(LEDGER), _entry(command, path, content)
    if not (ledger.is_file() and entry in ledger.read_bytes()):
        with ledger.open("ab") as lines:
            lines.write(entry + b"\n")


def publish(command: str, path: Path, content: bytes) -> None:
    check_ours(command, path)
    if path.exists() and path.read_bytes() == content:
        return
    with replacing(path) as scratch:
        scratch.write_bytes(content)
        record(command, path, content)
