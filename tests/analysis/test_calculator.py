"""The calculator, in a browser, as a clinician would use it."""

import html
import json
import os
import re
import shutil
import subprocess
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ldrlab.analysis.report.calculator import calculator_page
from tests.analysis.helpers import quick, table, validated
from tests.analysis.test_formula import DESIGNS, clinical

pytestmark = [
    pytest.mark.xdist_group("calculator"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]
# It fills in each page's fields by their labels, and gathers what the page says. A null is marked
# as not measured, and "click" names a button.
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
      const box = inside.getElementById(label.control.id + "-unmeasured");
      if (box && box.checked !== (entry[label.textContent] === null)) box.click();
      label.control.value = entry[label.textContent] ?? "";
      label.control.dispatchEvent(new Event("input", {bubbles: true}));
    }
    [...inside.querySelectorAll("button")].find((x) => x.textContent === entry.click)?.click();
    return {
      text: inside.getElementById("result").textContent,
      problems: [...inside.querySelectorAll(".problem")].map((x) => x.textContent).filter(Boolean),
      call: inside.getElementById("call")?.textContent,
      probabilities: [...inside.querySelectorAll("[data-probability]")]
        .map((x) => +x.dataset.probability),
      parts: [...inside.querySelectorAll("#parts td:last-child")]
        .map((x) => +x.textContent.replace("\\u2212", "-")),
      heading: inside.getElementById("outcome").textContent,
      visible: inside.getElementById("form").innerText,
      images: inside.images.length,
      overflows: inside.documentElement.scrollWidth > inside.documentElement.clientWidth,
    };
  }));
}))).then((answers) => document.body.replaceChildren(JSON.stringify(answers)));
</script></body>
"""
NEW = clinical([*"ab"], 1)[:10].drop(columns="kind")
NEW = NEW.mask(np.add.outer(range(10), range(7)) % 4 < (np.arange(10) >= 6)[:, None])
TYPED = NEW.astype(str).astype(object).where(NEW.notna(), None).to_dict("records")
FIRST = TYPED[0]
SLIPS = {
    "blank": FIRST | {"x3": ""},
    "garbled": FIRST | {"x3": "1.2.3"},
    "comma": FIRST | {"x3": "10,25"},
    "point": FIRST | {"x3": "10.25"},
    "ambiguous": FIRST | {"x3": "10,250"},
    "settled": {"click": "10.25"},
    "negative": FIRST | {"x3": "-2"},
    "absurd": FIRST | {"x3": "10250"},
    "no marker": FIRST | {"x0": None},
    "nothing": dict.fromkeys(FIRST),
    "dilute": {
        k: f"{float(x) / 100:f}" if k not in ("soil", "sex") else x for k, x in FIRST.items()
    },
    "zeros": {k: "0" if k not in ("soil", "sex") else x for k, x in FIRST.items()},
    "rare": FIRST | {"Prevalence of a, from 0 to 1": "0,01"},
    "cleared": {"click": "Clear the form"},
}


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


@pytest.fixture(scope="module")
def results():
    fitted = {
        name: quick(clinical([*kinds], 0), **flags) for name, (kinds, flags) in DESIGNS.items()
    }
    gappy = clinical([*"aab"], 0).assign(x2=lambda x: x["x2"].mask(x.index % 6 == 2))
    return fitted | {"gaps": quick(gappy, gap_features=True, positive="a")}


@pytest.fixture(scope="module")
def answers(results, tmp_path_factory):
    """By design: those for the new rows, and by name those for the slips."""
    cases = [[calculator_page(x._findings), [*TYPED, *SLIPS.values()]] for x in results.values()]
    every = in_a_browser(cases, tmp_path_factory.mktemp("browser"))
    return {
        name: (x[:10], dict(zip(SLIPS, x[10:], strict=True)))
        for name, x in zip(results, every, strict=True)
    }


def test_it_agrees_with_predict_also_where_a_value_was_not_measured(results, answers):
    for name, result in results.items():
        shown = (
            [result.summary["positive"]] if "positive" in result.summary else result.model.classes_
        )
        expected, rows = result.model.predict_table(NEW), answers[name][0]
        probabilities = expected[[f"probability_{x}" for x in shown]].to_numpy()
        assert [x["probabilities"] for x in rows] == pytest.approx(probabilities, abs=1e-6)
        assert [x["call"] for x in rows] == expected["predicted"].tolist()
        assert not any(x["images"] or x["overflows"] for x in rows)
    first, second, *_, last = answers["threshold"][0]
    odds = [x["probabilities"][0] / (1 - x["probabilities"][0]) for x in (first, second)]
    assert sum(first["parts"]) - sum(second["parts"]) == pytest.approx(
        np.log(odds[0] / odds[1]), abs=0.07
    )
    assert "Not measured" in last["text"]


def test_it_asks_what_is_meant_and_gives_an_impossible_value_no_probability(answers):
    slips = answers["threshold"][1]
    for name in ("blank", "garbled", "ambiguous", "negative", "absurd", "cleared"):
        assert not slips[name]["probabilities"] and "x3" in slips[name]["text"]
    assert slips["ambiguous"]["problems"] == ["Which is meant? 1025010.25"]
    assert (
        slips["settled"]["probabilities"]
        == slips["comma"]["probabilities"]
        == slips["point"]["probabilities"]
        != []
    )


def test_a_normalised_model_judges_the_normalised_values(answers):
    (first, *_), slips = answers["panel"]
    assert slips["dilute"]["problems"] == first["problems"] == []
    assert slips["dilute"]["probabilities"] == pytest.approx(first["probabilities"], abs=1e-3)
    assert not slips["zeros"]["probabilities"]


@pytest.mark.parametrize(("name", "assumed"), [("threshold", 0.3), ("gaps", 2 / 3)])
def test_another_prevalence_moves_the_odds_is_named_and_keeps_the_call(answers, name, assumed):
    first, rare = answers[name][0][0], answers[name][1]["rare"]
    odds = [x["probabilities"][0] / (1 - x["probabilities"][0]) for x in (first, rare)]
    assert odds[1] / odds[0] == pytest.approx((0.01 / 0.99) / (assumed / (1 - assumed)))
    assert rare["call"] == first["call"] == "a" and "at a prevalence of 0.01" in rare["text"]
    assert "assume a prevalence" in first["visible"] and "assume a" not in rare["visible"]


def test_the_page_has_its_equation_and_date_and_no_advice_about_flags(results):
    page = calculator_page(results["gaps"]._findings)
    assert all(
        x in page for x in ("For research only", "z(a) = ", str(date.today().year), "Typically")
    )
    assert "Missing values go with the class" in page and "--gap" not in page and "http" not in page
    assert "the error then" not in page and "In the study&#39;s unit" in page
    updated = validated(results["gaps"].model, clinical([*"aab"], 2), update=True)
    assert "Missing values go with the class" in calculator_page(updated._findings)


def test_of_three_classes_the_parts_are_against_a_class_that_is_named(results, answers):
    rows, logs = answers["three classes"][0], results["three classes"].model.predict_log_proba(NEW)
    places = [[*map("abc".index, row["heading"].split(" against "))] for row in rows]
    assert all("abc"[i] == row["call"] and i != j for (i, j), row in zip(places, rows, strict=True))
    average = results["three classes"].model.predict_log_proba(NEW[:1].map(lambda _: None))[0]
    for (i, j), row, of_row in zip(places, rows, logs, strict=True):
        moved = of_row[i] - of_row[j] - (average[i] - average[j])
        assert sum(row["parts"]) == pytest.approx(moved, abs=0.04)


def skewed_marker(seed):
    """The marker decides, and the other two columns are noise."""
    frame = table(200, 3, shift=0, classes=[*"aab"], seed=seed)
    return frame.assign(x0=np.exp(1.5 * (frame["x0"] - 10) + 3 * (frame["kind"] == "b")).round(4))


def test_a_slip_beyond_the_central_range_is_queried_and_noise_is_seldom_queried(tmp_path):
    result, new = quick(skewed_marker(0)), skewed_marker(1).drop(columns="kind")[:60]
    panel = quick(skewed_marker(0), normalize="snv", panel=1)
    versions = [new, new.assign(x0=new["x0"] * 1000), new.assign(x0=new["x0"] / 1000)]
    typed = pd.concat(versions).map("{:f}".format).to_dict("records")
    (term,) = panel._findings.panel
    cases = [
        [calculator_page(result._findings), [*typed, typed[0] | {"x0": None}]],
        [calculator_page(panel._findings), [typed[0] | {term: None}]],
    ]
    (*rows, without_marker), (without_terms,) = in_a_browser(cases, tmp_path)
    right, slipped = rows[:60], rows[60:]
    flipped = [x for x, y in zip(slipped, right * 2, strict=True) if x.get("call") != y["call"]]
    low, high = skewed_marker(0)["x0"].quantile([0.05, 0.95])
    values = pd.concat(versions[1:])["x0"]
    silent = [
        y
        for x, y in zip(slipped, values, strict=True)
        if x in flipped and "Check x0" not in x["text"]
    ]
    assert len(flipped) > 50 and len(silent) < 10 and all(low < x < high for x in silent)
    assert sum("Check" in x["text"] for x in right) <= 6
    assert not any("x1" in x["text"] or "x2" in x["text"] for x in slipped if x in flipped)
    assert "x0 is missing, and the answer rests on it" in without_marker["text"]
    assert "call" not in without_terms and "at least one value" in without_terms["text"]
