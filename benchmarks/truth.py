"""Set every headline of `compare` and `validate` against the truth, in simulated populations.

Each sample goes through the whole of `ldrlab.compare`, and its model through `ldrlab.validate` on a
second sample. The truth is that model's result on many fresh rows, which this file computes by
itself. A sample with no signal shows the size of each test. The arguments are the number of samples
of each design, and a CSV file that keeps the trials, so that a run can go on where it stopped.

Two steps that no headline depends on are skipped, which halves the time: the search for columns
that the answer rests on, and the bootstrap of a formula's odds ratios.
"""

import sys
import warnings
from contextlib import redirect_stderr
from io import StringIO
from itertools import product
from multiprocessing import Pool
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import rankdata

import ldrlab

FRESH_ROWS = 24_000
SHIFTS = np.array([0.8, 0.6, 0.6, 0.4, 0, 0])  # between the classes, in standard deviations
MIXING = np.linalg.cholesky(0.3 + 0.7 * np.eye(len(SHIFTS))).T
FEATURES = [f"m{j}" for j in range(len(SHIFTS))]


class Structure(NamedTuple):
    clusters: int  # subjects, pairs or sites
    rows_each: int
    flags: dict


STRUCTURES = {
    "Independent rows": Structure(160, 1, {}),
    "Subjects": Structure(60, 3, {"group": "unit"}),
    "Pairs": Structure(80, 2, {"group": "unit"}),
    "2 sites": Structure(2, 120, {"site": "unit"}),
    "6 sites": Structure(6, 40, {"site": "unit"}),
    "60 sites": Structure(60, 6, {"site": "unit"}),
}
RARE, AT_RANDOM, BY_CLASS, NULL = CONDITIONS = (
    *("a rare class", "gaps at random", "gaps by class", "no signal"),
)
MEASURES = ["balanced_error", "auc", "sensitivity", "specificity", "ppv", "npv", "plain_brier"]
MEASURES += ["observed_to_expected", "calibration_intercept", "calibration_slope"]


def draw(structure, condition, rng, rows=None, one_site_of=None):
    """Draw a table. A site shifts the features, changes the effect, and has its own prevalence."""
    clusters, size, flags = STRUCTURES[structure]
    prevalence = 0.12 if condition == RARE else 0.35
    if structure == "Pairs" and condition == RARE:  # matched sets of one case and seven controls
        clusters, size = 20, 8
    clusters = rows // size if rows else clusters
    clusters, size = (1, one_site_of) if one_site_of else (clusters, size)
    unit, strength = np.arange(clusters).repeat(size), np.ones(clusters)
    effects = (size > 1) * 0.7 * rng.normal(size=(clusters, len(SHIFTS)))
    if "site" in flags:
        tilts = rng.normal(0, 0.7, clusters)
        is_case = rng.random(len(unit)) < expit(logit(prevalence) + tilts)[unit]
        effects, strength = 0.6 * effects, rng.normal(1, 0.2, clusters)
        effects[:, -1] += tilts  # a marker that tells only the site
    elif structure == "Pairs":
        is_case = np.arange(len(unit)) % size == 0
    else:
        is_case = (rng.random(clusters) < prevalence)[unit]
    values = rng.normal(size=(len(unit), len(SHIFTS))) @ MIXING + effects[unit]
    values += np.outer(is_case * strength[unit] * (condition != NULL), SHIFTS)
    values[:, 1] = np.exp(values[:, 1])
    rates = {AT_RANDOM: 0.3, BY_CLASS: np.where(is_case, 0.1, 0.5)}.get(condition, 0)
    values[rng.random(len(unit)) < rates, 0] = np.nan
    table = pd.DataFrame(values, columns=FEATURES).assign(kind=np.where(is_case, "case", "control"))
    return table.assign(unit=unit + rng.integers(10**9)) if flags else table


