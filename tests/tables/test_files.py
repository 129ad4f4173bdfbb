"""One reader serves `add`, `compare`, `predict` and Python, for files as people save them."""

import csv
import gzip
import itertools
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from ldrlab import load_model
from ldrlab.analysis.report.tables import csv_files
from ldrlab.cli import main
from ldrlab.study.settings.datasets import read_dataset
from ldrlab.study.settings.population_file import read_population_file
from ldrlab.tables.raw import RawTable
from ldrlab.tables.reading import Reading
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError
from tests.analysis.helpers import model_file, plan, quick, read, save

pytestmark = [pytest.mark.usefixtures("scratch"), pytest.mark.xdist_group("files")]
Y = np.arange(40) // 20
X = np.random.default_rng(0).normal(10 + Y[:, None], 1, (40, 3)).round(2)
TABLE = pd.DataFrame(X, columns=["länge", "b", "c"]).assign(kind=np.array(["x", "y"])[Y])
CLEAN = TABLE.to_csv(index=False)
BODY = CLEAN.partition("\n")[2]
NAMED = TABLE.set_axis(np.arange(40) * 3 + 2)
SAMPLES = TABLE.set_axis([f"s{i}" for i in range(40)]).rename_axis("sample")
TABS = TABLE.to_csv(index=False, sep="\t")
ARFF = "@relation r\n@attribute länge numeric\n@attribute b real\n@attribute c numeric\n"
WEKA = f"% a note\n{ARFF}@attribute 'kind'  {{ 'x', y}}\n\n@DATA\n" + BODY.replace(",", " , ")
SPARSE = "".join(
    f"{{0 {a}, 1 {b}, 2 {c}{', 3 y' * (k == 'y')}}}, {{2}}\n" for a, b, c, k in TABLE.to_numpy()
)


def workbook(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"about": ["this"]}).to_excel(book, sheet_name="notes")
        TABLE.to_excel(book, sheet_name="data", startrow=2, index=False)


def edited_workbook(edit, above=0):
    def write(path):
        TABLE.to_excel(path, index=False, startrow=above)
        edit(book := openpyxl.load_workbook(path))
        book.save(path)

    return write


def hide_a_first_sheet(book):
    book.create_sheet("lists", 0).sheet_state = "hidden"
    book.active = 1


def head_two_columns(book):
    sheet = book.active
    sheet["A1"], sheet["D1"], sheet["D2"] = "Measured", "kind", None
    sheet.merge_cells("A1:C1")
    sheet.merge_cells("D1:D2")


def coded(writer):
    labels = {"kind": {0: "x", 1: "y"}}
    return lambda path: writer(TABLE.assign(kind=Y), path, variable_value_labels=labels)


