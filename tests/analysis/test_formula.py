"""The formula: against scikit-learn, by hand from formula.csv, and in a browser."""

import html
import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

from ldrlab import FormulaClassifier
from ldrlab.analysis.report.calculator import calculator_page
from ldrlab.analysis.report.tables import csv_files
from tests.analysis.helpers import model_file, quick, table, unequal

pytestmark = [pytest.mark.xdist_group("formula"), pytest.mark.filterwarnings("ignore::UserWarning")]
ODD_NAME = "<img src=x onerror=alert(1)></script>"


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks():
    check_estimator(FormulaClassifier())


@pytest.mark.parametrize(("sizes", "p"), [([50, 20], 4), ([30, 12, 20], 90)])
def test_it_is_scikit_learns_ridge_on_the_logs_of_the_skewed_features(sizes, p):
    rng, y = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    x = rng.normal(np.outer(y, np.arange(p) < 3), 1)
    x[:, :2] = np.exp(2 * x[:, :2])
    x[0, 1], priors = 0, rng.dirichlet([5] * len(sizes))
    model = FormulaClassifier(priors).fit(x, y)
    assert np.flatnonzero(model.logged_).tolist() == [0, 1]
    terms = np.column_stack([np.log(x[:, :2] + [0, x[1:, 1].min()]), x[:, 2:]])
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
    "three classes": ("aabc", {"priors": "shares"}),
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


def test_the_saved_formula_holds_no_rows(scratch):
    with np.load(model_file(quick(frame := unequal(200)))) as arrays:
        numbers = [x.ravel() for x in arrays.values() if x.dtype == float]
    assert np.isin(frame["x0"], np.concatenate(numbers)).mean() < 0.05


# It fills in each page's fields by their labels, as a user would, and gathers what the page says.
DRIVER = """
<body><script>
const cases = CASES;
Promise.all(cases.map(([page, entries]) => new Promise((resolve) => {
  const frame = document.body.appendChild(
    Object.assign(document.createElement("iframe"), {srcdoc: page, width: 320}));
  frame.onload = () => resolve(entries.map((entry) => {
    const inside = frame.contentDocument;
    for (const label of inside.querySelectorAll("label")) {
      if (!(label.textContent in entry)) continue;
      label.control.value = entry[label.textContent];
      label.control.dispatchEvent(new Event("input", {bubbles: true}));
    }
    return {
      text: inside.getElementById("result").textContent,
      call: inside.getElementById("call")?.textContent,
      probabilities: [...inside.querySelectorAll("[data-probability]")]
        .map((x) => +x.dataset.probability),
      parts: [...inside.querySelectorAll("#parts td:last-child")]
        .map((x) => +x.textContent.replace("\\u2212", "-")),
      images: inside.images.length,
      overflows: inside.documentElement.scrollWidth > inside.documentElement.clientWidth,
    };
  }));
}))).then((answers) => document.body.replaceChildren(JSON.stringify(answers)));
</script></body>
"""


def in_a_browser(cases, folder):
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        assert "LDRLAB_NEEDS_BROWSER" not in os.environ
        pytest.skip("Chromium is not installed")
    page = Path(folder, "driver.html")
    page.write_text(DRIVER.replace("CASES", json.dumps(cases).replace("<", "\\u003c")))
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={folder}/profile"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags, "--virtual-time-budget=20000", "--dump-dom", page.as_uri()]
    output = subprocess.run(command, capture_output=True, text=True, timeout=200).stdout
    return json.loads(html.unescape(re.search(r"<body>(\[.*\])", output, re.S)[1]))


def test_the_calculator_agrees_with_predict_and_asks_for_what_it_lacks(results, tmp_path):
    new = clinical([*"ab"], 1)[:8]
    typed = (
        new.astype(str).assign(x2=new["x2"].astype(str).str.replace(".", ",")).to_dict("records")
    )
    slips = [
        {"x3": ""},
        {"x3": "1.2.3"},
        {"x3": "99"},
        {**typed[0], "Prevalence of a, from 0 to 1": "0,05"},
    ]
    pages = {name: calculator_page(result._findings) for name, result in results.items()}
    every = in_a_browser([[page, [*typed, *slips]] for page in pages.values()], tmp_path)
    for answers, result in zip(every, results.values(), strict=True):
        shown = (
            [result.summary["positive"]] if "positive" in result.summary else result.model.classes_
        )
        expected = result.model.predict_table(new)
        probabilities = expected[[f"probability_{name}" for name in shown]].to_numpy()
        assert [x["probabilities"] for x in answers[:8]] == pytest.approx(probabilities, abs=1e-6)
        assert [x["call"] for x in answers[:8]] == expected["predicted"].tolist()
        assert not any(x["images"] or x["overflows"] for x in answers)
    first, second, *_, blank, garbled, far_out, rare = every[0]
    assert blank["text"] == garbled["text"] == "Enter a value for x3."
    assert "x3 is outside the training range" in far_out["text"]
    odds = [x["probabilities"][0] / (1 - x["probabilities"][0]) for x in (first, second, rare)]
    assert (
        odds[2] / odds[0] == pytest.approx((0.05 / 0.95) / (0.3 / 0.7))
        and rare["call"] == first["call"]
    )
    assert sum(first["parts"]) - sum(second["parts"]) == pytest.approx(
        np.log(odds[0] / odds[1]), abs=0.07
    )
    assert "For research only" in pages["threshold"] and "http" not in pages["threshold"]
