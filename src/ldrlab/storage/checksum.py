"""Tell files apart by their content."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def _sha256(file: Path, start: int, *_: int) -> str:
    with file.open("rb") as data:
        data.seek(start)
        return hashlib.file_digest(data, "sha256").hexdigest()


def checksum(path: str | Path) -> str | None:
    """A file's SHA-256, or None. Of an archive only the end, which has its members' checksums."""
    try:
        status = (file := Path(path).absolute()).stat()
        start = max(0, status.st_size - 2**20) if file.suffix == ".npz" else 0
        return _sha256(file, start, status.st_size, status.st_ctime_ns, status.st_mtime_ns)
    except OSError:
        return None