FILES = {
    "row names.csv": (NAMED.to_csv(quoting=csv.QUOTE_NONNUMERIC), {}, "holds row names"),
    "titled row names.csv": (NAMED.to_csv(index_label="row.names"), {}, "holds row names"),
    "short header.txt": (NAMED.to_csv(sep=" ", index_label=False), {}, "holds row names"),
    "no header.csv": (TABLE.to_csv(index=False, header=False), {"no_header": True}, ""),
    "aligned.txt": (TABLE.to_string(index=False), {}, ""),
    "doubled tabs.txt": (TABS.replace("\tx", "\t\tx", 3), {}, ""),
    "tabs in the header.txt": (TABS.replace("\tb", "\t\tb"), {}, ""),
    "titles.csv": (f"Each kind, surveyed\n2026\n\n{CLEAN}", {}, "row 1, row 2"),
    "sep.csv": ("sep=;\n" + TABLE.to_csv(index=False, sep=";"), {}, "row 1"),
    "units.csv": (CLEAN.replace("\n", "\nmm,%,g,\n", 1), {}, "row 2"),
    "joined.csv": (TABLE[:9].to_csv(index=False) + TABLE[9:].to_csv(index=False), {}, "row 11"),
    "dos.csv": (CLEAN.encode("cp850"), {"encoding": "cp850"}, ""),
    "unicode.txt": (TABS.encode("utf-16"), {"encoding": "utf-16"}, ""),
    "packed.csv.gz": (gzip.compress(CLEAN.encode()), {}, ""),
    "in columns.csv": (SAMPLES.T.to_csv(), {"transpose": True}, "each column as a sample"),
    "classes on top.csv": (
        TABLE.set_index("kind").T.to_csv(index_label="kind"),
        {"transpose": True},
        "",
    ),
    "signs.csv": (
        TABLE.assign(b=TABLE["b"].map("${}".format), c=TABLE["c"].map("{} %".format)),
        {},
        "",
    ),
    "table.arff": (f"{ARFF}@attribute kind {{x,y}}\n@data\n{BODY}", {}, ""),
    "padded.arff": (WEKA, {}, ""),
    "sparse.arff": (f"{ARFF}@attribute kind {{x,y}}\n@data\n{SPARSE}", {}, "weights"),
    "orange.tab": (TABS.replace("\n", "\nc\tc\tcontinuous\tx y\n\t\t\tclass\n", 1), {}, "Orange"),
    "table.xlsx": (workbook, {"sheet": "data"}, ""),
    "hidden.xlsx": (edited_workbook(hide_a_first_sheet), {}, "not hidden"),
    "merged.xlsx": (edited_workbook(head_two_columns, above=1), {}, "merged cells A1:C1"),
    "spss.sav": (coded(pyreadstat.write_sav), {}, ""),
    "stata.dta": (coded(pyreadstat.write_dta), {}, ""),
    "table.parquet": (TABLE.to_parquet, {}, ""),
    "empty last.tsv": (TABLE.assign(notes="").to_csv(sep="\t"), {}, "holds row names"),
    "short and empty.csv": (
        NAMED.assign(notes="").to_csv(index_label=False),
        {},
        "holds row names",
    ),
    "padded short.csv": (NAMED.to_csv(index_label=False).replace("kind", "kind,"), {}, "row names"),
    "ending in commas.csv": (CLEAN.replace("x\n", "x,\n").replace("y\n", "y,\n"), {}, ""),
    "tabs.arff": (
        f"{ARFF.replace('@a', chr(9) + '@a')}@attribute kind {{x y}} % a note\n@data\n"
        + BODY.replace(",", "\t").replace("\n", " % checked\n"),
        {},
        "",
    ),
    "flags.tab": (
        TABLE.assign(n=X[:, 0] ** 2).to_csv(
            sep="\t", index=False, header=["C#länge", "b", "c", "cD#kind", "i#n"]
        ),
        {},
        "Orange",
    ),
    "types.tab": (
        TABLE.assign(n=[*"ab"] * 20)
        .to_csv(sep="\t", index=False)
        .replace("\n", "\nnumeric\tn\t\tx y\tstring\n\t\t\tclass\t\n", 1),
        {},
        "Orange",
    ),
    "radiomics.csv": (TABLE.assign(diagnostics_VoxelNum=X[:, 0] ** 3), {}, "describes the rows"),
    "geo.txt": (
        '!Series_title\t"A study"\n\n'
        + SAMPLES.assign(**{"!Sample_channel": [1, 2] * 20})
        .rename_axis("ID_REF")
        .reset_index()
        .T.to_csv(sep="\t", header=False)
        + "!series_matrix_table_end\n",
        {"transpose": True},
        "describes the rows",
    ),
    "qualtrics.csv": (
        TABLE.assign(Progress=range(20, 100, 2))
        .to_csv(index=False)
        .replace(
            "\n",
            "\nHow long?,2,3,Which?,Progress\n"
            + ",".join(
                f'"{{""ImportId"":""{x}""}}"' for x in ("QID1", "QID2", "QID3", "QID4", "progress")
            )
            + "\n",
            1,
        ),
        {},
        "row 2, row 3",
    ),
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """By the label's name: a file with no header numbers its columns."""
    folder = tmp_path_factory.mktemp("models")
    frames = {"kind": TABLE, "4": TABLE.set_axis([*"1234"], axis=1)}
    return {x: model_file(quick(frame, x), folder / f"{x}.npz") for x, frame in frames.items()}


def predictions(model, file, *flags):
    main(["predict", model, str(file), "--out", "out.csv", *flags])
    return pd.read_csv("out.csv").iloc[:, -5:]


def added(name, *flags):
    main(["add", name, "--name", "own", *flags])
    dataset = read_population_file(Path("data/populations/own.yaml"))
    return read_dataset(dataset, Path(name))


@pytest.mark.parametrize("name", FILES)
def test_every_command_gets_the_clean_files_rows(name, models, capsys):
    if name.endswith(".parquet"):
        pytest.importorskip("pyarrow")
    content, reading, said = FILES[name]
    file, label = save(content, name), "4" if "no_header" in reading else "kind"
    flags = [f"--{k.replace('_', '-')}{'' if v is True else f'={v}'}" for k, v in reading.items()]
    rows, notes = read(file, label, **reading)
    assert np.array_equal(rows.values, X) and np.array_equal(rows.labels, Y) and said in notes
    assert rows.classes == ["x", "y"]
    assert np.array_equal(added(name, "--label", label, *flags).values, X)
    assert said in capsys.readouterr().out
    expected = predictions(models["kind"], save(CLEAN))
    assert predictions(models[label], file, *flags).equals(expected)


@pytest.mark.parametrize("transpose", [False, True])
def test_labels_come_from_a_second_file(transpose):
    measurements = SAMPLES.drop(columns="kind")
    measurements.loc["blank"] = 0
    file = save((measurements.T if transpose else measurements).to_csv())
    save(SAMPLES[["kind"]].assign(age=range(40))[::-1].to_csv() + "lost,x,3\n", "labels.csv")
    rows, notes = read(file, labels="labels.csv", transpose=transpose)
    assert np.array_equal(rows.values, X) and np.array_equal(rows.labels, Y)
    assert "1 row with no label there (row 42)" in notes and "no partner (row 42)" in notes
    flags = ["--label", "kind", "--labels", "labels.csv", *["--transpose"] * transpose]
    assert np.array_equal(added("data.csv", *flags).values, X)

    save(SAMPLES[["kind"]].to_csv() + "s3,y\n", "labels.csv")
    with pytest.raises(InputError, match="has 's3' twice, in rows 5 and 42"):
        read(file, labels="labels.csv", transpose=transpose)


def test_rows_with_no_label_are_left_out_and_counted():
    file = save(CLEAN + "1,2,3,\n4,5,6, \n")
    rows, notes = read(file)
    assert np.array_equal(rows.values, X) and "2 rows with no label" in notes
    assert np.array_equal(added("data.csv", "--label", "kind").values, X)


def with_cell(text, sep=","):
    frame = TABLE.astype(object)
    frame.loc[5, "b"] = text
    return frame.to_csv(index=False, sep=sep)


@pytest.mark.parametrize(
    ("content", "label", "message"),
    [
        *((FILES["no header.csv"][0], label, "--no-header") for label in ("x", "y", "4", "kind")),
        (FILES["dos.csv"][0], "kind", "is not UTF-8 text.*--encoding"),
        (FILES["in columns.csv"][0], "kind", "--transpose"),
        (FILES["classes on top.csv"][0], "kind", "--transpose"),
        (with_cell("oops"), "kind", "column 'b' has the text 'oops'.* row 7"),
        (with_cell("12%"), "kind", "column 'b' mixes units"),
        (
            TABLE.to_string(index=False).replace(f"{X[1, 1]:.2f}", " ", 1),
            "kind",
            "row 3 has fewer fields",
        ),
        (TABLE[:22], "kind", "class 'y' has too few rows: 2"),
        (TABLE[["kind"]].assign(id=range(40)), "kind", "has no usable feature"),
        (TABLE.assign(b=X[:, 1] * 1e-100), "kind", "column 'b' varies by only"),
    ],
    ids=range(13),
)
def test_what_is_unclear_is_refused_with_its_cause(content, label, message):
    with pytest.raises(InputError, match=f"^data.csv: .*{message}"):
        plan(save(content), label)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda book: book.active.cell(7, 2, "=A7*2"), "'b' has a formula with no saved .* B7"),
        (lambda book: book.active.cell(7, 2, "#DIV/0!"), "'b' has .* #DIV/0! in cell B7"),
        (lambda book: book.active.cell(7, 4, "#REF!"), "'kind' has .* #REF! in cell D7"),
        (lambda book: book.active.merge_cells("A1:B1"), "merged cells A1:B1"),
    ],
)
def test_a_workbooks_fault_is_named_with_its_cell(edit, message):
    with pytest.raises(InputError, match=message):
        read(save(edited_workbook(edit), "a.xlsx"))


