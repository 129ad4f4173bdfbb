import os
from contextlib import suppress

# The workers of pytest-xdist would otherwise each start a thread a core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest

from ldrlab.utils.processes import tune_process
from tests.study.helpers import Study

tune_process()

with suppress(ImportError):  # the analysis's tests run without it
    from hypothesis import HealthCheck, settings

    settings.register_profile(
        "seeded",
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=30,
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("seeded")


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A small study that has not been run, as the working directory."""
    made = Study.create(tmp_path / "study")
    monkeypatch.chdir(made.folder)
    return made


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
