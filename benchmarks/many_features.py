"""Time studies of many features. Give the parts to run: speed, growth or dry_run, or else all."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from scipy import linalg

from benchmarks.common import scratch_study, snakemake
from ldrlab.utils.processes import CPUS

FEATURES, SHARES = (100, 200, 300, 400, 500), (0, 0.05, 0.25)
REPLICATES, LOOP_REPLICATES, TEST_ROWS = 500, 4, 10_000
CLASSES = ((0, 0.1), (0.5, 0.5), (-0.5, 0.9))  # each one's shift and correlation
ROOTS = [linalg.cholesky(linalg.toeplitz(rho ** np.arange(100))) for _, rho in CLASSES]


def ramey_rows(rng, n, p, share):
    """Draw block by block, with no code of ldrlab."""
    classes = []
    for (shift, _), root in zip(CLASSES, ROOTS, strict=True):
        rows = (rng.standard_normal((n * p // 100, 100)) @ root).reshape(n, p)
        rows *= np.where(rng.random((n, 1)) < share, 10, 1)
        rows[:, :100] += shift
        classes.append(rows)
    return classes


def plain_dlda(rng, p, share):
    train, test = (ramey_rows(rng, n, p, share) for n in (25, TEST_ROWS))
    means, variances = np.mean(train, axis=1), np.var(train, axis=1).mean(axis=0)
    slopes = means / variances
    calls = [(rows @ slopes.T - np.vecdot(slopes, means) / 2).argmax(axis=1) for rows in test]
    return np.mean([called != i for i, called in enumerate(calls)])


def speed():
    rng, start = np.random.default_rng(0), time.perf_counter()
    for p in FEATURES:
        for share in SHARES * LOOP_REPLICATES:
            plain_dlda(rng, p, share)
    loop = (time.perf_counter() - start) * REPLICATES / LOOP_REPLICATES / CPUS
    settings = "populations=[ramey]", "sample_sizes=[25]", "methods=[]", "baselines=[dlda]"
    with scratch_study():
        seconds = snakemake("--config", *settings, f"replicates={REPLICATES}").seconds
    print(f"dlda: {seconds:.0f} s; the loop, shared among {CPUS} cores: {loop:.0f} s")
    print(f"That is {loop / seconds:.0f} times as fast.")


def study_of(p, covariance):
    beta = {"covariance_times": {"first": [1], "each": 5, "rest": 0}}
    classes = [
        {"name": name, "mean": mean, "covariance": covariance}
        for name, mean in (("a", {"rest": 0}), ("b", beta))
    ]
    Path("data/populations").mkdir(parents=True)
    Path("data/populations/own.yaml").write_text(json.dumps({"features": p, "classes": classes}))
    return [
        *("--config", "populations=[own]", "sample_sizes=[40]", "dimensions=[1]", "replicates=100"),
        "methods=[{name: sy, principal_components: 10}]",
        "baselines=[dlda, centroids, sparse_lda, {name: svm, replicates: 10}]",
    ]


def growth():
    for p in (625, 1250, 2500, 5000):
        with scratch_study():
            arguments = study_of(p, {"autoregressive": 0.5})
            seconds, memory, _ = snakemake(*arguments)
            idle = snakemake("--dry-run", *arguments).seconds
        print(f"p = {p}: {seconds:.0f} s and {memory:.0f} MB; then a dry run takes {idle:.1f} s")


def dry_run():
    with scratch_study():
        arguments = study_of(500, linalg.toeplitz(0.9 ** np.arange(500)).tolist())
        snakemake(*arguments)
        idle = snakemake("--dry-run", *arguments).seconds
    print(f"p = 500, with the matrices written out: a dry run takes {idle:.1f} s")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "growth", "dry_run"):
        globals()[part]()