def test_whatever_pandas_or_r_writes_reads_as_the_frame():
    """R's write.table is pandas's form with no label for the index."""
    indexes = [None, range(1, 41), range(85, 205, 3), SAMPLES.index]
    empties = [[], [0], [2], [4], [4, 5]]
    for sep, index, label, places, quoting in itertools.product(
        ",;\t| ", indexes, (None, False), empties, (csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC)
    ):
        frame = TABLE[:40].copy() if index is None else TABLE.set_axis(list(index))
        frame.iloc[7, 1] = np.nan
        for place in places:
            frame.insert(place, f"empty{place}", np.nan)
        text = frame.to_csv(sep=sep, index=index is not None, index_label=label, quoting=quoting)
        (cells,) = RawTable(save(text), ["kind"], Reading(), limits.COMPARED).chunks()
        expected = frame.astype(str).where(frame.notna(), "").to_numpy().tolist()
        assert cells[[*frame]].to_numpy().tolist() == expected, text[:120]


def test_predict_writes_a_line_for_each_row_empty_ones_too(models):
    frame = TABLE.drop(columns="kind")[:5].copy()
    frame.loc[[1, 4]] = np.nan
    reasons = predictions(models["kind"], save(frame))["unusual"].fillna("")
    assert reasons.tolist() == ["", "the row is empty", "", "", "the row is empty"]


