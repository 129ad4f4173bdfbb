"""A folder of results that holds one run's files, whole.

The folder may hold a user's files too, so it cannot be swapped in one step. A run writes its
files aside, moves the last run's out, and moves its own in. The name of the folder of old files
records how far that has come, so that a swap which was cut short can be undone, by this run or
the next.
"""

import shutil
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ldrlab.utils.errors import InputError
from ldrlab.utils.output_folder import check_ours, record

PRIVATE = ".ldrlab"
STOPS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # no system has them all


@contextmanager
def _stops_deferred() -> Iterator[None]:
    """Put off a stop until the block ends.

    Python runs a handler in the main thread, whichever thread the signal reached.
    """
    received, handlers = list[int](), {}
    if threading.current_thread() is threading.main_thread():
        for stop in (getattr(signal, name) for name in STOPS if hasattr(signal, name)):
            if signal.getsignal(stop) is not None:  # one that Python did not set can't be restored
                handlers[stop] = signal.signal(stop, lambda number, _: received.append(number))
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
        for number in received:
            signal.raise_signal(number)


def _move(names: Sequence[str], source: Path, target: Path) -> None:
    for name in (name for name in names if (source / name).exists()):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).replace(target / name)


class ResultFolder:
    """`names` are all the files that a run may write. The first is moved out first and in last,
    so it shows that the others are there even after `kill -9`.
    """

    def __init__(self, path: Path, command: str, names: Sequence[str]) -> None:
        self.path, self._command, self._names = path, command, names
        self.scratch = path / PRIVATE / "scratch"
        self._some_old, self._all_old = path / PRIVATE / "some-old", path / PRIVATE / "all-old"

    def _check(self) -> None:
        for name in self._names:
            check_ours(self._command, self.path / name)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"could not write in {self.path}: {error.strerror}") from error

    def _undo_swap(self) -> None:
        if self._all_old.exists():  # so whatever is in place is new
            for name in self._names:
                (self.path / name).unlink(missing_ok=True)
            self._all_old.rename(self._some_old)
        if self._some_old.exists():
            _move(self._names[::-1], self._some_old, self.path)
            shutil.rmtree(self._some_old)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out. The system lifts the lock however this process ends."""
        with ExitStack() as stack:
            with self._writing():
                self.scratch.parent.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(self.scratch.with_name("lock"), timeout=0))
            except Timeout:
                raise InputError(
                    f"another comparison is running in {self.path}; "
                    "wait for it, or choose another --out"
                ) from None
            except (OSError, NotImplementedError):
                pass  # a file system with no locks, where runs must keep apart by themselves
            self._check()
            with self._writing():
                self._undo_swap()
            shutil.rmtree(self.scratch, ignore_errors=True)  # that of a killed run
            stack.callback(shutil.rmtree, self.scratch, ignore_errors=True)
            yield

    def publish(self, files: Mapping[str, bytes]) -> None:
        self._check()  # again, as the run may have been long
        new = self.scratch / "new"
        with self._writing():
            for name, content in files.items():
                for root in (new, self.path):
                    (root / name).parent.mkdir(parents=True, exist_ok=True)
                (new / name).write_bytes(content)
                record(self._command, self.path / name, content)
            with _stops_deferred():
                try:
                    self._some_old.mkdir()
                    _move(self._names, self.path, self._some_old)
                    self._some_old.rename(self._all_old)
                    _move(self._names[::-1], new, self.path)
                    self._all_old.rename(self.scratch / "old")
                finally:
                    self._undo_swap()
