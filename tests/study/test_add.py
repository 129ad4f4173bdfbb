"""`ldrlab add`, and data files as people save them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris

from ldrlab.cli import main
from ldrlab.study.settings.datasets import read_dataset
from ldrlab.study.settings.population_file import read_population_file
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError
from ldrlab.utils.limits import TableSize
from tests.study.helpers import planned

pytestmark = pytest.mark.usefixtures("study")
X, Y = load_iris(return_X_y=True)
IRIS = pd.DataFrame(X, columns=list("abcd")).assign(kind=np.array(["01", "NA", "no"])[Y])
CLEAN = IRIS.to_csv(index=False)
FILE, POPULATION = Path("flowers.csv"), Path("data/populations/flowers.yaml")


def add(content, *options):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    FILE.write_bytes(content.encode() if isinstance(content, str) else content)
    main(["add", str(FILE), "--label", "kind", *options])
    dataset = read_population_file(POPULATION)
    return dataset, read_dataset(dataset, FILE)


def with_cell(row, column, text):
    """Iris with one cell replaced; the row is numbered as in a spreadsheet."""
    frame = IRIS.astype(object)
    frame.loc[row - 2, column] = text
    return frame


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        IRIS.to_csv(index=False, sep=";", decimal=","),
        IRIS.to_csv(index=False, sep="\t"),
        IRIS.to_csv(index=False, decimal=",", quoting=1),
        "\n" + CLEAN.replace("\n", "\n\n", 9) + ",,,,\n",
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        IRIS.to_csv(),
    ],
    ids=["clean", "bom", "semicolons", "tabs", "quoted", "blank", "padded", "trailing", "index"],
)
def test_every_way_of_saving_gives_the_same_rows(content):
    dataset, rows = add(content)
    assert (dataset.classes, dataset.features) == (["01", "NA", "no"], list("abcd"))
    assert dataset.evaluation == "rows"
    assert np.array_equal(rows.values, X) and np.array_equal(rows.labels, Y)


def test_it_says_what_it_found_and_what_it_left_out(capsys):
    extra = {"patient_id": np.arange(150) * 7, "note": "fine", "flat": X[:, 0] ** 2 * (Y > 0)}
    dataset, _ = add(IRIS.assign(**extra, total=X.sum(axis=1)))
    said = capsys.readouterr().out
    assert dataset.features == list("abcd")
    assert "'01' 50, 'NA' 50, 'no' 50" in said and "'populations=[flowers]'" in said
    assert "'patient_id' looks like an ID" in said and "'note' has one value only" in said
    assert "'flat' is constant within class '01'" in said and "'total' is collinear" in said


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_cell(7, "b", "oops"), "column 'b' has the text 'oops', not a plain number, in row 7"),
        (with_cell(9, "c", "inf"), "column 'c' has an infinite .* row 9"),
        (CLEAN.replace(",no\n", ',"no\n', 1), "is no table, or a quotation mark is open: row 102"),
        (with_cell(9, "kind", "rare"), "class 'rare' has too few rows: 1"),
        (with_cell(9, "a", "1,234"), "numbers have both points"),
        (IRIS[:50], "column 'kind' has one class"),
        (IRIS.assign(kind=range(150)), "column 'kind' has more than the limit of 30 classes"),
        (CLEAN.replace("kind", "Kinds"), ".*no column 'kind'; did you mean 'Kinds'"),
        (CLEAN.replace("a,b", "kind,b"), "the header has the label 'kind' twice"),
        (CLEAN + "1,2,3,4,no,5\n", "row 152 has more fields"),
        (CLEAN.encode("utf-16"), "is not UTF-8"),
        ("", "is empty"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause_and_writes_nothing(content, message):
    with pytest.raises(SystemExit, match=f"^ldrlab: flowers.csv: {message}"):
        add(content)
    assert not POPULATION.exists()


def test_a_comma_that_may_part_thousands_needs_the_user_to_say():
    frame = IRIS.assign(
        **{name: [f"{x:.3f}".replace(".", ",") for x in IRIS[name] + 1] for name in "abcd"}
    )
    with pytest.raises(SystemExit, match="ambiguous"):
        add(frame)
    assert add(frame, "--decimal", ",")[1].values == pytest.approx(X + 1)


@pytest.mark.parametrize(("load", "scale"), [(load_iris, 0.01), (load_breast_cancer, 1)])
def test_rank_tests_are_free_of_scale(load, scale):
    x, y = load(return_X_y=True, as_frame=True)
    assert add((x * scale).assign(kind=y))[0].features == list(x.columns)


def test_choosing_columns_and_classes():
    dataset, rows = add(with_cell(70, "b", "?"), "--exclude", "b", "--classes", "no", "NA")
    assert (dataset.features, dataset.classes) == (list("acd"), ["no", "NA"])
    assert rows.other_rows == {"01": 50}


def test_an_existing_population_is_not_overwritten():
    add(IRIS)
    before = POPULATION.read_text()
    with pytest.raises(SystemExit, match="exists; choose another name"):
        add(IRIS, "--exclude", "a")
    assert POPULATION.read_text() == before


def test_a_file_spoiled_later_stops_the_run_before_any_job():
    add(IRIS)
    with_cell(7, "b", "").to_csv(FILE, index=False)
    with pytest.raises(
        InputError, match=r"flowers\.yaml: dataset: flowers\.csv: column 'b' .* row 7"
    ):
        planned(populations=["flowers"])


@pytest.mark.parametrize(
    "limit",
    [
        ("DATA_FILE_BYTES", 3),
        ("DATA", TableSize(3, 999)),
        ("DATA", TableSize(9, 3)),
    ],
)
def test_a_file_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(limits, *limit)
    with pytest.raises(SystemExit, match=r"limit (is|of) 3"):
        add(IRIS)
