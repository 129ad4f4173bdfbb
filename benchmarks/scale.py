"""Time, peak memory and disk, with one size at a time made ten times the usual.

Give the names of some cases to run only those.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.common import ldrlab, scratch_study, snakemake


def normal_classes(m: int, p: int) -> list[str]:
    classes = [
        {
            "name": f"class {i + 1}",
            "mean": [i / np.sqrt(p)] * p,
            "covariance": {"diagonal": np.linspace(1, 2 + i, p).tolist(), "rotation_seed": i},
        }
        for i in range(m)
    ]
    Path("data/populations").mkdir(parents=True)
    Path("data/populations/own.yaml").write_text(json.dumps({"classes": classes}))
    return ["populations=[own]", f"sample_sizes=[{5 * p // 2},{5 * p}]"]


def data_file(evaluation: str) -> list[str]:
    rng, header = np.random.default_rng(0), ",".join(["y", *(f"x{j}" for j in range(10))])
    with Path("own.csv").open("w") as file:
        print(header, file=file)
        for _ in range(100):
            labels = rng.integers(3, size=(10_000, 1))
            values = rng.normal(labels / 3, 1 + labels / 4, (10_000, 10))
            np.savetxt(file, np.hstack([labels, values]), fmt="%.6g", delimiter=",")
    ldrlab("add", "own.csv", "--label", "y")
    population = Path("data/populations/own.yaml")
    population.write_text(
        population.read_text().replace("evaluation: rows\n", f"evaluation: {evaluation}\n")
    )
    return ["populations=[own]"]


CASES: dict[str, Callable[[], list[str]]] = {
    "base": lambda: normal_classes(3, 10),
    "replicates": lambda: [*normal_classes(3, 10), "replicates=100000"],
    "classes": lambda: normal_classes(10, 10),
    "file-normal": lambda: data_file("normal"),
}


def main() -> None:
    print("case             cells  seconds  peak MB  disk MB")
    for name in sys.argv[1:] or CASES:
        with scratch_study():
            seconds, memory, disk = snakemake("--config", *CASES[name]())
            cells = len(list(Path("results/cells").rglob("*.npz")))
        print(f"{name:16} {cells:5} {seconds:8.0f} {memory:8.0f} {disk:8.0f}", flush=True)


if __name__ == "__main__":
    main()
