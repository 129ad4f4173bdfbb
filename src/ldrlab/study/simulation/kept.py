"""Keep the replicates that have been computed, so that none is computed twice.

A replicate's results do not depend on which others are computed with it. So a job can take some
from an earlier run, some from the jobs that share its work, and compute the rest.
"""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.study.keys import Task
from ldrlab.study.simulation import failures
from ldrlab.study.simulation.failures import FAILURES
from ldrlab.utils.dependencies import RECORDER, changed
from ldrlab.utils.errors import InputError
from ldrlab.utils.storage import Archive, Arrays, write_archive

Results = dict[str, Array]  # each array has a row for each replicate
REPLICATE = "replicate"  # the array of their numbers, in rising order
CHUNK_BYTES = 2**20  # of results that are written, and read, at a time
QUICK_SECONDS = 0.25  # a batch that takes less is followed by a larger one
# Work is saved this often, and later after each tenth of the time so far.
CHECKPOINT_SECONDS, CHECKPOINT_SHARE = 1, 0.1


def joined(pieces: Sequence[Results]) -> Results:
    if len(pieces) == 1:
        return dict(pieces[0])
    order = np.argsort(np.concatenate([piece[REPLICATE] for piece in pieces]))
    return {name: np.concatenate([piece[name] for piece in pieces])[order] for name in pieces[0]}


def _chunks(pieces: Iterable[Results]) -> Iterator[Results]:
    waiting, size = [], 0
    for piece in pieces:
        waiting.append(piece)
        if (size := size + sum(array.nbytes for array in piece.values())) >= CHUNK_BYTES:
            yield joined(waiting)
            waiting, size = [], 0
    yield from [joined(waiting)] if waiting else []


def write_kept(
    path: str, key: str, pieces: Iterable[Results], last: Arrays = (), **settings: object
) -> None:
    """Write results as they come, and then the `last` arrays and the dependencies of all."""
    chunks: list[list[str]] = []
    dependencies: dict[str, str | None] = {}

    def arrays() -> Arrays:
        for chunk in _chunks(pieces):
            for name, array in chunk.items():
                stored = failures.as_stored(array) if name == FAILURES else array
                yield f"{name}/{len(chunks)}", stored
            chunks.append([*chunk])
        yield from last
        dependencies.update(RECORDER.dependencies())

    write_archive(
        path, "replicates", arrays(), key=key, chunks=chunks, read=dependencies, **settings
    )


class Chunk(NamedTuple):
    file: Path
    number: int
    names: list[str]
    replicates: Array

    def read(self) -> Results:
        archive, results = Archive(str(self.file)), {}
        for name in self.names:
            if name == FAILURES:
                messages = failures.stored_failures(archive, f"{name}/{self.number}")
                results[name] = failures.no_failures(len(self.replicates))
                results[name][[*messages]] = [*messages.values()]
            else:
                results[name] = archive[f"{name}/{self.number}"]
        return results


class Kept:
    """The results in some files. A file is passed over if it is damaged, or is of other work."""

    def __init__(self, files: Iterable[str | Path], key: str, since: float = 0) -> None:
        self.chunks: list[Chunk] = []
        self._last_read: dict[Path, tuple[int, Results]] = {}
        for file in map(Path, files):
            with suppress(InputError, OSError, KeyError):
                settings = (archive := Archive(str(file))).settings
                is_fresh = file.stat().st_mtime >= since and not changed(settings["read"])
                if settings["key"] == key and is_fresh:
                    RECORDER.inherit(settings["read"])
                    self.chunks += [
                        Chunk(file, number, names, archive[f"{REPLICATE}/{number}"])
                        for number, names in enumerate(settings["chunks"])
                    ]

    def _read(self, chunk: Chunk) -> Results:
        if self._last_read.get(chunk.file, [None])[0] != chunk.number:
            self._last_read[chunk.file] = chunk.number, chunk.read()
        return self._last_read[chunk.file][1]

    def take(self, wanted: Array) -> tuple[list[Results], Array]:
        """Return the results of those replicates that are here, and the numbers of the others."""
        pieces = []
        for chunk in self.chunks:
            if (
                len(wanted)
                and chunk.replicates[0] <= wanted[-1]
                and wanted[0] <= chunk.replicates[-1]
            ):
                places = chunk.replicates.searchsorted(wanted)
                is_here = chunk.replicates.take(places, mode="clip") == wanted
                with suppress(InputError, IndexError):  # it is damaged, or has just been replaced
                    if is_here.any():
                        pieces.append({k: x[places[is_here]] for k, x in self._read(chunk).items()})
                        wanted = wanted[~is_here]
        return pieces, wanted

    def all_of(self, wanted: Array) -> Results | None:
        pieces, missing = self.take(wanted)
        return None if len(missing) else joined(pieces)


