"""The formula: against scikit-learn, by hand from formula.csv, and in a browser."""

import html
import io
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

from ldrlab import FormulaClassifier
from ldrlab.analysis.report.page import page_files
from ldrlab.analysis.report.tables import csv_files
from tests.analysis.helpers import quick, table

pytestmark = [pytest.mark.xdist_group("formula"), pytest.mark.filterwarnings("ignore::UserWarning")]
ODD_NAME = "<img src=x onerror=alert(1)></script>"


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks():
    check_estimator(FormulaClassifier())


@pytest.mark.parametrize(("sizes", "p"), [([50, 20], 4), ([30, 12, 20], 90)])
def test_it_is_scikit_learns_ridge_on_the_logs_of_the_skewed_features(sizes, p, monkeypatch):
    monkeypatch.setattr("ldrlab.estimators.calibration.OFFSET_SD", 1e-6)  # no calibration
    rng, y = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    x = rng.normal(np.outer(y, np.arange(p) < 3), 1)
    x[:, :2] = np.exp(2 * x[:, :2])
    x[0, 1], priors = 0, rng.dirichlet([5] * len(sizes))
    model = FormulaClassifier(priors).fit(x, y)
    assert np.flatnonzero(model.logged_).tolist() == [0, 1]
    least = x[1:, 1].min()
    assert least / 2 < model.shifts_[1] <= least and len(f"{model.shifts_[1]:g}".strip("0.")) == 1
    terms = np.column_stack([np.log(x[:, :2] + model.shifts_[:2]), x[:, 2:]])
    # Of two classes, scikit-learn has one set of slopes where the multinomial form has two halves.
    scale = np.sqrt((2 if len(sizes) == 2 else 1) / model.penalty_) / terms.std(axis=0)
    terms = (terms - terms.mean(axis=0)) * scale
    theirs = LogisticRegression(class_weight="balanced", tol=1e-10, max_iter=5000).fit(terms, y)
    expected = softmax(theirs.predict_log_proba(terms) + np.log(priors), axis=1)
    assert model.predict_proba(x) == pytest.approx(expected, abs=1e-4)


def test_groups_keep_its_penalty_from_rewarding_the_subjects():
    rng, subject = np.random.default_rng(0), np.repeat(range(20), np.tile([3, 7], 10))
    x, y = rng.normal(rng.normal(size=(20, 30))[subject], 0.1), subject % 3 == 0
    by_rows, by_subjects = (FormulaClassifier().fit(x, y, g).penalty_ for g in (None, subject))
    assert by_subjects > 100 * by_rows


def clinical(classes, seed):
    frame, rng = table(90, 5, classes=classes, seed=seed), np.random.default_rng(seed)
    frame = frame.assign(x0=np.exp(2 * frame["x0"] - 20).round(2), soil=rng.choice([*"abc"], 90))
    return frame.assign(sex=rng.choice([*"fm"], 90)).rename(columns={"x1": ODD_NAME})


DESIGNS = {
    "threshold": ("aab", {"positive": "a", "sensitivity": 0.8, "priors": [0.3, 0.7]}),
    "three classes": ("aabc", {}),
    "panel": ("aab", {"normalize": "pqn", "panel": 2, "covariates": ["soil"]}),
    "total": ("aab", {"normalize": "total"}),
    "snv": ("aab", {"normalize": "snv"}),
}


@pytest.fixture(scope="module")
def results():
    return {name: quick(clinical([*kinds], 0), **flags) for name, (kinds, flags) in DESIGNS.items()}


@pytest.mark.parametrize("name", ["threshold", "three classes", "panel"])
def test_formula_csv_is_enough_to_compute_a_probability(name, results):
    terms = pd.read_csv(io.StringIO(dict(csv_files(results[name]._findings))["formula.csv"]))
    new, model = clinical([*"ab"], 1), results[name].model
    new.loc[0, "x0"] = 0
    rows, references = (
        new.copy(),
        terms.dropna(subset="reference").set_index("feature")["reference"],
    )
    if len(references):
        ratios = (new[references.index] / references).replace(0, np.nan)
        rows[references.index] = new[references.index].div(ratios.median(axis=1), axis=0)
    logits = pd.DataFrame(0.0, new.index, model.classes_)
    for term in terms.itertuples():
        values = 1 if term.transform == "intercept" else rows[term.feature]
        if term.transform == "log":
            values = np.log(np.maximum(values + term.shift, term.floor))
        logits[term.outcome] += term.coefficient * (
            values == term.level if term.transform == "level" else values
        )
    assert softmax(logits, axis=1) == pytest.approx(model.predict_proba(new), abs=1e-8)


