"""No child outlives a comparison, and its folder holds one run's files, whole."""

import errno
import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

from ldrlab.analysis.evaluation.workers import Workers
from ldrlab.utils.result_folder import ResultFolder
from tests.analysis.helpers import quick, save, table

pytestmark = pytest.mark.usefixtures("scratch")
not_on_windows = pytest.mark.skipif(os.name == "nt", reason="it needs Linux or macOS")
STUCK = """
import pathlib, time
from sklearn.dummy import DummyClassifier
class classifier(DummyClassifier):
    def fit(self, X, y):
        pathlib.Path({!r}).touch()
        time.sleep(600)
"""
PATIENCE = 200  # seconds; only a failure waits this long
NAMES = ["summary.json", "a.csv", "old.csv", "figures/new.png"]
OLD, NEW = dict.fromkeys(NAMES[:3], b"old"), dict.fromkeys([*NAMES[:2], NAMES[3]], b"new")
UNDO_SWAP = ResultFolder._undo_swap


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def files():
    every = (
        file for file in Path("out").rglob("*") if file.is_file() and ".ldrlab" not in str(file)
    )
    return {file.relative_to("out").as_posix(): file.read_bytes() for file in every}


def folder():
    return ResultFolder(Path("out"), "compare", NAMES)


def publish(contents):
    with (claim := folder()).claimed():
        claim.publish(contents)


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_a_killed_run_leaves_no_child_and_no_number(stop):
    publish({"summary.json": b"old"})
    started = Path("started").resolve()
    flags = ["--models", str(save(STUCK.format(str(started)), "stuck.py")), "--cores", "2"]
    command = [
        "compare",
        str(save(table(9))),
        "--label",
        "kind",
        "--save",
        "formula",
        "--out",
        "out",
    ]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    run = psutil.Popen(
        [sys.executable, "-m", "ldrlab", *command, "--repeats", "1", *flags], **quiet
    )
    try:
        wait_until(started.exists)
        with pytest.raises(ValueError, match="another comparison is running in out"):
            publish(NEW)
        children = run.children(recursive=True)
    finally:
        getattr(run, stop)()
        run.wait()
    wait_until(lambda: all(map(is_gone, children)))
    assert files() == {"summary.json": b"old"}
    publish(NEW)
    assert files() == NEW


def profile():
    Path("local").mkdir()
    save("cores: 2\n", "local/config.yaml")


@not_on_windows
def test_nor_does_a_killed_run_on_a_cluster():
    profile()
    program = (
        "from functools import partial; from pathlib import Path; import subprocess\n"
        "from ldrlab.analysis.evaluation.cluster import Cluster\n"
        f"task = partial(subprocess.run, ['sh', '-c', 'touch \"$0\"; sleep 600', "
        f"{str(Path('started').resolve())!r}])\n"
        "list(Cluster(Path('local'), None, Path('scratch'), (9, 9)).run([task] * 8))"
    )
    run = psutil.Popen([sys.executable, "-c", program], stderr=subprocess.DEVNULL)
    try:
        wait_until(Path("started").exists)
        children = run.children(recursive=True)
    finally:
        run.kill()
        run.wait()
    wait_until(lambda: all(map(is_gone, children)))


@not_on_windows
def test_a_profile_gives_the_same_numbers(monkeypatch):
    monkeypatch.setattr("ldrlab.analysis.evaluation.cluster.SUBMISSIONS", 2)
    profile()
    here, there = (quick(table(), models=["svm"], profile=x) for x in (None, "local"))
    assert there.summary == here.summary and there.comparison.equals(here.comparison)
    assert [path.name for path in Path().iterdir()] == ["local"]


def test_the_tasks_are_shared_with_a_worker_whose_death_fails_the_run(monkeypatch):
    monkeypatch.setattr("ldrlab.utils.processes.CPUS", 2)
    here = os.getpid()
    with Workers(2) as workers:
        places, processes = zip(*workers.run([os.getpid] * 9), strict=True)
        assert (
            sorted(places) == [*range(9)] and len({*processes} - {here}) == 1 and here in processes
        )
        with pytest.raises(ValueError, match="a worker process died"):
            list(
                workers.run([partial(exec, f"import os; os.getpid() == {here} or os._exit(9)")] * 9)
            )


def at_a_move(number, action, monkeypatch):
    """Act once, before that one of all the renames."""
    count = iter(range(1000))
    for name in ("replace", "rename"):

        def move(source, target, original=getattr(Path, name)):  # noqa: B008
            if next(count) == number:
                action()
            return original(source, target)

        monkeypatch.setattr(Path, name, move)


@pytest.mark.parametrize("number", range(8))
def test_a_swap_that_is_cut_short_at_any_move_is_undone_by_the_next_run(number, monkeypatch):
    def killed():
        monkeypatch.setattr(ResultFolder, "_undo_swap", lambda _: None)
        raise SystemExit

    publish(OLD)
    at_a_move(number, killed, monkeypatch)
    with pytest.raises(SystemExit):
        publish(NEW)
    assert "summary.json" not in files() or files() in (OLD, NEW)
    monkeypatch.setattr(ResultFolder, "_undo_swap", UNDO_SWAP)
    with folder().claimed():
        assert files() == OLD


@pytest.mark.parametrize("number", range(8))
def test_a_move_that_fails_leaves_the_last_runs_files(number, monkeypatch):
    def in_use():
        raise PermissionError(errno.EACCES, "The file is open in a spreadsheet")

    publish(OLD)
    at_a_move(number, in_use, monkeypatch)
    with pytest.raises(ValueError, match="open in a spreadsheet"):
        publish(NEW)
    assert files() == OLD


def test_a_signal_that_reaches_another_thread_waits_for_the_swap(monkeypatch):
    def interrupt():
        (thread := threading.Thread(target=signal.raise_signal, args=[signal.SIGINT])).start()
        thread.join()

    publish(OLD)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    at_a_move(4, interrupt, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        publish(NEW)
    signal.signal(signal.SIGINT, before)
    assert files() == NEW


def test_a_failed_write_keeps_the_last_runs_files(monkeypatch):
    def full_disk(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    publish(OLD)
    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(ValueError, match="No space left"):
        publish(NEW)
    assert files() == OLD


def test_a_file_system_with_no_locks_is_written_all_the_same(monkeypatch):
    def no_locks(*_, **__):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(FileLock, "acquire", no_locks)
    publish(NEW)
    assert files() == NEW
