"""What keeps results fresh. A job that ends leaves a receipt: a digest of its code, params and
inputs, and its outputs' checksums. It must run again unless the receipt still says the same.

Snakemake alone misses an edited module, a damaged output, several kinds of changed param, and
any changed param once .snakemake/ is gone.
"""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from ldrlab.io.atomic import write_text
from ldrlab.io.checksum import checksum
from ldrlab.study.code import code_digest, digest, module_file

RECEIPTS = ".receipts"
Files = Mapping[str, str | list[str]]


def _flat(files: Files) -> list[str]:
    return [f for some in files.values() for f in ([some] if isinstance(some, str) else some)]


@dataclass(frozen=True)
class Receipt:
    function: str
    causes: str
    outputs: dict[str, str | None]


def _read(path: Path) -> Receipt | None:
    with suppress(OSError, ValueError, TypeError):
        return Receipt(**json.loads(path.read_bytes()))
    return None


@dataclass(frozen=True)
class Job:
    """A rule's named inputs, outputs and params, for one set of wildcards."""

    inputs: Files
    outputs: Files
    params: Mapping[str, object]
    log: str

    @property
    def _path(self) -> Path:
        """Named after the log, which is the one path that every job has to itself."""
        before, _, name = self.log.partition("logs/")
        return Path(before, RECEIPTS, name).with_suffix(".json")

    def causes(self, function: str) -> str:
        """Files count by their content, so a study or ldrlab itself may move."""
        module = module_file(function.rpartition(".")[0])
        inputs = [checksum(file) for file in _flat(self.inputs)]
        return digest(module and code_digest(module), sorted(self.params.items()), inputs)

    def _receipt(self, function: str, causes: str) -> Receipt:
        return Receipt(function, causes, {file: checksum(file) for file in _flat(self.outputs)})

    def sign(self, function: str, causes: str) -> None:
        write_text(self._path, json.dumps(asdict(self._receipt(function, causes))))

    def is_fresh(self) -> bool:
        if not (old := _read(self._path)):
            return False
        return old == self._receipt(old.function, self.causes(old.function))


def remove_leftovers(results: Path, wanted: Collection[str]) -> None:
    """Delete the tables and figures that a receipt records, if they are unchanged and unwanted."""
    folders = (results / "tables", results / "figures")
    for receipt in filter(None, map(_read, (results / RECEIPTS).glob("*.json"))):
        for file, written in receipt.outputs.items():
            if Path(file).parent in folders and file not in wanted and checksum(file) == written:
                Path(file).unlink(missing_ok=True)
