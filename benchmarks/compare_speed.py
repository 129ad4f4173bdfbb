"""Time the whole of `ldrlab compare`, beside scikit-learn's `cross_validate` of the same rivals.

The arguments are CSV files whose label is `y`, shapes such as 72x7129 for normal classes, or a
number of rows for a clinical table. Both get all cores and as many folds. `cross_validate` runs no
check, and makes no interval, final model or report.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import ldrlab, scratch_study
from ldrlab import ReducedQDA
from ldrlab.analysis.models.contenders import RIVALS
from ldrlab.estimators.baselines import classifier_in
from ldrlab.utils.plugins import BASELINES


def clinical_table(rows):
    """Nineteen columns: skewed numbers, counts and categories, with gaps and 9% events."""
    rng = np.random.default_rng(0)
    latent = 0.5 * rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 19))
    risk = latent[:, [0, 3, 7, 12, 16]] @ [0.8, 0.5, 0.4, 0.5, 0.3] + rng.logistic(size=rows)
    numbers = np.hstack([60 + 12 * latent[:, :6], np.exp(latent[:, 6:12])]).round(1)
    table = pd.DataFrame(numbers).add_prefix("x")
    for j, levels in enumerate((2, 2, 2, 2, 3, 3, 5), 12):
        table[f"x{j}"] = pd.qcut(latent[:, j], levels, [*"abcde"][:levels]).astype(object)
    table = table.mask(rng.random(table.shape) < 0.1 * (np.arange(19) % 4 == 1))
    return table.assign(y=np.where(risk > np.quantile(risk, 0.91), "died", "survived"))


def table_file(argument):
    if Path(argument).exists():
        return argument
    if argument.isdecimal():
        clinical_table(int(argument)).to_csv("table.csv", index=False)
        return "table.csv"
    rows, p = map(int, argument.split("x"))
    y = np.arange(rows)[:, None] % 3
    values = np.random.default_rng(0).normal(y / np.sqrt(p), 1 + y / 10, (rows, p))
    header = ",".join(["y", *(f"x{j}" for j in range(p))])
    np.savetxt("table.csv", np.hstack([y, values]), "%.6g", ",", header=header, comments="")
    return "table.csv"


def cross_validate_seconds(file, repeats):
    """Each rival, as a scikit-learn estimator, in a pipeline of its own."""
    start, table = time.perf_counter(), pd.read_csv(file)
    x, y = pd.get_dummies(table.drop(columns="y"), dtype=float).to_numpy(), table["y"]
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=repeats, random_state=0)
    for name in RIVALS:
        is_baseline = name in BASELINES.built_in
        rival = classifier_in(BASELINES.load(name), True) if is_baseline else ReducedQDA(name)
        pipeline = make_pipeline(SimpleImputer(), StandardScaler(), rival)
        with warnings.catch_warnings(action="ignore"):
            cross_validate(pipeline, x, y, cv=folds, scoring="balanced_accuracy", n_jobs=-1)
    return time.perf_counter() - start


def main(arguments):
    for table in [str(Path(x).resolve()) if Path(x).exists() else x for x in arguments]:
        with scratch_study():
            file = table_file(table)
            ours = ldrlab("compare", file, "--label", "y", "--out", "out")
            repeats = json.loads(Path("out/summary.json").read_text())["repeats"]
            theirs = cross_validate_seconds(file, repeats)
        print(
            f"{Path(table).name}: ldrlab {ours.seconds:.1f} s and {ours.memory_mb:.0f} MB; "
            f"cross_validate {theirs:.1f} s",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:])
