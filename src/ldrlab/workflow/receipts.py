"""What keeps results fresh. A job that ends leaves a receipt: digests of its code, params and
inputs, and its outputs' checksums. It must run again unless the receipt still says the same.

Snakemake alone misses an edited module, a damaged output, several kinds of changed param, and
any changed param once .snakemake/ is gone.
"""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from ldrlab.storage.atomic import write_text
from ldrlab.storage.checksum import checksum
from ldrlab.storage.code import code_digest, digest, module_file

RECEIPTS = ".receipts"
CHANGES = CODE, PARAMS, INPUTS, OUTPUTS = "code", "params", "inputs", "outputs"
Files = Mapping[str, str | list[str]]


def _listed(files: str | list[str]) -> list[str]:
    return [files] if isinstance(files, str) else files


@dataclass(frozen=True)
class Receipt:
    function: str
    causes: dict[str, str] | str  # a digest of each; older receipts have one digest of all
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
        before, _, name = self.log.partition("/logs/")
        return Path(before, RECEIPTS, name).with_suffix(".json")

    def causes(self, function: str) -> dict[str, str]:
        """Files count by their content, so a study or ldrlab itself may move."""
        module = module_file(function.rpartition(".")[0])
        causes = {CODE: digest(module and code_digest(module))}
        for name, value in self.params.items():
            causes[f"{PARAMS}: {name}"] = digest(value)
        for name, files in self.inputs.items():
            causes[f"{INPUTS}: {name}"] = digest([*map(checksum, _listed(files))])
        return causes

    def _checksums(self) -> dict[str, str | None]:
        return {file: checksum(file) for some in self.outputs.values() for file in _listed(some)}

    def sign(self, function: str, causes: dict[str, str]) -> None:
        write_text(self._path, json.dumps(asdict(Receipt(function, causes, self._checksums()))))

    def touch(self) -> None:
        """Take the outputs as they stand for those of the present code, params and inputs."""
        if (old := _read(self._path)) and all(self._checksums().values()):
            self.sign(old.function, self.causes(old.function))

    def changes(self) -> set[str]:
        """Which of CHANGES make the job stale. With no receipt of this ldrlab's, it is the code."""
        old = _read(self._path)
        if old is None or isinstance(old.causes, str) or CODE not in old.causes:
            return {CODE}
        causes = self.causes(old.function)
        names = (name for name in causes | old.causes if causes.get(name) != old.causes.get(name))
        changes = {name.partition(":")[0] for name in names}
        return changes if self._checksums() == old.outputs else {*changes, OUTPUTS}


def remove_leftovers(results: Path, wanted: Collection[str]) -> list[str]:
    """Delete the tables and figures that a receipt records, if they are unchanged and unwanted."""
    folders, removed = (results / "tables", results / "figures"), []
    for receipt in filter(None, map(_read, (results / RECEIPTS).glob("*.json"))):
        for file, written in receipt.outputs.items():
            is_ours = Path(file).parent in folders and written and checksum(file) == written
            if is_ours and file not in wanted:
                Path(file).unlink()
                removed.append(file)
    return removed