def conditional_slope(odds, is_case, sites):
    """Fit the slope to pairs of a case and a control of one site, which no intercept affects."""
    rng, cases, controls = np.random.default_rng(0), *map(np.flatnonzero, (is_case, ~is_case))
    first, end = (sites[controls].searchsorted(sites[cases], side) for side in ("left", "right"))
    cases, first, end = (x[first < end].repeat(10) for x in (cases, first, end))
    gaps = odds[cases] - odds[controls[rng.integers(first, end)]]
    return brentq(lambda slope: gaps @ expit(-slope * gaps), -1e3, 1e3)


def truth(model, table, has_sites):
    """Return the model's measures on the table, within any sites."""
    is_case, risks = table["kind"].to_numpy() == "case", model.predict_proba(table[FEATURES])[:, 0]
    sites = table["unit"].to_numpy() if has_sites else np.zeros(len(table))
    rows = pd.DataFrame({"case": is_case, "called": risks >= model.threshold_, "risk": risks})
    rows["rank"] = rows.groupby(sites)["risk"].transform(rankdata)
    cases, controls = (rows[x].groupby(sites[x]) for x in (is_case, ~is_case))
    n1, n0 = cases.size(), controls.size()
    weights = (n0 * n1 / (n0 + n1)).dropna()
    sensitivity, specificity, auc = (
        np.average(x[weights.index], weights=weights)
        for x in (
            cases["called"].mean(),
            1 - controls["called"].mean(),
            (cases["rank"].mean() - (n1 + 1) / 2) / n0,
        )
    )
    odds = logit(risks.clip(1e-9, 1 - 1e-9))
    return {
        "balanced_error": 1 - (sensitivity + specificity) / 2,
        "auc": auc,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "plain_brier": np.mean((risks - is_case) ** 2),
        "observed_to_expected": is_case.sum() / risks.sum(),
        "calibration_intercept": brentq(lambda a: np.sum(expit(odds + a) - is_case), -20, 20),
        "calibration_slope": conditional_slope(odds, is_case, sites),
    }


def against(summary, true, prefix):
    """Return each headline's distance from the truth, and whether its interval holds it."""
    share, hits, alarms = summary["prevalence"], true["sensitivity"], 1 - true["specificity"]
    true = true | {
        "ppv": share * hits / (share * hits + (1 - share) * alarms),
        "npv": (1 - share) * (1 - alarms) / ((1 - share) * (1 - alarms) + share * (1 - hits)),
    }
    error = {"value": summary["balanced_error"], "low": summary["low"], "high": summary["high"]}
    found = {}
    for key, stated in (summary["measures"] | {"balanced_error": error}).items():
        if key in MEASURES and stated["value"] is not None:
            found[f"{prefix} bias {key}"] = stated["value"] - true[key]
            found[f"{prefix} holds {key}"] = stated["low"] <= true[key] <= stated["high"]
    return found


def wrong_verdicts(summary, true, promised_auc):
    """Say whether a verdict says the opposite of the truth, by the margins of docs/predict.md."""
    are_right = {
        "discrimination": true["auc"] >= promised_auc - 0.05,
        "risks": 0.8 <= true["observed_to_expected"] <= 1.25
        and 0.7 <= true["calibration_slope"] <= 1 / 0.7,
    }
    opposite = {True: "falls_short", False: "holds"}
    return {key: summary["verdict"][key] == opposite[bool(x)] for key, x in are_right.items()}


def of_no_signal(table, flags, save):
    """Say which tests reject. The permutation test is run for the formula, which is quick."""
    shuffles = 19 if save == "formula" else None
    flags |= {"models": ["logistic"], "covariates": ["m0", "m1"], "permutations": shuffles}
    result = ldrlab.compare(table, "kind", **flags)
    summary = result.summary
    rejects = {
        "guessing": summary["high"] < 0.5 or summary["measures"]["auc"]["low"] > 0.5,
        "markers": result.features["q_value"].min() <= 0.05,
        "added value": summary["added_value"]["p_value"] <= 0.05,
        "rival": result.comparison["verdict"].str.startswith("clearly").any(),
        **({"permutations": summary["permutation_p"] <= 0.05} if shuffles else {}),
    }
    return {f"rejects {name}": x for name, x in rejects.items()}


