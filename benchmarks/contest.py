"""Our three models against six tuned peers, on small samples of larger tables.

Each table gives six samples of 25 rows a class and three of 100, and its other rows give the
balanced error. The argument is a folder of tables.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import gmean

from benchmarks.peers import peers
from benchmarks.tables import class_mean, split, tables
from ldrlab import BlendedQDA, FormulaClassifier, MixedClassifier

SAMPLES = {25: 6, 100: 3}
OURS = {"mixture": MixedClassifier, "blend": BlendedQDA, "formula": FormulaClassifier}
SLACK = 0.01  # added to both errors of a ratio, so that two errors near 0 are alike


def errors(x, y, n, seed):
    x, y, new, truth = split(x, y, [n], np.random.default_rng([n, seed]))
    m = y.max() + 1
    models = {name: make(np.full(m, 1 / m)) for name, make in OURS.items()} | peers(x.shape[1], m)
    with warnings.catch_warnings(action="ignore"):
        return {
            k: class_mean(own.fit(x, y).predict(new) != truth, truth) for k, own in models.items()
        }


def main(folder=None):
    sets = tables(folder)
    cases = [(name, n, seed) for name in sets for n in SAMPLES for seed in range(SAMPLES[n])]
    found = Parallel(-1)(delayed(errors)(*sets[name], n, seed) for name, n, seed in cases)
    table = pd.DataFrame(found, pd.MultiIndex.from_tuples(cases)).groupby(level=[0, 1]).mean()
    ratios = (table + SLACK).div(table.drop(columns=[*OURS]).min(axis=1) + SLACK, axis=0)
    print(table.assign(ratio=ratios["mixture"]).round(3).to_string())
    summary = {"mean error": table.mean(), "score": ratios.apply(gmean), "worst": ratios.max()}
    print(pd.DataFrame(summary).round(3))


if __name__ == "__main__":
    main(*sys.argv[1:])