class Store:
    """One task's folder of kept results."""

    def __init__(self, folder: Path, key: str, task: Task, parts: Sequence[str]) -> None:
        self._folder, self._key, self._task, self._parts = folder, key, task, parts
        self._earlier = sorted(folder.glob("*.npz"))
        self._kept = Kept([*parts, *self._earlier], key, task.since)
        self._unsaved, self._saved, self._done = list[Results](), list[Path](), list[Array]()
        self._started = self._last_saved = time.monotonic()
        self._failures: dict[int, str] = {}

    def _new_file(self) -> Path:
        return self._folder / f"{uuid.uuid4().hex}.npz"

    def _checkpoint(self, results: Results) -> None:
        self._unsaved.append(results)
        now = time.monotonic()
        if now - self._last_saved > max(
            CHECKPOINT_SECONDS, CHECKPOINT_SHARE * (now - self._started)
        ):
            write_kept(str(file := self._new_file()), self._key, self._unsaved)
            self._unsaved, self._saved, self._last_saved = [], [*self._saved, file], now

    def _count_failures(self, results: Results) -> Results:
        if FAILURES in results:
            self._failures |= failures.by_replicate(results[FAILURES], results[REPLICATE])
        try:
            failures.check_few(self._failures, self._task.replicates)
        except InputError:  # the cause may lie outside the study, and be mended before the next run
            shutil.rmtree(self._folder, ignore_errors=True)
            for part in self._parts:
                Path(part).unlink(missing_ok=True)
            raise
        return results

    def results(self, compute: Callable[[Array], Results], block_size: int) -> Iterator[Results]:
        """Yield each block's results. `compute` gets the numbers of some of its replicates."""
        task = self._task
        batch_size = 1 if task.part or self._parts else block_size
        for start in range(0, task.replicates, block_size):
            end = min(start + block_size, task.replicates)
            wanted = task.share_of(np.arange(start, end, dtype=np.int32))
            pieces, missing = self._kept.take(wanted)
            pieces = [*map(self._count_failures, pieces)]
            while len(missing):
                batch, missing, began = missing[:batch_size], missing[batch_size:], time.monotonic()
                pieces.append(self._count_failures({REPLICATE: batch} | compute(batch)))
                if time.monotonic() - began < QUICK_SECONDS:
                    batch_size = max(batch_size, 4 * len(batch))
                self._checkpoint(pieces[-1])
            self._done.append(wanted)
            yield from [joined(pieces)] if pieces else []

    def keep(
        self, pieces: Iterable[Results], output: str = "", last: Arrays = (), **settings: object
    ) -> None:
        """Write the results, and delete the files that they make needless.

        Snakemake removes a job's `output` before it runs again, so the folder has a link to it.
        """
        write_kept(output or str(self._new_file()), self._key, pieces, last, **settings)
        if output:
            with suppress(OSError):  # a file system without links loses only the reuse
                self._folder.mkdir(parents=True, exist_ok=True)
                os.link(output, self._new_file())
        done = np.concatenate([np.zeros(0, int), *self._done])
        richer = {x.file for x in self._kept.chunks if not np.isin(x.replicates, done).all()}
        # A part leaves the earlier files to the whole, since other parts are reading them.
        for file in {*self._saved, *([] if self._task.part else self._earlier)} - richer:
            file.unlink(missing_ok=True)
