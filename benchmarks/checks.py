"""How often a planted fault is warned of or named in `rests_on`, and how often a clean table is
accused.

Columns get names that mean nothing, so only the data can show a fault. A fault is *grave* if the
error seems at most half of what it is. The arguments are a folder of tables, and the number of
samples from each; "clean" in place of the number checks each whole table for false alarms.
"""

import io
import sys
import warnings
from contextlib import redirect_stderr

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.tables import class_mean, split, tables
from ldrlab import BlendedQDA, assess, compare

GROUPINGS = {"repeated_rows", "batch"}
SUBJECTS, BATCHES, ROWS = 12, 8, 48  # per class; in all; per class
LEAST_GRAVE_ERROR = 0.08  # below it, halving the error is within the noise


def summary(frame):
    return compare(frame, "label", models=[], save="blend", repeats=2, cores=1).summary


def accusations(frame):
    return {warning["kind"] for warning in summary(frame)["warnings"]}


def _frame(x, y, **columns):
    return pd.DataFrame(x).add_prefix("x").assign(**columns, label=y)


def repeats(shown_by):
    def plant(x, y, new, strength, rng):
        visits, picked = rng.integers(3, 9), np.arange(len(y)) % ROWS < SUBJECTS
        subject, visit = np.divmod(np.arange(picked.sum() * visits), visits)
        subject, noise = rng.permutation(picked.sum())[subject], 0.15 + 0.6 * (1 - strength)
        x, y = rng.normal(x[picked][subject], noise), y[picked][subject]
        columns = {
            "an ID's suffix": {
                "q": [f"{100 + 7 * s}_{v}" for s, v in zip(subject, visit, strict=True)]
            },
            "a subject's number": {"q": subject},
            "a counter": {"q": visit + 1},
            "the order": {},
        }[shown_by]
        is_shuffled = shown_by in ("an ID's suffix", "a subject's number")
        frame = (
            _frame(x, y, **columns).sample(frac=1, random_state=0)
            if is_shuffled
            else _frame(x, y, **columns)
        )
        return "repeated_rows", frame, x, y, subject, rng.normal(new, noise)

    return plant


def leak(form):
    def plant(x, y, new, strength, rng):
        is_true = rng.random(len(y)) < 0.85 + 0.15 * strength
        noise = rng.random(len(y))
        column, neutral = {
            "recoded": (np.where(is_true, y, rng.permutation(y)), 0),
            "cut from": (y + noise + rng.normal(0, 0.3 * (1 - strength), len(y)), 0),
            "missing": (
                np.where((y == 0) & (noise < 0.4 + 0.6 * strength), np.nan, rng.random(len(y))),
                0.5,
            ),
        }[form]
        seen = np.column_stack([x, np.nan_to_num(column, nan=neutral)])
        return "leak", _frame(x, y, q=column), seen, y, None, new

    return plant


def batches(x, y, new, strength, rng):
    m = y.max() + 1
    own = y + m * rng.integers(max(2, BATCHES // m), size=len(y))
    batch = np.where(rng.random(len(y)) < 0.9, own, rng.permutation(own))
    spread = 0.5 + strength
    x = x + rng.normal(0, spread, (batch.max() + 1, x.shape[1]))[batch]
    return "batch", _frame(x, y, q=[f"k{b}" for b in batch]), x, y, None, rng.normal(new, spread)


FAULTS = {
    **{
        f"repeats, by {how}": repeats(how)
        for how in ("an ID's suffix", "a subject's number", "a counter", "the order")
    },
    **{f"leak, {form}": leak(form) for form in ("recoded", "cut from", "missing")},
    "batches": batches,
}


def planted(fault, strength, x, y, seed):
    """Whether it was found, and whether it was grave."""
    rng = np.random.default_rng(seed)
    x, y = x[y < 3], y[y < 3]
    # Half of the features, with noise, leave an error that a fault can halve.
    x = x[:, np.nanstd(x, axis=0) > 0]
    x = x[:, rng.permutation(x.shape[1])[: max(4, min(12, x.shape[1] // 2))]]
    x = rng.normal((x - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0), 1) / np.sqrt(2)
    x, y, new, truth = split(x, y, [ROWS], rng, most=0.96)
    kind, frame, seen, labels, groups, new = FAULTS[fault](x, y, new, strength, rng)
    model = BlendedQDA(np.full(y.max() + 1, 1 / (y.max() + 1)))
    apparent = assess(model, seen, labels).balanced_error
    honest = seen[:, : x.shape[1]]
    if len(truth) > 100:
        true = class_mean(model.fit(honest, labels, groups).predict(new) != truth, truth)
    else:
        true = assess(
            model, honest, labels, frame["q"] if kind == "batch" else groups
        ).balanced_error
    answer = summary(frame)
    kinds = {warning["kind"] for warning in answer["warnings"]}
    is_named = kind == "leak" and "q" in [x["column"] for x in answer["rests_on"]]
    # A batch of one class is a group, and a subject's number is a batch; either warning will do.
    is_found = is_named or bool(kinds & ({"leak", "gaps"} if kind == "leak" else GROUPINGS))
    return is_found, true >= max(2 * apparent, LEAST_GRAVE_ERROR)


def orders(frame, rng):
    """From a shuffle, because the authors' own order may hold true repeats, as the digits' does."""
    frame, feature = frame.sample(frac=1, random_state=0), rng.choice(frame.columns[:-1])
    yield "shuffled", frame
    yield "sorted by class", frame.sort_values("label", kind="stable")
    yield "by a measurement", frame.sort_values(feature, kind="stable")
    yield "by both", frame.sort_values(["label", feature], kind="stable")


def quietly(function, *arguments):
    with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):  # progress
        return function(*arguments)


def false_alarms(sets):
    rng = np.random.default_rng(0)
    cases = [(name, *own) for name, (x, y) in sets.items() for own in orders(_frame(x, y), rng)]
    found = Parallel(-1)(delayed(quietly)(accusations, frame) for _, _, frame in cases)
    table = pd.DataFrame([case[:2] for case in cases], columns=["table", "order"]).assign(
        kinds=found
    )
    print(table[table["kinds"].map(bool)].to_string())
    print(table["kinds"].map(bool).groupby(table["order"]).agg(["sum", "size"]))


def main(folder=None, samples=3):
    sets = tables(folder)
    if samples != "clean":
        cases = [
            (fault, strength, *own, seed)
            for fault in FAULTS
            for strength in (0, 0.5, 1)
            for own in sets.values()
            for seed in range(int(samples))
        ]
        found = Parallel(-1)(delayed(quietly)(planted, *case) for case in cases)
        table = pd.DataFrame([(*case[:2], *own) for case, own in zip(cases, found, strict=True)])
        table.columns = ["fault", "strength", "found", "grave"]
        print(table.pivot_table("found", "fault", "strength", sort=False).round(2))
        grave = table[table["grave"]]
        print(grave.groupby("fault", sort=False)["found"].agg(["sum", "size"]))
        print(f"Grave faults found: {grave['found'].sum()} of {len(grave)}")
    else:
        false_alarms(sets)


if __name__ == "__main__":
    main(*sys.argv[1:])
