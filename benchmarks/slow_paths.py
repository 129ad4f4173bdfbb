"""The slow jobs, each beside the yardstick. Give the names of some cases to run only those."""

import sys

import pandas as pd

from benchmarks.common import YARDSTICK, scratch_study, snakemake
from benchmarks.scale import data_file, normal_classes

LAD = [
    *("populations=[config3]", "sample_sizes=[50]", "methods=[lad]", "replicates=2000"),
    *("choose_r=[aic,bic,lrt]", "classifiers=[quadratic,linear]", "teaching=false"),
]
STUDIES = {
    "p=100": lambda: ["--config", *normal_classes(3, 100)],
    "rows": lambda: ["--config", *data_file("rows"), "replicates=1000"],
    "criteria": lambda: ["--config", *LAD],
    "baselines": lambda: ["--configfile", "configs/baselines.yaml"],
}


def study(name):
    seconds, tables = [], []
    for commit in (YARDSTICK, None):
        with scratch_study(commit):
            snakemake("--dry-run")  # compiles the modules
            seconds.append(snakemake(*STUDIES[name]()).seconds)
            tables.append(pd.read_csv("results/tables/epmc.csv"))
    then, now = tables
    moved = ((now["epmc"] - then["epmc"]).abs() / then["se"]).max()
    return *seconds, f"errors move by at most {moved:.2g} standard errors"


def main() -> None:
    for name in sys.argv[1:] or STUDIES:
        then, now, remark = study(name)
        times = f"{then:.1f} s at {YARDSTICK}, {now:.1f} s now"
        print(f"{name}: {times}, {then / now:.2f} times as fast; {remark}", flush=True)


if __name__ == "__main__":
    main()
