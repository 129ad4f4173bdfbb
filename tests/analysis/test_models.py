"""A saved model opens in every later release, and predicts without ldrlab as its page says."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ldrlab import load_model, validate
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


@pytest.mark.parametrize("name", ["model-2-mixture", "model-3-formula", "model-3-mixture"])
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
    assert privacy_line(validate(updated, rows, "truth")._findings).startswith("Keep all")


def spectra(seed):
    frame = table(18, 40, seed=seed)
    return frame.iloc[:, :-1].cumsum(axis=1).assign(kind=frame["kind"])


def skewed(seed):
    frame = table(45, classes=["a", "b", "c"], seed=seed)
    return frame.assign(x0=np.exp(2 * frame["x0"] - 20), x3=frame["x3"].mask(frame.index % 9 == 0))


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (skewed, "formula"),
        (skewed, "blend"),
        (skewed, "mixture"),
        (spectra, "mixture"),
        (spectra, "sy"),
    ],
)
def test_the_pages_numpy_predicts_as_ldrlab_does(make, kind, scratch):
    result = quick(make(0), save=kind, priors=[0.5, 0.3, 0.2] if make is skewed else "equal")
    model_file(result)
    (program,) = re.findall(r"```python\n(.*?)```", text_of(ROOT / "docs/model-format.md"), re.S)
    assert "ldrlab" not in program
    exec(program, names := {})
    new = make(1).drop(columns="kind")
    expected = result.model.predict_proba(new)
    assert names["predict_proba"]("model.npz", new.to_numpy()) == pytest.approx(expected, abs=1e-6)
    with np.load("model.npz") as arrays:
        assert all(f"`{name}`" in text_of(ROOT / "docs/model-format.md") for name in arrays)
        assert (
            len(arrays["log_columns" if kind == "formula" else "columns"])
            if make is skewed
            else kind == "sy" or 2 in arrays["linear_forms"]
        )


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
        (resaved(provenance=np.array('{"format": 5, "settings": {}}')), "has format 5"),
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
