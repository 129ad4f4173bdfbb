"""An analysis, cut down to what a test needs."""

import subprocess
import sys
import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from ldrlab import compare, validate
from ldrlab.analysis.data.dataset import read_dataset, source_name
from ldrlab.analysis.evaluation.plan import make_plan
from ldrlab.analysis.models.contenders import contenders
from ldrlab.analysis.models.file import model_bytes
from ldrlab.analysis.options import Options
from ldrlab.tables.reading import Reading, naming


def table(rows=60, p=4, shift=1.0, classes=("early", "late"), seed=0):
    """Normal classes that differ in the first two features. A class may be listed twice."""
    rng, kinds = np.random.default_rng(seed), np.array(classes)[np.arange(rows) % len(classes)]
    y = pd.factorize(kinds)[0]
    values = rng.normal(10, 1, (rows, p)) + shift * y[:, None] * (np.arange(p) < 2)
    return pd.DataFrame(values.round(3)).add_prefix("x").assign(kind=kinds)


def unequal(rows=90, **options):
    """Two rows in three are early."""
    return table(rows, classes=("early", "early", "late"), **options)


def save(content, name="data.csv"):
    if callable(content):
        content(name)
    else:
        text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return Path(name)


def text_of(path):
    return Path(path).read_text(encoding="utf-8")


def options_of(label="kind", **flags):
    reading = Reading(**{name: flags.pop(name) for name in vars(Reading()) if name in flags})
    return Options(label, reading, **{"models": (), "save": "formula", "repeats": 1} | flags)


def dataset(source, label="kind", **flags):
    with naming(source_name(source)):
        return read_dataset(source, options_of(label, **flags))[0]


def read(source, label="kind", **flags):
    """The cohort that `compare` would score, and its notes."""
    data = dataset(source, label, **flags)
    return data.cohort, " ".join(data.notes)


def plan(source, label="kind", **flags):
    options = options_of(label, **flags)
    models = contenders(options)
    with naming(source_name(source)):
        return make_plan(*read_dataset(source, options), models)


def quick(source, label="kind", **flags):
    """With no rivals, one repeat, and by default the quickest model, with a short bootstrap."""
    with (
        warnings.catch_warnings(action="ignore", category=UserWarning),
        patch("ldrlab.estimators.formula.REFITS", 20),
    ):
        defaults = {"models": [], "save": "formula", "cores": 1, "repeats": 1}
        return compare(source, label, **defaults | flags)


def validated(model, source, label="kind", **flags):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return validate(model, source, label, **flags)


def model_file(result, name="model.npz"):
    """Without the report, which is slow to draw."""
    return str(save(model_bytes(result._findings.model), name))


def warning(result, kind):
    (only,) = (x for x in result.summary["warnings"] if x["kind"] == kind)
    return only


def ldrlab(folder, *arguments):
    command = [sys.executable, "-m", "ldrlab", *arguments]
    run = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return run
