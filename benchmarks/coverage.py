"""How often the interval of `assess` holds the blend's true error, and how wide it is.

Each table of the contest serves as a population: a sample is assessed, the blend is fitted to it,
and its error on the other rows is the truth. The arguments are those of the contest.
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.contest import tables
from ldrlab import BlendedQDA, assess

SUBJECTS, VISITS = 10, 5  # per class; per subject


def plain(sizes):
    def draw(x, y, rng):
        picks = [rng.permutation(np.flatnonzero(y == i)) for i in range(y.max() + 1)]
        counts = [min(sizes[min(i, 1)], len(own) // 2) for i, own in enumerate(picks)]
        train = np.concatenate([own[:n] for own, n in zip(picks, counts, strict=True)])
        return x[train], y[train], None, np.delete(x, train, axis=0), np.delete(y, train)

    return draw


def subjects(x, y, rng):
    """Each row is a subject, measured several times with a little noise."""
    x, y, _, new, truth = plain([SUBJECTS] * 2)(x, y, rng)
    groups, noise = np.arange(len(y)).repeat(VISITS), 0.2 * new.std(axis=0)
    return rng.normal(x[groups], noise), y[groups], groups, rng.normal(new, noise), truth


def sites(x, y, rng):
    """Eight sites each see every class, and shift all their measurements."""
    x, y, _, new, truth = plain([24, 24])(x, y, rng)
    groups, noise = np.arange(len(y)) % 8, 0.5 * new.std(axis=0)
    shifts = rng.normal(0, noise, (8, x.shape[1]))
    return x + shifts[groups], y, groups, rng.normal(new, noise), truth


def shuffled(x, y, rng):
    return plain([25, 25])(x, rng.permutation(y), rng)


DESIGNS = {
    "25 rows per class": plain([25, 25]),
    "10 rows against 60": plain([10, 60]),
    "10 subjects per class": subjects,
    "8 sites": sites,
    "shuffled labels": shuffled,
}


def trial(design, x, y, seed):
    x, y, groups, new, truth = DESIGNS[design](x, y, np.random.default_rng(seed))
    m = y.max() + 1
    model = BlendedQDA(np.full(m, 1 / m))
    found, wrong = assess(model, x, y, groups), model.fit(x, y, groups).predict(new) != truth
    error = np.mean(np.bincount(truth, wrong) / np.bincount(truth))
    return found.low <= error <= found.high, found.high - found.low, found.high < 1 - 1 / m


def main(folder=None, samples=20):
    sets = [
        (table.iloc[:, :-1].to_numpy(float), pd.factorize(table.iloc[:, -1], sort=True)[0])
        for table in tables(folder).values()
    ]
    print("design                  samples  holds  width  beats guessing")
    for design in DESIGNS:
        jobs = [delayed(trial)(design, *s, seed) for s in sets for seed in range(int(samples))]
        holds, width, signal = np.mean(Parallel(-1)(jobs), axis=0)
        print(f"{design:24}{len(jobs):7}{holds:7.1%}{width:7.3f}{signal:10.1%}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
