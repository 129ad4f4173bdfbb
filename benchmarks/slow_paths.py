"""Real rows, and many features, against the first release. An argument gives the replicates."""

import sys

import pandas as pd

from benchmarks.common import FIRST_RELEASE, scratch_study, snakemake
from benchmarks.scale import data_file, normal_classes

CASES = {
    "1,000,000 rows": (lambda: data_file("rows"), 1000),
    "p = 100": (lambda: normal_classes(3, 100), 10_000),
}


def main() -> None:
    for name, (prepare, replicates) in CASES.items():
        replicates, seconds, errors = int(sys.argv[1]) if sys.argv[1:] else replicates, [], []
        for commit in (FIRST_RELEASE, None):
            with scratch_study(commit):
                seconds.append(snakemake("--config", *prepare(), f"replicates={replicates}")[0])
                errors.append(pd.read_csv("results/tables/epmc.csv")["epmc"])
        print(
            f"{name}, {replicates:,} replicates: {seconds[0]:.0f} s at {FIRST_RELEASE}, "
            f"{seconds[1]:.0f} s now, {seconds[0] / seconds[1]:.1f} times as fast; "
            f"errors differ by at most {(errors[0] - errors[1]).abs().max():.1g}",
            flush=True,
        )


if __name__ == "__main__":
    main()