def test_a_code_for_missing_measurements_removes_no_class():
    frame = TABLE.assign(
        kind=np.where(np.arange(40) == 3, -9, Y), b=TABLE["b"].mask(TABLE.index == 5, 0)
    )
    rows, _ = read(frame, missing=("0", "-9"))
    assert rows.counts.tolist() == [19, 20] and np.isnan(rows.values).sum() == 1


def test_a_name_that_comes_twice_is_made_distinct_and_said(capsys):
    result = quick(file := save(CLEAN.replace("b,c", "b,b")))
    assert result.summary["features"] == ["länge", "b", "b (2)"]
    predictions(model_file(result), file)
    assert all(
        "by their position" in x for x in (result.summary["notes"][0], capsys.readouterr().out)
    )


def test_declared_categories_keep_numbers_and_a_level_called_na():
    pytest.importorskip("pyarrow")
    turn = np.arange(40) % 3
    frame = TABLE.assign(
        grade=pd.Categorical(turn), region=pd.Categorical.from_codes(turn, ["EU", "NA", "SA"])
    )
    rows, _ = read(save(frame.to_parquet, "a.parquet"))
    assert np.array_equal(rows.values[:, 3:], np.tile(np.eye(3)[turn], 2))


def test_a_long_list_of_arff_values_with_a_bare_space_is_read():
    cities = ", ".join([*(f"'city {i}'" for i in range(18)), "New York"])
    lines = (
        f"{line},{['New York', repr('city 1')][i % 2]}\n"
        for i, line in enumerate(BODY.splitlines())
    )
    text = f"{ARFF}@attribute kind {{x,y}}\n@attribute town {{{cities}}}\n@data\n{''.join(lines)}"
    assert read(save(text, "a.arff"))[0].features[-1].levels == ("New York", "city 1")


def test_oranges_unknown_label_is_none():
    text = FILES["orange.tab"][0].replace("\tx\n", "\t?\n", 1).replace("\tx\r", "\t?\r", 1)
    assert read(save(text, "a.tab"))[0].counts.tolist() == [19, 20]


def test_sas_is_read():
    pyreadstat.write_xport(TABLE.rename(columns={"länge": "a"}), "a.xpt")
    assert read(Path("a.xpt"))[0].values == pytest.approx(X)


@pytest.mark.parametrize("name", ["a.rda", "a.bin"])
def test_a_binary_file_is_named_as_that(name):
    with pytest.raises(InputError, match="is a binary file"):
        read(save(gzip.compress(b"RDX3", mtime=0), name))


