"""The models that `ldrlab compare` scores, each with all its preparation inside."""

from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ldrlab.assessment.table import Rows
from ldrlab.baselines import configured, load_baseline
from ldrlab.estimators import BlendedQDA, ReducedQDA
from ldrlab.plugins import BASELINES

MOST_FEATURES = 50


def components(rows: Rows) -> int:
    """How many principal components the reductions of a wide table start from; 0 if it is not."""
    allowed = min(30, max(5, rows.counts.min() // 2), len(rows.labels) // 2)
    return int(allowed) if rows.values.shape[1] > MOST_FEATURES else 0


def imputer() -> Any:
    return SimpleImputer(strategy="median", keep_empty_features=True)


def make_model(name: str, rows: Rows) -> Any:
    """A baseline or a reduction, for classes that are numbered from 0."""
    steps = [imputer()] if np.isnan(rows.values).any() else []
    priors = rows.priors.tolist()
    if name == "blend":
        steps.append(BlendedQDA(priors))
    elif name in BASELINES.built_in:
        model = configured(load_baseline(name), rows.priors, rows.counts, 0)
        steps += [step for _, step in model.steps] if hasattr(model, "steps") else [model]
    else:
        if components(rows):
            steps += [StandardScaler(), PCA(components(rows), random_state=0)]
        steps.append(ReducedQDA(name, priors=priors, standardize=True))
    return make_pipeline(*steps)


def python_lines(name: str, rows: Rows, file: str) -> list[str]:
    """A program that fits the model to the cleaned table."""
    steps = [step for _, step in make_model(name, rows).steps]
    homes = [type(step).__module__.split("._")[0].partition(".estimators")[0] for step in steps]
    return [
        "import pandas as pd",
        "from sklearn.pipeline import make_pipeline",
        *(f"from {h} import {type(s).__name__}" for h, s in zip(homes, steps, strict=True)),
        f"rows = pd.read_csv({file!r})",
        f"model = make_pipeline({', '.join(map(_call, steps))})",
        'model.fit(rows.iloc[:, :-2], rows["class number"])',
        f"classes = {rows.classes!r}  # by number",
    ]


def _call(step: Any) -> str:
    defaults = type(step)().get_params()
    changed = {k: v for k, v in step.get_params().items() if repr(v) != repr(defaults.get(k))}
    return f"{type(step).__name__}({', '.join(f'{k}={v!r}' for k, v in changed.items())})"
