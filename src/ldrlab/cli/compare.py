"""From a table to an honest error, a report and a saved model."""

import fcntl
import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ldrlab.assessment.folds import repeated_folds
from ldrlab.assessment.table import Rows, prepare
from ldrlab.core.linalg import Array
from ldrlab.errors import Caution, InputError, counted, prefixed
from ldrlab.io import limits
from ldrlab.io.atomic import write_text
from ldrlab.io.checksum import checksum
from ldrlab.io.labelled import open_labelled, read_table
from ldrlab.io.owned import check_ours, publish
from ldrlab.io.parameters import checked_priors
from ldrlab.io.records import Reading, naming
from ldrlab.layout import BUNDLE
from ldrlab.study import comparison as paths

OPTIONS = (
    "--nolock",  # Snakemake's lock would outlive a killed run, so this command holds its own
    *("--workflow-profile=none", "--force-use-threads", "--scheduler=greedy"),
    *("--rerun-incomplete", "--rerun-triggers=mtime", "--logger=ldrlab", "--logger-ldrlab-brief"),
)


@dataclass(frozen=True)
class Request:
    file: Path
    label: str
    name: str | None
    group: str | None
    features: list[str]
    exclude: list[str]
    classes: list[str]
    priors: list[str]
    reading: Reading
    out: Path | None
    cores: int | None
    profile: Path | None


def _priors(given: list[str], counts: Array) -> Array:
    if given == ["equal"]:
        return np.full(len(counts), 1 / len(counts))
    with prefixed("--priors is equal, shares, or a number for each class"):
        return counts / counts.sum() if given == ["shares"] else checked_priors(given, len(counts))


def read(request: Request) -> tuple[Rows, list[str]]:
    label, classes = request.label.strip(), list(dict.fromkeys(request.classes)) or None
    with naming(request.file):
        cells = open_labelled(request.file, label, request.reading, limits.COMPARED)
        table = read_table(cells, label, classes, {}, keep_text=True)
        priors = _priors(request.priors, np.bincount(table.labels))
        choices = request.features, request.exclude, request.reading.decimal
        rows, notes = prepare(table, label, request.group, *choices, priors)
        repeated_folds(rows.labels, rows.groups, rows.classes)  # refuses what cannot be split
    return rows, notes


def _run_workflow(work: Path, request: Request) -> None:
    command = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        "--directory",
        str(work.resolve()),
        *OPTIONS,
    ]
    command += ["--snakefile", str(BUNDLE / "workflow/compare.smk")]
    if request.profile:
        command += ["--profile", str(request.profile.resolve())]
    if request.cores or not request.profile:
        command += ["--cores", str(request.cores or "all")]
    environment = {key: value for key, value in os.environ.items() if key != "SNAKEMAKE_PROFILE"}
    if subprocess.run(command, env=environment).returncode:
        raise InputError("the comparison stopped; the same command goes on from here")


def compare(request: Request) -> str:
    out = request.out or Path(f"{request.name or request.file.stem}-comparison")
    work = out / paths.FOLDER
    for name in paths.PUBLISHED:
        check_ours("compare", out / name)
    rows, notes = read(request)
    sizes = ", ".join(
        f"{name!r} {count:,}" for name, count in zip(rows.classes, rows.counts, strict=True)
    )
    for line in (
        f"Read {len(rows.labels):,} rows of {counted(len(rows.features), 'feature')}: {sizes}.",
        *notes,
    ):
        print(textwrap.fill(line, 100, subsequent_indent="    "), flush=True)
    with naming(out):
        work.mkdir(parents=True, exist_ok=True)
        lock = (work / "lock").open("w")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another comparison is running in {out}") from None
        rows.save(str(work / paths.TABLE))
        about = {"file": request.file.name, "sha256": checksum(request.file), "out": str(out)}
        told = {"notes": notes, "cautions": [note for note in notes if isinstance(note, Caution)]}
        write_text(work / paths.ABOUT, json.dumps(about | told))
        _run_workflow(work, request)
        for name, source in paths.PUBLISHED.items():
            publish("compare", out / name, (work / source).read_bytes())
        return "\n" + (work / paths.CLOSING).read_text(encoding="utf-8").rstrip()