def test_an_odds_ratio_is_the_change_that_it_says(results):
    result, row = results["threshold"], clinical([*"ab"], 1)[:1].assign(soil="a", x0=3.0)
    terms = {term.term: term for term in result._findings.equation}
    log = next(term for term in terms.values() if term.transform == "log")
    changes = {
        "[soil = c]": {"soil": "c"},
        "x2": {"x2": row["x2"] + float(terms["x2"].per.split()[0])},
        log.term: {"x0": 2 * (3 + log.shift) - log.shift},
    }
    for name, change in changes.items():
        before, after = (result.model.decision_function(x)[0] for x in (row, row.assign(**change)))
        assert np.exp(before - after) == pytest.approx(terms[name].odds_ratio)  # of the first class
    assert log.same_sign > 0.9 > min(term.same_sign or 1 for term in terms.values())


def printed(pattern, page):
    found = re.findall(pattern, page, re.S)
    return [html.unescape(x).replace("\u00a0", " ").replace("−", "-").strip() for x in found]


def normalised_by_hand(row, method, page):
    (listed,) = printed(r'<p id="references">(.*?)\.\s*</p>', page)
    entries = (entry.partition(" = ") for entry in listed.split(";\n"))
    references = pd.Series({name: float(number or 1) for name, _, number in entries})
    amounts = row[references.index].astype(float)
    scale = {
        "pqn": (amounts / references).replace(0, np.nan).median(),
        "total": amounts.sum() / (references[amounts.notna()].sum() / references.sum()),
        "snv": amounts.std(),
    }[method]
    return {**row, **(amounts - amounts.mean() * (method == "snv")) / scale}


def term_by_hand(term, row, means):
    if gap := re.fullmatch(r"\[(.*) is missing]", term):
        return pd.isna(row[gap[1]])
    level = re.fullmatch(r"\[(.*) = (.*)]", term)
    log = re.fullmatch(r"ln\(max\((.*?)(?: \+ (.*))?, (.*)\)\)", term)
    value = row[(level or log or (0, term))[1]]
    if pd.isna(value):
        return float(means[term])
    if level:
        return value == level[2]
    return np.log(max(value + float(log[2] or 0), float(log[3]))) if log else value


@pytest.mark.parametrize("name", [*DESIGNS, "gaps and a year"])
def test_the_printed_equation_is_the_model(name, results, monkeypatch):
    monkeypatch.setattr("ldrlab.reporting.figures.Sheet.content", lambda *_: b"")
    new, result = clinical([*"ab"], 1)[:12], results.get(name)
    new.loc[0, "x0"], new.loc[1:2, "x0"], new.loc[2:4, ["x2", "soil"]] = 0, np.nan, np.nan
    if not result:
        frame = clinical([*"aab"], 0).assign(x2=lambda x: x["x2"].mask(x.index % 6 == 2))
        frame["x0"], frame["x3"], new["x3"] = frame["x0"] + 0.5, frame["x3"] + 1e6, new["x3"] + 1e6
        result = quick(frame, gap_features=True)
    page = page_files(result._findings)["report.html"].decode()
    (listed,) = printed(r"The means are:(.*?)\.\s*</p>", page)
    means = dict(entry.split(" → ") for entry in listed.split(";\n"))
    logits = pd.DataFrame(0.0, new.index, result.model.classes_)
    for i, row in new.iterrows():
        if method := result._findings.options.normalize:
            row = normalised_by_hand(row, method, page)
        for equation in printed(r'<p class="answer equation">(.*?)</p>', page):
            outcome, intercept, *summands = re.split(r"(?:\) =| ([-+] \S+) ×) ", equation)[::2]
            factors = (float(x.replace(" ", "")) for x in re.findall(r" ([-+] \S+) × ", equation))
            terms = (term_by_hand(term, row, means) for term in summands)
            logits.loc[i, outcome[2:]] = float(intercept) + np.dot([*factors], [*terms])
    assert softmax(logits, axis=1) == pytest.approx(result.model.predict_proba(new), abs=1e-4)


def test_gaps_at_random_leave_an_odds_ratio_as_it_is_and_a_gap_adds_nothing():
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.3
    x = rng.normal(np.outer(y, [1.2, 0]))  # so the log odds rise by 1.2 for each unit
    x[rng.random(3000) < 0.3, 0] = np.nan
    model = FormulaClassifier().fit(x, y)
    assert model.coef_[0, 0] == pytest.approx(1.2, abs=0.12)
    gap, average = model.decision_function([[np.nan, 1], [np.nanmean(x[:, 0]), 1]])
    assert gap == pytest.approx(average)


@pytest.mark.parametrize(("carriers", "is_term"), [(4, False), (5, True)])
@pytest.mark.parametrize("flags", [{}, {"normalize": "snv"}, {"gap_features": True}])
def test_a_term_takes_five_subjects_that_differ_however_many_rows_they_have(
    carriers, is_term, flags
):
    subject = np.repeat(range(40), [12] * 5 + [2] * 35)
    frame = table(len(subject)).assign(who=subject, dose=(subject < carriers) * (1 + subject / 7))
    frame["x3"] = frame["x3"].mask(subject >= 40 - carriers)
    terms = {x.term for x in quick(frame, group="who", **flags)._findings.equation if x.per}
    assert any("dose" in term for term in terms) == is_term
    assert ("[x3 is missing]" in terms) == (is_term and "gap_features" in flags)