def test_files_that_cannot_be_read():
    with pytest.raises(InputError, match="has no sheet 'date'; did you mean 'data'"):
        read(save(workbook, "a.xlsx"), sheet="date")
    for suffix in ("xlsx", "sav", "dta", "sas7bdat", "arff"):
        with pytest.raises(InputError, match=f"^b.{suffix}: is damaged, or no "):
            read(save(CLEAN, f"b.{suffix}"))
    with pytest.raises(InputError, match="cut short"):
        read(save(gzip.compress(CLEAN.encode())[:-30], "b.csv.gz"))
    with pytest.raises(InputError, match="'latin-99' is no known encoding"):
        read(save(CLEAN), encoding="latin-99")


@pytest.mark.parametrize(
    ("text", "sep"), [("", ","), ("NA", ","), ("?", ","), ("", "\t"), ("-999.0", ",")]
)
def test_a_missing_value_is_kept_and_counted(text, sep, models):
    rows, notes = read(save(with_cell(text, sep)), missing=("-999",))
    assert np.argwhere(np.isnan(rows.values)).tolist() == [[5, 1]] and "Imputed 1 missing" in notes
    found = predictions(models["kind"], "data.csv", "--missing", "-999")["probability_y"]
    with pytest.warns(UserWarning):
        expected = load_model(models["kind"]).predict_proba(TABLE.assign(b=TABLE["b"].drop(5)))
    assert found.tolist() == pytest.approx(expected[:, 1])


def test_spss_declares_its_own_missing_codes_and_whole_classes_have_no_fraction():
    frame = TABLE.assign(kind=1.0 * Y, b=np.where(np.arange(40) == 5, 99, X[:, 1]))
    pyreadstat.write_sav(frame, "a.sav", missing_ranges={"b": [99]})
    rows, _ = read(Path("a.sav"))
    assert np.argwhere(np.isnan(rows.values)).tolist() == [[5, 1]] and rows.classes == ["0", "1"]
    assert read(frame)[0].classes == ["0", "1"]


