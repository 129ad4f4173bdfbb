"""Whether the mean predicted risk of a rare class is its rate, in rows that the model never saw.

Each table of two classes is thinned so that one row in ten is of its smaller class. The argument
is a folder of tables.
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.tables import split, tables
from ldrlab import BlendedQDA, FormulaClassifier, MixedClassifier
from ldrlab.analysis.models.reduction import FittedReduction
from ldrlab.analysis.models.training_set import TrainingSet

MODELS = {"mixture": MixedClassifier, "blend": BlendedQDA, "formula": FormulaClassifier}
REDUCTIONS = ("sy_shrunk", "sir")
COMMON, RARE, SAMPLES = 180, 20, 4  # training rows of each class, and samples of each table


def risk_ratios(x, y, seed):
    """Return each model's mean risk over the event rate, with new rows weighted to that rate."""
    y = (y == np.bincount(y).argmin()).astype(int)
    x, y, new, truth = split(x, y, [COMMON, RARE], np.random.default_rng(seed))
    weights = (np.bincount(y) / len(y) / np.bincount(truth))[truth]
    risks = {name: make().fit(x, y).predict_proba(new)[:, 1] for name, make in MODELS.items()}
    training = TrainingSet(None, x, y, None, None)
    for name in REDUCTIONS:
        reduction = FittedReduction(name, training, np.bincount(y) / len(y), None)
        risks[name] = reduction.predict_proba(new)[:, 1]
    return {name: weights @ own / y.mean() for name, own in risks.items()}


def main(folder=None):
    sets = {
        name: (x, y)
        for name, (x, y) in tables(folder).items()
        if y.max() == 1 and np.bincount(y).max() > 1.5 * COMMON and np.bincount(y).min() > 2 * RARE
    }
    cases = [(name, seed) for name in sets for seed in range(SAMPLES)]
    found = Parallel(-1)(delayed(risk_ratios)(*sets[name], seed) for name, seed in cases)
    table = pd.DataFrame(found, pd.MultiIndex.from_tuples(cases)).groupby(level=0).mean()
    print(table.round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
