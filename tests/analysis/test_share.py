"""Everything in share.zip keeps to the rule under which it is listed, for every kind of model."""

import io
import json
import pickle
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D
from matplotlib.text import Text

from ldrlab import MixedClassifier
from ldrlab.analysis.models import file as model_format
from ldrlab.analysis.models.overlap import name_hashes, row_hashes
from ldrlab.analysis.report import folder, page, share
from ldrlab.analysis.report.lines import privacy_line
from ldrlab.analysis.report.page import SECTIONS
from ldrlab.analysis.report.sections import Section
from ldrlab.core.disclosure import (
    blurred_quantiles,
    coarse_grid,
    one_digit_down,
    outer_range,
    safe_quantiles,
)
from ldrlab.reporting.figures import Sheet
from tests.analysis.helpers import quick, save, table, unequal, validated

pytestmark = pytest.mark.usefixtures("scratch")
FORMAT_4 = Path(__file__).parents[1] / "formats/model-4-formula"
MEASURED = ["m0", "m1", "m2", "age"]


def records(seed=0, first=0):
    """Subjects of two to six rows. One of them has the greatest age, in each of six rows."""
    rng, subject = np.random.default_rng(seed), np.repeat(range(21), np.tile([2, 3, 6], 7))
    ages = np.append(rng.uniform(30, 80, 20), 97.1234567)
    is_late = subject % 2
    frame = pd.DataFrame(
        {
            "m0": np.exp(rng.normal(1.5 * is_late)),
            "m1": rng.normal(50 + 8 * is_late, 5),
            "m2": np.exp(rng.normal(0, 1.5, len(subject))) * (rng.random(len(subject)) < 0.8),
            "age": ages[subject],
        }
    ).round(7)
    frame.loc[[5, 30], "m1"] = np.nan
    return frame.assign(
        patient_id=[f"MRN{700_001 + first + 13 * s}" for s in subject],
        tube=[f"TUBE{first + i:04}Z" for i in range(len(subject))],
        q=[f"Quill{chr(97 + s)}son" for s in subject],
        seen=[f"{s + 1:02} Nov {1950 + s}" for s in subject],
        plate=np.array(["north"] * 9 + ["south"] * 9 + ["Rarewood"] * 3)[subject],
        kind=np.where(is_late, "late", "early"),
    )


def secrets(frame):
    texts = {*frame[["patient_id", "tube", "q", "seen"]].to_numpy().ravel(), "Rarewood", "Newtown"}
    values = frame[MEASURED].replace(0, np.nan)
    ends = np.concatenate([values.min(), values.max()])
    return texts, np.concatenate([ends, ends / 2])


def numbers_in(text):
    text = re.sub(r"base64,[^\"]*", "", text)
    return np.array(re.findall(r"\d+\.\d+(?:e-?\d+)?", text), dtype=float)


def holds_a_row(array, rows):
    """In any order of the columns, and in the table's units or standardized."""
    if array.ndim < 2 or not array.size or array.dtype != float:
        return False
    lines = [
        x
        for axis in range(array.ndim)
        for x in np.moveaxis(array, axis, -1).reshape(-1, array.shape[axis])
    ]
    forms = np.vstack([rows, (rows - rows.mean(axis=0)) / rows.std(axis=0)])
    return any(
        np.isclose(forms[..., None], x, 1e-6).any(axis=-1).all(axis=-1).any()
        for x in lines
        if len(x) < 12
    )


def leaks(files, frame):
    (texts, extremes), found = secrets(frame), []
    hashes = np.concatenate([name_hashes(texts), row_hashes(frame[MEASURED].to_numpy())])
    for name, content in files.items():
        if name == share.ARCHIVE:
            continue
        if name.endswith(".npz"):
            arrays = dict(np.load(io.BytesIO(content)))
            text = json.dumps(json.loads(arrays.pop("provenance").item()))
            numbers = np.concatenate([numbers_in(text), *(x.ravel() for x in arrays.values())])
            rows = frame[MEASURED].dropna().to_numpy()
            found += [(name, key) for key, x in arrays.items() if holds_a_row(x, rows)]
            found += [(name, "hash") for x in hashes if x.tobytes() in content]
        else:
            numbers = numbers_in(text := content.decode())
        found += [(name, x) for x in texts if x in text]
        found += [(name, x) for x in extremes if np.isclose(numbers, x, 1e-5, 0).any()]
    return found


