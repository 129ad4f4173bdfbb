"""How often a table of noise shows a marker, and how a panel does on sparse, skewed features.

The argument is the number of tables of each design of noise.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import chdtrc
from scipy.stats import false_discovery_control, norm
from sklearn.feature_selection import f_classif
from sklearn.metrics import roc_auc_score

from ldrlab import FormulaClassifier
from ldrlab.analysis.metrics.markers import DISCOVERY_RATE
from ldrlab.analysis.metrics.rank_tests import rank_tests
from ldrlab.analysis.models.panel import pick

FEATURES, TRUE_MARKERS, NEW_ROWS, PANEL_SAMPLES = 200, 6, 1500, 30


def independent(*sizes):
    y = np.repeat(range(len(sizes)), sizes)
    return y, np.arange(len(y)), None


DESIGNS = {  # the labels, the subjects and the sites
    "100 against 10": independent(100, 10),
    "300 against 30": independent(300, 30),
    "50 against 50": independent(50, 50),
    "100, 30 and 8": independent(100, 30, 8),
    "24 pairs": (np.arange(48) % 2, np.arange(48) // 2, None),
    "3 sites, 7% to 50% cases": (
        np.concatenate([np.arange(60) < cases for cases in (4, 10, 30)]).astype(int),
        np.arange(180),
        np.arange(180) // 60,
    ),
}
NOISE = {  # from standard normal values
    "2% ones": lambda z: 1.0 * (z > norm.isf(0.02)),
    "20% ones": lambda z: 1.0 * (z > norm.isf(0.2)),
    "10% amounts": lambda z: np.where(z > norm.isf(0.1), np.exp(z), 0),
    "70% amounts": lambda z: np.where(z > norm.isf(0.7), np.exp(z), 0),
    "normal": lambda z: z,
}


def shows_a_marker(design, noise, rng):
    """Subjects and sites shift every feature, and no class does."""
    labels, groups, sites = DESIGNS[design]
    z = rng.normal(size=(len(labels), FEATURES))
    if (shared := groups if sites is None else sites).max() + 1 < len(labels):
        z = 0.8 * z + 0.6 * rng.normal(size=(shared.max() + 1, FEATURES))[shared]
    statistics, freedom = rank_tests(NOISE[noise](z), labels, groups, sites)
    return false_discovery_control(chdtrc(freedom, statistics)).min() <= DISCOVERY_RATE


def microbiome(rows, share, rng):
    """Log-normal amounts, most of them nearly always 0. The first few go with the class."""
    y, p = 1 * (rng.random(rows) < share), 300
    present = rng.beta(0.4, 1.2, p).clip(0.004)
    present[:TRUE_MARKERS] = rng.uniform(0.25, 0.95, TRUE_MARKERS)
    shifts = 0.55 * rng.choice([-1, 1], p) * (np.arange(p) < TRUE_MARKERS)
    z = rng.normal(np.outer(y, shifts) + 0.4 * rng.normal(size=(rows, 1)) * rng.normal(size=p))
    return np.where(z > norm.isf(present), np.exp(1.5 * z + rng.normal(0, 2, p)), 0), y


def panel_aucs(rows, share, rng):
    x, y = microbiome(rows + NEW_ROWS, share, rng)
    x, new = np.split(x[:, np.ptp(x[:rows], axis=0) > 0], [rows])
    y, truth = np.split(y, [rows])
    logs = np.log(x + np.where(x > 0, x, np.inf).min(axis=0) / 2)
    panels = {
        "--panel": pick(x, y, np.arange(x.shape[1]), TRUE_MARKERS),
        "logs and F": np.argsort(-f_classif(logs, y)[0])[:TRUE_MARKERS],
    }
    models = {name: FormulaClassifier().fit(x[:, own], y) for name, own in panels.items()}
    return {k: roc_auc_score(truth, models[k].decision_function(new[:, panels[k]])) for k in panels}


def main(tables=200):
    rng = np.random.default_rng(1)
    rates = {
        noise: {
            x: np.mean([shows_a_marker(x, noise, rng) for _ in range(int(tables))]) for x in DESIGNS
        }
        for noise in NOISE
    }
    print(pd.DataFrame(rates).to_string())
    for rows, share in ((80, 0.5), (200, 0.5), (300, 0.2)):
        aucs = pd.DataFrame([panel_aucs(rows, share, rng) for _ in range(PANEL_SAMPLES)])
        print(f"{rows} rows, {share:.0%} cases:", aucs.mean().round(3).to_dict())


if __name__ == "__main__":
    main(*sys.argv[1:])
