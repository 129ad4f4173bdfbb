"""The blend against scikit-learn's classifiers at 25 rows per class, and its speed.

An argument names a folder of CSV files, each with its label in the last column. Without one, the
contest runs on the sets that scikit-learn ships. A second argument gives the number of splits.
"""

import sys
import timeit
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import gmean
from sklearn import datasets
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as QDA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ldrlab import BlendedQDA

TRAINING_ROWS, TEST_ROWS = 25, 700
MODELS = {
    "blend": BlendedQDA,
    "LDA": lambda: LDA(solver="lsqr", shrinkage="auto"),
    "QDA": lambda: make_pipeline(StandardScaler(), QDA(solver="eigen", shrinkage="auto", tol=0)),
    "SVM": lambda: make_pipeline(StandardScaler(), SVC()),
    "logistic": lambda: make_pipeline(StandardScaler(), LogisticRegression()),
    "forest": lambda: RandomForestClassifier(60, random_state=0),
}


def tables(folder):
    if folder:
        return {file.stem: pd.read_csv(file) for file in sorted(Path(folder).glob("*.csv"))}
    names = ("iris", "wine", "breast_cancer", "digits")
    return {name: getattr(datasets, f"load_{name}")(as_frame=True).frame for name in names}


def one_split(x, y, seed):
    """Each model's balanced error and balanced Brier score."""
    rng, classes = np.random.default_rng(seed), range(y.max() + 1)
    train = np.concatenate(
        [rng.permutation(np.flatnonzero(y == i))[:TRAINING_ROWS] for i in classes]
    )
    test = rng.permutation(np.setdiff1d(np.arange(len(y)), train))[:TEST_ROWS]
    weights = 1 / np.bincount(y[test])[y[test]] / len(classes)
    for make in MODELS.values():
        try:
            model = make().fit(x[train], y[train])
        except np.linalg.LinAlgError:
            yield np.nan, np.nan
            continue
        error = weights @ (model.predict(x[test]) != y[test])
        if not hasattr(model, "predict_proba"):
            model = CalibratedClassifierCV(make(), ensemble=False).fit(x[train], y[train])
        misses = model.predict_proba(x[test]) - np.eye(len(classes))[y[test]]
        yield error, weights @ (misses**2).sum(axis=1)


def contest(folder=None, splits=16):
    results = {}
    for name, table in tables(folder).items():
        x, y = table.iloc[:, :-1].to_numpy(float), pd.factorize(table.iloc[:, -1], sort=True)[0]
        jobs = (delayed(lambda *a: list(one_split(*a)))(x, y, seed) for seed in range(int(splits)))
        results[name] = np.mean(Parallel(-1)(jobs), axis=0)
    for i, title in enumerate(("balanced error", "Brier score")):
        table = pd.DataFrame({k: v[:, i] for k, v in results.items()}, index=[*MODELS]).T
        ratios = table["blend"] / table.drop(columns="blend").min(axis=1)
        table.loc["mean"] = table.mean(skipna=False)
        table["over the best peer"] = [*ratios, gmean(ratios)]
        print(f"{title}\n{table.round(3)}\n")


def fit_seconds(model, rows, p, repeat):
    y = np.arange(rows) % 3
    x = np.random.default_rng(0).normal(y[:, None] / 2, 1 + y[:, None] / 4, (rows, p))
    return min(timeit.repeat(lambda: model.fit(x, y), number=1, repeat=repeat))


def speed():
    blend, forest = (fit_seconds(m, 75, 10, 20) for m in (BlendedQDA(), RandomForestClassifier()))
    print(f"75 × 10: {1000 * blend:.1f} ms, {forest / blend:.1f} times as fast as the forest")
    for rows, p in ((10_000, 50), (100_000, 50), (200_000, 50), (40, 2500), (40, 25_000)):
        seconds = fit_seconds(BlendedQDA(), rows, p, 2)
        tracemalloc.start()
        fit_seconds(BlendedQDA(), rows, p, 1)
        print(
            f"{rows:,} × {p:,}: {seconds:.2f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
        )
        tracemalloc.stop()


if __name__ == "__main__":
    contest(*sys.argv[1:])
    speed()
