"""A saved model opens in every later release, and predicts without ldrlab as its page says."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ldrlab import load_model, validate
from ldrlab.analysis.models import integrity
from ldrlab.analysis.models.file import model_bytes
from ldrlab.analysis.report.lines import privacy_line
from ldrlab.cli import main
from tests.analysis.helpers import model_file, quick, save, table, text_of

ROOT = Path(__file__).parents[2]
FORMATS = ROOT / "tests/formats"
SAMPLES = [
    "model-1",
    "model-2-blend",
    "model-2-mixture",
    "model-3-formula",
    "model-3-mixture",
    "model-4-formula",
    "model-4-mixture",
    "model-4-reduction",
    "model-5-formula",
    "model-5-mixture",
    "model-5-reduction",
]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_released_model_gives_its_released_predictions(name, scratch, capsys):
    main(["predict", str(FORMATS / name / "model.npz"), str(FORMATS / name / "new.csv")])
    expected = pd.read_csv(FORMATS / name / "expected.csv")
    pd.testing.assert_frame_equal(pd.read_csv("predictions.csv"), expected)
    assert ("lacks the guards" in capsys.readouterr().out) == (name == "model-1")


def test_format_1_can_be_validated(scratch):
    rows = pd.read_csv(FORMATS / "model-1/expected.csv", dtype={"predicted": str})
    validate(FORMATS / "model-1/model.npz", rows, "predicted", out="out")
    assert "format 1, which lacks the guards" in text_of("out/report.html")


@pytest.mark.parametrize(
    "name", ["model-2-mixture", "model-3-formula", "model-3-mixture", "model-4-formula"]
)
def test_an_earlier_model_can_be_updated_and_is_never_said_to_be_safe(name, scratch):
    model, rows = load_model(FORMATS / name / "model.npz"), pd.read_csv(FORMATS / name / "new.csv")
    rows = pd.concat([rows] * 12, ignore_index=True).assign(who=range(12 * len(rows)))
    numbers = rows.select_dtypes(float)
    rows[numbers.columns] = numbers * np.random.default_rng(0).uniform(0.9, 1.1, numbers.shape)
    rows["truth"] = model.classes_[np.minimum(rows["who"] % 5, len(model.classes_) - 1)]
    result = validate(model, rows, "truth", group="who", update=True)
    updated = load_model(save(model_bytes(result._findings.new_model), "updated.npz"))
    shares = rows["truth"].value_counts(normalize=True)[model.classes_]
    assert updated.predict_proba(rows).mean(axis=0) == pytest.approx(shares, abs=1e-5)
    again = validate(updated, rows, "truth", group="who", update=True)
    assert all("from an earlier release" in privacy_line(x._findings) for x in (result, again))


def spectra(seed):
    frame = table(18, 40, seed=seed)
    return frame.iloc[:, :-1].cumsum(axis=1).assign(kind=frame["kind"])


def untidy(seed):
    frame, rng = table(60, classes=["a", "b", "b", "c"], seed=seed), np.random.default_rng(seed)
    frame = frame.assign(x0=np.exp(2 * frame["x0"] - 20), x3=frame["x3"].mask(frame.index % 9 == 0))
    frame["soil"] = rng.choice(
        ["clay", "loam", "sand", None, f"odd{seed}"], 60, p=[0.3] * 2 + [0.2, 0.1, 0.1]
    )
    frame["sex"] = rng.choice(["f", "m", None], 60, p=[0.5, 0.4, 0.1])
    return frame.assign(x2=frame["x2"].astype(object).mask(frame.index % 13 == 5, "< LOD"))


@pytest.mark.parametrize(
    ("make", "flags"),
    [
        (untidy, {"save": "formula", "gap_features": True, "priors": [0.5, 0.3, 0.2]}),
        (untidy, {"save": "formula", "normalize": "pqn", "panel": 3}),
        (untidy, {"save": "formula", "normalize": "total", "classes": [*"ba"], "threshold": 0.2}),
        (untidy, {"save": "blend", "normalize": "snv", "threshold": "likeliest"}),
        (untidy, {"save": "mixture"}),
        (spectra, {"save": "mixture"}),
        (spectra, {"save": "sy"}),
    ],
)
def test_the_pages_numpy_predicts_every_row_as_ldrlab_does(make, flags, scratch):
    result, page = quick(make(0), **flags), text_of(ROOT / "docs/model-format.md")
    (program,) = re.findall(r"```python\n(.*?)```", page, re.S)
    assert "ldrlab" not in program
    exec(program, names := {})
    new = make(1).drop(columns="kind")
    new.iloc[-1] = None
    rows = new.astype(object).where(new.notna(), None).to_dict("records")
    probabilities, calls = names["predict"](model_file(result), rows)
    assert probabilities == pytest.approx(result.model.predict_proba(new), abs=1e-6)
    assert calls == result.model.predict(new).tolist()
    with np.load("model.npz") as arrays:
        settings = json.loads(arrays["provenance"].item())["settings"]
        assert all(f"`{name}`" in page for name in (*arrays, *settings))
        assert make is untidy or flags["save"] == "sy" or 2 in arrays["linear_forms"]


def resaved(sample="model-1", **changes):
    def spoil(file):
        with np.load(FORMATS / sample / "model.npz") as archive:
            np.savez(file, **{**archive, **changes})

    return spoil


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: None, "there is no file"),
        (lambda file: file.mkdir(), "can't be opened as a file"),
        (
            lambda file: file.write_bytes((FORMATS / "model-1/model.npz").read_bytes()[:-300]),
            "truncated",
        ),
        (resaved(maps=np.zeros((2, 2))), "is damaged"),
        (resaved(fills=np.array([{}], dtype=object)), "is damaged"),
        (resaved("model-2-mixture", landmarks=np.zeros((2, 2))), "is damaged"),
        (resaved("model-2-blend", cutoffs=np.zeros(7)), "is damaged"),
        (resaved(provenance=np.array('{"format": 6, "settings": {}}')), "has format 6"),
        (
            lambda file: shutil.copy(FORMATS / "1-finished/results/draws/shells/n8.npz", file),
            "not a model",
        ),
    ],
)
def test_a_damaged_model_gets_a_clear_error(tmp_path, spoil, message):
    spoil(tmp_path / "model.npz")
    with pytest.raises(ValueError, match=message):
        load_model(tmp_path / "model.npz")


def spoilt_arrays(array):
    yield array[..., None]
    if array.ndim and len(array) > 1:
        yield array[1:]
    if array.size:
        yield np.where(np.arange(array.size).reshape(array.shape) == 0, np.nan, array)


@pytest.mark.parametrize("sample", [x for x in SAMPLES if x[6] in "45"])
def test_a_nan_or_a_wrong_shape_in_any_array_is_refused(sample, tmp_path):
    with np.load(FORMATS / sample / "model.npz") as archive:
        arrays = {name: archive[name] for name in archive if name != "provenance"}
    for name, array in arrays.items():
        for spoilt in spoilt_arrays(array):
            if spoilt.shape == array.shape and name in integrity.WITHHELD:
                continue
            resaved(sample, **{name: spoilt})(tmp_path / "model.npz")
            with pytest.raises(ValueError, match="is damaged"):
                load_model(tmp_path / "model.npz")
                pytest.fail(f"{name} was accepted with the shape {spoilt.shape}")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *[("cuts", [0, 1]), ("priors", [0.7, 0.7]), ("calibration_slope", 0), ("cutoffs", [2, 0])],
        *[("threshold", 7), ("positive", 2), ("positive", None), ("call", "coin"), ("kind", "x")],
        *[("classes", ["a", "a"]), ("normalize", "log"), ("prevalence", -1), ("measures", {})],
    ],
)
def test_a_value_out_of_range_is_refused_by_name(key, value, tmp_path):
    with np.load(FORMATS / "model-5-formula/model.npz") as archive:
        provenance, changes = json.loads(archive["provenance"].item()), {key: np.array(value)}
        if key not in archive:
            provenance["settings"][key] = value
            changes = {"provenance": np.array(json.dumps(provenance))}
    resaved("model-5-formula", **changes)(tmp_path / "model.npz")
    with pytest.raises(ValueError, match=f"is damaged: its .* '({key}|threshold)'"):
        load_model(tmp_path / "model.npz")


def test_a_validation_never_deletes_a_model(scratch, monkeypatch):
    monkeypatch.setattr("ldrlab.reporting.figures.Sheet.content", lambda *_: b"")
    model, cohort = quick(table()).model, table(seed=1)
    validate(model, cohort, update=True, out="out")
    updated = Path("out/model.npz").read_bytes()
    with pytest.raises(ValueError, match="holds a model"):
        validate(model, cohort, out="out")
    with pytest.raises(ValueError, match="holds a model"):
        validate(model, cohort).write("out")
    assert Path("out/model.npz").read_bytes() == updated
