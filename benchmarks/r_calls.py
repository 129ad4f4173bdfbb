"""Time a method and a classifier in R, through ldrlab and in a plain R loop."""

import subprocess
import time
from pathlib import Path

import numpy as np

from benchmarks.common import scratch_study
from ldrlab.core.moments import row_labels, row_moments, some
from ldrlab.estimators.baselines import load_baseline
from ldrlab.reduction.methods import load_method

CALLS, SIZES, FEATURES, TEST_ROWS = 500, np.array([25, 25, 25]), 10, 3000
FILE = """
directions <- function(rows, labels) MASS::lda(rows, labels)$scaling
classify <- function(rows, labels, new_rows) predict(MASS::qda(rows, labels), new_rows)$class
"""
LOOP = f"""
source("own.R"); labels <- gl(3, {SIZES[0]})
rows <- matrix(rnorm({SIZES.sum() * FEATURES}), ncol = {FEATURES})
new_rows <- matrix(rnorm({TEST_ROWS * FEATURES}), ncol = {FEATURES})
invisible(list(directions(rows, labels), classify(rows, labels, new_rows)))
cat(system.time(for (i in 1:{CALLS}) directions(rows, labels))[["elapsed"]], "")
cat(system.time(for (i in 1:{CALLS}) classify(rows, labels, new_rows))[["elapsed"]])
"""


def main():
    rng, labels = np.random.default_rng(0), row_labels(SIZES)
    rows, new_rows = (rng.normal(size=(n, FEATURES)) for n in (len(labels), TEST_ROWS))
    moments = some(row_moments(rows, labels, SIZES / SIZES.sum()), np.zeros(CALLS, int))
    with scratch_study():
        Path("own.R").write_text(FILE)
        plain = map(float, subprocess.check_output(["Rscript", "-e", LOOP]).split())
        method, model = load_method("own.R"), load_baseline("own.R").fit(rows, labels)
        method.largest_r(len(SIZES), FEATURES)
        ours = {
            "MASS::lda": lambda: method.reduce(moments, rows=np.array([rows] * CALLS)),
            "MASS::qda": lambda: [model.predict(new_rows) for _ in range(CALLS)],
        }
        for (name, calls), theirs in zip(ours.items(), plain, strict=True):
            start = time.perf_counter()
            calls()
            seconds = time.perf_counter() - start
            print(f"{name}: {1000 * seconds / CALLS:.2f} ms, {seconds / theirs:.2f} times the loop")


if __name__ == "__main__":
    main()