@pytest.fixture(autouse=True)
def figures_as_data(monkeypatch):
    """In place of a picture, write all that it says, and where each of its dots is."""

    def content(sheet, _):
        marked = (x for axes in sheet.axes for x in axes.findobj(Line2D) if x in axes.lines)
        dots = [x.get_xydata() for x in marked if x.get_marker() != "None"]
        dots += [x.get_offsets() for x in sheet.figure.findobj(PathCollection)]
        words = [x.get_text() for x in sheet.figure.findobj(Text)]
        places = np.vstack([np.zeros((0, 2)), *dots]).astype(float)
        return json.dumps({"words": words, "dots": places.tolist()}).encode()

    monkeypatch.setattr(Sheet, "content", content)


def sent(result):
    with zipfile.ZipFile(io.BytesIO(result._files["share.zip"])) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert all(content == result._files[name] for name, content in files.items())
    return files


def dots(files):
    figures = {Path(x).stem: json.loads(y) for x, y in files.items() if x.endswith(".png")}
    return {name: np.reshape(x["dots"], (-1, 2)) for name, x in figures.items()}


def model_arrays(result):
    return dict(np.load(io.BytesIO(sent(result)["model.npz"])))


@pytest.mark.parametrize(
    "flags",
    [
        {"save": "mixture", "subgroups": ["plate"], "models": ["svm"], "permutations": 2},
        {"save": "blend", "site": "plate", "panel": 2},
        {"save": "formula", "gap_features": True},
        {"save": "sy", "gap_features": True},
        {"save": "formula", "normalize": "pqn", "covariates": ["age"]},
    ],
    ids=lambda flags: "-".join(map(str, flags)) + flags["save"],
)
def test_a_comparison_sends_no_id_row_or_extreme_and_no_model_but_a_formula(flags):
    result = quick(save(frame := records()), **flags)
    files, is_formula = sent(result), flags["save"] == "formula"
    assert not leaks(files, frame)
    assert {name for name, _ in leaks(result._files, frame)} >= {"held_out.csv", "rows.csv"}
    others = {name for name in files if not name.startswith("figures/")}
    assert others == {"report.html", "summary.json", *share.WITH_THE_MODEL[: 3 * is_formula]}
    report = files["report.html"].decode()
    assert report.count("<img") == len(dots(files)) and ("z(late) =" in report) == is_formula
    assert "loadings" not in dots(files)


def test_nor_does_a_validation_that_has_much_to_warn_of():
    first, second = records(), records(1, first=130).replace("south", "Newtown")
    second.loc[::3, "m1"] *= 20
    save(second[["tube", "kind"]][2:], "labels.csv")
    file = save(second.drop(columns="kind"))
    result = validated(quick(first).model, file, update=True, labels="labels.csv")
    assert "also in training" in repr(result) and "unlike the training rows" in repr(result)
    assert "model.npz" in sent(result)
    assert not leaks(sent(result), first) and not leaks(sent(result), second)


def test_a_new_array_key_or_figure_is_not_sent_until_it_is_listed(monkeypatch):
    drawn = {name for section in page.SECTIONS for name in section.figures}
    assert drawn - {*share.FIGURES} == {"loadings"}, "list a new figure in share.py, or here"
    findings = quick(unequal())._findings
    template = '{% call figure("new", "") %}{% endcall %}'
    section = Section("new", "New", template, figures={"new": lambda _: Sheet(1, {})})
    monkeypatch.setattr(page, "SECTIONS", (*page.SECTIONS, section))
    files = page.result_files(findings)
    assert "figures/new.pdf" in files and b"figures/new" not in files["report.html"]
    assert "figures/new.pdf" not in zipfile.ZipFile(io.BytesIO(files["share.zip"])).namelist()
    with pytest.raises(RuntimeError, match="'rows_themselves'"):
        share.archive(files | {"summary.json": b'{"rows_themselves": []}'}, findings)
    monkeypatch.setattr(model_format, "_rule_arrays", lambda _: {"covariance": np.eye(2)})
    with pytest.raises(RuntimeError, match="'covariance'"):
        page.result_files(findings)