def test_values_below_a_detection_limit_stay_low_numbers():
    frame = TABLE.astype(object)
    frame.loc[:2, "b"], frame.loc[:29, "c"] = "< LOD", "<4"
    found = quick(save(frame))
    rows = pd.read_csv(save(dict(csv_files(found._findings))["rows.csv"]))
    assert set(rows["b"][:3]) == {X[3:, 1].min() // 2} and set(rows["c"][:30]) == {2}
    assert "33 values beyond a detection limit" in " ".join(found.summary["notes"])


@pytest.mark.parametrize("levels", [["clay", "none", "sand"], ["1", "2", "4a"]])
def test_categories_and_grades_are_coded(levels):
    rows, _ = read(save(TABLE.assign(soil=np.array(levels)[np.arange(40) % 3])))
    assert np.array_equal(rows.values[:, 3:], np.eye(3)[np.arange(40) % 3])


def test_arffs_nominal_numbers_are_categories_and_its_strings_stay_whole():
    extra = "@attribute kind {x,y}\n@attribute grade {1,2,3}\n@attribute note string\n@data\n"
    lines = (f"{line},{i % 3 + 1},'a, b {i}'\n" for i, line in enumerate(BODY.splitlines()))
    rows, _ = read(save(ARFF + extra + "".join(lines), "a.arff"))
    assert np.array_equal(rows.values, np.hstack([X, np.eye(3)[np.arange(40) % 3]]))


def test_the_command_and_python_agree_however_a_level_is_spelt(capsys):
    turn = np.arange(40)
    frame = TABLE.assign(
        ill=np.where(turn % 2, "TRUE", "FALSE"), stage=np.array(["1", "2", "4a"])[turn % 3]
    )
    model_file(found := quick(save(frame)))
    expected = predictions("model.npz", "data.csv")["probability_y"][turn % 3 < 2].tolist()
    typed = pd.read_csv(save(frame[turn % 3 < 2])).astype({"stage": float})
    assert typed["ill"].dtype == bool
    assert found.model.predict_proba(typed)[:, 1].tolist() == pytest.approx(expected)
    assert predictions("model.npz", save(typed))["probability_y"].tolist() == expected

    assert "new level '9'" in predictions("model.npz", save(frame.assign(stage=9)))["unusual"][0]
    assert "'stage' has the new level '9'" in capsys.readouterr().out


def test_a_released_population_that_lists_the_row_names_keeps_them():
    dataset = {"file": "data.csv", "label": "kind", "classes": ["x", "y"], "features": ["column 1"]}
    save(json.dumps({"dataset": dataset}), "old.yaml")
    found = read_dataset(read_population_file(Path("old.yaml")), save(NAMED.to_csv()))
    assert np.array_equal(found.values[:, 0], NAMED.index)


def test_a_unit_after_every_number_is_kept_with_the_model_and_may_not_change():
    frame = TABLE.assign(b=TABLE["b"].map("{} ng/mL".format), c=TABLE["c"].map("{}kg".format))
    assert np.array_equal(read(save(frame))[0].values, X)
    model = quick(frame).model
    assert np.array_equal(model.predict_proba(frame), model.predict_proba(TABLE))
    with pytest.raises(InputError, match="'b' is in 'µg/mL', and the model needs 'ng/mL'"):
        model.predict(frame.assign(b=TABLE["b"].map("{} µg/mL".format)))
    frame.loc[7, "b"] = "0.01 µg/mL"
    with pytest.raises(InputError, match="'b' mixes units"):
        read(frame)
    assert read(TABLE.assign(place=["1st", "2nd", "3rd", "4th"] * 10))[0].features[-1].levels


def test_a_name_is_found_in_another_letter_case_unless_that_is_ambiguous(models):
    capitals = save(TABLE.assign(kind=TABLE["kind"] + " kind").rename(columns=str.upper), "a.csv")
    assert np.array_equal(read(capitals, exclude=("c",))[0].values, X[:, :2])
    assert predictions(models["kind"], capitals).equals(predictions(models["kind"], save(CLEAN)))
    with pytest.raises(InputError, match="has no column 'kind'"):
        read(TABLE.rename(columns={"kind": "KIND", "c": "Kind"}))
    with pytest.raises(InputError, match="has no column 'y'"):
        read(capitals, "y")


def test_a_plate_export_is_joined_by_its_ids_values_without_its_controls():
    rows = SAMPLES.drop(columns="kind").to_csv(header=False)
    header = "A project\nPanel,heart,heart,heart\nAssay,länge,b,c\nAccession,Q1,Q2,Q3\nUnit,u,u,u\n"
    file = save(f"{header}POOL,1,1,1\n{rows}POOL,2,2,2\n")
    manifest = SAMPLES[["kind"]].assign(Subject=[f"P{i // 2}" for i in range(40)])
    save(manifest.rename_axis("SampleID")[::-1].to_csv() + "POOL,,\nPOOL,,\n", "labels.csv")
    cohort, notes = read(file, labels="labels.csv")
    assert np.array_equal(cohort.values, X) and np.array_equal(cohort.labels, Y)
    assert cohort.names == ["länge", "b", "c"] and cohort.groups.max() == 19 and "POOL" not in notes


def test_blocks_of_columns_that_end_in_the_samples_names_are_named_and_one_can_be_picked():
    measurements = SAMPLES.drop(columns="kind").T
    blocks = [
        (measurements * k).add_prefix(x) for k, x in ((2, "Intensity "), (1, "LFQ intensity "))
    ]
    file, flags = (
        save(pd.concat(blocks, axis=1).to_csv()),
        {"transpose": True, "labels": "labels.csv"},
    )
    save(SAMPLES[["kind"]].to_csv(), "labels.csv")
    with pytest.raises(InputError, match=r"2 blocks .*'Intensity', 'LFQ intensity'\. To pick one"):
        read(file, **flags)
    save(SAMPLES[["kind"]].add_prefix("LFQ intensity ", axis=0).to_csv(), "labels.csv")
    assert np.array_equal(read(file, **flags)[0].values, X)


@pytest.mark.parametrize(
    ("write", "name"), [(pyreadstat.write_sav, "a.sav"), (pyreadstat.write_dta, "a.dta")]
)
def test_a_code_whose_label_says_that_it_is_missing_is_no_measurement(write, name):
    frame = TABLE.assign(b=[997, 998, 999, 50, *X[4:, 1]])
    labels = {997: "Refused", 998: "Missing", 999: "Missing", 50: "50 or more"}
    write(frame, name, variable_value_labels={"b": labels})
    cohort, notes = read(Path(name))
    assert np.isnan(cohort.values[:3, 1]).all() and cohort.values[3, 1] == 50 and "In 'b'" in notes