def trial(save, structure, condition, seed):
    rng = np.random.default_rng([seed, [*STRUCTURES].index(structure), CONDITIONS.index(condition)])
    own = STRUCTURES[structure].flags
    flags, has_sites = own | {"save": save, "models": [], "cores": 1}, "site" in own
    table, second = (draw(structure, condition, rng) for _ in range(2))
    if condition == NULL:
        return of_no_signal(table, flags, save)
    result = ldrlab.compare(table, "kind", **flags)
    true = truth(result.model, draw(structure, condition, rng, FRESH_ROWS), has_sites)
    summary, validation = result.summary, ldrlab.validate(result.model, second, **own).summary
    found = against(summary, true, "compare") | against(validation, true, "validate")
    wrong = wrong_verdicts(validation, true, summary["measures"]["auc"]["value"])
    if has_sites:
        # A site's prevalence is its own, so the risks there are off whatever their mean is.
        wrong["risks"] = validation["verdict"]["risks"] == "holds" and wrong["risks"]
        if (expected := summary["sites"]["auc"])["new_site_low"] is not None:
            aucs = new_sites_aucs(result.model, structure, condition, rng)
            found["new site"] = np.mean(
                [expected["new_site_low"] <= x <= expected["new_site_high"] for x in aucs]
            )
    else:
        said = {
            "discrimination": "",
            "risks": "falls_short" * (summary["checks"]["risks"] == "found"),
        }
        wrong["risk warning"] = wrong_verdicts({"verdict": said}, true, 0)["risks"]
    return (
        found
        | {f"rejects {key}": x for key, x in wrong.items()}
        | {"slope": true["calibration_slope"]}
    )


def new_sites_aucs(model, structure, condition, rng):
    """Return the model's AUC at a few new sites, each of which has many rows."""
    tables = (draw(structure, condition, rng, one_site_of=3000) for _ in range(4))
    return [truth(model, table, has_sites=False)["auc"] for table in tables]


def quiet_trial(*design):
    """A sample that `compare` refuses, as it does if a site has all of a class, counts as such."""
    with (
        warnings.catch_warnings(action="ignore"),
        redirect_stderr(StringIO()),
        patch("ldrlab.analysis.evaluation.reliance.sets_that_may_matter", return_value=[]),
        patch("ldrlab.estimators.formula.REFITS", 2),
    ):
        try:
            found = trial(*design) | {"refused": False}
        except ValueError as error:
            if type(error) is ValueError:
                raise
            found = {"refused": True}
    return dict(zip(("model", "rows", "condition", "seed"), design, strict=True)) | found


def report(trials):
    trials = trials.astype(dict.fromkeys(trials.columns[4:], float))
    for name in ("compare holds", "validate holds", "compare bias", "rejects"):
        for by in (["model", "rows", "condition"], ["model", "rows"]):
            means = trials.filter(like=name).groupby([trials[x] for x in by], sort=False).mean()
            means.columns = means.columns.str.removeprefix(name).str[-11:]
            print(f"\n{name}\n{means.dropna(how='all').round(3).to_string()}")
    rest = {"slope": "median", "new site": "mean", "refused": "mean", "seed": "count"}
    print(trials.groupby(["model", "rows", "condition"], sort=False).agg(rest).round(3).to_string())


def main(samples=100, file="truth.csv"):
    trials = pd.read_csv(file) if Path(file).exists() else pd.DataFrame({"seed": []})
    for seed in sorted({*range(int(samples))} - {*trials["seed"]}):
        designs = product(("mixture", "formula"), STRUCTURES, CONDITIONS, [seed])
        with Pool() as pool:
            new = pd.DataFrame(pool.starmap(quiet_trial, designs, chunksize=1))
        trials = pd.concat([new, trials]) if len(trials) else new
        trials.to_csv(file, index=False)
    report(trials)


if __name__ == "__main__":
    main(*sys.argv[1:])