def test_a_number_about_one_column_does_not_know_which_values_share_a_row():
    frame = unequal(p=6).assign(
        x0=lambda x: np.exp(2 * x["x0"] - 20), x1=lambda x: x["x1"] + x["x2"]
    )
    frame["x3"], rng = frame["x3"].mask(frame.index % 7 == 0), np.random.default_rng(0)
    unlinked = frame.groupby("kind").transform(rng.permutation).assign(kind=frame["kind"])
    results = [quick(x) for x in (frame, unlinked)]
    first, second = map(model_arrays, results)
    for arrays in (first, second):  # the terms are in an order of their own
        for name in ("term_means", "term_spreads"):
            arrays[name] = arrays[name][arrays["used_columns"].argsort()]
    for name in (x for x in first if share.MODEL_ARRAYS.get(x) == share.ONE_COLUMN):
        assert first[name] == pytest.approx(second[name]), name
    boxes = [sent(x)["figures/markers.png"] for x in results]
    assert boxes[0] == boxes[1] and not np.allclose(first["intercepts"], second["intercepts"])
    # Only the equation may have a number for each pair of anything but a class and a column.
    assert {name for name, x in first.items() if x.ndim > 1} == {
        *("coefficients", "class_means", "cohort_means", "cohort_counts"),
    }


@pytest.mark.parametrize("rest", [0, np.nan])
def test_what_a_few_subjects_alone_have_changes_nothing_that_is_sent(rest):
    def results(scale):
        rare = np.where(np.arange(90) < 3, scale * (1 + np.arange(90.0) / 7), rest)
        frame = unequal().assign(rare=rare)
        trained = quick(frame, features=[*frame.columns.drop("kind")])
        return trained, validated(trained.model, unequal(seed=1).assign(rare=rare), update=True)

    for first, second in zip(results(1.37), results(29.3), strict=True):
        first, second = sent(first), sent(second)
        assert "model.npz" in first and first == second


@pytest.mark.parametrize(
    ("flags", "p", "has_dots"),
    [
        ({"save": "formula"}, 4, False),
        ({"save": "formula"}, 5, True),
        ({"save": "sy"}, 4, False),
        ({"save": "sy", "classes": [*"ab"]}, 6, True),
        ({"save": "blend", "classes": [*"ab"], "panel": 2}, 4, False),
    ],
)
def test_a_dot_is_a_score_of_five_columns_and_never_a_value(flags, p, has_dots):
    frame = table(120, p, classes=[*"aabc"]).assign(flag=lambda x: 1 * (x.index == 0))
    for name, places in dots(sent(quick(frame, **flags))).items():
        if not (has_dots and share.FIGURES[name] == share.SCORES):
            assert len(places) < 20, name  # as many as the bins, the rivals or the dimensions
            continue
        rows = frame[frame["kind"].isin(flags.get("classes", [*"abc"]))].drop(columns="kind")
        assert len(rows) <= len(places) <= len(rows) + 3  # the classes' means come first
        places = places[-len(rows) :]
        in_order = np.sort(rows.to_numpy(), axis=0).T
        for axis in (x for x in places.T if len({*x}) > 3):
            likeness = np.corrcoef([np.sort(axis), np.sort(-axis)], in_order)[:2, 2:]
            assert likeness.max() < 1 - 1e-4, name


def test_the_scores_of_a_small_panel_are_boxes_though_the_table_is_wide():
    drawn = dots(sent(quick(unequal(p=8), panel=4)))
    assert len(drawn["plane"]) == 0 and len(drawn["components"]) == 90


