"""Interrupted runs, failed writes, and files that are not what they should be."""

import os
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from ldrlab.utils.storage import replacing
from tests.study.helpers import SNAKEMAKE, Study, environment

pytestmark = pytest.mark.xdist_group("faults")
SETTINGS = {"methods": ["sy", "save"], "dimensions": [1, 2, 3], "replicates": 500}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("undisturbed"), **SETTINGS)
    study.run()
    return study


def finished_cells(study):
    """The cells that Snakemake's log shows as finished, with the times of their files."""
    text = "".join(log.read_text() for log in (study / ".snakemake/log").glob("*.log"))
    started = re.findall(r"output: results/cells/(\S+)\.npz\n.*\n +jobid: (\d+)", text)
    times = study.cell_times()
    return {cell: times[cell] for cell, job in started if f"Finished jobid: {job} " in text}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill-9"])
def test_a_stopped_run_resumes(tmp_path, undisturbed, stop):
    study = Study.create(tmp_path, **SETTINGS)
    with subprocess.Popen(
        [*SNAKEMAKE, "--cores", "2"],
        cwd=study.folder,
        env=environment(),
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
    ) as process:
        while len(done := finished_cells(study)) < 2:
            assert process.poll() is None
            time.sleep(0.01)
        os.killpg(process.pid, stop)
    assert process.returncode != 0 and not (study / "results/tables/epmc.csv").exists()
    if stop == signal.SIGKILL:
        study.run("--unlock")
    assert study.run().jobs.get("cell", 0) <= 7 - len(done)
    assert study.table_bytes() == undisturbed.table_bytes()
    assert done.items() <= study.cell_times().items()


def test_a_run_resumes_after_a_failed_write(tmp_path, undisturbed):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    study = Study.create(tmp_path, **SETTINGS)
    study.run("results/cells/pair/n12/sy/r1.npz")
    done = study.cell_times()
    run = study.run("tables", succeeds=False, preexec_fn=limit_file_size)
    assert "could not write results/" in run.output and "File too large" in run.output
    assert not [
        *study.folder.glob("results/directions/*/*/save.npz"),
        *study.folder.rglob("*.partial"),
    ]
    study.run()
    assert study.table_bytes() == undisturbed.table_bytes()
    assert done.items() <= study.cell_times().items()


def test_a_write_that_breaks_off_leaves_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "file") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"file": "old"}


def truncate(file):
    file.write_bytes(file.read_bytes()[:-200])


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[1000] ^= 1
    file.write_bytes(content)


def empty(file):
    file.write_bytes(b"")


def test_a_plain_run_makes_damaged_cells_again(tmp_path, undisturbed):
    def swap(file):
        shutil.copy(file.with_name("r1.npz"), file)

    study = undisturbed.copy(tmp_path / "copy")
    damage = {"sy/r2": truncate, "sy/r3": flip_a_bit, "save/r2": swap, "save/r3": Path.unlink}
    for cell, spoil in damage.items():
        spoil(study / f"results/cells/pair/n12/{cell}.npz")
    assert study.run().jobs["cell"] == len(damage)
    assert study.table_bytes() == undisturbed.table_bytes()
    for cell in undisturbed.cell_times():
        assert np.array_equal(study.errors(cell), undisturbed.errors(cell))


@pytest.mark.parametrize(
    "damage",
    [
        {"tables/epmc.csv": truncate},
        {"tables/paired.csv": Path.unlink, "figures/errors_pair.pdf": Path.unlink},
        {"report.html": empty},
    ],
    ids=", ".join,
)
def test_a_plain_run_makes_a_lost_or_damaged_result_again(tmp_path, undisturbed, damage):
    study = undisturbed.copy(tmp_path / "copy")
    for name, spoil in damage.items():
        spoil(study / "results" / name)
    assert "cell" not in study.run().jobs
    assert study.table_bytes() == undisturbed.table_bytes()
    for name in damage:
        mended, sound = (folder / "results" / name for folder in (study, undisturbed))
        assert mended.stat().st_size == sound.stat().st_size


DIES = """
import os, signal
import numpy as np
def directions(moments):
    if ALWAYS or not os.path.exists("died"):
        open("died", "w").close()
        os.kill(os.getpid(), signal.SIGKILL)
    return np.eye(3)
"""


def test_a_job_whose_worker_dies_runs_again_and_then_says_so(study):
    study.write("mine.py", f"ALWAYS = False{DIES}")
    study.configure(methods=["sy", "mine.py"])
    study.run("tables")
    assert (study / "died").exists() and len(study.table("epmc")) == 5
    study.write("mine.py", f"ALWAYS = True{DIES}")
    assert "process died twice" in study.run("cells", succeeds=False).output


def test_read_only_results_get_one_line(tmp_path, undisturbed):
    study = undisturbed.copy(tmp_path / "copy")
    study.configure(seed=1)
    for folder in (study / "results", *(study / "results").rglob("*/")):
        folder.chmod(0o555)
    # Root writes anywhere, unless it gives up the right.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    run = subprocess.run(
        [*prefix, *SNAKEMAKE, "--cores", "1"], cwd=study.folder, capture_output=True, text=True
    )
    assert run.returncode and "Traceback" not in run.stderr
    assert "ldrlab: cannot write in results" in run.stderr
    assert study.table_bytes() == undisturbed.table_bytes()


def test_singular_replicates_are_counted_and_reported(study):
    close = [[1, 1 - 2e-10], [1 - 2e-10, 1]]  # the condition number is 10¹⁰
    classes = [{"name": name, "mean": [x, x], "covariance": close} for x, name in enumerate("ab")]
    study.write("data/populations/pair.yaml", {"classes": classes})
    study.configure(sample_sizes=[3], replicates=500)
    assert "numerically singular replicates" in study.run().output
    assert all(
        int(row["singular"]) > 0 and row["replicates"] == "500" for row in study.table("epmc")
    )
    assert "numerically singular" in (study / "results/report.html").read_text()
