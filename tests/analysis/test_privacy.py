"""No file that is safe to send holds an ID, a name, a row or an extreme of its table."""

import io
import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from ldrlab import MixedClassifier
from ldrlab.analysis.models.overlap import name_hashes, row_hashes
from ldrlab.core.disclosure import blurred_quantiles, one_digit_down, outer_range
from tests.analysis.helpers import quick, save, validated

pytestmark = pytest.mark.usefixtures("scratch")
PRIVATE = {"held_out.csv", "rows.csv"}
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
        if name.startswith("figures"):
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


def figure_texts(findings, monkeypatch):
    """Draw nothing, and give all that the figures would say."""
    said = []

    def content(sheet, _):
        said.extend(x.get_text() for x in sheet.figure.findobj(Text))
        return b""

    monkeypatch.setattr("ldrlab.reporting.figures.Sheet.content", content)
    return findings._files | {"the figures' words": " ".join(said).encode()}


@pytest.mark.parametrize(
    "flags",
    [
        {"save": "mixture", "subgroups": ["plate"]},
        {"save": "blend", "site": "plate"},
        {"save": "formula", "gap_features": True},
        {"save": "sy", "gap_features": True},
        {"save": "formula", "normalize": "pqn", "covariates": ["age"]},
    ],
    ids=lambda flags: "-".join(map(str, flags)) + flags["save"],
)
def test_the_files_of_a_comparison(flags, monkeypatch):
    frame = records()
    files = figure_texts(quick(save(frame), **flags), monkeypatch)
    assert {name for name, _ in leaks(files, frame)} == PRIVATE | ({"scores.csv"} & {*files})


def test_the_files_of_a_validation_that_has_much_to_warn_of(monkeypatch):
    first, second = records(), records(1, first=130).replace("south", "Newtown")
    second.loc[::3, "m1"] *= 20
    save(second[["tube", "kind"]][2:], "labels.csv")
    file = save(second.drop(columns="kind"))
    result = validated(quick(first).model, file, update=True, labels="labels.csv")
    assert "also in training" in repr(result) and "unlike the training rows" in repr(result)
    files = figure_texts(result, monkeypatch)
    assert {name for frame in (first, second) for name, _ in leaks(files, frame)} == PRIVATE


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