@pytest.mark.parametrize(
    ("frame", "flags", "advice"),
    [
        (table(30, 21), {}, "add --panel 5."),
        (table(13, 21), {"save": "blend"}, "add --save formula --panel 3."),
        (table(29, 10, classes=[*"abc"]), {}, "add --panel 5."),
        (table(60, 3).assign(q=lambda x: x.index // 6), {"group": "q"}, "too few subjects"),
        (table(140).assign(q=[f"Q{i // 2 % 14}" for i in range(140)]), {}, "add --exclude q"),
    ],
)
def test_a_model_that_stays_has_no_equation_and_the_advice_gets_one(frame, flags, advice):
    result = quick(frame, **flags)
    files = sent(result)
    assert advice in privacy_line(result._findings) and "model.npz" not in files
    assert not any(x in files["report.html"] for x in (b"z(", b"Odds ratio", b"Q13"))
    if more := dict(re.findall(r"--(\w+) (\w+)", advice)):
        more = {key: int(x) if x.isdigit() else x for key, x in more.items()}
        assert "model.npz" in sent(quick(frame, **flags | more))


def test_ten_spare_subjects_are_enough_and_so_is_the_users_word_for_a_category():
    assert "model.npz" in sent(quick(table(30, 20)))
    frame = table(140).assign(q=[f"Q{i // 2 % 14}" for i in range(140)])
    assert b"Q13" in sent(quick(frame, categories="q"))["formula.csv"]


def test_many_sites_and_subgroups_are_numbered_unless_they_are_declared():
    frame = table(140).assign(q=[f"Place{i // 2 % 14}" for i in range(140)])
    model = quick(table()).model
    for flags in ({"site": "q"}, {"subgroups": "q"}):
        result = validated(model, frame, **flags)
        assert not any(b"Place" in content for content in sent(result).values())
        assert b"Place13" in sent(validated(model, frame, categories="q", **flags))["report.html"]


def test_a_small_count_is_withheld_with_one_from_which_it_would_follow():
    frame = table(80).assign(q=[*"aabb" * 18, *"cdcdcdcd"])
    frame.loc[[1, 3, 5, 7, 9], "q"], frame.loc[[0, 2], "q"] = "c", "b"
    frame.loc[[11, 13], "q"] = "d"
    report = sent(quick(frame))["report.html"].decode()
    lines = re.findall(r'q: (\w)</td><td class="wraps">(.*?)</td>', report)
    assert dict(lines) == {"a": "withheld", "b": "19 (48%)", "c": "under 5 subjects", "d": "0 (0%)"}


def test_a_model_of_format_4_is_never_sent_and_nor_are_its_means():
    rows = pd.concat([pd.read_csv(FORMAT_4 / "new.csv")] * 8, ignore_index=True)
    rows = rows.assign(x1=np.linspace(9, 11, len(rows)), kind=[*"aabb"] * (len(rows) // 4))
    files = sent(validated(FORMAT_4 / "model.npz", rows, update=True, independent=True))
    means = np.load(FORMAT_4 / "model.npz")["mean"]
    assert "model.npz" not in files
    assert not any(f"<td>{x:.4g}</td>".encode() in files["report.html"] for x in means)


def test_no_quantile_lies_beyond_the_mean_of_five_subjects():
    values, levels = np.arange(1.0, 21)[:, None] ** 2, [0, 0.5, 1]
    assert safe_quantiles(values, levels, np.arange(20)).ravel().tolist() == [11, 110.5, 326]
    by_pairs = safe_quantiles(values, levels, np.arange(20) // 2).ravel()
    assert by_pairs.tolist() == [
        np.mean([1, 9, 25, 49, 81]),
        110.5,
        np.mean([144, 196, 256, 324, 400]),
    ]
    few = [np.isnan(safe_quantiles(values, levels, np.arange(20) % n)).sum() for n in (4, 5, 9)]
    assert few == [3, 2, 2]
    assert coarse_grid(np.arange(14), np.arange(12) + 0.5, np.arange(12)).tolist() == [0, 5, 12, 13]


def test_a_pickled_model_and_a_fitted_mixture_hold_no_value_of_a_row():
    frame = records().dropna()
    x = frame[["m0", "m1"]].to_numpy()
    for fitted in (MixedClassifier().fit(x, frame["kind"]), quick(frame, save="blend").model):
        content = pickle.dumps(fitted)
        assert not any(value.tobytes() in content for value in x.ravel()) and b"MRN" not in content


def test_blurred_quantiles_are_near_the_true_ones_and_no_subject_fills_an_end():
    values = np.random.default_rng(0).normal(size=(2000, 3))
    values[::4, 1] = np.nan
    levels = [0.05, 0.3, 0.5, 0.95]
    assert blurred_quantiles(values, levels) == pytest.approx(
        np.nanquantile(values, levels, axis=0), abs=0.02
    )
    groups = np.arange(70) // 7
    assert blurred_quantiles(1.0 * groups[:, None], [0, 1], groups).ravel().tolist() == [0.5, 8.5]


def test_ends_are_rounded_outward_unless_many_share_them():
    values = np.column_stack(
        [np.arange(20, 91), np.arange(71) % 5 + 2, np.geomspace(0.0031, 870, 71)]
    )
    least, greatest = outer_range(values, np.arange(71))
    assert least.tolist() == [10, 2, 0.003] and greatest.tolist() == [100, 6, 900]
    assert one_digit_down(np.array([0.37, 4.5, 0, -2.1])).tolist() == [0.3, 4, 0, -3]


def test_the_folder_knows_every_figure_that_a_report_may_have():
    assert {name for section in SECTIONS for name in section.figures} == {*folder.FIGURES}
