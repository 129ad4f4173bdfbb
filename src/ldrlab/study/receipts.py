"""Say whether a job's results are fresh, from the receipt that it left beside them.

Snakemake knows files by their times, and keeps all else that it knows in .snakemake/. A receipt
adds what it can't see: the code that a job imported, the files that it read, and damaged outputs.
"""

import json
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

from ldrlab.utils.code_digest import code_digest, digest, module_file
from ldrlab.utils.dependencies import Fingerprints, changed
from ldrlab.utils.storage import checksum, write_text

RECEIPTS = ".receipts"
LONGEST_SETTING = 1000  # characters; a longer one stands as its digest


@dataclass(frozen=True)
class Receipt:
    settings: dict[str, str]
    inputs: Fingerprints
    outputs: Fingerprints
    dependencies: Fingerprints  # of a user's code
    signed: float = field(default_factory=time.time)


def read_receipt(path: Path) -> Receipt | None:
    with suppress(OSError, ValueError, TypeError):
        return Receipt(**json.loads(path.read_bytes()))
    return None


def checksums(files: Iterable[str]) -> Fingerprints:
    return {file: checksum(file) for file in files}


@dataclass(frozen=True)
class Job:
    function: str  # its full name
    arguments: Mapping[str, object]  # besides its files
    receipt_file: Path

    @cached_property
    def settings(self) -> dict[str, str]:
        module = module_file(self.function.rpartition(".")[0])
        texts = {name: repr(value) for name, value in self.arguments.items()}
        texts = {name: digest(x) if x[LONGEST_SETTING:] else x for name, x in texts.items()}
        return {"code": f"{self.function} {module and code_digest(module)}", **texts}

    def sign(self, inputs: Fingerprints, outputs: Iterable[str], read: Fingerprints) -> None:
        receipt = Receipt(self.settings, inputs, checksums(outputs), read)
        write_text(self.receipt_file, json.dumps(asdict(receipt)))

    def changes(self) -> dict[str, object]:
        """Say what is not as it was when the job last ran. A missing file is left to Snakemake."""
        if (old := read_receipt(self.receipt_file)) is None:
            return {"no receipt at": time.time()}
        now = checksums([*old.inputs, *old.outputs])
        changes = {
            "settings": [name for name, x in self.settings.items() if old.settings.get(name) != x],
            "inputs": [file for file, x in old.inputs.items() if now[file] not in (x, None)],
            "outputs": [file for file, x in old.outputs.items() if now[file] not in (x, None)],
            "imported or read": changed(old.dependencies),
        }
        found: dict[str, object] = {kind: names for kind, names in changes.items() if names}
        return found and found | {"since": old.signed}


def _removed(outputs: Fingerprints, results: Path) -> list[str]:
    """Delete the tables and figures among these outputs, unless the user has edited them."""
    folders = results / "tables", results / "figures"
    ours = [x for x in outputs if Path(x).parent in folders and checksum(x) == outputs[x]]
    for file in ours:
        Path(file).unlink(missing_ok=True)
    return ours


def remove_leftovers(results: Path, wanted: Collection[str]) -> list[str]:
    """Delete the tables and figures that earlier runs wrote, and that the study no longer has."""
    receipts = filter(None, map(read_receipt, (results / RECEIPTS).glob("*.json")))
    outputs = {file: x for receipt in receipts for file, x in receipt.outputs.items()}
    return _removed({file: x for file, x in outputs.items() if file not in wanted}, results)


def remove_stale(results: Path, jobs: Iterable[Job], optional: Collection[str]) -> list[str]:
    """Delete those `optional` tables and figures that no longer follow from the study."""
    removed: list[str] = []
    for job in jobs:
        receipt = read_receipt(job.receipt_file)
        if not receipt:
            continue
        outputs = {name: x for name, x in receipt.outputs.items() if name in optional}
        if outputs and (job.changes() or receipt.inputs.keys() & {*removed}):
            removed += _removed(outputs, results)
    return removed
