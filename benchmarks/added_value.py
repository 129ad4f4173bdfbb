"""How often markers are said to add to a covariate, when they add nothing and when they do.

The arguments are the number of samples of each design, and the model.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.tables import cross_validated
from ldrlab.analysis.measures.added_value import AddedValue
from ldrlab.baselines import load_baseline

MARKERS = {
    "noise": lambda covariate, y, rng: rng.normal(size=(len(y), 4)),
    "noisy copies": lambda covariate, y, rng: rng.normal(covariate, 0.5, (len(y), 4)),
    "a true marker": lambda covariate, y, rng: rng.normal(np.outer(y, [1, 0, 0, 0])),
}
SIZES, SHIFTS = ((25, 25), (120, 60)), (0.3, 1.2)  # of the covariate, in standard deviations


def verdicts(name, markers, sizes, shift, seed):
    rng, y = np.random.default_rng(seed), np.repeat([0, 1], sizes)
    covariate, model = (
        rng.normal(shift * y)[:, None],
        load_baseline(name).set_params(priors=[0.5] * 2),
    )
    both = np.hstack([covariate, MARKERS[markers](covariate, y, rng)])
    added = AddedValue.of(cross_validated(model, both, y), cross_validated(model, covariate, y))
    return {"AUC": added.auc.low > 0, "Brier": added.brier.high < 0}


def main(samples=100, model="formula"):
    designs = list(product(MARKERS, SIZES, SHIFTS))
    cases = [
        (*design, [i, seed]) for i, design in enumerate(designs) for seed in range(int(samples))
    ]
    table = pd.DataFrame(Parallel(-1)(delayed(verdicts)(model, *case) for case in cases))
    print(table.groupby([str(case[:3]) for case in cases], sort=False).mean().to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
